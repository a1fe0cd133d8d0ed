"""Reasoning that a model writes into its answer, between `<think>` or `<thinking>` tags."""

import re
from collections.abc import Iterator

from src.core.messages import ReasoningDelta, Retracted, TextDelta

Piece = TextDelta | ReasoningDelta | Retracted
_TAGS = ("<think>", "<thinking>", "</think>", "</thinking>")
_SPLIT = re.compile(f"({'|'.join(_TAGS)})")


class ThinkingFilter:
    """Gives the same answer however the deltas are cut.

    An answer may also be about these tags. So they count at its very start, and later only with
    `anywhere`, outside backticks, and if they are closed.
    """

    def __init__(self, *, anywhere: bool) -> None:
        self._anywhere = anywhere
        self._answer: list[str] = []
        self._unread = ""  # what may be the start of a tag
        self._closing = ""  # the tag that ends the present thought
        self._doubtful: list[str] = []  # a thought in mid-answer, until its tag closes
        self._backticks = 0
        self._has_thought = False

    @property
    def answer(self) -> str:
        return "".join(self._answer)

    def feed(self, text: str) -> Iterator[Piece]:
        text, self._unread = self._unread + text, ""
        if "<" not in text:
            yield from self._plain(text)
            return
        tail = text[text.rindex("<") :]
        if tail not in _TAGS and any(tag.startswith(tail) for tag in _TAGS):
            text, self._unread = text[: -len(tail)], tail
        for piece in _SPLIT.split(text):
            yield from self._tag(piece) if piece in _TAGS else self._plain(piece)

    def finish(self) -> Iterator[Piece]:
        rest = "".join(self._doubtful) + self._unread
        if self._doubtful:
            self._closing = ""
        self._doubtful, self._unread = [], ""
        yield from self._plain(rest)

    def _tag(self, tag: str) -> Iterator[Piece]:
        counts = not self._closing and self._anywhere and self._backticks % 2 == 0
        if tag == self._closing:
            if thought := "".join(self._doubtful[1:]):
                yield ReasoningDelta(thought)
            self._closing, self._doubtful, self._has_thought = "", [], True
        elif tag[1] != "/" and (counts or not (self._closing or self._answer)):
            self._closing = f"</{tag[1:]}"
            self._doubtful = [tag] if self._answer else []
        elif counts and tag == "</think>" and self._ends_untagged_thought():
            # The chat template has opened the tag, so all that was shown was reasoning.
            if self._answer:
                yield Retracted()
                yield ReasoningDelta(self.answer)
            self._answer, self._has_thought = [], True
        else:
            yield from self._plain(tag)

    def _ends_untagged_thought(self) -> bool:
        return not self._has_thought and (not self._answer or self._answer[-1][-1] in "\n.")

    def _plain(self, text: str) -> Iterator[Piece]:
        if self._doubtful:
            self._doubtful.append(text)
        elif self._closing:
            if text:
                yield ReasoningDelta(text)
        elif text := text if self._answer else text.lstrip():
            self._answer.append(text)
            self._backticks += text.count("`")
            yield TextDelta(text)
