"""What the request path hands to the worker. Jobs with the same `key` are done once."""

import time
from typing import Any

from msgspec import Struct, field

from src.core.people import Place


def now_ts() -> str:
    """The present, in the form of a message's `ts`."""
    return f"{time.time():.6f}"


class Installation(Struct, frozen=True):
    """The installation: who the bot is, and which workspace it belongs to."""

    bot_user: str
    team: str
    enterprise: str | None = None


class Sender(Struct, frozen=True, omit_defaults=True):
    id: str
    bot_ids: tuple[str, ...] = ()  # every id that a bot or workflow goes by; none for a person
    team: str | None = None
    in_shared_channel: bool = False


class _Job(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    key: str
    channel: str
    sender: Sender
    ts: str = field(default_factory=now_ts)  # its message's, or else when it came in
    home: Installation | None = None  # only events name it; other jobs have to ask Slack
    thread_ts: str | None = None  # the thread in which it happened
    response_url: str = ""

    @property
    def direct(self) -> bool:
        return self.channel.startswith("D")

    @property
    def place(self) -> Place:
        return Place(self.channel, self.sender.id, self.direct, self.thread_ts)


def message_key(channel: str, ts: str) -> str:
    """Slack's retries, Lambda's duplicates, edits and twin events all share it."""
    return f"{channel}:{ts}"


class Question(_Job, frozen=True, kw_only=True):
    """The only job that reaches the model. Commands, reactions and tasks hand one over."""

    message: dict[str, Any]  # as Slack sends one
    reply_to: str | None = None  # the thread that gets the answer; none for the channel itself
    about: dict[str, Any] | None = None  # the message that a reaction was added to
    heading: str = ""  # says what is being answered, where no message does
    approval: str = ""  # the key of the paused turn that this one goes on from ...
    first_key: str = ""  # ... and of the turn with which it all began
    task: str = ""  # the id of the scheduled task that this turn runs ...
    task_links: tuple[str, ...] = ()  # ... and the addresses in it that a person gave

    @property
    def origin(self) -> str:
        """The key under which the question and its whole answer are remembered."""
        return self.first_key or self.key

    @property
    def typed(self) -> bool:
        """Whether the question is itself a message in Slack."""
        return self.origin == message_key(self.channel, self.ts)

    @property
    def place(self) -> Place:
        # Top-level direct messages are one conversation; in a channel each begins its own.
        thread = self.thread_ts or (None if self.direct else self.reply_to or self.ts)
        return Place(self.channel, self.sender.id, self.direct, thread, bool(self.thread_ts))


class Command(_Job, frozen=True, kw_only=True):
    text: str  # with Slack's markup, without `/ai`
    message: dict[str, Any] | None = None  # for `@bot /command`; none for the slash command


class Click(_Job, frozen=True, kw_only=True):
    action: str
    value: str
    message_ts: str = ""


class Reaction(_Job, frozen=True, kw_only=True):
    emoji: str
    message_ts: str


class StopPressed(_Job, frozen=True, kw_only=True):
    """Slack's own Stop button, in agent view."""


class Opened(_Job, frozen=True, kw_only=True):
    """Somebody has opened the bot's Messages tab, in agent view."""


Control = Command | Click | Reaction | StopPressed | Opened
Job = Question | Control
