"""When a person's direct conversation took place, so that it can be found once it has expired."""

from collections.abc import Sequence

from msgspec import Struct

from src.store.conversations import StoredTurn
from src.store.latest import KEPT_SECONDS
from src.store.records import Records
from src.store.table import Table


class Span(Struct, frozen=True):
    first: str  # the `ts` of a question
    last: str


class Spans(Struct, frozen=True):
    current: Span
    previous: Span | None = None

    def expired(self, stored: Sequence[StoredTurn]) -> Span | None:
        """The latest conversation of which nothing is among the `stored` turns."""
        goes_on = stored and stored[0].ts <= self.current.last
        return self.previous if goes_on else self.current


def spans_of(table: Table, user: str) -> Spans | None:
    return _records(table).get(user)


def extend_span(table: Table, user: str, stored: Sequence[StoredTurn]) -> None:
    """To cover the turns that are stored now."""
    now = Span(stored[0].ts, stored[-1].ts)

    def extended(old: Spans | None) -> Spans:
        if old is None or old.current.last < now.first:
            return Spans(now, old.current if old else None)
        return Spans(Span(old.current.first, max(old.current.last, now.last)), old.previous)

    _records(table).update(user, extended, ttl=KEPT_SECONDS, user=user)


def _records(table: Table) -> Records[Spans]:
    return Records(table, "spans", Spans)
