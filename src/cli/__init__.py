"""The command line. Each command is imported when it is chosen."""

import argparse
import importlib
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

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
    from src.config import ConfigError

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


def parser_for(command: str) -> argparse.ArgumentParser:
    purpose = _COMMANDS[command]
    description = f"{purpose[0].upper()}{purpose[1:]}."
    return argparse.ArgumentParser(prog=f"{PROGRAM} {command}", description=description)
