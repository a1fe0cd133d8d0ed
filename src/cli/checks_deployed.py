"""What `doctor` checks of a deploy to AWS. Nothing here changes it."""

import json
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import httpx2
from botocore.exceptions import BotoCoreError, ClientError
from msgspec.structs import replace
from slack_sdk.signature import SignatureVerifier

from src.cli.checks import Caution, Check, Fault, Skipped, check_python, check_table
from src.cli.deployment import (
    SERVICE,
    Identity,
    Stack,
    client,
    deployed_settings,
    find_stack,
    identify,
    prefer_profile,
)
from src.config import ConfigError, Settings
from src.core.text import unquoted
from src.runtime import net
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn

Json = dict[str, Any]
LOW_CONCURRENCY = 50
_UNFINISHED = "No deploy has finished."


class Deployed(NamedTuple):
    identity: Identity
    stack: Stack
    settings: dict[str, str]


def checks_for(settings: Settings) -> dict[str, Check]:
    """The signed request comes last, as the proof of the rest."""
    if settings.slack_app_token and not settings.slack_signing_secret:
        return {}  # these settings are for `serve`
    prefer_profile()  # before any check makes a client
    found = spawn(_find, settings)
    checks: dict[str, Callable[[Settings, Deployed, Deadline], str]] = {
        "aws": _stack,
        "aws concurrency": _concurrency,
        "aws alarms": _alarms,
        "aws table": _table,
        "aws sandbox": _sandbox,
        "aws request": _request,
    }

    def run(name: str, deadline: Deadline) -> str:
        return checks[name](settings, found.result(), deadline)

    return {name: partial(run, name) for name in checks}


def prove_request(url: str, secret: str) -> str:
    """Sends what Slack sends to verify a URL, rightly signed and wrongly."""
    challenge = os.urandom(8).hex()
    body = json.dumps({"type": "url_verification", "challenge": challenge})

    def send(key: str) -> httpx2.Response:
        now = str(int(time.time()))
        signature = SignatureVerifier(key).generate_signature(timestamp=now, body=body)
        headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": str(signature)}
        headers["Content-Type"] = "application/json"
        try:
            return net.http().post(url, content=body, headers=headers, timeout=30)
        except httpx2.HTTPError as error:
            raise Fault(f"{url} cannot be reached ({type(error).__name__}).") from None

    answer = send(secret)
    if answer.status_code == 401:
        raise Fault(
            "The function has another SLACK_SIGNING_SECRET, or this machine's clock is wrong. "
            "Correct it, and deploy again."
        )
    if answer.status_code != 200 or challenge not in answer.text:
        raise Fault(f"{url} answered HTTP {answer.status_code}. The function's log says why.")
    if send(os.urandom(16).hex()).status_code != 401:
        raise Fault(f"{url} does not refuse a wrongly signed request. Deploy again.")
    return f"{url} accepts a signed request, and refuses a wrongly signed one."


def _find(settings: Settings) -> Deployed:
    name = f"{SERVICE}-{unquoted(os.environ.get('STAGE', '')).lower() or 'dev'}"
    try:
        identity = identify(settings.aws_region)
        if stack := find_stack(name, identity.region):
            return Deployed(identity, stack, deployed_settings(name, identity.region))
    except (ConfigError, BotoCoreError, ClientError) as error:
        raise Skipped(f"No deploy was looked at. {error}") from None
    raise Skipped(f"There is no stack {name} in {identity}")


def _stack(settings: Settings, deployed: Deployed, _: Deadline) -> str:
    identity, stack = deployed.identity, deployed.stack
    words = f"{identity} {stack.name} is {stack.status}."
    if not stack.request_url or stack.status.endswith("FAILED"):
        raise Fault(f"{words} Its events in CloudFormation say why. Deploy again.")
    if stack.status not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        raise Caution(f"{words} The latest deploy has not taken effect.")
    return words


def _concurrency(settings: Settings, deployed: Deployed, _: Deadline) -> str:
    limits = client("lambda", settings.aws_region).get_account_settings()
    most = limits["AccountLimit"]["ConcurrentExecutions"]
    if most < LOW_CONCURRENCY:
        raise Caution(
            f"The account may run only {most} functions at once, and each answer takes one or "
            "two. Past that, Slack's requests are refused. Ask for more: Service Quotas > "
            "AWS Lambda > Concurrent executions."
        )
    return f"The account may run {most:,} functions at once."


def _alarms(settings: Settings, deployed: Deployed, _: Deadline) -> str:
    account, arn, region = deployed.identity
    if not deployed.settings:
        raise Skipped(_UNFINISHED)
    topic = f"arn:{arn.split(':')[1]}:sns:{region}:{account}:{deployed.stack.name}-alarms"
    sns = client("sns", region)
    listed = sns.list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]
    if confirmed := [each for each in listed if each["SubscriptionArn"].startswith("arn:")]:
        return f"Alarms go out by {', '.join(sorted({each['Protocol'] for each in confirmed}))}."
    if listed:
        raise Caution("Nobody receives the alarms until the link in AWS's e-mail is opened.")
    raise Caution("Nobody receives the alarms. Set ALARM_EMAIL, and deploy again.")


def _table(settings: Settings, deployed: Deployed, deadline: Deadline) -> str:
    if not (name := deployed.settings.get("DYNAMODB_TABLE_NAME")):
        raise Skipped(_UNFINISHED)
    return check_table(replace(settings, dynamodb_table_name=name), deadline)


def _sandbox(settings: Settings, deployed: Deployed, deadline: Deadline) -> str:
    if not (variables := deployed.settings):
        raise Skipped(_UNFINISHED)
    if "python_exec" in variables.get("DISABLED_TOOLS", "").lower():
        raise Skipped("python_exec is in the function's DISABLED_TOOLS.")
    if not (name := variables.get("SANDBOX_FUNCTION_NAME")):
        raise Caution("The bot runs without python_exec. Deploy again to see why.")
    function = client("lambda", settings.aws_region).get_function_configuration(FunctionName=name)
    gaps = _network_gaps(function, settings.aws_region) + _role_gaps(function, settings.aws_region)
    if function.get("TenancyConfig", {}).get("TenantIsolationMode") != "PER_TENANT":
        gaps.append("conversations share its containers")
    if gaps:
        raise Fault(f"{name} is not isolated: {'; '.join(gaps)}. Undo that; a deploy does not.")
    ran = check_python(replace(settings, sandbox_function_name=name, disabled_tools=()), deadline)
    return f"{ran} It has no way out, no rights, and containers for each conversation."


def _network_gaps(function: Json, region: str) -> list[str]:
    if not (vpc := function.get("VpcConfig", {}).get("VpcId")):
        return ["it is in no VPC, so it has the internet"]
    ec2 = client("ec2", region)
    inside = [{"Name": "vpc-id", "Values": [vpc]}]
    dns = ec2.describe_vpc_attribute(VpcId=vpc, Attribute="enableDnsSupport")
    tables = ec2.describe_route_tables(Filters=inside)["RouteTables"]
    routes = [route for table in tables for route in table["Routes"]]
    groups = ec2.describe_security_groups(GroupIds=function["VpcConfig"]["SecurityGroupIds"])
    targets = [
        target.get("CidrIp")
        for group in groups["SecurityGroups"]
        for rule in group["IpPermissionsEgress"]
        for kind in ("IpRanges", "Ipv6Ranges", "PrefixListIds", "UserIdGroupPairs")
        for target in rule.get(kind, [])
    ]
    gaps = {
        "its VPC resolves names": dns["EnableDnsSupport"]["Value"],
        "its VPC has a route out": any(route.get("GatewayId") != "local" for route in routes),
        "its VPC has an endpoint": ec2.describe_vpc_endpoints(Filters=inside)["VpcEndpoints"],
        "its security group lets traffic out": any(each != "127.0.0.1/32" for each in targets),
    }
    return [gap for gap, is_open in gaps.items() if is_open]


def _role_gaps(function: Json, region: str) -> list[str]:
    """A denial outweighs whatever else the role is given."""
    iam, role = client("iam", region), function["Role"].split("/")[-1]
    denial = {"Effect": "Deny", "Action": "*", "Resource": "*"}
    denial_of_code = denial | {
        "Condition": {"ArnEquals": {"lambda:SourceFunctionArn": function["FunctionArn"]}}
    }
    for name in iam.list_role_policies(RoleName=role)["PolicyNames"]:
        policy = iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"]
        if denial_of_code in policy["Statement"]:
            return []
    return ["its role does not deny the code everything"]


def _request(settings: Settings, deployed: Deployed, _: Deadline) -> str:
    if not (settings.slack_signing_secret and deployed.stack.request_url):
        raise Skipped("It needs SLACK_SIGNING_SECRET and a finished deploy.")
    return prove_request(deployed.stack.request_url, settings.slack_signing_secret)
