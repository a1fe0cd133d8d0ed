"""An AWS account for deploys: moto's services, and enough CloudFormation and S3 for osls."""

import hashlib
import json
import re
import threading
from urllib.parse import parse_qsl

from moto.core.request import Request
from moto.iam.models import iam_backends
from moto.iam.responses import IamResponse
from moto.ssm.models import ssm_backends
from moto.ssm.responses import SimpleSystemManagerResponse
from moto.sts.responses import TokenResponse

from src.runtime import net
from tests.deploy.checkout import read_yaml
from tests.stack.aws import ACCOUNT, FUNCTION, NAME, REGION
from tests.stack.sandbox import FUNCTION as SANDBOX

API_URL = "https://api.example.com"
REQUEST_URL = f"{API_URL}/slack/events"
_MOTO = {"ssm": SimpleSystemManagerResponse, "iam": IamResponse, "sts": TokenResponse}


class Account:
    """`calls` holds each `service:Action`; `templates` holds each stack's.

    A stack that is in `refusals` rolls back, for the reason given there. `pretend_deployed` puts
    the bot there without osls; change it through `functions`, `network`, `subscriptions`,
    `concurrency` and `tables`. Make it after a `World`, which keeps its table and invocations.
    """

    def __init__(self, internet):
        self.calls, self.templates, self.refusals = [], {}, {}
        self.secrets_at_update = None
        self._objects, self._proposed, self._lock = {}, None, threading.Lock()
        self._statuses = {}
        self.functions, self.subscriptions, self.concurrency = {}, [], 1000
        self.tables = {}  # stack -> the logical id of its table
        self.network = {"dns": "false", "gateway": "local", "egress": "127.0.0.1/32", "vpce": ""}
        self.keys = set()  # the access keys that have signed a call
        self._hosts = internet.hosts
        self._invocations = internet.hosts.get("lambda.*.amazonaws.com")
        internet.hosts["lambda.*.amazonaws.com"] = self._serve
        self._store = ssm_backends[ACCOUNT][REGION]
        self._store.reset()
        iam_backends[ACCOUNT]["aws"].reset()
        internet.hosts["*.amazonaws.com"] = internet.hosts["127.0.0.1"] = self._serve
        self.endpoint = f"http://127.0.0.1:{internet.server_port}"

    @property
    def template(self):
        """The bot's."""
        return self.templates.get(NAME)

    @property
    def secrets(self):
        latest = (versions[-1] for versions in self._store._parameters.values())
        return {each.name: each.decrypt(each.value) for each in latest}

    def client(self, service):
        return net.aws(service, REGION, timeout=10)

    @staticmethod
    def log_in(folder):
        """What `aws login --profile login` leaves, as the variables that lead to it."""
        session = f"arn:aws:iam::{ACCOUNT}:user/admin"
        (folder / "config").write_text(f"[profile login]\nlogin_session={session}\n")
        keys = {"accessKeyId": "oflogin", "secretAccessKey": "testing", "sessionToken": "testing"}
        keys |= {"accountId": ACCOUNT, "expiresAt": "2999-01-01T00:00:00Z"}
        cached = {"accessToken": keys, "refreshToken": "-", "dpopKey": "-", "clientId": "-"}
        name = hashlib.sha256(session.encode()).hexdigest()
        (folder / f"{name}.json").write_text(json.dumps(cached))
        return {"AWS_CONFIG_FILE": str(folder / "config"), "AWS_LOGIN_CACHE_DIRECTORY": str(folder)}

    def pretend_deployed(self, **settings):
        self._statuses[NAME] = ["UPDATE_COMPLETE"]
        self._create_bot({"DYNAMODB_TABLE_NAME": NAME, "SANDBOX_FUNCTION_NAME": SANDBOX} | settings)
        self._create_sandbox()

    def _create_bot(self, variables):
        self.tables[NAME] = "Table"
        self.functions[FUNCTION] = {"Environment": {"Variables": variables}}

    def _create_sandbox(self):
        arn = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{SANDBOX}"
        self.functions[SANDBOX] = {
            "FunctionArn": arn,
            "Role": f"arn:aws:iam::{ACCOUNT}:role/sandbox",
            "VpcConfig": {"VpcId": "vpc-1", "SecurityGroupIds": ["sg-1"]},
            "TenancyConfig": {"TenantIsolationMode": "PER_TENANT"},
        }
        role = read_yaml("sandbox-stack/serverless.yml")["resources"]["Resources"]["Role"]
        [policy] = role["Properties"]["Policies"]
        document = re.sub(r'arn:\$[^"]+', arn, json.dumps(policy["PolicyDocument"]))
        iam = iam_backends[ACCOUNT]["aws"]
        if not iam.roles:
            iam.create_role("sandbox", "{}", "/", None, "", [], "3600")
        iam.put_role_policy("sandbox", "only", document)

    def _serve(self, exchange):
        self.keys.add(re.search(r"Credential=(\w+)", exchange.headers["Authorization"])[1])
        service = re.search(r"/([\w-]+)/aws4_request", exchange.headers["Authorization"])[1]
        if service == "s3":
            return self._s3(exchange)
        if service == "lambda":
            return self._lambda(exchange)
        if service == "dynamodb":
            return self._hosts["dynamodb.*.amazonaws.com"](exchange)
        if service == "ecr":
            return exchange.respond({"__type": "RepositoryNotFoundException"}, 400)
        form = dict(parse_qsl(exchange.body.decode()))
        action = exchange.headers.get("X-Amz-Target", "").rpartition(".")[2] or form["Action"]
        self.calls.append(f"{service}:{action}")
        if service == "ec2":
            return exchange.respond(f"<{action}Response>{self._ec2(action)}</{action}Response>")
        if service == "sns":
            assert form["TopicArn"] == f"arn:aws:sns:{REGION}:{ACCOUNT}:{NAME}-alarms"
            listed = (
                _xml("member", SubscriptionArn=s, Protocol="email") for s in self.subscriptions
            )
            result = _xml(f"{action}Result", Subscriptions="".join(listed))
            return exchange.respond(f"<{action}Response>{result}</{action}Response>")
        if service == "cloudformation":
            if action.startswith("DescribeStack") and form["StackName"] not in self._statuses:
                words = f"Stack with id {form['StackName']} does not exist"
                error = _xml("Error", Code="ValidationError", Message=words)
                return exchange.respond(f"<ErrorResponse>{error}</ErrorResponse>", 400)
            result = f"<{action}Result>{self._stack(action, form)}</{action}Result>"
            return exchange.respond(f"<{action}Response>{result}</{action}Response>")
        url = f"https://{service}.{REGION}.amazonaws.com/"
        request = Request.from_primitives("POST", url, dict(exchange.headers), exchange.body)
        with self._lock:
            status, _, body = _MOTO[service].dispatch(request, url, request.headers)
        return exchange.respond(body, status)

    def _lambda(self, exchange):
        parts = exchange.route.strip("/").split("/")
        if parts[-1] == "invocations" and self._invocations:
            return self._invocations(exchange)
        if parts[-1] == "account-settings":
            return exchange.respond({"AccountLimit": {"ConcurrentExecutions": self.concurrency}})
        if parts[-1] == "configuration" and parts[-2] in self.functions:
            return exchange.respond(self.functions[parts[-2]])
        missing = {"x-amzn-ErrorType": "ResourceNotFoundException"}
        return exchange.respond({"message": "no such function"}, 404, missing)

    def _ec2(self, action):
        network = self.network
        routes = _xml("item", routeSet=_xml("item", gatewayId=network["gateway"]))
        rule = _xml("item", ipRanges=_xml("item", cidrIp=network["egress"]))
        endpoints = network["vpce"] and _xml("item", vpcEndpointId=network["vpce"])
        return {
            "DescribeVpcAttribute": _xml("enableDnsSupport", value=network["dns"]),
            "DescribeRouteTables": f"<routeTableSet>{routes}</routeTableSet>",
            "DescribeSecurityGroups": _xml(
                "securityGroupInfo", item=f"<ipPermissionsEgress>{rule}</ipPermissionsEgress>"
            ),
            "DescribeVpcEndpoints": f"<vpcEndpointSet>{endpoints}</vpcEndpointSet>",
        }[action]

    def _create(self, stack):
        if stack == SANDBOX:
            return self._create_sandbox()
        function = self.template["Resources"]["BotLambdaFunction"]["Properties"]
        resolved = {
            "DYNAMODB_TABLE_NAME": self.template["Parameters"]["TableName"]["Default"],
            "PUBLIC_URL": API_URL,
        }
        return self._create_bot(function["Environment"]["Variables"] | resolved)

    def _s3(self, exchange):
        if exchange.command == "PUT" and exchange.route.endswith(".json"):
            self._objects[exchange.route.rpartition("/")[2]] = exchange.body
        body = b"" if exchange.command in ("HEAD", "PUT") else "<R><UploadId>1</UploadId></R>"
        exchange.respond(body, 200, {"ETag": '"1"'})

    def _stack(self, action, form):
        name = form.get("StackName")
        if action == "CreateChangeSet" and "TemplateURL" in form:
            self._proposed = json.loads(self._objects[form["TemplateURL"].rpartition("/")[2]])
        elif action == "CreateChangeSet":  # with only the bucket for bundles
            self._proposed, self._statuses[name] = None, ["CREATE_IN_PROGRESS", "CREATE_COMPLETE"]
        elif action in ("ExecuteChangeSet", "UpdateStack") and self._proposed:
            self.secrets_at_update = self.secrets
            ending = ["FAILED", "ROLLBACK_COMPLETE"] if name in self.refusals else ["COMPLETE"]
            self._statuses[name] = [f"UPDATE_{each}" for each in ["IN_PROGRESS", *ending]]
            if name not in self.refusals:
                self.templates[name] = self._proposed
                self._create(name)
        elif action == "DeleteStack":
            self.templates.pop(name, None)
            self._statuses[name] = ["DELETE_IN_PROGRESS", "DELETE_COMPLETE"]
        events = "".join(
            _xml(
                "member",
                EventId=status,
                StackName=name,
                LogicalResourceId=name,
                ResourceType="AWS::CloudFormation::Stack",
                ResourceStatus=status,
                ResourceStatusReason=self.refusals.get(name, ""),
                Timestamp=f"2027-01-01T00:00:0{second}Z",
            )
            for second, status in reversed(list(enumerate(self._statuses.get(name, []))))
        )
        outputs = "".join(
            _xml("member", OutputKey=key, OutputValue=url)
            for key, url in {"RequestUrl": REQUEST_URL, "HttpApiUrl": API_URL}.items()
            if name in self.templates or name in self.tables
        )
        stack = _xml("member", StackName=name, StackStatus="UPDATE_COMPLETE", Outputs=outputs)
        table = name in self.tables and _xml(
            "member",
            LogicalResourceId=self.tables[name],
            PhysicalResourceId=name,
            ResourceType="AWS::DynamoDB::Table",
        )
        return {
            "DescribeStackResources": f"<StackResources>{table or ''}</StackResources>",
            "DescribeStacks": f"<Stacks>{stack}</Stacks>",
            "DescribeStackResource": _xml("StackResourceDetail", PhysicalResourceId="bundles"),
            "DescribeChangeSet": f"<Status>CREATE_COMPLETE</Status><StackId>{name}</StackId>",
            "DescribeStackEvents": f"<StackEvents>{events}</StackEvents>",
            "ListStackResources": "<StackResourceSummaries/>",
        }.get(action, "")


def _xml(tag, **fields):
    return f"<{tag}>" + "".join(f"<{k}>{v}</{k}>" for k, v in fields.items()) + f"</{tag}>"
