"""Keeps the stored roster current: the tick lists the workspace, and events add to it."""

import time
from collections.abc import Callable

from msgspec.structs import replace
from slack_sdk.web import SlackResponse

from src.core.people import Channel
from src.core.text import one_line
from src.jobs.types import ChannelChanged, Installation, PersonChanged
from src.runtime import log
from src.slack.api.client import Json, Slack, SlackError, next_cursor, unless_refused
from src.slack.api.directory import Member
from src.store.roster import (
    KEPT_SECONDS,
    ChannelChange,
    Guests,
    JoinedChannels,
    Listing,
    PublicChannels,
    Roster,
    page_key,
)
from src.store.table import DAY, Table, TableError

RELIST_SECONDS = 3600
JOINED_SECONDS = 600
# Slack does not tell an app which events it gets, so one of each has to have come lately.
_GUEST_EVENTS = ("team_join", "user_change")
_HEARD_SECONDS = 30 * DAY
_PAGES_PER_TICK = 16  # of the 20 a minute that Slack allows; the rest are left for questions
_PURPOSE_CHARS = 80  # so that a page of 999 fits an item


def is_public(channel: Json) -> bool:
    hidden = channel.get("is_im") or channel.get("is_mpim") or channel.get("is_group")
    return channel.get("is_private") is False and not hidden


def channel_of(raw: Json) -> Channel:
    purpose = one_line((raw.get("purpose") or {}).get("value", ""), _PURPOSE_CHARS)
    return Channel(raw["id"], raw.get("name", ""), purpose, is_private=not is_public(raw))


def refresh(slack: Slack, table: Table) -> None:
    """For the tick. What fails is taken up by the next one."""
    for step in (_list_joined, _list_channels, _list_guests):
        try:
            step(slack, Roster(table))
        except (SlackError, TableError) as error:
            log.info("roster.postponed", step=step.__name__, cause=type(error).__name__)


def note(slack: Slack, table: Table, job: PersonChanged | ChannelChanged) -> None:
    """Safe to repeat, and in any order. Raises if it should be tried again."""
    roster, now = Roster(table), time.time()
    if isinstance(job, PersonChanged):
        if job.sender.id:
            guest = {job.sender.id: int(now)}
            _change_guests(roster, lambda old: replace(old, seen=old.seen | guest, changed_at=now))
        roster.heard.update(job.event, lambda _: now, ttl=_HEARD_SECONDS)
        return None
    channel = None
    with unless_refused():
        raw = slack.conversations_info(channel=job.channel)["channel"]
        channel = channel_of(raw) if is_public(raw) and not raw.get("is_archived") else None
    change = {job.channel: ChannelChange(now, channel)}
    return _change_channels(roster, lambda old: replace(old, changes=old.changes | change))


def _list_joined(slack: Slack, roster: Roster) -> None:
    old = roster.joined.get(Roster.KEY)
    if old is None or time.time() - old.at > JOINED_SECONDS:
        page = slack.users_conversations(
            types="public_channel,private_channel", exclude_archived=True, limit=999
        )
        new = JoinedChannels(time.time(), {raw["id"]: channel_of(raw) for raw in page["channels"]})
        roster.joined.update(Roster.KEY, lambda _: new, ttl=KEPT_SECONDS)


def _list_channels(slack: Slack, roster: Roster) -> None:
    def take(listing: Listing, page: SlackResponse) -> None:
        channels = [channel_of(raw) for raw in page["channels"] if is_public(raw)]
        roster.pages.update(page_key(listing, listing.pages), lambda _: channels, ttl=KEPT_SECONDS)

    def moved_on(old: PublicChannels) -> PublicChannels:
        if listing.cursor:
            return replace(old, under_way=listing)
        later = {id: each for id, each in old.changes.items() if each.at >= listing.began}
        return PublicChannels(listing, None, later)

    stored = roster.public.get(Roster.KEY) or PublicChannels()
    if _is_due(stored):
        listing = _go_on(stored, slack.conversations_list, take, exclude_archived=True)
        _change_channels(roster, moved_on)


def _list_guests(slack: Slack, roster: Roster) -> None:
    stored = roster.guests.get(Roster.KEY) or Guests()
    if not _is_due(stored):
        return None
    if not all(map(roster.heard.get, _GUEST_EVENTS)):  # a new guest could be missing from it
        return None
    bot = slack.auth_test()
    installation = Installation(bot["user_id"], bot["team_id"], bot.get("enterprise_id"))
    found: dict[str, int] = {}

    def take(_: Listing, page: SlackResponse) -> None:
        for member in map(Member.of, page["members"]):
            if not member.is_harmless(installation):
                found[member.id] = int(time.time())

    def moved_on(old: Guests) -> Guests:
        if listing.cursor:
            return replace(old, seen=old.seen | found, under_way=listing)
        seen = {id: at for id, at in (old.seen | found).items() if at >= listing.began}
        return Guests(seen, listing, None, old.changed_at)

    listing = _go_on(stored, slack.users_list, take)
    return _change_guests(roster, moved_on)


def _is_due(stored: Guests | PublicChannels) -> bool:
    return time.time() - stored.whole.began > RELIST_SECONDS


def _go_on(
    stored: Guests | PublicChannels,
    method: Callable[..., SlackResponse],
    take: Callable[[Listing, SlackResponse], None],
    **arguments: object,
) -> Listing:
    """As far as one tick gets. Without a cursor, the result is whole."""
    listing, now = stored.under_way, int(time.time())
    if listing is None or now - listing.began > RELIST_SECONDS:  # a cursor does not last
        listing = Listing(now)
    for number in range(_PAGES_PER_TICK):
        try:
            page = method(cursor=listing.cursor or None, limit=999, **arguments)
        except SlackError:
            if number == 0:
                raise
            break
        take(listing, page)
        listing = Listing(listing.began, listing.pages + 1, next_cursor(page))
        if not listing.cursor:
            break
    return listing


def _change_guests(roster: Roster, change: Callable[[Guests], Guests]) -> None:
    roster.guests.update(Roster.KEY, lambda old: change(old or Guests()), ttl=KEPT_SECONDS)


def _change_channels(roster: Roster, change: Callable[[PublicChannels], PublicChannels]) -> None:
    roster.public.update(Roster.KEY, lambda old: change(old or PublicChannels()), ttl=KEPT_SECONDS)
