"""The narrow interface that DynamoDB and SQLite both fill. Every write is to a single item."""

from collections.abc import Collection, Mapping
from typing import Protocol

from msgspec import Struct

FORMAT = 2  # stored with every item; `migrations.py` reads the earlier ones
FOREVER = 32_503_680_000  # the year 3000: `user-index` omits items without `expire_at`
DAY = 86_400


class TableError(Exception):
    """The table is down, throttled or too slow."""


class Item(Struct, frozen=True, kw_only=True):
    """Either a record, which has `data` and a `revision`, or a tally, which has `numbers`."""

    id: str
    expire_at: int
    format: int = FORMAT
    data: str = ""
    revision: str = ""
    numbers: dict[str, int] = {}
    user: str | None = None  # what `listed_under` finds it by
    due_at: int | None = None  # when `due` begins to find it


class Table(Protocol):
    """An item past its `expire_at` counts as absent. Any method may raise `TableError`."""

    def read(self, id: str) -> Item | None: ...

    def write(self, item: Item, replaces: str | None) -> bool:
        """Store `item` if the stored revision is `replaces` (none: if absent), or is its own."""
        ...

    def delete(self, id: str, revision: str | None = None) -> bool:
        """Delete the item. With a `revision`, refuse if another one is stored."""
        ...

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
        """Change some numbers in one atomic step that never conflicts, and return them all.

        The numbers of an expired tally may linger, so put the day in its id or times in its values.
        """
        ...

    def listed_under(self, user: str, limit: int | None = None) -> list[Item]:
        """Latest expiry first. An index: it may lag a moment behind the writes."""
        ...

    def due(self, now: int) -> list[Item]:
        """Items whose `due_at` has come, earliest first. An index too."""
        ...
