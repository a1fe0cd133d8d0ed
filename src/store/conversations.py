"""The turns of a conversation, tool calls included."""

from collections.abc import Callable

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


class StoredTurn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str
    ts: str
    messages: list[Message]  # the question first
    typed: bool = True  # the question is a message in Slack, which is then the record of it
    about: str = ""  # the `ts` of the message that a reaction asked about
    looked_elsewhere: bool = False  # its results were for the room as it was then
    files: list[Attachment] = []
    links: list[str] = []


class Conversation:
    def __init__(self, table: Table, settings: Settings, place: Place) -> None:
        self._turns = Records(table, "conversation", list[StoredTurn])
        self._resets = Records(table, "reset", str)
        self._key, self._owner = place.conversation, place.owner
        self._limit = settings.max_history_chars
        threaded = place.thread is not None
        self._ttl = settings.history_ttl_seconds if threaded else settings.dm_history_ttl_seconds

    def turns(self) -> list[StoredTurn]:
        return self._turns.get(self._key) or []

    def reset_at(self) -> str:
        """The `ts` before which nothing counts, in Slack either."""
        return self._resets.get(self._key) or ""

    def remember(self, turn: StoredTurn) -> None:
        """Add the turn, or replace an earlier attempt at it. A reset since it was asked wins."""
        if turn.ts > self.reset_at():
            turn = replace(turn, messages=history.storable(turn.messages))
            self.edit(lambda turns: [*(each for each in turns if each.key != turn.key), turn])

    def edit(self, change: Callable[[list[StoredTurn]], list[StoredTurn]]) -> None:
        def edited(old: list[StoredTurn] | None) -> list[StoredTurn] | None:
            return self._fit(sorted(change(list(old or [])), key=lambda turn: turn.ts)) or None

        self._turns.update(self._key, edited, ttl=self._ttl, user=self._owner)

    def reset(self, ts: str) -> None:
        """Forget what came before `ts`. The marker lasts, or Slack would refill a thread."""
        self._resets.update(self._key, lambda old: max(old or "", ts), ttl=None)
        self.edit(lambda turns: [turn for turn in turns if turn.ts > ts])

    def _fit(self, turns: list[StoredTurn]) -> list[StoredTurn]:
        limit = self._limit
        while True:
            kept = history.trim_turns([turn.messages for turn in turns], limit)
            newest = zip(turns[len(turns) - len(kept) :], kept, strict=True)
            turns = [replace(turn, messages=messages) for turn, messages in newest]
            if len(msgspec.json.encode(turns)) <= MAX_BYTES or limit < 1000:
                return turns
            turns = [replace(turn, links=[]) for turn in turns[:-3]] + turns[-3:]
            limit = limit * 3 // 4
