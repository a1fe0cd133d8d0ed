"""Requests to stop. A running turn looks for one that concerns it."""

import time

from src.jobs.types import Question
from src.store.table import Table, TableError

ANYONE = "*"


def stop_turn(table: Table, channel: str, key: str) -> None:
    _record(table, channel, key)


def stop_thread(table: Table, channel: str, thread: str, asker: str) -> None:
    """Stop what is running in the thread for `asker`, or for `ANYONE`."""
    _record(table, channel, f"{thread} {asker}")


def stop_requested(table: Table, question: Question, since: float) -> bool:
    try:
        item = table.read(f"stop#{question.channel}")
    except TableError:
        return False
    requests = item.numbers if item else {}
    in_thread = (f"{question.reply_to} {asker}" for asker in (question.sender.id, ANYONE))
    return question.key in requests or any(requests.get(n, 0) >= since * 1000 for n in in_thread)


def _record(table: Table, channel: str, name: str) -> None:
    id, now = f"stop#{channel}", time.time()
    item = table.read(id)
    old = [n for n, at in (item.numbers if item else {}).items() if at / 1000 < now - 3600]
    table.tally(id, int(now) + 3600, put={name: int(now * 1000)}, drop={*old[:20]} - {name})
