"""`make deploy`, and the steps that osls asks of Python through scripts/osls-plugin.js."""

import json
import os
import subprocess
import sys

from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from scripts import allowlists, sandbox_stack, vault
from scripts.announcing import announce, warn
from scripts.build import build
from scripts.options import check_option_names, parse_options
from scripts.plan import plan, secrets
from scripts.sandbox_stack import OSLS, OSLS_QUIET
from src.cli.deployment import (
    SERVICE,
    Identity,
    deployed_settings,
    find_stack,
    identify,
    require_own_stack,
)
from src.cli.slack_tokens import check_bot_token
from src.config import ConfigError, Settings
from src.runtime.deadline import Deadline
from src.runtime.environment import load_settings, parse_settings
from src.sandbox.service import is_disabled
from src.slack.api.client import SlackError


def main(arguments: list[str]) -> None:
    try:
        if arguments:
            step(*arguments)
        else:
            check_and_deploy()
    except (ConfigError, BotoCoreError, ClientError) as error:
        sys.exit(str(error))


def deploy(settings: Settings, identity: Identity) -> str:
    """`osls deploy`, with the stage and the region of `.env.local`. Returns the request URL."""
    stage = parse_options(os.environ).stage
    command = [str(OSLS), "deploy", "--stage", stage, "--region", settings.aws_region]
    variables = os.environ | OSLS_QUIET | {"DEPLOY_ACCOUNT": identity.account}
    session = Session()
    if "AWS_ACCESS_KEY_ID" not in os.environ and "login_session" in session.get_scoped_config():
        variables["DEPLOY_LOGIN_PROFILE"] = session.profile or "default"
    sys.stdout.flush()
    has_failed = subprocess.run(command, env=variables).returncode
    if has_failed or not (stack := find_stack(f"{SERVICE}-{stage}", settings.aws_region)):
        raise ConfigError("The deploy failed. Remove the cause above, and run this again.")
    announce(f"Request URL: {stack.request_url}")
    announce(allowlists.describe(settings))
    return stack.request_url


def check_and_deploy() -> None:
    settings = load_settings()
    check_option_names()
    allowlists.check_github_variables(os.environ)
    secrets(os.environ)
    identity = identify(settings.aws_region)
    print(identity)
    try:
        check_bot_token(settings, Deadline(settings.timings.doctor_check))
    except SlackError as error:  # an outage of Slack's must not hold up a deploy
        warn(f"SLACK_BOT_TOKEN could not be tried ({error.code}).")
    deploy(settings, identity)


def check_stack(name: str, region: str) -> None:
    """Raises `ConfigError` if a deploy would cost what is there its table or an allowlist."""
    require_own_stack(name, region)
    allowlists.require_kept(deployed_settings(name, region), os.environ)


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
    elif name == "check-stack":
        check_stack(f"{SERVICE}-{stage}", region)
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
