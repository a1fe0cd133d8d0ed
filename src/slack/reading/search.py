"""Finds messages and files: by Slack's search where it may be used, and else in recent history."""

import contextlib
from collections.abc import Sequence
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from src.core.keywords import Keywords
from src.core.people import Channel
from src.core.quoting import in_quotes
from src.core.text import one_line
from src.jobs.types import Question
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Json, Slack, SlackError
from src.slack.api.message import SlackMessage
from src.slack.api.roster import channel_of
from src.slack.reading.audience import Audience
from src.slack.reading.channels import Channels
from src.slack.reading.failures import cause
from src.slack.reading.lines import CITING, Entry, Lines
from src.slack.reading.scan import Scanned, Scanner, searchable
from src.slack.reading.seen_files import SeenFiles
from src.slack.reading.threads import Span
from src.turn import prompt

MAX_HITS = 20  # of each way to search; Slack gives no more on a page
_HIT_CHARS = 1000
_MAX_FILES = 5
Hit = tuple[Channel, SlackMessage]


class Query(Struct, frozen=True):
    text: str
    span: Span
    channel: Channel | None = None
    person: str = ""  # an id


class Found(Struct, frozen=True):
    text: str
    is_partial: bool
    read_failed: bool
    looked_elsewhere: bool


class _FromSlack(Struct, frozen=True):
    hits: list[Hit]
    files: list[str]  # a line each
    has_more: bool


class Search:
    """For one turn."""

    def __init__(
        self,
        slack: Slack,
        question: Question,
        audience: Audience,
        channels: Channels,
        lines: Lines,
        files: SeenFiles,
        timezone: str,
    ) -> None:
        self._slack, self._question, self._audience = slack, question, audience
        self._channels, self._lines, self._files = channels, lines, files
        self._timezone, self._scanner = timezone, Scanner(slack)

    def find(self, query: Query, forgotten: str, patience: Deadline) -> Found:
        """`forgotten` is the `ts` before which this conversation's channel does not count."""
        words, here = Keywords(query.text), self._question.channel
        errors: list[SlackError] = []
        by_slack = self._ask_slack(query, errors)
        hits = list(filter(self._is_news, by_slack.hits)) if by_slack else []
        # Whether Slack finds a Korean word with a particle attached is not known.
        is_enough = len(hits) >= (MAX_HITS // 2 if words.has_korean else 1)
        places = self._places(query, words, errors)
        places = [each for each in places if each.is_private or not is_enough]
        scanned = self._scanner.scan(places, words, query.span, patience)
        errors += filter(None, [scanned.error])
        known = {(channel.id, message.ts) for channel, message in hits}
        candidates = {
            (channel.id, message.ts): (channel, message)
            for channel, message in scanned.messages
            if query.person in ("", message.user) and (channel.id != here or message.ts > forgotten)
            if (channel.id, message.ts) not in known and self._is_news((channel, message))
        }
        best, has_all_words = _best(list(candidates.values()), words)
        best = best if has_all_words or not hits else []

        notes = [self._coverage(by_slack, scanned, query)]
        notes += [f"Part of the search failed, because of {cause(each)}." for each in errors[:1]]
        if best and not has_all_words:
            notes.append("No message has all the words; these have some.")
        if len(best) > MAX_HITS or (by_slack and by_slack.has_more):
            notes.append("More match. Narrow it by channel, person, dates or words.")
        text = self._written([*hits, *best[:MAX_HITS]], by_slack.files if by_slack else [])
        read_failed = any(error.retryable for error in errors)
        return Found(
            f"[{' '.join(notes)}]\n{text}",
            is_partial=read_failed or not (by_slack or scanned.is_whole),
            read_failed=read_failed,
            looked_elsewhere=bool(by_slack) or any(each.id != here for each in places),
        )

    def _ask_slack(self, query: Query, errors: list[SlackError]) -> _FromSlack | None:
        """None where it cannot be used. A bot's token reaches public channels only."""
        token, channel = self._question.action_token, query.channel
        if not (token and query.text.strip()) or (channel and channel.is_private):
            return None
        narrowing = [
            f"in:<#{channel.id}>" if channel else "",
            query.person and f"from:<@{query.person}>",
        ]
        asked = {
            "query": " ".join(filter(None, [query.text, *narrowing])),
            "action_token": token,
            "content_types": "messages,files",
            "include_bots": True,
            "after": query.span.since.partition(".")[0] or None,
            "before": query.span.until.partition(".")[0] or None,
            "limit": MAX_HITS,
        }
        try:
            if not self._audience.allows(None):
                return None
            found = self._slack.with_patience(1).api_call("assistant.search.context", params=asked)
        except SlackError as error:
            errors += [error] if error.retryable else []
            return None
        results = found["results"]
        messages = [each for each in results.get("messages", ()) if _fits(each, query)]
        channels = {
            id: spawn(self._audience.find, id) for id in {m["channel_id"] for m in messages}
        }
        files = [spawn(self._file_line, each) for each in results.get("files", ())[:_MAX_FILES]]
        hits: list[Hit] = []
        lines: list[str] = []
        try:
            allowed = ((channels[hit["channel_id"]].result(), hit) for hit in messages)
            hits += ((channel_of(raw), _message_of(hit)) for raw, hit in allowed if raw)
            lines += filter(None, (line.result() for line in files))
        except SlackError as error:
            errors.append(error)
        return _FromSlack(hits, lines, bool((found["response_metadata"] or {}).get("next_cursor")))

    def _file_line(self, hit: Json) -> str:
        if not (shared := self._files.shared_here(hit["file_id"])):
            return ""
        self._files.note(shared[0], [shared[1]])
        title, content = one_line(hit.get("title") or "", 200), hit.get("content") or ""
        return f"{title} (id {hit['file_id']}, in {shared[0]}): {one_line(content, 300)}"

    def _places(self, query: Query, words: Keywords, errors: list[SlackError]) -> list[Channel]:
        """The channels whose history may be read, the likeliest first."""
        if query.channel:
            return [query.channel]
        id, joined = self._question.channel, []
        try:
            joined = self._channels.joined()
        except SlackError as error:
            errors.append(error)
        here = next((each for each in joined if each.id == id), Channel(id, is_private=True))
        others = [each for each in joined if each != here]
        others.sort(key=lambda c: (-words.count_in(f"{c.name} {c.purpose}"), not c.is_private))
        return others if self._question.place.is_a_colleagues else [here, *others]

    def _is_news(self, hit: Hit) -> bool:
        """The question has all the words, and so may the answer that is being written."""
        channel, message = hit
        return channel.id != self._question.channel or message.ts < self._question.ts

    def _coverage(self, by_slack: _FromSlack | None, scanned: Scanned, query: Query) -> str:
        def reach(channel: Channel, ts: str) -> str:
            name = f"#{channel.name}" if channel.name else "this conversation"
            return f"{name} back to {prompt.local_time(ts, self._timezone)}" if ts else name

        said = []
        if by_slack:
            said.append(f"Slack's search covered {query.channel or 'the public channels'}.")
        if scanned.read:
            read = ", ".join(reach(*each) for each in scanned.read.items())
            said.append(f"{'Also' if by_slack else 'Only'} looked through: {read}.")
        if scanned.channels_left or scanned.threads_left:
            said.append(
                f"Not looked through: {scanned.channels_left} more channels and the replies of "
                f"{scanned.threads_left} threads. A search with `channel` goes deeper."
            )
        with contextlib.suppress(SlackError):
            if not self._audience.allows(None):
                said.append(
                    "Guests or outside people read here, so public channels are left out. "
                    "A full member can search them in a direct message."
                )
        return " ".join(said)

    def _written(self, hits: Sequence[Hit], files: Sequence[str]) -> str:
        by_channel: dict[str, list[Entry]] = {}
        for channel, message in hits:
            replies = f"{message.reply_count} replies" if message.reply_count else ""
            remark = "in a thread" if message.root else replies
            by_channel.setdefault(str(channel), []).append(Entry(channel.id, message, remark))
        self._lines.prepare([entry for entries in by_channel.values() for entry in entries])
        parts = [
            self._lines.written(sorted(entries, key=lambda e: e.message.ts), place, _HIT_CHARS)
            for place, entries in by_channel.items()
        ]
        parts += [CITING] if hits else []
        parts += [in_quotes("\n".join(files), {"in": "files"})] if files else []
        return "\n".join(parts) or "Nothing matches there. Try fewer or other words."


def _best(candidates: list[Hit], words: Keywords) -> tuple[list[Hit], bool]:
    """Those with the most words, if that is half of them, newest first. And whether it is all."""
    counts = [words.count_in(searchable(message)) for _, message in candidates]
    most = max([*counts, (len(words) + 1) // 2])
    best = [hit for hit, count in zip(candidates, counts, strict=True) if count == most]
    return sorted(best, key=lambda hit: hit[1].ts, reverse=True), most == len(words)


def _fits(hit: Json, query: Query) -> bool:
    """Slack's search by meaning may take a modifier for words."""
    return (
        (query.channel is None or hit["channel_id"] == query.channel.id)
        and query.person in ("", hit.get("author_user_id"))
        and query.span.holds(hit["message_ts"])
    )


def _message_of(hit: Json) -> SlackMessage:
    thread = parse_qs(urlsplit(hit.get("permalink") or "").query).get("thread_ts", [None])[0]
    return SlackMessage.of(
        {
            "ts": hit["message_ts"],
            "thread_ts": thread,
            "text": hit.get("content") or "",
            "user": hit.get("author_user_id"),
            "user_profile": {"name": hit.get("author_name")},
            "reply_count": hit.get("reply_count") or 0,
        }
    )
