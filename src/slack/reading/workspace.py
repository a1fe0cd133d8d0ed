"""The workspace as the tools see it: only what `Audience` allows."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import ParamSpec
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from src.core.links import KnownLinks
from src.core.people import now_ts
from src.core.text import shorten
from src.jobs.types import Question
from src.slack.api.client import Json, SlackError, paged
from src.slack.api.directory import Member
from src.slack.api.message import SlackMessage, read_channel, read_thread
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience, is_public
from src.slack.reading.transcript import Transcript, newest_that_fit
from src.store.conversations import Conversation
from src.tools.registry import ToolError

P = ParamSpec("P")
MAX_CHARS = 19_000
_LINE_CHARS = 8000
MAX_CHANNELS = 200
# The same words whether it is missing or hidden: a private channel's name is private too.
NO_CHANNEL = (
    "There is no such channel, or it cannot be shown to everyone in this conversation. "
    "A member of it can ask there, or in a direct message."
)
NOT_HERE = "That cannot be shown here: this conversation may include guests or outside people."
_ID_TAIL = r"(?:[A-Z]*\d[A-Z0-9]*|[A-Z]{8,})"  # unlike that of a short name in capitals
_LINK = re.compile(r"/archives/([CGD][A-Z0-9]+)(?:/p(\d{10})(\d{6}))?")


def _explained(method: Callable[P, str]) -> Callable[P, str]:
    @functools.wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return method(*args, **kwargs)
        except SlackError as error:
            is_outside = error.code == "not_in_channel"
            hint = " Invite the bot to that channel first." if is_outside else ""
            raise ToolError(f"Slack refused ({error.code}).{hint}") from None

    return call


class SlackWorkspace:
    def __init__(
        self,
        context: JobContext,
        question: Question,
        audience: Audience,
        transcript: Transcript,
        links: KnownLinks,
        reset_at: str,
    ) -> None:
        self._context, self._slack, self._directory = context, context.slack, context.directory
        self._question, self._audience, self._transcript = question, audience, transcript
        self._links, self._reset_at = links, reset_at
        self.looked_elsewhere = False

    def has_only_full_members(self) -> bool:
        return self._audience.may_see(None)

    def require_full_members(self) -> None:
        if not self.has_only_full_members():
            raise ToolError(NOT_HERE)
        self.looked_elsewhere = True

    @_explained
    def thread(self, limit: int, before: str | None) -> str:
        question, reset_at = self._question, self._reset_at
        if question.place.thread and question.reply_to:
            messages = read_thread(self._slack, question.channel, question.reply_to)
        else:
            messages = self._recent(question.channel, limit + 1, reset_at or None, before)
        wanted = [m for m in messages if reset_at < m.ts < (before or "9")]
        return self._written(wanted, limit, lambda ts: f'call again with before="{ts}"')

    @_explained
    def history(
        self, channel: str | None, limit: int, since: datetime | None, until: datetime | None
    ) -> str:
        link = _LINK.search(channel or "")
        id = self._find(link[1] if link else channel or self._question.channel)
        self.looked_elsewhere |= id != self._question.channel and not self._question.direct
        oldest, latest = (f"{time.timestamp():.6f}" if time else None for time in (since, until))
        if self._question.direct and id == self._question.channel:  # a reset holds here too
            place = replace(self._question.place, thread=None)
            top_level = Conversation(self._context.table, self._context.settings, place)
            oldest = max(oldest or "", top_level.reset_at()) or None
        if link and link[2]:
            query = parse_qs(urlsplit((channel or "").strip("<> ")).query)
            root = query.get("thread_ts", [f"{link[2]}.{link[3]}"])[0]
            thread = read_thread(self._slack, id, root)
            messages = [m for m in thread if (oldest or "") < m.ts < (latest or "9")]
        else:
            messages = self._recent(id, limit + 1, oldest, latest)
        return self._written(messages, limit, lambda ts: f'call again with until="{ts}"', id)

    @_explained
    def channels(self, query: str) -> str:
        self.require_full_members()
        wanted = query.strip("# ").casefold()
        listed = sorted(map(_channel_line, self._listed()))
        lines = [line for line in listed if wanted in line.casefold()]
        more = len(lines) - MAX_CHANNELS
        rest = [f"[{more} more. Narrow the list with `query`.]"] if more > 0 else []
        return "\n".join(lines[:MAX_CHANNELS] + rest) or "No channel matches."

    @_explained
    def member(self, user: str) -> str:
        self.require_full_members()
        wanted = user.strip("<@> ").partition("|")[0]
        if re.fullmatch(rf"[UW]{_ID_TAIL}", wanted):
            found = list(self._directory.members([wanted]).values())
        else:
            found = _named(wanted, self._directory.everyone())
        if not found:
            raise ToolError(f"Nobody here is called {user!r}.")
        more = [f"[{len(found) - 10} more match.]"] if len(found) > 10 else []
        return "\n".join([*map(self._profile, found[:10]), *more])

    def _find(self, name: str) -> str:
        """The id of a channel that may be seen here, from however the model wrote it."""
        if id := re.search(rf"(?:^|[<(#])([CGD]{_ID_TAIL})\b", name.strip()):
            if id[1] == self._question.channel or self._audience.channel(id[1]):
                return id[1]
            raise ToolError(NO_CHANNEL)
        wanted = name.strip("# ").casefold()
        here = self._audience.channel(self._question.channel) or {}
        for channel in itertools.chain([here], self._listed()):
            if channel.get("name", "").casefold() == wanted and channel:
                return str(channel["id"])
        raise ToolError(NO_CHANNEL)

    def _listed(self) -> Iterator[Json]:
        types = "public_channel,private_channel"
        listing = self._slack.conversations_list
        found = paged(listing, "channels", types=types, exclude_archived=True, limit=999)
        return filter(self._audience.may_see, found)

    def _recent(
        self, channel: str, count: int, oldest: str | None, latest: str | None
    ) -> list[SlackMessage]:
        # Given only `oldest`, Slack pages from there, and the newest would be what is cut off.
        span = {"oldest": oldest, "latest": latest or (oldest and now_ts())}
        found = read_channel(self._slack, channel, limit=min(count, 999), **span)
        spoken = (message for message in found if message.is_spoken)
        return sorted(itertools.islice(spoken, count), key=lambda message: message.ts)

    def _written(
        self,
        messages: Sequence[SlackMessage],
        limit: int,
        go_on: Callable[[str], str],
        channel: str = "",
    ) -> str:
        """The newest that fit, whole and without a hole, and how to get the ones before them."""
        newest = newest_that_fit(messages[-limit:], MAX_CHARS)
        self._transcript.learn_names(newest)
        lines: list[str] = []
        room = MAX_CHARS
        for message in reversed(newest):
            line = shorten(
                self._transcript.quoted(message, _remarks(message, channel)), _LINE_CHARS
            )
            if (room := room - len(line) - 1) < 0:
                break
            lines.append(line)
            self._links.add_digests(self._transcript.links(message))
        if len(lines) < len(messages):
            lines.append(f"[Earlier messages are cut off: {go_on(messages[-len(lines)].ts)}.]")
        return "\n".join(reversed(lines)) or "There are no messages."

    def _profile(self, member: Member) -> str:
        roles = {
            "deactivated": member.has_left,
            "bot": member.is_bot,
            "from another organisation": member.is_outsider(self._directory.installation),
            "guest": member.is_guest,
            "admin": member.is_admin,
            "member": True,
        }
        facts = {
            "name": member.name,
            "full name": member.real_name,
            "id": member.id,
            "title": member.title,
            "time zone": member.timezone,
            "role": next(role for role, holds in roles.items() if holds),
        }
        return "; ".join(f"{name}: {value}" for name, value in facts.items() if value)


def _channel_line(channel: Json) -> str:
    purpose = " ".join((channel.get("purpose") or {}).get("value", "").split())[:100]
    kind = "" if is_public(channel) else ", private"
    return f"#{channel['name']} ({channel['id']}{kind}) {purpose}".strip()


def _named(name: str, members: list[Member]) -> list[Member]:
    wanted = name.casefold().removesuffix("님").strip()
    names = {m: (m.name.casefold(), m.real_name.casefold()) for m in members if not m.has_left}
    exact = [member for member, both in names.items() if wanted in both]
    return exact or [m for m, both in names.items() if wanted and any(wanted in n for n in both)]


def _remarks(message: SlackMessage, channel: str) -> str:
    remarks = [f":{name}: x{count}" for name, (count, _) in message.reactions.items()]
    if channel and message.reply_count:
        link = f"/archives/{channel}/p{message.ts.replace('.', '')}"
        remarks.append(f"{message.reply_count} replies: read_history of {link}")
    return f"({'; '.join(remarks)})" if remarks else ""
