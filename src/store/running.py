"""A person's running requests: a tally of leases, so a crashed turn drops out by itself.

While the table is down, nobody is refused.
"""

import threading
import time

from src.store.table import Table, TableError

_SWEEP = 20  # lapsed leases dropped per write; an update expression holds 4 KB


class RunningSlot:
    def __init__(self, table: Table, user: str, key: str, lease: float) -> None:
        self._table, self._id, self._key, self._lease = table, f"running#{user}", key, lease
        self._held = False
        self._lapsed: list[str] = []
        self._lock = threading.RLock()  # a renewal must not bring back a slot that was left

    def enter(self, limit: int) -> bool:
        if self._write(held=True) < limit:
            return True
        self.leave()
        return False

    def renew(self) -> None:
        with self._lock:
            if self._held:
                self._write(held=True)

    def leave(self) -> None:
        if self._held:
            self._write(held=False)

    def _write(self, held: bool) -> int:
        """Returns how many others are running."""
        with self._lock:
            self._held, now = held, time.time()
            put = {self._key: int(now + self._lease)} if held else {}
            drop = {self._key, *self._lapsed[:_SWEEP]} - put.keys()
            try:
                leases = self._table.tally(self._id, int(now) + 3600, put=put, drop=drop)
            except TableError:
                return 0
            self._lapsed = [key for key, until in leases.items() if until < now - 10 * self._lease]
            return sum(until > now for key, until in leases.items() if key != self._key)
