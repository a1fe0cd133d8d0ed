"""`localtest.py` and `lambda-slack-bot ask`: one question, or a conversation."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from src.cli import commands
from src.cli.chat import TerminalChat
from src.cli.screen import aside
from src.cli.settings import has_provider, load_quietly
from src.commands import command_in
from src.config import ConfigError, Settings
from src.core.text import decode
from src.notices import notice
from src.runtime.tasks import spawn
from src.turn import runner
from src.turn.outcome import Answered, OutOfTime, Stopped, Truncated

OK, FAILED, MISUSED, UNFINISHED, INTERRUPTED = 0, 1, 2, 3, 130
MAX_PIPED_BYTES = 2 << 20
_EXIT_CODES = {Answered: OK, Truncated: UNFINISHED, OutOfTime: UNFINISHED, Stopped: INTERRUPTED}
NO_MODEL = """\
Set OPENAI_API_KEY (or XAI_API_KEY, GEMINI_API_KEY or LLM_PROVIDER=bedrock), here or in .env.local.
For a local model server, set COMPATIBLE_BASE_URL instead, such as http://localhost:11434/v1."""


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        settings = _settings()
        spawn(runner.warm_up, settings)
        question = _question(options.question)
    except ConfigError as error:
        aside(str(error))
        return MISUSED
    interactive = not question and sys.stdin.isatty()
    if not (interactive or question or options.file):
        aside("There is no question: give one as an argument, or in the pipe.")
        return MISUSED
    chat = TerminalChat(settings, remembers=interactive, stream=options.stream, steps=options.steps)
    chat.attached = options.file
    try:
        if interactive:
            return _converse(chat)
        return _EXIT_CODES.get(type(chat.ask(question).outcome), FAILED)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # `| head` has had enough; keep the exit from flushing again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return OK


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Ask the agent. With no question and no pipe, chat; Ctrl+D ends.",
        epilog="Exit codes: 0 answered, 1 failed, 2 wrong use or setup, 3 unfinished, 130 stopped.",
    )
    parser.add_argument("question", nargs="*", help="`-` among the words stands for piped text")
    parser.add_argument("--file", action="append", default=[], type=_file, help="attach a file")
    parser.add_argument("--no-stream", dest="stream", action="store_false", help="print at the end")
    parser.add_argument("--quiet-steps", dest="steps", action="store_false", help="hide tool calls")
    return parser


def _file(name: str) -> Path:
    if not (path := Path(name).expanduser()).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return path


def _settings() -> Settings:
    settings = load_quietly()
    if not has_provider(settings):
        raise ConfigError(NO_MODEL)
    settings.require_models()
    return settings


def _question(words: list[str]) -> str:
    """A pipe beside an argument is read only for `-`: a script's open stdin must not hang it."""
    if "-" not in words and (words or sys.stdin.isatty()):
        return " ".join(words).strip()
    data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
    if len(data) > MAX_PIPED_BYTES:
        raise ConfigError("The piped text is over 2 MB. Attach it with --file instead.")
    try:
        piped = decode(data)
    except ValueError as error:
        raise ConfigError(f"The piped input is {error}. Attach it with --file instead.") from None
    return " ".join(f"\n\n{piped}\n\n" if word == "-" else word for word in words or "-").strip()


def _converse(chat: TerminalChat) -> int:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 - gives `input` its editing keys

    welcome = notice("command.welcome", chat.language(chat.preferences()))
    aside(f"{chat.settings.model}. {welcome}")
    while True:
        try:
            print()
            line = input("> ").strip()
            if (command := command_in(line)) is not None:
                commands.run(chat, command)
            elif line:
                chat.ask(line)
        except EOFError:
            print()
            return OK
        except KeyboardInterrupt:
            continue
