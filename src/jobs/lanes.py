"""Scheduled runs take turns in a few lanes, so that people's questions always find room.

A task stays due until its run is done. So a lane only limits: the tick makes up for a lost one.
"""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct

from src.store.records import Records
from src.store.table import DAY, Table
from src.store.tasks import Task

MOST, FEWEST = 16, 3  # the fewest are a third of a new AWS account's concurrency
_KEY = "all"


class Lane(Struct, frozen=True):
    since: float
    topic: str


class Traffic(Struct, frozen=True):
    lanes: dict[str, Lane] = {}  # by `lane_name`
    limit: int = FEWEST
    backlog: bool = False  # the last tick left runs waiting


def lane_name(run_key: str) -> str:
    return _digest(run_key)


def topic_of(task: Task) -> str:
    """The same for tasks that read the same channels."""
    return _digest(" ".join(sorted(task.reads or re.findall(r"#[\w-]+", task.prompt))))


class Lanes:
    def __init__(self, table: Table) -> None:
        self._records = Records(table, "lanes", Traffic)

    def traffic(self) -> Traffic:
        return self._records.get(_KEY) or Traffic()

    def fill(self, due: Sequence[Task], limit: int, dead: Collection[str]) -> list[Task]:
        """Free the `dead` lanes, and give every free one to a task. Returns those tasks."""
        chosen: list[Task] = []

        def filled(old: Traffic | None) -> Traffic | None:
            lanes = {k: v for k, v in (old or Traffic()).lanes.items() if k not in dead}
            chosen.clear()
            while task := _next(due, lanes, limit):
                lanes |= _lane_for(task)
                chosen.append(task)
            backlog = any(lane_name(task.run_key) not in lanes for task in due)
            return Traffic(lanes, limit, backlog) if lanes else None

        self._records.update(_KEY, filled, ttl=DAY)
        return chosen

    def pass_on(self, run_key: str, due: Sequence[Task] = ()) -> Task | None:
        """Give that run's lane to the next of `due`, if it has a lane; or else free it."""
        name, chosen = lane_name(run_key), None

        def passed(old: Traffic | None) -> Traffic | None:
            nonlocal chosen
            chosen = None
            if old is None or name not in old.lanes:
                return old
            lanes = {k: v for k, v in old.lanes.items() if k != name}
            if chosen := _next(due, lanes, old.limit, old.lanes[name].topic):
                lanes |= _lane_for(chosen)
            return Traffic(lanes, old.limit, old.backlog) if lanes else None

        self._records.update(_KEY, passed, ttl=DAY)
        return chosen


def _next(due: Sequence[Task], lanes: dict[str, Lane], limit: int, topic: str = "") -> Task | None:
    """Reminders first, and single ones before all.

    Then more of this lane's `topic`, or else one that no other lane is reading.
    """
    busy = Counter(lane.topic for lane in lanes.values())
    # Digests may sit out a rate limit, so an eighth of the lanes is kept for reminders.
    room = {True: limit, False: limit - limit // 8}

    def order(task: Task) -> tuple[int, ...]:
        its = topic_of(task)
        kind = not task.is_reminder, bool(task.reads)
        return *kind, its != topic, busy[its], task.next_run or 0

    fitting = (task for task in due if len(lanes) < room[task.is_reminder])
    waiting = (task for task in fitting if lane_name(task.run_key) not in lanes)
    return min(waiting, key=order, default=None)


def _lane_for(task: Task) -> dict[str, Lane]:
    return {lane_name(task.run_key): Lane(time.time(), topic_of(task))}


def _digest(text: str) -> str:
    """The record is shared by everybody, and so names nobody."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
