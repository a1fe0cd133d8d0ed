"""The workspace as the tools see it: only what `Audience` allows."""

import functools
import re
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar
from urllib.parse import parse_qs, urlsplit

from msgspec.structs import replace

from src.core.files import Attachment
from src.core.links import KnownLinks
from src.core.people import Channel, Person
from src.jobs.types import Question
from src.runtime.deadline import Deadline
from src.slack.api.client import SlackError
from src.slack.api.files import SlackFiles
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.channels import Channels, not_for_guests
from src.slack.reading.failures import explanation
from src.slack.reading.history import RECENT, History, Reading
from src.slack.reading.lines import Lines
from src.slack.reading.people import People
from src.slack.reading.search import Query, Search
from src.slack.reading.seen_files import SeenFiles
from src.slack.reading.threads import Span, read_roots
from src.slack.reading.transcript import Transcript
from src.store.conversations import Conversation
from src.store.labels import Labels
from src.tools.context import Period
from src.tools.registry import ToolError

P = ParamSpec("P")
T = TypeVar("T")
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
        files: SlackFiles,
        reset_at: str,
    ) -> None:
        self._context, self._question, self._audience = context, question, audience
        self._transcript, self._reset_at = transcript, reset_at
        slack, timezone = context.slack, transcript.asker.timezone
        self._channels = Channels(context, audience)
        self._people = People(context, audience, question.action_token)
        self._files = SeenFiles(slack, audience, files)
        self.labels = Labels(context.table, question.place)
        lines = Lines(context.directory, transcript, self.labels, links, self._files)
        self._history = History(slack, lines, context.settings.max_doc_chars, timezone)
        self._search = Search(
            slack, question, audience, self._channels, lines, self._files, timezone
        )
        self._unread: set[tuple[str, str]] = set()  # what was being read, and before which `ts`
        self.looked_elsewhere = self.read_failed = self.searched_part = False

    @property
    def read_part(self) -> bool:
        """Whether a read was cut short, and the model did not go on with it."""
        return bool(self._unread)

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
        self._note_look_at(channel.id)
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
    def find_file(self, name: str, deadline: Deadline) -> Attachment | None:
        here = self._question.channel
        if (found := self._files.open(name)) is None:  # "the file above"
            self._refuse_if_a_colleagues(here)
            span = Span(self._forgotten(here))
            above = read_roots(self._context.slack, here, span, deadline, most=RECENT).messages
            for message in reversed(above):
                if span.holds(message.ts):
                    self._files.note(here, self._transcript.file_objects(message))
            found = self._files.open(name)
        if found is None:
            return None
        self._note_look_at(found[0])
        return found[1]

    @_explained
    def thread(self, limit: int | None, before: str, deadline: Deadline) -> str:
        question, span = self._question, Span(self._reset_at, before)
        here = Channel(question.channel)
        self._refuse_if_a_colleagues(here.id)
        if question.place.thread and question.reply_to:
            reading = self._history.of_thread(here, question.reply_to, span, limit, "before")
        else:
            reading = self._history.recent(here, span, limit, "before", deadline)
        return self._taken(reading, "this thread", before)

    @_explained
    def history(self, where: str, limit: int | None, period: Period, deadline: Deadline) -> str:
        channel, root = self._place_of(where)
        self._refuse_if_a_colleagues(channel.id)
        forgotten = self._forgotten(channel.id)
        span = Span(max(period.since, forgotten), period.until)
        patience = deadline  # a scheduled run sits out the rate limits, and reads it all
        if not self._context.slack.pace:
            patience = deadline.within(self._context.settings.timings.history_read)
        if root:
            reading = self._history.of_thread(channel, root, span, limit, "until")
        elif period.since:
            said = replace(span, until="") if period.goes_on else span
            begun = Span(forgotten, period.until)
            reading = self._history.of_range(channel, said, begun, limit, patience)
        else:
            reading = self._history.recent(channel, span, limit, "until", patience)
        return self._taken(reading, channel.id + root, period.until)

    @_explained
    def search(
        self, words: str, where: str, person: str, period: Period, deadline: Deadline
    ) -> str:
        channel = self.find_channel(where) if where.strip() else None
        self._refuse_if_a_colleagues(channel.id if channel else "")
        author = self.find_person(person).id if person.strip() else ""
        query = Query(words, Span(period.since, period.until), channel, author)
        patience = deadline.within(self._context.settings.timings.search_scan)
        found = self._search.find(query, self._forgotten(self._question.channel), patience)
        self.looked_elsewhere |= found.looked_elsewhere and not self._question.direct
        self.searched_part |= found.is_partial
        self.read_failed |= found.read_failed
        return found.text

    @_explained
    def channels(self, query: str) -> str:
        self.require_full_members()
        return self._channels.listing(query)

    @_explained
    def member(self, user: str) -> str:
        self.looked_elsewhere |= self.has_only_full_members()
        return self._people.described(user)

    def _place_of(self, written: str) -> tuple[Channel, str]:
        """A channel and, for a label or a link to a message, the `ts` of its thread."""
        name, root = written.strip("<> "), ""
        if labelled := self.labels.find(name):
            name, root = labelled.channel, labelled.root or labelled.ts
        elif link := _LINK.search(name):
            query = parse_qs(urlsplit(name.partition("|")[0]).query)
            name = link[1]
            root = query.get("thread_ts", [f"{link[2]}.{link[3]}"])[0] if link[2] else ""
        if name in ("", self._question.channel):
            return Channel(self._question.channel), root
        return self.find_channel(name), root

    def _refuse_if_a_colleagues(self, channel: str) -> None:
        if channel == self._question.channel and self._question.place.is_a_colleagues:
            raise ToolError("These are somebody else's direct messages, which cannot be read.")

    def _forgotten(self, channel: str) -> str:
        """A reset holds for reading one's direct messages too. The `ts` of the last."""
        if not (self._question.direct and channel == self._question.channel):
            return ""
        place = replace(self._question.place, thread=None)
        return Conversation(self._context.table, self._context.settings, place).reset_at()

    def _note_look_at(self, channel: str) -> None:
        self.looked_elsewhere |= channel != self._question.channel and not self._question.direct

    def _taken(self, reading: Reading, subject: str, until: str) -> str:
        self._unread.discard((subject, until))
        if reading.rest:
            self._unread.add((subject, reading.rest))
        self.read_failed |= reading.failed
        return reading.text
