"""Matching in a text whose end has not arrived yet."""

import re


class Undecided(Exception):
    """What comes next decides what this is."""


class Arriving:
    """A text, and a position in it."""

    def __init__(self, text: str, final: bool) -> None:
        self.text, self.at, self._final = text, 0, final

    def wait_while(self, beginning: re.Pattern[str]) -> None:
        """Raise `Undecided` if all that is left matches. Bound it, to keep time linear."""
        if not self._final and beginning.fullmatch(self.text, self.at):
            raise Undecided

    def wait_for(self, length: int) -> None:
        if not self._final and len(self.text) < length:
            raise Undecided

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def after(self, end: int, count: int = 1) -> str:
        """The next `count` characters, or fewer where the line or the whole text ends."""
        following, line_break, _ = self.text[end : end + count].partition("\n")
        if not line_break:
            self.wait_for(end + count)
        return following
