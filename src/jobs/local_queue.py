"""What Lambda's queue does for a deployment, done for `serve`: no accepted job is lost.

A job stays in the table until it is done. Its process keeps moving its `due_at` ahead, so it falls
due only when that process has died. A job that runs twice is still done once: claims see to that.
"""

import contextlib
import os
import threading
import time
import uuid
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from src.jobs.types import Job
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn_detached
from src.runtime.timings import Timings
from src.store.records import Records
from src.store.table import DAY, Table, TableError

JOB_SECONDS = 600
TRIES = 3  # of the work, and then as many of giving up
Step = Callable[[Job, Deadline], None]


class _Entry(Struct, frozen=True, kw_only=True):
    id: str  # the request id of every try
    job: Job
    accepted_at: float
    owner: str
    due_at: int
    tries: int = 1  # begun, so that a job which kills its process is counted too


class JobQueue:
    """Each job has a thread of its own, so none waits behind another."""

    def __init__(self, table: Table, work: Step, give_up: Step, timings: Timings) -> None:
        self._timings = timings
        self._records = Records(table, "job", _Entry, due_at=lambda entry: entry.due_at)
        self._work, self._give_up, self._owner = work, give_up, os.urandom(6).hex()
        self._running: dict[str, _Entry] = {}
        self._done: set[str] = set()  # but still in the table
        self._changed = threading.Condition()
        self._closing = threading.Event()

    def submit(self, job: Job) -> None:
        entry = _Entry(
            id=str(uuid.uuid4()),
            job=job,
            accepted_at=time.time(),
            owner=self._owner,
            due_at=self._lease_end(),
        )
        try:
            self._records.create(entry.id, entry, ttl=DAY, user=job.sender.id)
        except TableError:
            log.warning("job.not_stored", key=job.key)
        self._start(entry)

    def sweep(self) -> None:
        """Renew this process's jobs and adopt a dead one's. Call it well within every lease."""
        with contextlib.suppress(TableError):
            for id in self._done.copy():
                self._delete(id)
            for entry in self._running.copy().values():
                self._renew(entry)
            for entry in [] if self._closing.is_set() else self._records.due(int(time.time())):
                if entry.id not in self._running and entry.id not in self._done:
                    self._adopt(entry)

    def close(self, seconds: float) -> int:
        """Begin no further try, and wait for the running jobs. Returns how many are unfinished."""
        self._closing.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._running, seconds)
            return len(self._running)

    def _start(self, entry: _Entry) -> None:
        with self._changed:
            self._running[entry.id] = entry
        spawn_detached(self._run, entry)

    def _run(self, entry: _Entry) -> None:
        log.request_id.set(entry.id)
        try:
            while entry.tries <= 2 * TRIES and not self._try(entry):
                if self._closing.wait(self._timings.local_retry_pause * (entry.tries % TRIES)):
                    return  # the next process adopts it
                entry = self._running[entry.id] = replace(entry, tries=entry.tries + 1)
                with contextlib.suppress(TableError):
                    self._renew(entry)
            self._done.add(entry.id)
            with contextlib.suppress(TableError):
                self._delete(entry.id)
        finally:
            with self._changed:
                del self._running[entry.id]
                self._changed.notify_all()

    def _try(self, entry: _Entry) -> bool:
        is_too_old = time.time() - entry.accepted_at > self._timings.local_max_age
        hopeless = entry.tries > TRIES or is_too_old
        try:
            (self._give_up if hopeless else self._work)(entry.job, Deadline(JOB_SECONDS))
        except Exception as error:
            log.failure("job.failed", error, key=entry.job.key, tries=entry.tries)
            return False
        return True

    def _renew(self, entry: _Entry) -> None:
        def renewed(old: _Entry | None) -> _Entry | None:
            if old is None or old.owner != self._owner:  # erased by `/ai forget`, or adopted
                return old
            return replace(old, due_at=self._lease_end(), tries=max(old.tries, entry.tries))

        self._records.update(entry.id, renewed, ttl=DAY, user=entry.job.sender.id)

    def _adopt(self, listed: _Entry) -> None:
        def adopted(old: _Entry | None) -> _Entry | None:
            if old is None or old.due_at > time.time():  # the index lags
                return old
            return replace(old, owner=self._owner, due_at=self._lease_end(), tries=old.tries + 1)

        entry = self._records.update(listed.id, adopted, ttl=DAY, user=listed.job.sender.id)
        if entry and entry.owner == self._owner:
            log.info("job.adopted", key=entry.job.key, tries=entry.tries)
            self._start(entry)

    def _delete(self, id: str) -> None:
        self._records.delete(id)
        self._done.discard(id)

    def _lease_end(self) -> int:
        return int(time.time() + self._timings.lease)
