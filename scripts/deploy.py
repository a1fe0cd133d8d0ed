"""`make deploy`, and the steps that osls asks of Python through scripts/osls-plugin.js."""

import json
import os
import subprocess
import sys

from botocore.exceptions import BotoCoreError, ClientError

from scripts import sandbox_stack, vault
from scripts.build import build
from scripts.options import parse_options
from scripts.plan import SERVICE, plan, secrets
from scripts.sandbox_stack import OSLS, OSLS_QUIET
from src.config import ConfigError
from src.runtime import net
from src.runtime.environment import load_settings, parse_settings
from src.sandbox.service import is_disabled


def main(arguments: list[str]) -> None:
    try:
        if arguments:
            step(*arguments)
        else:
            deploy()
    except (ConfigError, BotoCoreError, ClientError) as error:
        sys.exit(str(error))


def deploy() -> None:
    """`osls deploy`, with the stage, the region and the AWS profile of `.env.local`."""
    region, stage = load_settings().aws_region, parse_options(os.environ).stage
    secrets(os.environ)
    command = [str(OSLS), "deploy", "--stage", stage, "--region", region]
    if subprocess.run(command, env=os.environ | OSLS_QUIET).returncode:
        raise ConfigError("The deploy failed.")
    line = f"Request URL: {request_url(region, stage)}"
    print(line)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a") as page:  # noqa: PTH123
            print(line, file=page)


def request_url(region: str, stage: str) -> str:
    stacks = net.aws("cloudformation", region, timeout=10, attempts=3)
    [stack] = stacks.describe_stacks(StackName=f"{SERVICE}-{stage}")["Stacks"]
    return str(next(o["OutputValue"] for o in stack["Outputs"] if o["OutputKey"] == "RequestUrl"))


def step(name: str, stage: str, region: str, path: str | None = None) -> None:
    # These two come first, since a removal must work whatever the settings are.
    if name == "delete-secrets":
        return vault.delete(region, stage, older_than=path)
    if name == "remove-sandbox":
        return sandbox_stack.remove(stage, region)
    load_settings()  # which adds `.env.local` to the environment
    given = os.environ | {"STAGE": stage, "AWS_REGION": region}
    if name == "check":
        secrets(given)
    elif name == "package":
        overlay = plan(given, vault.new_path(stage))
        build(parse_options(given).arch, parse_settings(given).system_message)
        print(json.dumps(overlay))
    elif name == "deploy-sandbox":
        if not is_disabled(parse_settings(given)):
            print(sandbox_stack.deploy(stage, region, parse_options(given).arch))
    elif name == "write-secrets" and path:
        vault.write(region, path, secrets(given))
    else:
        raise ConfigError(f"There is no step {name!r}. Run `make deploy`.")
    return None


if __name__ == "__main__":
    main(sys.argv[1:])
