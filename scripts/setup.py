"""`make setup`: from a clone to a checked bot on Lambda."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError

from scripts.deploy import check_stack, deploy
from scripts.options import check_option_names, parse_options
from scripts.plan import require_deployable
from src.cli import checks_deployed, doctor
from src.cli.checks import Check, Fault, check_slack
from src.cli.deployment import SERVICE, Identity, find_stack, identify
from src.cli.manifest import add_name_option
from src.cli.screen import agrees
from src.cli.setup import choose_model, resumable
from src.cli.setup_app import SlackApp
from src.cli.setup_questions import Answers
from src.config import ConfigError, Settings

Deploy = Callable[[Settings, Identity], str]  # returns the request URL


def main(arguments: Sequence[str], deploy: Deploy = deploy) -> int:
    parser = argparse.ArgumentParser(prog="make setup")
    add_name_option(parser)
    try:
        return resumable(partial(_for_lambda, parser.parse_args(arguments).name, deploy))
    except (ConfigError, BotoCoreError, ClientError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _for_lambda(name: str, deploy: Deploy) -> int:
    answers = Answers()
    check_option_names()
    identity = identify(answers.settings.aws_region)
    print(identity)
    _confirm_stack(identity)
    choose_model(answers)
    require_deployable(answers.settings)
    app = SlackApp(answers, name)
    app.install()
    question = f"Paste the Signing Secret from {app.page('general')}"
    answers.obtain("SLACK_SIGNING_SECRET", question, _check_signing_secret)

    deployed = answers.settings
    url = deploy(deployed, identity)
    # Before Slack is sent there. It also warms the function for Slack's own three-second test.
    checks_deployed.prove_request(url, deployed.slack_signing_secret)
    app.update(url)
    settings = answers.settings
    if settings.slack_bot_token != deployed.slack_bot_token:  # a reinstall has replaced it
        deploy(settings, identity)

    checks: dict[str, Check] = {"slack": partial(check_slack, settings)}
    if doctor.show(checks | checks_deployed.checks_for(settings), settings):
        return 1
    print("Done. Invite the bot to a channel, and mention it.")
    return 0


def _confirm_stack(identity: Identity) -> None:
    stack = f"{SERVICE}-{parse_options(os.environ).stage}"
    check_stack(stack, identity.region)
    if find_stack(stack, identity.region):
        question = f"Update {stack} there, and replace its settings with this machine's?"
    else:
        question = f"Create {stack} there?"
    if not agrees(f"{question} [y/N] "):
        raise ConfigError("Nothing was changed. AWS_PROFILE, AWS_REGION and STAGE choose where.")


def _check_signing_secret(settings: Settings) -> str:
    """Slack has no method that would try it."""
    if not re.fullmatch(r"[0-9a-f]{32}", settings.slack_signing_secret):
        raise Fault("A Signing Secret has 32 characters, each a digit or a letter from a to f.")
    return "The signing secret is set."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
