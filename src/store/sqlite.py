"""The table in a SQLite file, which several processes may share."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from src.runtime import log
from src.store.table import Item, TableError

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS items (
    id TEXT PRIMARY KEY, format INTEGER, expire_at INTEGER, user TEXT, due_at INTEGER, item BLOB);
CREATE INDEX IF NOT EXISTS by_expiry ON items (expire_at);
CREATE INDEX IF NOT EXISTS by_user ON items (user, expire_at);
CREATE INDEX IF NOT EXISTS by_due ON items (due_at) WHERE due_at IS NOT NULL;
"""


class SqliteTable:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def read(self, id: str) -> Item | None:
        with self._transaction() as db:
            return _one(db, id)

    def write(self, item: Item, replaces: str | None) -> bool:
        with self._transaction() as db:
            old = _one(db, item.id)
            if accepted := (old.revision if old else None) in (replaces, item.revision):
                _put(db, item)
            return accepted

    def delete(self, id: str, revision: str | None = None) -> bool:
        with self._transaction() as db:
            old = _one(db, id)
            if accepted := not old or revision in (None, old.revision):
                db.execute("DELETE FROM items WHERE id = ?", (id,))
            return accepted

    def tally(
        self,
        id: str,
        expire_at: int,
        *,
        user: str | None = None,
        put: Mapping[str, int] = {},
        add: Mapping[str, int] = {},
        drop: Collection[str] = (),
    ) -> dict[str, int]:
        with self._transaction() as db:
            old = _one(db, id) or Item(id=id, expire_at=expire_at)
            numbers = {name: value for name, value in old.numbers.items() if name not in drop}
            numbers |= {name: numbers.get(name, 0) + value for name, value in add.items()}
            numbers |= put
            _put(db, Item(id=id, expire_at=expire_at, user=user or old.user, numbers=numbers))
            return numbers

    def listed_under(self, user: str, limit: int | None = None) -> list[Item]:
        with self._transaction() as db:
            query = "SELECT format, item FROM items WHERE user = ? ORDER BY expire_at DESC LIMIT ?"
            return _items(db.execute(query, (user, limit or -1)))

    def due(self, now: int) -> list[Item]:
        with self._transaction() as db:
            query = "SELECT format, item FROM items WHERE due_at <= ? ORDER BY due_at"
            return _items(db.execute(query, (now,)))

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connect() as db:
                db.execute("BEGIN IMMEDIATE")
                db.execute("DELETE FROM items WHERE expire_at <= ?", (time.time(),))
                yield db
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            log.warning("table.failed", code=type(error).__name__)
            raise TableError(str(error)) from error

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            db.executescript(_SCHEMA)
            self._db = db
        return self._db


def _items(rows: sqlite3.Cursor) -> list[Item]:
    return [replace(msgspec.json.decode(item, type=Item), format=format) for format, item in rows]


def _one(db: sqlite3.Connection, id: str) -> Item | None:
    return next(
        iter(_items(db.execute("SELECT format, item FROM items WHERE id = ?", (id,)))), None
    )


def _put(db: sqlite3.Connection, item: Item) -> None:
    row = (item.id, item.format, item.expire_at, item.user, item.due_at, msgspec.json.encode(item))
    db.execute("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)", row)
