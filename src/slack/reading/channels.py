"""Finds and lists the channels that an audience may see. Raises `SlackError` and `ToolError`."""

import contextlib
import re
import threading

from msgspec.structs import replace

from src.core.people import Channel
from src.runtime.tasks import spawn
from src.slack.api.client import Json, paged
from src.slack.api.roster import channel_of
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.store.roster import Roster, page_key
from src.store.table import TableError
from src.tools.registry import ToolError

MAX_LISTED = 200
ID_TAIL = r"(?:[A-Z]*\d[A-Z0-9]*|[A-Z]{8,})"  # unlike that of a short name in capitals
# Each has the same words for a missing channel and a hidden one: a private name is private too.
NO_CHANNEL = (
    "There is no such channel, or it cannot be shown to everyone in this conversation. "
    "A member of it can ask there, or in a direct message."
)
GUESTS_HERE = (
    "That cannot be shown here: this conversation includes guests or outside people, so only its "
    "own contents may be used. Say so. A full member can ask in a direct message with the bot."
)
ASKER_IS_GUEST = (
    "That cannot be shown here: it is not open to guests or outside people, and the asker is one."
)


def not_for_guests(audience: Audience) -> ToolError:
    return ToolError(ASKER_IS_GUEST if audience.place.direct else GUESTS_HERE)


class Channels:
    """For one turn."""

    def __init__(self, context: JobContext, audience: Audience) -> None:
        self._context, self._audience = context, audience
        self._lock = threading.Lock()
        self._stored: list[Channel] | None = None
        self._listed: list[Channel] | None = None

    def find(self, written: str) -> Channel:
        """A channel that may be seen here, from however the model wrote it."""
        audience, place = self._audience, self._audience.place
        id = re.search(rf"(?:^|[<(#])([CGD]{ID_TAIL})\b", written.strip())
        if not (place.direct or (id and id[1] == place.channel) or audience.allows(None)):
            here = audience.find(place.channel)
            found = here if here and _is_called(here.get("name", ""), written) else None
        else:
            found = audience.find(id[1]) if id else self._named(written)
        if found is None:
            raise ToolError(NO_CHANNEL) if audience.allows(None) else not_for_guests(audience)
        return replace(channel_of(found), has_bot=found.get("is_member", True))

    def joined(self) -> list[Channel]:
        """Those that the bot can read and the audience may see, the last changed first."""
        allowed = filter(self._audience.allows, self._audience.joined().values())
        recent = sorted(allowed, key=lambda raw: -raw.get("updated", 0))
        return [replace(channel_of(raw), has_bot=True) for raw in recent]

    def listing(self, query: str) -> str:
        joined = {each.id: each for each in self.joined() if not each.name.startswith("mpdm-")}
        # The bot's own channels are fresher than the stored list, which may have one as public.
        others = [each for each in self._public() if each.id not in self._audience.joined()]
        wanted = query.strip("# ").casefold()
        lines = [
            _line(each)
            for each in sorted([*joined.values(), *others], key=lambda c: (not c.has_bot, c.name))
            if wanted in f"{each.name} {each.id} {each.purpose}".casefold()
        ]
        more = len(lines) - MAX_LISTED
        rest = [f"[{more} more. Narrow the list with `query`.]"] if more > 0 else []
        return "\n".join(lines[:MAX_LISTED] + rest) or "No channel matches."

    def _named(self, name: str) -> Json | None:
        """The sources in the order of their cost. A stored name is checked against Slack's."""
        audience = self._audience

        def among(channels: list[Channel]) -> Json | None:
            found = (audience.find(each.id) for each in channels if _is_called(each.name, name))
            return next((raw for raw in found if raw and _is_called(raw["name"], name)), None)

        if found := among(self._from_table()):
            return found
        for raw in audience.joined().values():
            if _is_called(raw.get("name", ""), name) and audience.allows(raw):
                return raw
        return among(self._public()) if audience.allows(None) else None

    def _public(self) -> list[Channel]:
        if stored := self._from_table():
            return stored
        with self._lock:
            if self._listed is None:
                listing = self._context.slack.conversations_list
                found = map(
                    channel_of, paged(listing, "channels", exclude_archived=True, limit=999)
                )
                self._listed = [channel for channel in found if not channel.is_private]
            return self._listed

    def _from_table(self) -> list[Channel]:
        with self._lock:
            if self._stored is None:
                self._stored = []
                with contextlib.suppress(TableError):
                    self._stored = _stored_channels(Roster(self._context.table))
            return self._stored


def _stored_channels(roster: Roster) -> list[Channel]:
    """Empty if they are not all there, or so few that Slack lists them in one call."""
    head = roster.public.get(Roster.KEY)
    if head is None or head.whole.pages < 2:
        return []
    reads = [spawn(roster.pages.get, page_key(head.whole, n)) for n in range(head.whole.pages)]
    pages = [read.result() for read in reads]
    if None in pages:
        return []
    listed = (each for page in pages for each in page or () if each.id not in head.changes)
    return [*listed, *(change.channel for change in head.changes.values() if change.channel)]


def _is_called(name: str, written: str) -> bool:
    return bool(name) and name.casefold() == written.strip("# ").casefold()


def _line(channel: Channel) -> str:
    kind = ", private" if channel.is_private else ""
    membership = "bot is a member" if channel.has_bot else "bot is not in it"
    return f"#{channel.name} ({channel.id}{kind}, {membership}) {channel.purpose}".strip()
