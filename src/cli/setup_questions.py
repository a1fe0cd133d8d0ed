"""Asks for a setting until one works, and keeps it in `.env.local`."""

import getpass
import os
import sys
from collections.abc import Callable, Mapping

from dotenv import set_key

from src.cli.checks import Fault
from src.cli.doctor import printable
from src.config import ConfigError, Settings
from src.core.text import decode, unquoted
from src.runtime import log
from src.runtime.environment import ENV_FILE, load_settings, parse_settings


class Answers:
    def __init__(self) -> None:
        self._from_shell = {name for name, value in os.environ.items() if value.strip()}
        log.configure("CRITICAL", (), sys.stderr)
        self.settings = load_settings()

    def obtain(
        self,
        name: str,
        question: str,
        check: Callable[[Settings], str],
        along: Mapping[str, str] = {},
    ) -> None:
        """`check` raises what is wrong. `along` are other settings, kept only if it passes."""
        values = dict(along)
        while True:
            if values.get(name) or os.environ.get(name, "").strip():
                try:
                    trial = parse_settings(os.environ | values)
                    log.configure("CRITICAL", trial.secrets, sys.stderr)
                    print(printable(check(trial)))
                    self.keep(values)
                    return
                except (Fault, ConfigError) as error:
                    print(printable(str(error)))
                if name in self._from_shell:
                    raise ConfigError(f"Correct or unset {name} in your shell, and run this again.")
            typed = ask_secret(question)
            if typed is None:
                raise ConfigError(f"Set {name} in {ENV_FILE}, and run this again.")
            if typed:  # Enter alone tries the same value again
                values[name] = typed

    def keep(self, values: Mapping[str, str]) -> None:
        """At once, so that a later failure loses nothing."""
        if not values:
            return
        path = ENV_FILE.resolve()
        path.touch(0o600)
        path.chmod(0o600)
        if (text := decode(data := path.read_bytes())).encode() != data:
            path.write_bytes(text.encode())  # `set_key` reads only UTF-8
        for name, value in values.items():
            set_key(path, name, value, quote_mode="auto")
        os.environ.update(values)
        self.settings = parse_settings(os.environ)


def ask(question: str, *, hidden: bool = False) -> str | None:
    """None once the input has ended."""
    read = getpass.getpass if hidden and sys.stdin.isatty() else input
    try:
        return unquoted(read(f"{question}: "))
    except EOFError:
        print()
        return None


def ask_secret(question: str) -> str | None:
    while (typed := ask(question, hidden=True)) and not (typed.isascii() and typed.isprintable()):
        print("That has characters which no key has. Copy it again.")
    return typed
