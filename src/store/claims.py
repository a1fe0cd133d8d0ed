"""One conditional write decides who does a job. The claim is a lease, so a crash frees it."""

import contextlib
import math
import os
import threading
import time

from msgspec import Struct
from msgspec.structs import replace

from src.runtime import log
from src.store.records import Records
from src.store.table import DAY, Table, TableError

LEASE_SECONDS = 15  # lapsed well before Lambda's first retry, which comes after 60
RENEW_SECONDS = 4
KEPT_SECONDS = 7 * DAY  # people edit old messages, and an edit arrives as the message again


class _State(Struct, frozen=True, omit_defaults=True):
    owner: str
    lease_until: float
    request: str
    first_taken: float = math.inf
    done: bool = False
    uploads: tuple[tuple[str, str], ...] = ()  # kind and file id

    def after(self, old: "_State | None") -> "_State":
        """This state, with what earlier attempts have noted."""
        if old is None:
            return self
        uploads = tuple(dict.fromkeys([*old.uploads, *self.uploads]))
        return replace(self, uploads=uploads, first_taken=min(old.first_taken, self.first_taken))


class Claim:
    """One attempt's hold on a job. While the table is down, every attempt is let through."""

    def __init__(self, table: Table, key: str) -> None:
        self.owner = os.urandom(6).hex()  # not the request id, which retries share
        self.is_first = False  # for certain, no other attempt has held the claim
        self.first_taken = time.time()  # by any attempt
        self._uploads: list[tuple[str, str]] = []
        self._inherited: list[tuple[str, str]] = []
        self._records, self._key = _records(table), key
        self._lock = threading.Lock()

    def take(self, *, after_failure: bool = False) -> bool:
        """False if the job is done, or somebody is at it."""
        try:
            self.is_first = self._records.create(self._key, self._state(), ttl=KEPT_SECONDS)
            return self.is_first or self._take_over(after_failure)
        except TableError:
            log.warning("claim.unavailable", key=self._key)
            return True

    def _take_over(self, after_failure: bool) -> bool:
        def if_lapsed(old: _State | None) -> _State:
            if old and (old.done or old.lease_until > time.time()):
                return old
            return self._state().after(old)

        seen = state = self._records.update(self._key, if_lapsed, ttl=KEPT_SECONDS)
        # A retry may come before a dead owner's lease has lapsed. A live owner soon renews it.
        may_be_dead = seen and (after_failure or seen.request == log.request_id.get())
        while (
            may_be_dead and state and state == seen and not state.done and state.owner != self.owner
        ):
            time.sleep(0.25)
            state = self._records.update(self._key, if_lapsed, ttl=KEPT_SECONDS)
        if state is None or state.owner != self.owner:
            log.info("dedup.skip", key=self._key)
            return False
        log.info("claim.takeover", key=self._key)
        self._inherited, self.first_taken = list(state.uploads), state.first_taken
        return True

    def renew(self) -> bool:
        """False if another attempt has taken the job over."""
        return self._write(self._state())

    def note_upload(self, kind: str, file_id: str) -> None:
        self._uploads.append((kind, file_id))
        self.renew()

    def take_earlier_upload(self, kind: str) -> str | None:
        """The id of the next file of that kind that a crashed attempt has already uploaded."""
        with self._lock:
            for upload in self._inherited:
                if upload[0] == kind:
                    self._inherited.remove(upload)
                    return upload[1]
        return None

    def release(self) -> None:
        """Leave the job to a retry."""
        self._write(self._state(lease=0))

    def finish(self) -> None:
        self._write(replace(self._state(lease=0), done=True))

    def _state(self, lease: float = LEASE_SECONDS) -> _State:
        return _State(self.owner, time.time() + lease, log.request_id.get(), self.first_taken)

    def _write(self, new: _State) -> bool:
        def change(old: _State | None) -> _State:
            # A lapsed lease is free: we may have been let through while the table was down.
            if old and (old.done or (old.owner != self.owner and old.lease_until > time.time())):
                return old
            return replace(new, uploads=tuple(self._uploads)).after(old)

        with self._lock, contextlib.suppress(TableError):
            state = self._records.update(self._key, change, ttl=KEPT_SECONDS)
            return state is not None and state.owner == self.owner
        return True


def is_done(table: Table, key: str) -> bool:
    state = _records(table).get(key)
    return state is not None and state.done


def _records(table: Table) -> Records[_State]:
    return Records(table, "claim", _State)
