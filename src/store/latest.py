"""Each person's latest question in a conversation. It holds no text, and outlasts the turns."""

import zlib

from msgspec import Struct
from msgspec.structs import replace

from src.core.people import Place
from src.store.records import Records
from src.store.table import DAY, Table

KEPT_SECONDS = 90 * DAY


class LatestQuestion(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str  # under which it is remembered
    job: str  # the key of the job that last worked on it
    channel: str
    ts: str
    thread_ts: str | None = None
    reply_to: str | None = None
    wording: int = 0  # its `wording_of`
    repeatable: bool = False  # its turn is over, and a new one may simply take its place
    silenced: tuple[str, ...] = ()  # the `ts` of the follow-ups since then that last got silence


def wording_of(text: str) -> int:
    """Enough to tell that a text has changed, and too little to tell what it was."""
    return zlib.crc32(text.encode(errors="replace")) % 2**16


def latest_in(table: Table, place: Place) -> LatestQuestion | None:
    return _records(table).get(key_of(place))


def latest_in_channel(table: Table, channel: str, user: str) -> LatestQuestion | None:
    """In whichever thread. The index may lag by a moment."""
    there = (each for each in _records(table).listed_under(user) if each.channel == channel)
    return max(there, key=lambda each: each.ts, default=None)


def note_latest(table: Table, place: Place, new: LatestQuestion, *, ended: bool) -> bool:
    """True if it is the person's first there."""
    is_first = False

    def newer(old: LatestQuestion | None) -> LatestQuestion:
        nonlocal is_first
        is_first = old is None
        # A turn notes its start on the side, so that may land after its end.
        is_stale = old and (old.ts > new.ts or (old.job == new.job and not ended))
        return old if old and is_stale else new

    is_new = place.opens_thread and not ended
    _records(table).update(
        key_of(place), newer, ttl=KEPT_SECONDS, user=place.user, likely_new=is_new
    )
    return is_first


def note_silenced(table: Table, place: Place, silenced: tuple[str, ...]) -> None:
    """The question before them stays the latest: `/ai retry` does not mean "thanks"."""

    def noted(old: LatestQuestion | None) -> LatestQuestion | None:
        return old and replace(old, silenced=silenced)

    _records(table).update(key_of(place), noted, ttl=KEPT_SECONDS, user=place.user)


def key_of(place: Place) -> str:
    """A person's direct messages are one conversation, threads and all."""
    return f"dm:{place.user}" if place.direct else f"{place.conversation} {place.user}"


def _records(table: Table) -> Records[LatestQuestion]:
    return Records(table, "latest", LatestQuestion)
