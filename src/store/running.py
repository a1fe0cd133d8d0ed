"""Who is at work: a person's running requests, and the order of a conversation's turns.

Both are tallies of leases, so a crashed turn drops out by itself and writers never conflict.
While the table is down, nobody is refused and nobody waits.
"""

import threading
import time
from collections.abc import Callable, Collection

from src.runtime.deadline import Deadline
from src.store.claims import LEASE_SECONDS
from src.store.table import Table, TableError

_POLL_SECONDS = 0.15
_SWEEP = 20  # lapsed leases dropped per write; an update expression holds 4 KB


class _Leases:
    def __init__(self, table: Table, id: str) -> None:
        self._table, self._id = table, id
        self._held: set[str] = set()  # every name that may be stored for us
        self._name: str | None = None
        self._lapsed: list[str] = []
        self._lock = threading.RLock()  # a renewal must not bring back the name before

    def renew(self) -> None:
        with self._lock:
            if self._name:
                self._hold(self._name)

    def leave(self) -> None:
        if self._held:
            self._hold(None)

    def _hold(self, name: str | None) -> list[str]:
        """Be listed as `name` and as nothing else. Returns the others' names."""
        with self._lock:
            self._name, until = name, int(time.time()) + LEASE_SECONDS
            put = {name: until} if name else {}
            self._held |= put.keys()
            drop = {*self._held, *self._lapsed[:_SWEEP]} - put.keys()
            try:
                return self._others(self._table.tally(self._id, until + 3600, put=put, drop=drop))
            except TableError:
                return []

    def _look(self) -> list[str]:
        try:
            item = self._table.read(self._id)
        except TableError:
            return []
        return self._others(item.numbers if item else {})

    def _others(self, leases: dict[str, int]) -> list[str]:
        now = time.time()
        self._lapsed = [name for name, until in leases.items() if until < now - 10 * LEASE_SECONDS]
        return [name for name, until in leases.items() if until > now and name not in self._held]


class Running(_Leases):
    def __init__(self, table: Table, user: str) -> None:
        super().__init__(table, f"running#{user}")

    def enter(self, key: str, limit: int) -> bool:
        if len(self._hold(key)) < limit:
            return True
        self.leave()
        return False


class Line(_Leases):
    """The lowest waiting `ts` goes next, once nobody is running."""

    def __init__(self, table: Table, conversation: str, ts: str) -> None:
        super().__init__(table, f"line#{conversation}")
        self._ts = ts

    def step_up(self) -> bool:
        """Begin to run if it is our turn, and else join the line.

        Of two that try at once, the second sees the first, because the tally is atomic.
        """
        if not self._blocked(self._hold(f"run {self._ts}")):
            return True
        self._hold(f"wait {self._ts}")
        return False

    def wait(self, deadline: Deadline, expects_more: Callable[[Collection[str]], bool]) -> None:
        """Return when it is our turn. `expects_more` is given the `ts` of all in the line."""
        others = self._hold(f"wait {self._ts}")
        while (
            self._blocked(others)
            or expects_more({name.split()[1] for name in others})
            or not self.step_up()
        ):
            deadline.sleep(_POLL_SECONDS)
            others = self._look()

    def _blocked(self, others: list[str]) -> bool:
        return any(state == "run" or ts < self._ts for state, ts in map(str.split, others))
