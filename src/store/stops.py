"""Requests to stop. A running turn looks for one that concerns it."""

import time

from src.store.table import Table, TableError

ANYONE = "*"


def stop_turn(table: Table, channel: str, key: str) -> None:
    _record(table, channel, key, time.time())


def stop_thread(table: Table, channel: str, thread: str, asker: str, at: float) -> None:
    """Stop what ran in the thread at that time for `asker`, or for `ANYONE`."""
    _record(table, channel, f"{thread} {asker}", at)


def stop_requested(
    table: Table, channel: str, thread: str | None, asker: str, key: str, since: float
) -> bool:
    try:
        item = table.read(f"stop#{channel}")
    except TableError:
        return False
    requests = item.numbers if item else {}
    in_thread = (requests.get(f"{thread} {whose}", 0) for whose in (asker, ANYONE))
    return key in requests or max(in_thread) >= since * 1000


def _record(table: Table, channel: str, name: str, since: float) -> None:
    id, now = f"stop#{channel}", time.time()
    item = table.read(id)
    old = [n for n, at in (item.numbers if item else {}).items() if at / 1000 < now - 3600]
    table.tally(id, int(now) + 3600, put={name: int(since * 1000)}, drop={*old[:20]} - {name})
