"""Reads a channel's messages together with their threads, as far as Slack's rate limits allow."""

import contextlib
from collections.abc import Sequence

from msgspec import Struct

from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Slack, SlackError, next_cursor
from src.slack.api.message import SlackMessage, read_thread

AT_ONCE = 8
_NOISE = ("channel_join", "channel_leave", "group_join", "group_leave", "tombstone")


class Span(Struct, frozen=True):
    """Each end is a `ts` that is itself left out, or empty."""

    since: str = ""
    until: str = ""

    def holds(self, ts: str) -> bool:
        return self.since < ts < (self.until or "9")

    def may_hold_replies(self, root: SlackMessage) -> bool:
        return bool(root.reply_count) and (root.latest_reply or "9") > self.since


class Roots(Struct, frozen=True):
    """A channel's messages outside threads, newest first."""

    messages: list[SlackMessage]
    is_whole: bool  # back to the channel's beginning, or as far as was asked
    error: SlackError | None = None  # that ended the listing early


class Replies(Struct, frozen=True):
    found: dict[str, list[SlackMessage]]  # by the root's `ts`; a thread that was not read is absent
    error: SlackError | None = None


def read_roots(
    slack: Slack,
    channel: str,
    span: Span,
    patience: Deadline,
    *,
    most: int,
    max_pages: int = 100,
    pages_before: int = 0,
) -> Roots:
    """Until there are `most` in the span. Raises `SlackError` if it gets nothing.

    Slack lists a thread under its root's time, so old ones with new replies have to be looked for,
    on `pages_before` pages before the span.
    """
    messages: list[SlackMessage] = []
    cursor, inside = None, 0
    for _ in range(max_pages):
        try:
            page = slack.conversations_history(
                channel=channel,
                latest=span.until or None,
                cursor=cursor,
                limit=min(most + 20, 999),
                include_all_metadata=True,
            )
        except SlackError as error:
            if cursor is None:
                raise
            return Roots(messages, False, error)
        listed = [SlackMessage.of(raw) for raw in page["messages"]]
        told = [m for m in listed if m.reply_count or m.body.get("subtype") not in _NOISE]
        messages += told
        inside += sum(span.holds(message.ts) for message in told)
        if not (cursor := next_cursor(page)):
            return Roots(messages, True)
        if listed and listed[-1].ts <= span.since:
            pages_before -= 1
        if pages_before < 0 or inside >= most or patience.reason:
            break
    return Roots(messages, False)


def read_replies(
    slack: Slack, roots: Sequence[tuple[str, str]], since: str, patience: Deadline
) -> Replies:
    """Of each `(channel, ts)`, in that order, until Slack or `patience` says stop."""
    waiting, found = list(reversed(roots)), {}
    errors: list[SlackError] = []

    def work() -> None:
        with contextlib.suppress(IndexError):  # another worker took the last
            while not (errors or patience.reason):
                channel, ts = waiting.pop()
                try:
                    thread = read_thread(slack, channel, ts, since or None)
                    found[ts] = [m for m in thread if m.ts != ts and m.is_spoken]
                except SlackError as error:
                    if error.code == "thread_not_found":
                        found[ts] = []
                    else:
                        errors.append(error)

    for worker in [spawn(work) for _ in roots[:AT_ONCE]]:
        worker.result()
    return Replies(found, errors[0] if errors else None)
