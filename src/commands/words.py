"""Commands as people type them: any case, any spacing, and a phone's curly quotes."""

import difflib
import re
from collections.abc import Collection, Iterable

from src.core.text import QUOTED, QUOTES, SWITCHES, unquoted

_WORD = re.compile(rf"(?:(\w++)\s*+=\s*+)?({QUOTED}|(?:\\ |\S)+)")
# `/reset` and `/ai reset`, but not `/etc/hosts`.
_COMMAND = re.compile(r"/(ai\b)?\s*((?:[a-z]+(?:\s.*)?)?)", re.IGNORECASE | re.DOTALL)


def after_slash(message: str, commands: Collection[str]) -> str | None:
    """What follows the slash, unless the message is a question such as "/tmp is full"."""
    if not (match := _COMMAND.fullmatch(message.strip())):
        return None
    name, rest = first_word(match[2])
    is_mistyped = not rest and difflib.get_close_matches(name[:40], commands, cutoff=0.7)
    return match[2] if match[1] or not name or name in commands or is_mistyped else None


def first_word(text: str) -> tuple[str, str]:
    """The first word as a keyword, and the rest as it was typed."""
    first, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return keyword(first), rest.strip()


def keyword(text: str) -> str:
    return text.strip().strip(f"{QUOTES}`").strip().casefold()


def options(text: str) -> list[tuple[str, str]]:
    """Each word with its name, if it came as `name=word`. Quotes or a backslash keep a space."""
    found = _WORD.findall(text)
    return [(name.casefold(), unquoted(word).replace("\\ ", " ")) for name, word in found]


def switch(text: str) -> bool:
    """Raises `ValueError`, as the other readers of a value do."""
    if (word := keyword(text)) not in SWITCHES:
        raise ValueError(text)
    return SWITCHES[word]


def whole(text: str, least: int, most: int) -> int:
    if not least <= (value := int(keyword(text).replace(",", ""))) <= most:
        raise ValueError(text)
    return value


def fraction(text: str, most: float = 1) -> float:
    if not 0 <= (value := float(keyword(text))) <= most:
        raise ValueError(text)
    return value


def nearest(word: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(word[:40], list(known), n=1, cutoff=0)[0]
