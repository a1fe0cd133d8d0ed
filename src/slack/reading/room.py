"""Whether everyone in a room is a full member, at a cost that does not grow with the workspace."""

import contextlib
import time
import zlib

from src.core.people import Place
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError, next_cursor, paged
from src.slack.api.directory import MAX_LOOKUPS, Directory, TooManyPeople
from src.slack.api.roster import RELIST_SECONDS
from src.slack.job_context import JobContext
from src.store.roster import Guests, Roster, VettedRoom
from src.store.table import TableError

_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared")
_ONE_BY_ONE = 90  # nearly all that users.info allows in a minute


def vet(context: JobContext, place: Place) -> tuple[float, bool]:
    """The time that the verdict dates from, and the verdict. Raises `SlackError` if unknown."""
    slack, directory, now = context.slack, context.directory, time.time()
    if place.direct:
        asker = directory.look_up([place.user])[place.user]
        is_member = asker.is_full_member(directory.installation) or asker.is_bot
        return directory.known_since([place.user]), is_member
    asking = spawn(slack.conversations_members, channel=place.channel, limit=999)
    here = slack.conversations_info(channel=place.channel, include_num_members=True)["channel"]
    if any(here.get(flag) for flag in _SHARED):
        return now, False
    first = asking.result()
    ids, cursor = list(first["members"]), next_cursor(first)
    if len(ids) <= MAX_LOOKUPS and not cursor:
        return _verdict(directory, ids, now)

    # A large room takes many calls, so containers share the verdict while it is fresh.
    roster, guests = Roster(context.table), Guests()
    fingerprint = zlib.crc32(repr([here.get("num_members"), ids]).encode())
    with contextlib.suppress(TableError):
        guests = roster.guests.get(Roster.KEY) or guests
        since = max(guests.changed_at, now - context.settings.timings.rights_max_age)
        vetted = roster.rooms.get(place.channel)
        if vetted and vetted.at > since and vetted.fingerprint == fingerprint:
            return vetted.at, vetted.only_full_members
    if cursor:
        listing = slack.conversations_members
        ids += paged(listing, "members", cursor=cursor, channel=place.channel, limit=999)
    at, verdict = _verdict(directory, _in_doubt(directory, ids, guests), now)
    new = VettedRoom(at, fingerprint, verdict)
    with contextlib.suppress(TableError):
        roster.rooms.update(place.channel, lambda _: new, ttl=RELIST_SECONDS)
    return at, verdict


def _in_doubt(directory: Directory, ids: list[str], guests: Guests) -> list[str]:
    """Those whose profiles have to be read. For many, a listing has fetched them ahead."""
    if time.time() - guests.whole.began < 3 * RELIST_SECONDS:
        return [id for id in ids if id in guests.seen]
    if len(ids) > _ONE_BY_ONE:
        directory.everyone()
    else:
        with contextlib.suppress(SlackError, TooManyPeople):
            directory.everyone(max_pages=1)
    return ids


def _verdict(directory: Directory, ids: list[str], now: float) -> tuple[float, bool]:
    """It is as old as the oldest profile that it rests on."""
    batches = (ids[at : at + MAX_LOOKUPS] for at in range(0, len(ids), MAX_LOOKUPS))
    members = (member for batch in batches for member in directory.look_up(batch).values())
    for member in members:
        if not member.is_harmless(directory.installation):
            return now, False
    return min(now, directory.known_since(ids)), True
