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

KEPT_SECONDS = 7 * DAY  # people edit old messages, and an edit arrives as the message again


class ClaimState(Struct, frozen=True, omit_defaults=True):
    owner: str
    lease_until: float
    request: str
    first_taken: float = math.inf
    done: bool = False
    uploads: tuple[tuple[str, str], ...] = ()  # the id of the call, and of its file

    def after(self, old: "ClaimState | None") -> "ClaimState":
        """This state, with what earlier attempts have noted."""
        if old is None:
            return self
        uploads = tuple(dict([*old.uploads, *self.uploads]).items())
        return replace(self, uploads=uploads, first_taken=min(old.first_taken, self.first_taken))


class Claim:
    """One attempt's hold on a job. While the table is down, every attempt is let through."""

    def __init__(self, table: Table, key: str, lease: float) -> None:
        self.owner = os.urandom(6).hex()  # not the request id, which retries share
        self.is_first = False  # for certain, no other attempt has held the claim
        self.is_unchecked = False  # the table was down, so the job may even be done
        self.first_taken = time.time()  # by any attempt
        self.uploads: dict[str, str] = {}  # file ids by call, earlier attempts' too
        self._records, self._key, self._lease = _records(table), key, lease
        self._lock = threading.Lock()

    def take(self, *, after_failure: bool = False) -> bool:
        """False if the job is done, or somebody is at it."""
        try:
            held = self._state(self._lease)
            self.is_first = self._records.create(self._key, held, ttl=KEPT_SECONDS)
            return self.is_first or self._take_over(after_failure)
        except TableError:
            log.warning("claim.unavailable", key=self._key)
            self.is_unchecked = True
            return True

    def _take_over(self, after_failure: bool) -> bool:
        def if_lapsed(old: ClaimState | None) -> ClaimState:
            if old and (old.done or old.lease_until > time.time()):
                return old
            return self._state(self._lease).after(old)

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
        self.uploads, self.first_taken = dict(state.uploads), state.first_taken
        return True

    def renew(self) -> bool:
        """False if another attempt has taken the job over."""
        return self._write(self._state(self._lease))

    def note_upload(self, call: str, file_id: str) -> None:
        self.uploads[call] = file_id
        self.renew()

    def release(self) -> None:
        """Leave the job to another attempt, which has to look for what this one left."""
        self._write(self._state(0))

    def give_back(self) -> None:
        """The same, for an attempt that has done nothing."""
        if not self.is_first:
            return self.release()

        def unless_taken(old: ClaimState | None) -> ClaimState | None:
            return None if old and old.owner == self.owner and not old.done else old

        with contextlib.suppress(TableError):
            self._records.update(self._key, unless_taken, ttl=KEPT_SECONDS)
        return None

    def finish(self) -> None:
        self._write(replace(self._state(0), done=True))

    def _state(self, lease: float) -> ClaimState:
        uploads = tuple(self.uploads.copy().items())
        until, request = time.time() + lease, log.request_id.get()
        return ClaimState(self.owner, until, request, self.first_taken, uploads=uploads)

    def _write(self, new: ClaimState) -> bool:
        def change(old: ClaimState | None) -> ClaimState:
            # A lapsed lease is free: we may have been let through while the table was down.
            if old and (old.done or (old.owner != self.owner and old.lease_until > time.time())):
                return old
            return new.after(old)

        with self._lock, contextlib.suppress(TableError):
            state = self._records.update(self._key, change, ttl=KEPT_SECONDS)
            return state is not None and state.owner == self.owner
        return True


def claim_on(table: Table, key: str) -> ClaimState | None:
    return _records(table).get(key)


def mark_done(table: Table, key: str) -> None:
    """For a job that another has done for it, whoever holds its claim."""
    done = ClaimState("", 0, log.request_id.get(), time.time(), done=True)
    _records(table).update(key, lambda _: done, ttl=KEPT_SECONDS)


def _records(table: Table) -> Records[ClaimState]:
    return Records(table, "claim", ClaimState, mostly_own=True)
