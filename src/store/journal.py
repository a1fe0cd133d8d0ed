"""What a command has done so far, so that its retry does not do it again. It holds no text."""

from collections.abc import Callable
from typing import TypeVar

from src.store.records import Records
from src.store.table import DAY, Table

T = TypeVar("T")


def once(table: Table, key: str, kind: type[T], step: Callable[[], T]) -> T:
    """What `step` gave when it first ran under that key.

    A crash may come between the step and its note, so a step either only picks what to change, or
    is harmless to repeat at once.
    """
    records: Records[list[T]] = Records(table, "journal", list[kind])  # type: ignore[valid-type]
    if noted := records.get(key):
        return noted[0]
    value = step()
    records.create(key, [value], ttl=DAY)
    return value
