"""Scheduled tasks. `due-index` finds the ones whose time has come."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from src.store.records import Records
from src.store.table import Table

MAX_TASKS = 20  # per person
MAX_FAILURES = 3  # in a row, after which a task pauses


class Task(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    owner: str
    channel: str
    thread: str | None  # none posts to the channel itself
    prompt: str
    links: tuple[str, ...] = ()  # digests of those in `prompt` that were known when it was made
    timezone: str
    cron: str = ""  # none runs once
    next_run: int | None = None  # none while paused
    failures: int = 0
    last_failure: str = ""  # the run, so that a retry of it is not counted again
    to: str = ""  # the person or channel that `channel` stands for, if it was made elsewhere
    to_name: str = ""
    reads: tuple[str, ...] = ()  # the channels that it is about, by id
    last_run: int = 0  # up to when runs have covered them
    begun: float = 0  # when the due run first got a lane

    @property
    def run_key(self) -> str:
        return f"task:{self.owner}:{self.id}:{self.next_run}"

    @property
    def is_reminder(self) -> bool:
        return not (self.cron or self.reads)

    def run_after(self, moment: float) -> int | None:
        """The first slot after `moment`, by the owner's clock, daylight saving included."""
        return self._slot(moment, reverse=False)

    def run_before(self, moment: float) -> int | None:
        return self._slot(moment, reverse=True)

    def _slot(self, moment: float, reverse: bool) -> int | None:
        if not self.cron:
            return None
        from cronsim import CronSim

        start = datetime.fromtimestamp(moment, UTC).astimezone(ZoneInfo(self.timezone))
        nearest = next(CronSim(self.cron, start, reverse=reverse), None)
        return int(nearest.timestamp()) if nearest else None


class TaskError(Exception):
    pass


class Tasks:
    """A person's tasks share an item, which keeps their number and their list exact."""

    def __init__(self, table: Table) -> None:
        self._records = Records(table, "tasks", list[Task], due_at=_earliest)

    def of(self, owner: str) -> list[Task]:
        return self._records.get(owner) or []

    def due(self, now: int) -> list[Task]:
        """Read again behind the index, which may still list a task that has been cancelled."""
        current = (task for listed in self._records.due(now) for task in self.of(listed[0].owner))
        return _due_by(now, current)

    def listed_as_due(self, now: int) -> list[Task]:
        """From the index alone, in one query. `begin` tells whether one is still due."""
        return _due_by(now, (task for listed in self._records.due(now) for task in listed))

    def begin(self, task: Task) -> Task | None:
        """Note when its run first began, for every later attempt. None if it is no longer due."""

        def begun(stored: Task) -> Task:
            if stored.next_run != task.next_run or stored.begun >= (task.next_run or 0):
                return stored
            covered = stored.last_run or stored.run_before(stored.next_run or 0) or 0
            return replace(stored, begun=time.time(), last_run=covered)

        stored = self.change(task.owner, task.id, begun)
        return stored if stored and stored.next_run == task.next_run else None

    def add(self, task: Task) -> None:
        """Adding the same id again changes nothing."""

        def added(tasks: list[Task]) -> list[Task]:
            if any(each.id == task.id for each in tasks):
                return tasks
            if len(tasks) >= MAX_TASKS:
                raise TaskError(f"A person can have {MAX_TASKS} tasks. Cancel one first.")
            return [*tasks, task]

        self._edit(task.owner, added)

    def get(self, owner: str, id: str) -> Task | None:
        return next((task for task in self.of(owner) if task.id == id), None)

    def cancel(self, owner: str, id: str) -> bool:
        found = self.get(owner, id) is not None
        self.change(owner, id, lambda _: None)
        return found

    def advance(self, task: Task, now: int) -> None:
        """Past the slot whose run is done, and past all that were missed.

        A single run is left paused, so that it can be resumed if it fails.
        """

        def advanced(stored: Task) -> Task:
            if stored.next_run != task.next_run:
                return stored
            return replace(stored, next_run=stored.run_after(now), begun=0)

        self.change(task.owner, task.id, advanced)

    def change(self, owner: str, id: str, change: Callable[[Task], Task | None]) -> Task | None:
        def changed(tasks: list[Task]) -> list[Task]:
            return [new for task in tasks if (new := change(task) if task.id == id else task)]

        return next((task for task in self._edit(owner, changed) if task.id == id), None)

    def _edit(self, owner: str, edit: Callable[[list[Task]], list[Task]]) -> list[Task]:
        def edited(old: list[Task] | None) -> list[Task] | None:
            new = edit(old or []) or None
            return old if new == old else new

        return self._records.update(owner, edited, ttl=None, user=owner) or []


def _due_by(now: int, tasks: Iterable[Task]) -> list[Task]:
    return [task for task in tasks if task.next_run is not None and task.next_run <= now]


def _earliest(tasks: list[Task]) -> int | None:
    return min((task.next_run for task in tasks if task.next_run is not None), default=None)
