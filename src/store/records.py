"""Typed records of one kind, changed by compare-and-swap."""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from src.runtime import log
from src.store.migrations import FROM_FORMAT_1
from src.store.table import FOREVER, FORMAT, Item, Table, TableError

T = TypeVar("T")
_ATTEMPTS = 25


class UnreadableRecord(TableError):
    """It is damaged, or a later version wrote it."""


class Records(Generic[T]):
    def __init__(
        self,
        table: Table,
        kind: str,
        type: type[T],
        due_at: Callable[[T], int | None] = lambda _: None,
        *,
        mostly_own: bool = False,
    ) -> None:
        """With `mostly_own`, others rarely write, so an update first builds on our last write."""
        self._table, self._prefix, self._type, self._due_at = table, f"{kind}#", type, due_at
        self._upgrade = FROM_FORMAT_1.get(kind)
        self._mostly_own = mostly_own
        self._written: dict[str, tuple[T, str]] = {}  # with its revision

    def get(self, key: str) -> T | None:
        item = self._table.read(self._prefix + key)
        return self._decode(item) if item else None

    def create(self, key: str, value: T, *, ttl: int | None, user: str | None = None) -> bool:
        """Store `value` unless the key is taken. Without a `ttl` it lasts until deleted."""
        return self._write(key, value, None, ttl, user)

    def update(
        self,
        key: str,
        change: Callable[[T | None], T | None],
        *,
        ttl: int | None,
        user: str | None = None,
        keep_unreadable: bool = True,
        likely_new: bool = False,
    ) -> T | None:
        """Store and return `change(stored)`. None deletes; the same object writes nothing.

        After a conflict `change` runs again, so it must have no other effect. It may raise.
        An unreadable record that lasts is left as it is; one that would expire is moved aside.
        """
        old, revision = self._written.pop(key, (None, None))
        if revision or likely_new:  # a right guess saves the read
            new = change(old)
            if new is not old and self._write(key, new, revision, ttl, user):
                return new
        for attempt in range(_ATTEMPTS):
            item = self._table.read(self._prefix + key)
            try:
                old, revision = (self._decode(item), item.revision) if item else (None, None)
            except UnreadableRecord:
                if item is None or (keep_unreadable and ttl is None):
                    raise
                if keep_unreadable:
                    self._table.write(replace(item, id=f"unreadable#{item.id}", due_at=None), None)
                self._table.delete(item.id, item.revision or None)
                continue
            new = change(old)
            if new is old or self._write(key, new, revision, ttl, user):
                return new
            time.sleep(random.uniform(0, 0.01 * attempt))
        raise TableError("too many writers")

    def delete(self, key: str) -> None:
        self._table.delete(self._prefix + key)

    def listed_under(self, user: str, limit: int | None = None) -> list[T]:
        """`limit` counts items of every kind, so use it where `user` has only this one."""
        return self._mine(self._table.listed_under(user, limit))

    def due(self, now: int) -> list[T]:
        return self._mine(self._table.due(now))

    def _mine(self, items: Iterable[Item]) -> list[T]:
        found = []
        for item in items:
            if item.id.startswith(self._prefix):
                with contextlib.suppress(UnreadableRecord):
                    found.append(self._decode(item))
        return found

    def _decode(self, item: Item) -> T:
        try:
            if item.format == 1 and self._upgrade:
                return msgspec.convert(self._upgrade(msgspec.json.decode(item.data)), self._type)
            if item.format in (1, FORMAT):
                return msgspec.json.decode(item.data, type=self._type)
        except (msgspec.DecodeError, LookupError, TypeError, AttributeError):
            pass
        log.warning("record.unreadable", id=item.id, format=item.format)
        raise UnreadableRecord(item.id)

    def _write(
        self, key: str, value: T | None, replaces: str | None, ttl: int | None, user: str | None
    ) -> bool:
        if value is None:
            return self._table.delete(self._prefix + key, replaces)
        item = Item(
            id=self._prefix + key,
            expire_at=int(time.time()) + ttl if ttl else FOREVER,
            data=msgspec.json.encode(value).decode(),
            revision=os.urandom(8).hex(),
            user=user,
            due_at=self._due_at(value),
        )
        is_stored = self._table.write(item, replaces)
        if is_stored and self._mostly_own:
            self._written[key] = value, item.revision
        return is_stored
