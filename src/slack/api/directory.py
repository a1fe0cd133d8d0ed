"""Who is who in the workspace, remembered for a while in this process."""

import contextlib
import functools
import itertools
import threading
import time
from collections.abc import Iterable

from msgspec import Struct

from src.config import Settings
from src.core.people import Channel, Person, is_user_id
from src.jobs.types import Installation, Job
from src.runtime.deadline import Interrupted
from src.runtime.environment import find_timezone
from src.runtime.tasks import spawn
from src.slack.api.client import Json, Slack, SlackError, next_cursor
from src.slack.api.message import SYSTEM_USERS

NAME_SECONDS = 3600  # a name or a time zone may be this stale; rights are far fresher
QUICK_PAGES = 3  # of a listing, that a tool waits for
MAX_LOOKUPS = 30  # at once; users.info allows some 100 a minute


class Member(Struct, frozen=True, kw_only=True):
    """All that is kept of a profile. E-mail and phone never get further than this."""

    id: str
    name: str
    real_name: str
    title: str
    timezone: str
    locale: str
    teams: frozenset[str]  # workspaces, and the organisation that they belong to
    is_admin: bool
    is_guest: bool
    is_bot: bool
    has_left: bool

    @classmethod
    def of(cls, user: Json) -> "Member":
        profile, grid = user.get("profile") or {}, user.get("enterprise_user") or {}
        real_name = profile.get("real_name") or user.get("real_name") or user.get("name") or ""
        teams = [user.get("team_id"), grid.get("enterprise_id"), *grid.get("teams", ())]
        return cls(
            id=user["id"],
            name=profile.get("display_name") or real_name or user["id"],
            real_name=real_name,
            title=profile.get("title") or "",
            timezone=user.get("tz") or "",
            locale=user.get("locale") or "",
            teams=frozenset(() if user.get("is_stranger") else filter(None, teams)),
            is_admin=bool(user.get("is_admin") or user.get("is_owner")),
            is_guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
            is_bot=bool(user.get("is_bot")) or user["id"] in SYSTEM_USERS,
            has_left=bool(user.get("deleted")),
        )

    def is_outsider(self, installation: Installation) -> bool:
        return not self.teams & {installation.team, installation.enterprise}

    def is_full_member(self, installation: Installation) -> bool:
        return installation.team in self.teams and not (self.is_guest or self.has_left)

    def is_harmless(self, installation: Installation) -> bool:
        """Whether a room may be shown the same with them in it."""
        return self.is_full_member(installation) or self.is_bot or self.has_left


class TooManyPeople(Exception):
    """The workspace has more pages of people than the caller would wait for."""


class _Known(Struct):
    members: dict[str, tuple[float, Member]] = {}
    listed: list[Member] = []
    listed_at: float = 0
    least_pages: int = 0  # that a listing is known to take
    installation: Installation | None = None
    address: str = ""
    channels: dict[str, tuple[float, Channel]] = {}  # those in which the bot was asked
    groups: tuple[float, dict[str, str]] | None = None
    heard: dict[str, float] = {}  # when each kind of event about people was last handed over


@functools.cache
def known(token: str | None) -> _Known:
    return _Known()


def learn_workspace(slack: Slack) -> Installation:
    """Ask who the bot is and where, and remember it. Clicks and commands do not say."""
    found, kept = slack.auth_test(), known(slack.token)
    kept.installation = Installation(found["user_id"], found["team_id"], found.get("enterprise_id"))
    kept.address = found["url"]
    return kept.installation


class Directory:
    def __init__(self, slack: Slack, settings: Settings, job: Job) -> None:
        self._slack, self._settings, self._job = slack, settings, job
        self._known = known(slack.token)
        self._unknown: dict[str, SlackError] = {}  # Slack did not say, so this job asks no more
        self._listing = threading.Lock()

    @property
    def installation(self) -> Installation:
        installation = self._job.installation or self._known.installation
        self._known.installation = installation = installation or learn_workspace(self._slack)
        return installation

    @property
    def address(self) -> str:
        """The workspace's, for permalinks. Slack's own leads there too, by a redirect."""
        if not self._known.address:
            with contextlib.suppress(SlackError):
                learn_workspace(self._slack)
        return self._known.address or "https://slack.com/"

    def groups(self) -> dict[str, str]:
        """Handles by id. None on a free plan, or without the scope."""
        if self._known.groups is None or time.time() - self._known.groups[0] > NAME_SECONDS:
            try:
                found = self._slack.with_patience(0, quick=True).usergroups_list()["usergroups"]
            except SlackError as error:
                if error.retryable:
                    return {}
                found = []
            self._known.groups = time.time(), {each["id"]: each["handle"] for each in found}
        return self._known.groups[1]

    def member(self, id: str, max_age: float | None = None) -> Member | None:
        """None if Slack does not say."""
        if (member := self.remembered(id, max_age)) or not is_user_id(id) or id in self._unknown:
            return member
        try:
            slack, asked_at = self._slack.with_patience(1, quick=True), time.time()
            user = slack.users_info(user=id, include_locale=True)["user"]
            return self.remember(Member.of(user), asked_at)
        except SlackError as error:
            self._unknown[id] = error
            return None

    def look_up(self, ids: list[str]) -> dict[str, Member]:
        """Every one of up to `MAX_LOOKUPS`, fresh enough for rights. Raises `SlackError`."""
        found = self.members(ids)
        for id in ids:
            if id not in found:
                raise self._unknown.get(id) or SlackError("unreachable")
        return found

    def forget_outages(self) -> None:
        """Ask again for those whom Slack did not give just then."""
        self._unknown = {id: e for id, e in self._unknown.copy().items() if not e.retryable}

    def known_since(self, ids: Iterable[str]) -> float:
        """When the oldest of these remembered profiles was asked for."""
        remembered = self._known.members
        return min((remembered[id][0] for id in ids if id in remembered), default=time.time())

    def members(self, ids: Iterable[str], max_age: float | None = None) -> dict[str, Member]:
        """Those that are known or can be looked up quickly, the first ones first."""
        found = {id: self.remembered(id, max_age) for id in ids}
        missing = [id for id, member in found.items() if member is None][:MAX_LOOKUPS]
        lookups = {id: spawn(self.member, id, max_age) for id in missing}
        for id, lookup in lookups.items():
            with contextlib.suppress(Interrupted):
                found[id] = self._slack.deadline.wait(lookup)
        return {id: member for id, member in found.items() if member}

    def everyone(self, max_pages: int | None = None) -> list[Member]:
        """The whole workspace, for when there are too many to look up.

        Raises `SlackError`, and `TooManyPeople` past `max_pages`.
        """
        with self._listing:
            if (
                began := time.time()
            ) - self._known.listed_at > self._settings.timings.rights_max_age:
                self._known.listed, self._known.listed_at = self._list(began, max_pages), began
        return self._known.listed  # not all who are known: a private channel may have outsiders

    def person(self, member: Member | None) -> Person:
        """The job's sender, as far as `member` tells."""
        zone = find_timezone(member.timezone) if member and member.timezone else None
        sender = self._job.sender.id
        timezone = zone.key if zone else self._settings.default_timezone
        return Person(
            sender, member.name if member else sender, timezone, member.locale if member else ""
        )

    def is_admin(self, id: str) -> bool:
        if self._settings.admin_user_ids:
            return id in self._settings.admin_user_ids
        member = self.member(id)
        return member is not None and member.is_admin and member.is_full_member(self.installation)

    def _list(self, began: float, max_pages: int | None) -> list[Member]:
        listed, cursor = [], None
        for number in itertools.count(1):
            self._known.least_pages = max(self._known.least_pages, number)
            if max_pages and self._known.least_pages > max_pages:
                raise TooManyPeople
            page = self._slack.users_list(cursor=cursor, limit=999, include_locale=True)
            listed += [self.remember(Member.of(user), began) for user in page["members"]]
            if not (cursor := next_cursor(page)):
                break
        return listed

    def remembered(self, id: str, max_age: float | None) -> Member | None:
        when, member = self._known.members.get(id, (0, None))
        return (
            member
            if time.time() - when < (max_age or self._settings.timings.rights_max_age)
            else None
        )

    def remember(self, member: Member, asked_at: float) -> Member:
        """It is as old as the request: the process may have been frozen before the answer."""
        self._known.members[member.id] = asked_at, member
        return member
