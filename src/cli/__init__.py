"""The command line. Each command is imported when it is chosen."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from src.config import ConfigError, Settings
from src.runtime import log
from src.runtime.environment import load_settings

if TYPE_CHECKING:
    from slack_bolt import App

    from src.jobs.services import Services
    from src.jobs.types import Job
    from src.runtime.deadline import Deadline

PROGRAM = "lambda-slack-bot"
_COMMANDS = {
    "ask": "ask the agent in the terminal",
    "doctor": "check the settings and every service that they name",
    "manifest": "print the Slack app manifest",
    "serve": "run the bot over Socket Mode, without Lambda",
    "setup": "create the Slack app for `serve`, and check each key as it is given",
}


class Worker(NamedTuple):
    """What `serve` runs in Lambda's place. It comes from `app.py`, which `src` does not import."""

    listen: "Callable[[Services], App]"
    work: "Callable[[Services, Job, Deadline, bool], None]"
    tick: "Callable[[Services, Deadline], None]"


def main(arguments: Sequence[str], worker: Worker) -> int:
    parser = argparse.ArgumentParser(prog=PROGRAM, epilog="Each command has its own --help.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in _COMMANDS.items():
        commands.add_parser(name, help=purpose)
    name = parser.parse_args(arguments[:1]).command
    run: Callable[..., int] = importlib.import_module(f"{__name__}.{name}").main
    try:
        return run(arguments[1:], worker) if name == "serve" else run(arguments[1:])
    except ConfigError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def load_quietly() -> Settings:
    """The settings, for a command that says what went wrong itself. It logs only at DEBUG."""
    log.configure("WARNING", (), sys.stderr)
    settings = load_settings()
    level = "DEBUG" if settings.log_level == "DEBUG" else "CRITICAL"
    log.configure(level, settings.secrets, sys.stderr)
    return settings


def has_provider(settings: Settings) -> bool:
    """Whether a model's provider has been chosen, by its name or by its key."""
    named = os.environ.get("LLM_PROVIDER", "").strip()
    return bool(named) or settings.can_call(settings.llm_provider)


def parser_for(command: str) -> argparse.ArgumentParser:
    purpose = _COMMANDS[command]
    description = f"{purpose[0].upper()}{purpose[1:]}."
    return argparse.ArgumentParser(prog=f"{PROGRAM} {command}", description=description)
