"""What a command is given, what it asks of Slack or the terminal, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from msgspec import Struct

from src.commands import words
from src.config import Settings
from src.core.files import Files
from src.core.messages import Message
from src.core.people import Person, Place
from src.core.text import unquoted
from src.notices import notice
from src.runtime.deadline import Deadline
from src.store import journal
from src.store.preferences import Preferences, change_preferences, load_preferences
from src.store.table import Table

T = TypeVar("T")
MAX_TEXT_CHARS = 8000  # of instructions, or of a message added to the history
PAGE_CHARS = 8000


class CommandReply(Struct, frozen=True):
    """Plain text, for the person alone."""

    text: str = ""
    listing: str = ""  # to be shown exactly as it is
    refused: bool = False  # nothing was done, and `text` says why
    asks_to_forget: bool = False  # a yes is to be answered with `commands.forget`
    signs_in_to: str = ""  # a system, for which the front begins a sign-in


class Refusal(Exception):
    """Nothing was done. The message says why, in the person's language."""


class Misuse(Refusal):
    """The same, and the command's usage is shown with it."""


class Front(Protocol):
    """Slack, or the terminal."""

    name: str  # `slack` or `terminal`; it ends the keys of the notices that differ
    prefix: str  # what a command begins with

    def is_admin(self) -> bool: ...

    def plain(self, typed: str) -> str:
        """Typed text without the front's markup."""
        ...

    def names(self, people: Sequence[str]) -> dict[str, str]:
        """Those that can be found, by id."""
        ...

    def ask(self, typed: str) -> CommandReply:
        """Put a question to the agent, in the person's own conversation."""
        ...

    def retry(self, call: "Call") -> CommandReply:
        """Have the person's latest question answered again."""
        ...

    def pictures(self, given: list[str]) -> tuple[Files, list[str]]:
        """The files that come with `ref add`, and the words of `given` that do not name them."""
        ...

    def thread(self) -> list[Message]:
        """The thread in which the command was typed, as the model would read it."""
        ...


class Call(Struct, frozen=True, kw_only=True):
    key: str  # the same when the command is retried
    ts: str  # when it was typed, which may be before a question that is already running
    settings: Settings
    table: Table
    deadline: Deadline
    person: Person
    language: str
    place: Place  # where it was typed, and so whose settings are meant
    conversation: Place | None  # none at the top level of a channel
    front: Front

    def say(self, key: str, /, **fields: object) -> str:
        return notice(f"command.{key}", self.language, ai=self.front.prefix, **fields)

    @property
    def scope(self) -> str:
        """Where a setting applies, in words."""
        return self.say(f"scope.{self.front.name}" if self.place.direct else "scope.channel")

    def preferences(self) -> Preferences:
        return load_preferences(self.table, self.place)

    def change(self, change: Callable[[Preferences], Preferences]) -> None:
        self.require_right_to_change()
        # Once: a retry must not undo what a later command has set.
        self.once("change", type(None), lambda: change_preferences(self.table, self.place, change))

    def once(self, step: str, kind: type[T], act: Callable[[], T]) -> T:
        return journal.once(self.table, f"{self.key} {step}", kind, act)

    def require_right_to_change(self) -> None:
        if not (self.place.direct or self.front.is_admin()):
            raise Refusal(self.say("channel_needs_admin"))

    def require_admin(self) -> None:
        if not self.front.is_admin():
            raise Refusal(self.say("needs_admin"))

    def free_text(self, typed: str, limit: int = MAX_TEXT_CHARS) -> str:
        if len(text := unquoted(typed)) > limit:
            raise Refusal(self.say("too_long", length=len(text), limit=limit))
        return text

    def paged(self, heading: str, entries: Sequence[str], command: str, page: str) -> CommandReply:
        """The page of `entries` that was asked for, and how to get the next."""
        pages: list[list[str]] = [[]]
        room = PAGE_CHARS
        for entry in entries:
            if len(entry) > room and pages[-1]:
                pages.append([])
                room = PAGE_CHARS
            pages[-1].append(entry)
            room -= len(entry) + 1
        try:
            number = words.whole(page or "1", 1, len(pages))
        except ValueError:
            raise Misuse(self.say("no_page", count=len(pages))) from None
        if len(pages) > 1:
            heading += "\n" + self.say("page", number=number, count=len(pages), command=command)
        return CommandReply(heading, "\n".join(pages[number - 1]).rstrip())
