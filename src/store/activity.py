"""What admins can look at: recent turns, without their text, and the debug switch."""

import functools
import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from src.store.records import Records
from src.store.table import DAY, Table, TableError

KEPT_SECONDS = 7 * DAY
DEBUG_SECONDS = 30 * 60
_ALL = "turns#all"  # one partition of `user-index`, whose order by expiry is the order in time


class TurnRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    at: float
    request_id: str
    outcome: str
    seconds: float
    failed: bool = False
    tools: tuple[str, ...] = ()
    feedback: dict[str, bool] = {}  # by a hash of the person: whether it was good


def record_turn(table: Table, key: str, record: TurnRecord) -> None:
    _turns(table).update(key, lambda _: record, ttl=KEPT_SECONDS, user=_ALL, likely_new=True)


def record_feedback(table: Table, key: str, voter: str, good: bool) -> bool:
    """False if it only repeats that person's vote."""
    old = _turns(table).get(key)
    if old is None:
        return True
    _turns(table).update(
        key,
        lambda turn: turn and replace(turn, feedback=turn.feedback | {voter: good}),
        ttl=max(1, int(old.at + old.seconds + KEPT_SECONDS - time.time())),
        user=_ALL,
    )
    return old.feedback.get(voter) != good


def recent_turns(table: Table, count: int) -> list[TurnRecord]:
    """Newest first."""
    return sorted(_turns(table).listed_under(_ALL, count), key=lambda turn: -turn.at)


def set_debug(table: Table, on: bool) -> None:
    Records(table, "switch", float).update(
        "debug", lambda _: time.time() if on else None, ttl=DEBUG_SECONDS
    )


def is_debugging(table: Table) -> bool:
    return Records(table, "switch", float).get("debug") is not None


def debug_switch(table: Table) -> Callable[[], bool]:
    """For `log.verbose`. It reads the table at most once."""

    @functools.cache
    def is_on() -> bool:
        try:
            return is_debugging(table)
        except TableError:
            return False

    return is_on


def _turns(table: Table) -> Records[TurnRecord]:
    return Records(table, "turn", TurnRecord)
