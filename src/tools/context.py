"""What a tool is given. Slack and the terminal each fill it in their own way."""

import threading
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct, field

from src.config import Settings
from src.core.files import Attachment, Files
from src.core.links import KnownLinks
from src.core.people import Channel, Person, Place
from src.runtime.deadline import Deadline
from src.sandbox.folder import Folder
from src.store.preferences import Preferences
from src.store.spending import Spending
from src.store.table import Table


class Period(Struct, frozen=True):
    """Each end is in the form of a message's `ts`, and is itself left out. Empty for none."""

    since: str = ""
    until: str = ""
    goes_on: bool = False  # `until` is where an earlier result was cut off


class Workspace(Protocol):
    """Slack, as far as this conversation's audience may see it. Raises `ToolError`."""

    looked_elsewhere: bool  # something was read that only full members may see
    read_failed: bool  # an outage or a rate limit kept something out; a refusal does not count

    def has_only_full_members(self) -> bool: ...

    def require_full_members(self) -> None: ...

    def find_channel(self, name: str) -> Channel:
        """By id or name."""
        ...

    def find_person(self, name: str) -> Person:
        """By id or name. Several matches are an error that lists them."""
        ...

    def find_file(self, name: str, deadline: Deadline) -> Attachment | None:
        """One from outside the conversation, by id, permalink or name. `Files` then reads it."""
        ...

    def thread(self, limit: int | None, before: str, deadline: Deadline) -> str: ...

    def history(self, where: str, limit: int | None, period: Period, deadline: Deadline) -> str: ...

    def search(
        self, words: str, where: str, person: str, period: Period, deadline: Deadline
    ) -> str: ...

    def channels(self, query: str) -> str: ...

    def member(self, user: str) -> str: ...


class Destination(Struct, frozen=True):
    id: str  # a channel's or a person's
    name: str  # as a card shows it
    channel: str  # where a post lands


class Mentions(Struct, frozen=True):
    text: str  # with each mention in Slack's markup
    names: dict[str, str]  # what each of those stands for


class Actions(Protocol):
    """What is done in Slack for the asker, within their own rights. Raises `ToolError`."""

    def destination(self, to: str) -> Destination: ...

    def mentions(self, text: str) -> Mentions:
        """Refuses a text that cannot be posted as it is."""
        ...

    def post(self, to: Destination, text: str) -> None: ...

    def readable(self, channel: str, at: Destination | None) -> str:
        """The id of a channel that a run may read, if it is delivered there or else here."""
        ...

    def canvas(self, title: str, markdown: str) -> str | None:
        """Its address. None where no canvas can be had."""
        ...


class Counts:
    """How often things have happened in this turn, across tools that run at the same time."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, name: str) -> int:
        with self._lock:
            self._counts[name] += 1
            return self._counts[name]

    def __getitem__(self, name: str) -> int:
        return self._counts[name]


class ToolContext(Struct, frozen=True, kw_only=True):
    settings: Settings
    preferences: Preferences
    asker: Person
    place: Place
    language: str  # of notices: `ko` or `en`
    turn: str  # the key of the question
    call: str = ""  # this call's own id, the same on a retry: derive an effect's id from it
    deadline: Deadline  # of this one call
    table: Table
    spending: Spending
    files: Files
    workspace: Workspace | None = None  # none in the terminal
    actions: Actions | None = None  # the same
    unattended: bool = False  # a scheduled run
    may_stay_silent: Callable[[], bool] | None = None  # for a follow-up: until a mention joins it
    links: KnownLinks = field(default_factory=KnownLinks)
    counts: Counts = field(default_factory=Counts)
    folder: Folder = field(default_factory=Folder)  # of `python_exec`
