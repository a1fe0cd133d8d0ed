"""Searching without Slack's search: reads recent history, within a budget of calls and time."""

import threading
from collections.abc import Sequence

from msgspec import Struct

from src.core.keywords import Keywords
from src.core.people import Channel
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Slack, SlackError
from src.slack.api.message import SlackMessage
from src.slack.reading.text import files_of, read_message
from src.slack.reading.threads import Roots, Span, read_replies, read_roots

# Less than half of the 50 a minute that Slack allows for each, since other turns need them too.
MAX_PAGES = 20
MAX_THREADS = 24
_PAGES_OF_ONE = 5


class Scanned(Struct, frozen=True):
    messages: list[tuple[Channel, SlackMessage]]
    read: dict[Channel, str]  # the `ts` back to which each was read; empty if far enough
    channels_left: int
    threads_left: int
    error: SlackError | None

    @property
    def is_whole(self) -> bool:
        return not (self.channels_left or self.threads_left or any(self.read.values()))


def searchable(message: SlackMessage) -> str:
    names = (f"{file.get('name', '')} {file.get('title', '')}" for file in files_of(message.body))
    return "\n".join([read_message(message.body, {}), *names])


class Scanner:
    """For one turn. A model tries several wordings, so what it has read is not fetched again."""

    def __init__(self, slack: Slack) -> None:
        self._slack = slack.with_patience(1)
        self._lock = threading.Lock()
        self._roots: dict[tuple[str, Span, int], Roots] = {}
        self._replies: dict[str, list[SlackMessage]] = {}

    def scan(
        self, channels: Sequence[Channel], words: Keywords, span: Span, patience: Deadline
    ) -> Scanned:
        """`channels` has the likeliest first."""
        with self._lock:
            roots, error = self._read_roots(channels[:MAX_PAGES], span, patience)
            top = [(channel, m) for channel, each in roots.items() for m in each.messages]
            threads = [(channel, m) for channel, m in top if span.may_hold_replies(m)]
            unread = sorted(
                (pair for pair in threads if pair[1].ts not in self._replies),
                key=lambda pair: (words.count_in(searchable(pair[1])), pair[1].latest_reply),
                reverse=True,
            )
            wanted = [(channel.id, root.ts) for channel, root in unread[:MAX_THREADS]]
            replies = read_replies(self._slack, wanted, "", patience)
            self._replies |= replies.found
        below = [(c, reply) for c, root in threads for reply in self._replies.get(root.ts, ())]
        return Scanned(
            messages=[pair for pair in [*top, *below] if span.holds(pair[1].ts)],
            read={channel: _reach(each, span) for channel, each in roots.items()},
            channels_left=len(channels) - len(roots),
            threads_left=len(unread) - len(replies.found),
            error=error or replies.error,
        )

    def _read_roots(
        self, channels: Sequence[Channel], span: Span, patience: Deadline
    ) -> tuple[dict[Channel, Roots], SlackError | None]:
        pages = min(_PAGES_OF_ONE, MAX_PAGES // max(len(channels), 1))

        def read(id: str) -> Roots:
            if (key := (id, span, pages)) not in self._roots:
                self._roots[key] = read_roots(
                    self._slack, id, span, patience, most=pages * 999, max_pages=pages
                )
            return self._roots[key]

        roots, failure = {}, None
        for channel, reading in [(each, spawn(read, each.id)) for each in channels]:
            try:
                roots[channel] = reading.result()
                failure = roots[channel].error or failure
            except SlackError as error:
                failure = error
        return roots, failure


def _reach(roots: Roots, span: Span) -> str:
    oldest = roots.messages[-1].ts if roots.messages else ""
    return "" if roots.is_whole or oldest <= span.since else oldest
