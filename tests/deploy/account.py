"""An AWS account for deploys: moto's services, and enough CloudFormation and S3 for osls."""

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
from tests.stack.aws import ACCOUNT, NAME, REGION

REQUEST_URL = "https://api.example.com/slack/events"
_MOTO = {"ssm": SimpleSystemManagerResponse, "iam": IamResponse, "sts": TokenResponse}


class Account:
    """`calls` holds each `service:Action`; `templates` holds each stack's.

    A stack that is in `refusals` rolls back, for the reason given there.
    """

    def __init__(self, internet):
        self.calls, self.templates, self.refusals = [], {}, {}
        self.secrets_at_update = None
        self._objects, self._proposed, self._lock = {}, None, threading.Lock()
        self._statuses = {}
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

    def _serve(self, exchange):
        service = re.search(r"/([\w-]+)/aws4_request", exchange.headers["Authorization"])[1]
        if service == "s3":
            return self._s3(exchange)
        if service == "lambda":
            missing = {"x-amzn-ErrorType": "ResourceNotFoundException"}
            return exchange.respond({"message": "no such function"}, 404, missing)
        if service == "ecr":
            return exchange.respond({"__type": "RepositoryNotFoundException"}, 400)
        form = dict(parse_qsl(exchange.body.decode()))
        action = exchange.headers.get("X-Amz-Target", "").rpartition(".")[2] or form["Action"]
        self.calls.append(f"{service}:{action}")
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
            _xml("member", OutputKey=key, OutputValue=REQUEST_URL)
            for key in ("RequestUrl", "HttpApiUrl")
        )
        stack = _xml("member", StackName=name, StackStatus="UPDATE_COMPLETE", Outputs=outputs)
        return {
            "DescribeStacks": f"<Stacks>{stack}</Stacks>",
            "DescribeStackResource": _xml("StackResourceDetail", PhysicalResourceId="bundles"),
            "DescribeChangeSet": f"<Status>CREATE_COMPLETE</Status><StackId>{name}</StackId>",
            "DescribeStackEvents": f"<StackEvents>{events}</StackEvents>",
            "ListStackResources": "<StackResourceSummaries/>",
        }.get(action, "")


def _xml(tag, **fields):
    return f"<{tag}>" + "".join(f"<{k}>{v}</{k}>" for k, v in fields.items()) + f"</{tag}>"
