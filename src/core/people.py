"""Who asks, where and when."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct


def now_ts() -> str:
    """The present, in the form of a message's `ts`."""
    return f"{time.time():.6f}"


def is_user_id(id: str) -> bool:
    """A workflow has only a bot id, which cannot be looked up or mentioned."""
    return id.startswith(("U", "W"))


class Person(Struct, frozen=True):
    id: str
    name: str
    timezone: str  # a valid IANA name
    locale: str = ""

    @property
    def can_click(self) -> bool:
        """A workflow cannot. It has no user id, only a bot's."""
        return is_user_id(self.id)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.timezone))


class Channel(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str = ""  # a direct message has none
    purpose: str = ""
    is_private: bool = False
    has_bot: bool = False

    def __str__(self) -> str:
        return f"#{self.name} ({self.id})" if self.name else self.id


class Place(Struct, frozen=True):
    """Where a question is answered. The terminal counts as a direct message."""

    channel: str
    user: str
    direct: bool  # a person's own conversation with the bot, not a group message
    thread: str | None = None  # none for the run of top-level direct messages
    in_thread: bool = False  # the question is a reply, not the root of `thread`

    @property
    def scope(self) -> str:
        """Whose settings and memos apply: the person's in a direct message, else the channel's."""
        return self.user if self.direct else self.channel

    @property
    def opens_thread(self) -> bool:
        """A question at a channel's top level, which has no conversation before it."""
        return not (self.direct or self.in_thread)

    @property
    def is_a_colleagues(self) -> bool:
        """Somebody else's direct messages, which `user` may write to and never read."""
        return self.channel.startswith("D") and not self.direct

    @property
    def conversation(self) -> str:
        return f"{self.channel}:{self.thread}" if self.thread else f"dm:{self.user}"

    @property
    def owner(self) -> str | None:
        """The person whose `/ai forget` erases what is stored about this place."""
        return self.user if self.direct else None
