"""Finds the people whom an audience may know of. Raises `SlackError` and `ToolError`."""

import contextlib
import re
from collections.abc import Iterable

from src.slack.api.client import SlackError, paged
from src.slack.api.directory import MAX_LOOKUPS, NAME_SECONDS, QUICK_PAGES, Member, TooManyPeople
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.channels import ID_TAIL, not_for_guests
from src.tools.registry import ToolError

MAX_MATCHES = 10


class People:
    def __init__(self, context: JobContext, audience: Audience, action_token: str) -> None:
        self._slack, self._directory = context.slack, context.directory
        self._audience, self._action_token = audience, action_token

    def find(self, written: str) -> list[Member]:
        """At least one, by id or name. Where guests read, only among the people of this room."""
        wanted = written.strip("<@> ").partition("|")[0]
        id = re.search(rf"(?:^|\()([UW]{ID_TAIL})\)?$", wanted)
        if self._audience.allows(None):
            found = self._with_id(id[1]) if id else self._in_workspace(wanted)
            if not found:
                raise ToolError(f"Nobody here is called {written!r}.")
            return found
        channel = self._audience.place.channel
        ids = list(paged(self._slack.conversations_members, "members", channel=channel, limit=999))
        if id:
            found = self._with_id(id[1]) if id[1] in ids else []
        else:
            found = _named(wanted, self._profiles(ids))
        if not found:
            raise not_for_guests(self._audience)
        return found

    def described(self, written: str) -> str:
        found = self.find(written)
        more = len(found) - MAX_MATCHES
        lines = [self._profile(member) for member in found[:MAX_MATCHES]]
        return "\n".join(lines + ([f"[{more} more match.]"] if more > 0 else []))

    def _with_id(self, id: str) -> list[Member]:
        try:
            return [self._audience.member(id)]
        except SlackError as error:
            if error.code == "user_not_found":
                return []
            raise

    def _profiles(self, ids: list[str]) -> Iterable[Member]:
        if len(ids) > MAX_LOOKUPS:
            with contextlib.suppress(SlackError, TooManyPeople):
                self._directory.everyone(QUICK_PAGES)
        return self._directory.members(ids, NAME_SECONDS).values()

    def _in_workspace(self, name: str) -> list[Member]:
        with contextlib.suppress(TooManyPeople):
            return _named(name, self._directory.everyone(QUICK_PAGES))
        return _named(name, self._searched(name)) or _named(name, self._directory.everyone())

    def _searched(self, name: str) -> Iterable[Member]:
        """One call, where listing everyone would take minutes."""
        if self._action_token:
            asked = {"query": _plain(name), "content_types": "users"}
            with contextlib.suppress(SlackError):
                found = self._slack.api_call(
                    "assistant.search.context", params=asked | {"action_token": self._action_token}
                )
                ids = [each["user_id"] for each in found["results"].get("users", ())]
                return self._directory.members(ids).values()
        return []

    def _profile(self, member: Member) -> str:
        facts = {
            "name": member.name,
            "full name": member.real_name,
            "id": member.id,
            "title": member.title,
            "time zone": member.timezone,
            "role": self._role(member) if self._audience.allows(None) else "",
        }
        return "; ".join(f"{name}: {value}" for name, value in facts.items() if value)

    def _role(self, member: Member) -> str:
        roles = {
            "deactivated": member.has_left,
            "bot": member.is_bot,
            "from another organisation": member.is_outsider(self._directory.installation),
            "guest": member.is_guest,
            "admin": member.is_admin,
            "member": True,
        }
        return next(role for role, holds in roles.items() if holds)


def _plain(name: str) -> str:
    return name.casefold().removesuffix("님").strip()


def _named(name: str, members: Iterable[Member]) -> list[Member]:
    wanted = _plain(name)
    names = {m: (m.name.casefold(), m.real_name.casefold()) for m in members if not m.has_left}
    exact = [member for member, both in names.items() if wanted in both]
    return exact or [m for m, both in names.items() if wanted and any(wanted in n for n in both)]
