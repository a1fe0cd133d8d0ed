"""Slack's JSON for a message as a typed value, and the calls that list messages."""

import functools
import zlib
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from src.slack.api.client import Json, Slack, paged

REPLY_EVENT = "assistant_reply"
# Joins, edits, deletions and the like have other subtypes.
SPOKEN = (None, "file_share", "thread_broadcast", "bot_message", "me_message")
_TOLD = (*SPOKEN, "huddle_thread", "document_mention")  # read, though they ask nothing
SYSTEM_USERS = ("USLACKBOT", "USLACK")


class Marks(Struct, frozen=True):
    """What each of the bot's posts carries as metadata."""

    turn: str = ""  # the key of the job that wrote it
    question: str = ""  # the key of the question that it answers

    def metadata(self) -> Json:
        payload = {"turn": self.turn, "question": self.question}
        return {"event_type": REPLY_EVENT, "event_payload": payload}


class SlackMessage(Struct, frozen=True, kw_only=True, dict=True):
    ts: str
    user: str = ""
    thread_ts: str | None = None
    is_spoken: bool = True
    username: str = ""  # that a bot or a workflow posts under
    profile_name: str = ""  # for a person or a bot who cannot be looked up
    marks: Marks = Marks()
    has_metadata: bool = False
    reactions: dict[str, tuple[int, list[str]]] = {}  # by emoji: how many, and the first people
    reply_count: int = 0
    latest_reply: str = ""
    body: Json = {}  # text, blocks, attachments and files, which `reading/text.py` reads

    @classmethod
    def of(cls, raw: Json, ts: str = "") -> "SlackMessage":
        """`ts` is for a question that was never posted."""
        profile = raw.get("user_profile") or raw.get("bot_profile") or {}
        metadata = raw.get("metadata") or {}
        marks = metadata["event_payload"] if metadata.get("event_type") == REPLY_EVENT else {}
        return cls(
            ts=raw.get("ts", ts),
            user=raw.get("user") or "",
            thread_ts=raw.get("thread_ts"),
            is_spoken=raw.get("subtype") in _TOLD,
            username=raw.get("username") or "",
            profile_name=profile.get("display_name") or profile.get("name") or "",
            marks=Marks(marks.get("turn", ""), marks.get("question", "")),
            has_metadata=bool(metadata),
            reactions={
                each["name"]: (each.get("count", 0), each.get("users", []))
                for each in raw.get("reactions", ())
            },
            reply_count=raw.get("reply_count", 0),
            latest_reply=raw.get("latest_reply", ""),
            body=raw,
        )

    @property
    def root(self) -> str:
        """The `ts` of the message that it replies to, if any."""
        return self.thread_ts if self.thread_ts and self.thread_ts != self.ts else ""

    @property
    def has_files(self) -> bool:
        return bool(self.body.get("files"))

    @functools.cached_property  # each stored turn sums over its whole thread
    def checksum(self) -> int:
        """It changes when the text is edited or a file is deleted."""
        files = [f.get("id") for f in self.body.get("files", ()) if f.get("mode") != "tombstone"]
        return zlib.crc32(repr([self.ts, self.body.get("text"), files]).encode())


def read_thread(
    slack: Slack, channel: str, ts: str, oldest: str | None = None
) -> list[SlackMessage]:
    """Oldest first. Slack may repeat the root on every page."""
    span = {"channel": channel, "ts": ts, "oldest": oldest, "include_all_metadata": True}
    found = paged(slack.conversations_replies, "messages", limit=1000, **span)
    return sorted({raw["ts"]: SlackMessage.of(raw) for raw in found}.values(), key=lambda m: m.ts)


def read_channel(slack: Slack, channel: str, **span: Any) -> Iterator[SlackMessage]:
    """The messages outside threads, a page at a time."""
    listing = slack.conversations_history
    found = paged(listing, "messages", channel=channel, include_all_metadata=True, **span)
    return map(SlackMessage.of, found)
