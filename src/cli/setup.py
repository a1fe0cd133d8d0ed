"""`lambda-slack-bot setup`, and the steps that `make setup` shares with it.

Each step starts from what is there, so the command can be run again after any failure.
"""

import os
from collections.abc import Callable, Sequence

from src.cli import PROGRAM, doctor, parser_for
from src.cli.checks import Fault, check_model, check_slack, check_socket_mode
from src.cli.deployment import identify
from src.cli.manifest import add_name_option
from src.cli.settings import has_provider
from src.cli.setup_app import SlackApp
from src.cli.setup_questions import Answers, ask
from src.config import PROVIDERS, REQUIRED_SETTING, ConfigError, Settings
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from src.slack.api.client import SlackError


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("setup")
    add_name_option(parser)
    name = parser.parse_args(arguments).name
    return resumable(lambda: _for_serve(name))


def resumable(steps: Callable[[], int]) -> int:
    try:
        return steps()
    except (Fault, SlackError) as error:
        words = f"Slack failed ({error})." if isinstance(error, SlackError) else str(error)
        raise ConfigError(f"{doctor.printable(words)} Run this again to go on.") from None


def choose_model(answers: Answers) -> None:
    provider: str = answers.settings.llm_provider
    along = {}
    if not has_provider(answers.settings):
        provider = ""
        while provider not in PROVIDERS:
            typed = ask(f"Model provider ({', '.join(PROVIDERS)}) [openai]")
            provider = (typed or "openai").lower()
        along["LLM_PROVIDER"] = provider
    if provider == "bedrock":
        print(identify(answers.settings.aws_region))
        print(_check_model(parse_settings(os.environ | along)))
        answers.keep(along)
    else:
        name = REQUIRED_SETTING[provider].upper()
        answers.obtain(name, f"Paste {name}", _check_model, along)
    answers.settings.require_models()


def _for_serve(name: str) -> int:
    answers = Answers()
    choose_model(answers)
    app = SlackApp(answers, name)
    app.install()
    app.update(None)
    question = (
        f"At {app.page('general')}, generate an App-Level Token with connections:write. Paste it"
    )
    answers.obtain("SLACK_APP_TOKEN", question, _check_app_token)
    settings = answers.settings
    if doctor.show({"slack": lambda deadline: check_slack(settings, deadline)}, settings):
        return 1
    print(f"Done. Run `{PROGRAM} serve`, invite the bot to a channel, and mention it.")
    return 0


def _check_model(settings: Settings) -> str:
    deadline = Deadline(settings.timings.doctor_check)
    return check_model("LLM_MODEL", settings.model, settings, deadline)


def _check_app_token(settings: Settings) -> str:
    return check_socket_mode(settings, Deadline(settings.timings.doctor_check))
