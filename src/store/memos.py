"""Lasting notes, kept where they were saved."""

import contextlib
from collections.abc import Callable, Sequence

from msgspec import Struct

from src.core.people import Place
from src.runtime.tasks import spawn
from src.store.records import Records, UnreadableRecord
from src.store.table import Table

MAX_MEMOS = 50  # in one channel, or in one person's direct messages
MAX_KEY_CHARS = 80
MAX_CONTENT_CHARS = 1500  # fifty of them, at four bytes a character, fit one item
_MAX_LINKS = 20


class Memo(Struct, frozen=True):
    key: str
    content: str
    author: str
    scope: str  # the channel in which it was saved, or the author for a direct message
    author_name: str = ""  # as it was then, which saves each request a look-up
    saved_on: str = ""  # an ISO date
    links: tuple[str, ...] = ()  # digests of the addresses in it that the model did not make up


class MemoError(Exception):
    pass


class Memos:
    """The memos that may be used in one place.

    A place's memos share an item. An author's item lists the channels that hold theirs, and
    is written first, so that no memo is ever beyond the reach of `forget`.
    """

    def __init__(self, table: Table, place: Place) -> None:
        self._shelves = Records(table, "memos", list[Memo])
        self._channels = Records(table, "memo-channels", list[str])
        self._place = place

    def visible(self) -> list[Memo]:
        """Here: this place's own. In a direct message, also those that one saved in channels."""
        if not self._place.direct:
            return self._shelves.get(self._place.scope) or []
        elsewhere = spawn(self._saved_in_channels)
        return (self._shelves.get(self._place.scope) or []) + elsewhere.result()

    def save(
        self,
        key: str,
        content: str,
        author_name: str = "",
        saved_on: str = "",
        links: Sequence[str] = (),
    ) -> None:
        place, key = self._place, " ".join(key.split())
        if not 0 < len(key) <= MAX_KEY_CHARS or key == "*":
            raise MemoError(f"A key needs 1 to {MAX_KEY_CHARS} characters, and cannot be *.")
        if not 0 < len(content.strip()) <= MAX_CONTENT_CHARS:
            raise MemoError(f"A memo needs 1 to {MAX_CONTENT_CHARS} characters. Nothing was saved.")

        def saved(memos: list[Memo] | None) -> list[Memo]:
            # Nobody overwrites another's memo: two people may use one key.
            kept = [m for m in memos or [] if not (m.author == place.user and same_key(m.key, key))]
            if len(kept) >= MAX_MEMOS:
                raise MemoError(f"There are {MAX_MEMOS} memos here already. Delete one first.")
            known = tuple(links[:_MAX_LINKS])
            return [
                *kept,
                Memo(key, content, place.user, place.scope, author_name, saved_on, known),
            ]

        if not place.direct:
            self._channels.update(
                place.user, lambda old: sorted({*(old or []), place.channel}), ttl=None
            )
        self._shelves.update(place.scope, saved, ttl=None, user=place.owner)

    def delete(self, key: str) -> None:
        """Delete one's own memo of that key: the one saved here, or else the only other one."""
        named = [memo for memo in self.visible() if same_key(memo.key, key)]
        own = [memo for memo in named if memo.author == self._place.user]
        chosen = [memo for memo in own if memo.scope == self._place.scope] or own
        if not chosen:
            raise MemoError("Only its author can delete that memo." if named else "No such memo.")
        if len(chosen) > 1:
            raise MemoError("Several channels have a memo of that key. Delete it in its channel.")
        self.remove(chosen[0])

    def remove(self, doomed: Memo) -> None:
        """Whoever wrote it."""
        self._remove(doomed.scope, lambda memo: memo == doomed)

    def forget_all(self) -> None:
        """Erase the person's memos, wherever they were saved."""
        user = self._place.user
        for scope in [user, *(self._channels.get(user) or [])]:
            with contextlib.suppress(UnreadableRecord):  # it must not shield the others
                self._remove(scope, lambda memo: memo.author == user)
        self._channels.delete(user)

    def _saved_in_channels(self) -> list[Memo]:
        user = self._place.user
        shelves = [spawn(self._shelves.get, channel) for channel in self._channels.get(user) or []]
        return [memo for shelf in shelves for memo in shelf.result() or [] if memo.author == user]

    def _remove(self, scope: str, doomed: Callable[[Memo], bool]) -> None:
        self._shelves.update(
            scope,
            lambda memos: [memo for memo in memos or [] if not doomed(memo)] or None,
            ttl=None,
            user=scope if scope == self._place.user else None,
        )


def same_key(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()
