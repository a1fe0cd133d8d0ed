"""What a large workspace cannot list within one question: its guests and its channels' names."""

from msgspec import Struct

from src.core.people import Channel
from src.store.records import Records
from src.store.table import Table

KEPT_SECONDS = 6 * 3600  # several listings long


class Listing(Struct, frozen=True, omit_defaults=True):
    """One pass through a list of Slack's. It may take several ticks."""

    began: int = 0
    pages: int = 0
    cursor: str = ""


class Guests(Struct, frozen=True, omit_defaults=True):
    """They are listed only while events are known to keep the list current."""

    seen: dict[str, int] = {}  # when each was last known not to be a full member
    whole: Listing = Listing()  # the last pass that came to its end
    under_way: Listing | None = None
    changed_at: float = 0  # by an event


class ChannelChange(Struct, frozen=True):
    at: float
    channel: Channel | None  # none once it is deleted, archived or private


class PublicChannels(Struct, frozen=True, omit_defaults=True):
    """The channels themselves are in one record for each page of the listing."""

    whole: Listing = Listing()
    under_way: Listing | None = None
    changes: dict[str, ChannelChange] = {}  # by id, since `whole` began


class JoinedChannels(Struct, frozen=True):
    at: float
    channels: dict[str, Channel]


class VettedRoom(Struct, frozen=True):
    at: float
    fingerprint: int  # of who was in it
    only_full_members: bool


class Roster:
    """Each of the first three has one record, under `KEY`."""

    KEY = "workspace"

    def __init__(self, table: Table) -> None:
        self.guests = Records(table, "guests", Guests)
        self.public = Records(table, "channels", PublicChannels)
        self.joined = Records(table, "joined-channels", JoinedChannels)
        self.pages = Records(table, "channel-page", list[Channel])
        self.rooms = Records(table, "room", VettedRoom)
        self.heard = Records(table, "heard", float)  # by an event's type: when one last came


def page_key(listing: Listing, number: int) -> str:
    return f"{listing.began}:{number}"
