"""The turns of a conversation, tool calls included."""

import math
import time
from collections.abc import Callable, Iterable, Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from src.config import Settings
from src.core import history
from src.core.files import Attachment
from src.core.messages import Message
from src.core.people import Place
from src.store.records import Records
from src.store.table import Table

MAX_BYTES = 350_000  # DynamoDB's limit is 400 KB an item
MAX_LINKS = 150  # per turn
_REVISION_SECONDS = 3 * 3600  # longer than a turn can wait, run and stay paused
_MAX_REVISION_BYTES = 150_000
_MAX_OUTDATED = 200


class UserInput(Struct, frozen=True, omit_defaults=True):
    """One thing that the asker said, as the model reads it, and what came with it."""

    message: Message
    files: list[Attachment] = []
    links: list[str] = []  # digests
    checksum: int = 0  # of the message in Slack


class Revision(Struct, frozen=True):
    """An edit or a deletion. It is kept a while, for a turn that has yet to be stored."""

    at: float
    edited: UserInput | None  # none if deleted
    noted_at: float = 0  # grows with each one stored, in whatever order Slack's events come


class StoredTurn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str
    ts: str
    messages: list[Message]  # the question first
    typed: bool = True  # the question is a message in Slack, which is then the record of it
    about: str = ""  # the `ts` of the message that a reaction asked about
    looked_elsewhere: bool = False  # its results were for the room as it was then
    files: list[Attachment] = []
    links: list[str] = []  # digests of the addresses that became known in this turn
    posts: tuple[str, ...] = ()  # the `ts` of each message of the answer
    checksum: int | None = None  # sum over what people had written in the thread
    revised_at: float = 0  # it is up to date with the revisions until then
    thread: str = ""  # among top-level direct messages: the thread that it was copied from

    @property
    def sources(self) -> set[str]:
        """The `ts` of the question, and of the messages that joined it."""
        return {message.source for message in self.messages if message.source}

    @property
    def last_ts(self) -> str:
        """It may have read any message up to this one."""
        return max([self.ts, *self.sources])

    def with_input(self, said: UserInput) -> "StoredTurn":
        return replace(
            self,
            messages=[*self.messages, said.message],
            files=self.files + said.files,
            links=self.links + said.links,
            checksum=None if self.checksum is None else self.checksum + said.checksum,
        )

    def without_tool_data(self) -> "StoredTurn":
        return replace(self, messages=history.without_tool_data(self.messages), links=[])

    def rewritten(self, inputs: Mapping[str, UserInput | None]) -> "StoredTurn":
        """With its inputs as they read now, by `ts`. Calls may quote the old words, so they go."""
        changed = {ts: inputs[ts] for ts in self.sources & inputs.keys()}
        edits = {ts: said for ts, said in changed.items() if said}
        messages = [
            edits[message.source].message if message.source in edits else message
            for message in self.without_tool_data().messages
            if message.source in edits or message.source not in changed
        ]
        files = [file for file in self.files if file.source not in changed]
        return replace(
            self,
            messages=messages,
            files=files + [file for said in edits.values() for file in said.files],
            links=[link for said in edits.values() for link in said.links],
        )

    def revised(self, revisions: Mapping[str, Revision]) -> "StoredTurn":
        """After the edits and deletions that it may have read the old words of."""
        last = self.last_ts
        new = {ts: r for ts, r in revisions.items() if r.noted_at > self.revised_at and ts <= last}
        if not new:
            return self
        turn = self.rewritten({ts: revision.edited for ts, revision in new.items()})
        return replace(turn, revised_at=max(revision.noted_at for revision in new.values()))


class Remembered(Struct, frozen=True, omit_defaults=True):
    turns: list[StoredTurn] = []
    revisions: dict[str, Revision] = {}  # by the message's `ts`
    outdated: dict[str, float] = {}  # the same without words: when each message last changed

    @property
    def revised_at(self) -> float:
        return max((revision.noted_at for revision in self.revisions.values()), default=0)


class Conversation:
    def __init__(self, table: Table, settings: Settings, place: Place) -> None:
        self._records = Records(table, "conversation", Remembered)
        self._table, self._key, self._owner = table, place.conversation, place.owner
        self._limit = settings.max_history_chars
        self._is_new = place.opens_thread
        threaded = place.thread is not None
        self._ttl = settings.history_ttl_seconds if threaded else settings.dm_history_ttl_seconds

    def read(self) -> Remembered:
        return self._records.get(self._key) or Remembered()

    def turns(self) -> list[StoredTurn]:
        return self.read().turns

    def reset_at(self) -> str:
        """The `ts` before which nothing counts, in Slack either."""
        return Records(self._table, "reset", str).get(self._key) or ""

    def remember(self, turn: StoredTurn, read_at: float = math.inf) -> list[StoredTurn]:
        """Add the turn, or replace an earlier attempt at it. Returns all, or none after a reset.

        `read_at` is when it read its thread. It is left out if that has been outdated since.
        """
        if turn.ts <= self.reset_at():
            return []
        turn = replace(turn, messages=history.storable(turn.messages))

        def added(old: Remembered) -> Remembered:
            others = [each for each in old.turns if each.key != turn.key]
            if any(ts <= turn.last_ts and at > read_at for ts, at in old.outdated.items()):
                return replace(old, turns=others)
            return replace(old, turns=[*others, turn])

        return self._update(added, likely_new=self._is_new).turns

    def outdate(self, ts: str, at: float) -> None:
        """Erase a thread's turns that read a message which has changed. Slack has the rest."""

        def without(old: Remembered) -> Remembered:
            changes = old.outdated | {ts: max(at, old.outdated.get(ts, 0))}
            newest = sorted(changes.items(), key=lambda pair: pair[1])[-_MAX_OUTDATED:]
            turns = [turn for turn in old.turns if turn.last_ts < ts]
            return replace(old, turns=turns, outdated=dict(newest))

        self._update(without)

    def edit(self, change: Callable[[list[StoredTurn]], list[StoredTurn]]) -> None:
        self._update(lambda old: replace(old, turns=change(old.turns)))

    def revise(self, ts: str, revision: Revision) -> None:
        def revised(old: Remembered) -> Remembered:
            if ts in old.revisions and old.revisions[ts].at >= revision.at:
                return old
            noted = replace(revision, noted_at=max(time.time(), old.revised_at + 0.001))
            return replace(old, revisions=old.revisions | {ts: noted})

        self._update(revised)

    def reset(self, ts: str) -> None:
        """Forget what came before `ts`, even if it cannot be read."""
        mark_reset(self._table, self._key, ts)
        self._update(
            lambda old: Remembered(
                [turn for turn in old.turns if turn.ts > ts],
                {at: revision for at, revision in old.revisions.items() if at > ts},
            ),
            keep_unreadable=False,
        )

    def _update(self, change: Callable[[Remembered], Remembered], **options: bool) -> Remembered:
        def changed(old: Remembered | None) -> Remembered | None:
            new = change(old or Remembered())
            turns = sorted(_revised(new.turns, new.revisions), key=lambda turn: turn.ts)
            fitted = self._fit(replace(new, turns=turns, revisions=_recent(new.revisions)))
            return fitted if fitted != Remembered() else None

        stored = self._records.update(
            self._key, changed, ttl=self._ttl, user=self._owner, **options
        )
        return stored or Remembered()

    def _fit(self, whole: Remembered) -> Remembered:
        turns, limit = whole.turns, self._limit
        while True:
            kept = history.trim_turns([turn.messages for turn in turns], limit)
            newest = zip(turns[len(turns) - len(kept) :], kept, strict=True)
            turns = [replace(turn, messages=messages) for turn, messages in newest]
            fitted = replace(whole, turns=turns)
            if len(msgspec.json.encode(fitted)) <= MAX_BYTES or limit < 1000:
                return fitted
            if any(turn.links for turn in turns[:-3]):  # old addresses go before any words do
                turns = [replace(turn, links=[]) for turn in turns[:-3]] + turns[-3:]
            else:
                limit = limit * 3 // 4


def mark_reset(table: Table, conversation: str, ts: str) -> None:
    """The marker lasts, or Slack would refill a thread."""
    Records(table, "reset", str).update(
        conversation, lambda old: max(old or "", ts), ttl=None, keep_unreadable=False
    )


def _revised(turns: Iterable[StoredTurn], revisions: Mapping[str, Revision]) -> list[StoredTurn]:
    """An answer may repeat what it answered, so it goes with a message that is deleted."""
    kept = []
    for old in turns:
        turn = old.revised(revisions)
        if turn.sources != old.sources:
            turn = replace(turn, messages=[message for message in turn.messages if message.source])
        if turn.messages:
            kept.append(turn)
    return kept


def _recent(revisions: Mapping[str, Revision]) -> dict[str, Revision]:
    kept, room = {}, _MAX_REVISION_BYTES
    for ts, revision in sorted(revisions.items(), key=lambda pair: -pair[1].noted_at):
        room -= len(msgspec.json.encode(revision))
        if room > 0 and revision.noted_at > time.time() - _REVISION_SECONDS:
            kept[ts] = revision
    return kept
