"""The one AWS identity that every step uses, and the stack that a deploy has made with it."""

import os
import re
from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from src.config import ConfigError
from src.runtime import net

SERVICE = "lambda-slack-bot"
_KEYS = "(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)"


class Identity(NamedTuple):
    account: str
    arn: str
    region: str

    def __str__(self) -> str:
        return f"AWS account {self.account} in {self.region}, as {self.arn.split(':', 5)[5]}."


class Stack(NamedTuple):
    name: str
    status: str
    request_url: str  # empty until a deploy has succeeded


def prefer_profile() -> None:
    """Leave one identity in the environment. Given two, osls and botocore choose differently."""
    profile = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE")
    rivals = rf"AWS_(\w+_PROFILE|\w+_{_KEYS})"  # such as AWS_DEV_PROFILE, which only osls reads
    for name in list(os.environ):
        if re.fullmatch(rivals, name) or (profile and re.fullmatch(f"AWS_{_KEYS}", name)):
            del os.environ[name]
    if profile:
        os.environ["AWS_PROFILE"] = profile


def identify(region: str) -> Identity:
    prefer_profile()
    try:
        caller = client("sts", region).get_caller_identity()
    except (BotoCoreError, ClientError) as error:
        fix = "Sign in, with `aws login` for one, or set AWS_PROFILE in .env.local."
        raise ConfigError(f"AWS cannot be used: {str(error).rstrip('.')}. {fix}") from None
    return Identity(caller["Account"], caller["Arn"], region)


def find_stack(name: str, region: str) -> Stack | None:
    try:
        [stack] = client("cloudformation", region).describe_stacks(StackName=name)["Stacks"]
    except ClientError as error:
        if "does not exist" in str(error):
            return None
        raise
    outputs = {each["OutputKey"]: each["OutputValue"] for each in stack.get("Outputs", [])}
    return Stack(name, stack["StackStatus"], outputs.get("RequestUrl", ""))


def require_own_stack(name: str, region: str) -> None:
    """CloudFormation deletes whatever a new template leaves out, another program's table too."""
    if not find_stack(name, region):
        return
    resources = client("cloudformation", region).describe_stack_resources(StackName=name)
    for each in resources["StackResources"]:
        if each["ResourceType"] == "AWS::DynamoDB::Table" and each["LogicalResourceId"] != "Table":
            raise ConfigError(
                f"The stack {name} belongs to another program, and a deploy would delete its "
                f"table {each.get('PhysicalResourceId')}. Set STAGE to another name, such as prod."
            )


def deployed_settings(stack: str, region: str) -> dict[str, str]:
    """The function's environment, which is empty until a deploy has succeeded."""
    functions = client("lambda", region)
    try:
        function = functions.get_function_configuration(FunctionName=f"{stack}-bot")
    except functions.exceptions.ResourceNotFoundException:
        return {}
    return dict(function["Environment"]["Variables"])


def client(service: str, region: str) -> Any:
    return net.aws(service, region, timeout=10, attempts=3)
