"""The workspace as the tools see it: only what `Audience` allows."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Concatenate, ParamSpec, TypeVar
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from src.core.links import KnownLinks
from src.core.people import Channel, Person, now_ts
from src.core.text import shorten
from src.jobs.types import Question
from src.slack.api.client import SlackError
from src.slack.api.message import SlackMessage, read_channel, read_thread
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.channels import Channels, not_for_guests
from src.slack.reading.failures import explanation
from src.slack.reading.people import People
from src.slack.reading.transcript import Transcript, newest_that_fit
from src.store.conversations import Conversation
from src.tools.registry import ToolError

P = ParamSpec("P")
T = TypeVar("T")
MAX_CHARS = 19_000
_LINE_CHARS = 8000
_LINK = re.compile(r"/archives/([CGD][A-Z0-9]+)(?:/p(\d{10})(\d{6}))?")


def _explained(
    method: Callable[Concatenate["SlackWorkspace", P], T],
) -> Callable[Concatenate["SlackWorkspace", P], T]:
    """Slack's errors in words that a model will not take for an empty result."""

    @functools.wraps(method)
    def call(workspace: "SlackWorkspace", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(workspace, *args, **kwargs)
        except SlackError as error:
            workspace.read_failed |= error.retryable
            raise ToolError(explanation(error)) from None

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
        self._channels = Channels(context, audience)
        self._people = People(context, audience, question.action_token)
        self.looked_elsewhere = self.read_failed = False

    def has_only_full_members(self) -> bool:
        return self._audience.may_see(None)

    @_explained
    def require_full_members(self) -> None:
        if not self._audience.allows(None):
            raise not_for_guests(self._audience)
        self.looked_elsewhere = True

    @_explained
    def find_channel(self, name: str) -> Channel:
        channel = self._channels.find(name)
        self.looked_elsewhere |= channel.id != self._question.channel and not self._question.direct
        return channel

    @_explained
    def find_person(self, name: str) -> Person:
        found = self._people.find(name)
        self.looked_elsewhere |= self.has_only_full_members()
        if len(found) > 1:
            raise ToolError(f"Several people match. Give an id:\n{self._people.described(name)}")
        timezone = found[0].timezone or self._context.settings.default_timezone
        return Person(found[0].id, found[0].name, timezone, found[0].locale)

    @_explained
    def thread(self, limit: int, before: str | None) -> str:
        question, reset_at = self._question, self._reset_at
        self._refuse_if_a_colleagues(question.channel)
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
        here, wanted = self._question.channel, link[1] if link else channel
        id = here if not wanted or wanted == here else self.find_channel(wanted).id
        self._refuse_if_a_colleagues(id)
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
        return self._channels.listing(query)

    @_explained
    def member(self, user: str) -> str:
        self.looked_elsewhere |= self.has_only_full_members()
        return self._people.described(user)

    def _refuse_if_a_colleagues(self, channel: str) -> None:
        if channel == self._question.channel and self._question.place.is_a_colleagues:
            raise ToolError("These are somebody else's direct messages, which cannot be read.")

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


def _remarks(message: SlackMessage, channel: str) -> str:
    remarks = [f":{name}: x{count}" for name, (count, _) in message.reactions.items()]
    if channel and message.reply_count:
        link = f"/archives/{channel}/p{message.ts.replace('.', '')}"
        remarks.append(f"{message.reply_count} replies: read_history of {link}")
    return f"({'; '.join(remarks)})" if remarks else ""
