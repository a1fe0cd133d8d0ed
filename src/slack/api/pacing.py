"""Scheduled runs keep to a part of Slack's rate tiers, and leave the rest to people who wait.

Runs that follow one another in an invocation also share what they read, in its memory alone.
"""

import contextlib
import threading
import time
from collections.abc import Callable

from slack_sdk.web import SlackResponse

from src.runtime.deadline import Deadline, Interrupted
from src.runtime.timings import Timings
from src.slack.api.client import Json, SlackError
from src.store.table import Table, TableError

SHARE = 0.7
PER_MINUTE = {  # the least that Slack promises a workspace
    **dict.fromkeys(["conversations.list", "users.conversations", "users.list"], 20),
    **dict.fromkeys(["conversations.history", "conversations.replies", "conversations.info"], 50),
    **dict.fromkeys(["conversations.members", "users.info"], 100),
}
_MESSAGES = ("conversations.history", "conversations.replies")
_CHANNELS = ("conversations.info", "conversations.list")
_SLICES = 12  # in which a minute's calls are counted
_STILL_WAITING = 3  # slices for which a run keeps its place in the line without asking again
SharedReads = dict[str, tuple[float, SlackResponse]]


class Pacer:
    """One run's calls. Its own `channel` is always read afresh: it is the audience."""

    def __init__(
        self, table: Table, timings: Timings, shared: SharedReads, channel: str, began: float
    ) -> None:
        self._table, self._timings, self._shared, self._channel = table, timings, shared, channel
        self._place_in_line = f"w{began:.6f}"
        self._locks = {method: threading.Lock() for method in PER_MINUTE}
        self.held_back = False

    def __call__(
        self, method: str, params: Json, send: Callable[[], SlackResponse], deadline: Deadline
    ) -> SlackResponse:
        if method not in PER_MINUTE:
            return send()
        key = f"{method} {sorted(params.items())}"
        asked_at, response = self._shared.get(key, (0, None))
        max_age = self._max_age(method, params)
        if response is not None and time.time() - asked_at < max_age:
            return response
        with contextlib.suppress(Interrupted):
            while True:
                with self._locks[method], contextlib.suppress(TableError):
                    self._await_turn(method, deadline)
                try:
                    asked_at, response = time.time(), send()
                except SlackError as error:
                    if error.code != "ratelimited":
                        raise
                    self.held_back = True
                    deadline.sleep(error.retry_after or self._timings.pace_poll)
                    continue
                if max_age:
                    self._shared[key] = asked_at, response
                return response
        raise SlackError("ratelimited", retry_after=self._timings.slack_rate_window)

    def _max_age(self, method: str, params: Json) -> float:
        if params.get("channel") == self._channel:
            return 0
        if method in _MESSAGES:
            return self._timings.shared_read_max_age
        return self._timings.rights_max_age / 2 if method in _CHANNELS else 0

    def _await_turn(self, method: str, deadline: Deadline) -> None:
        """The oldest run goes first, or all would share the calls and none finish its read."""
        id, mine = f"pace#{method}", self._place_in_line
        while True:
            deadline.check()
            now, expiry = int(time.time() * _SLICES / self._timings.pace_window), _in_an_hour()
            numbers = self._table.tally(id, expiry, add={f"c{now}": 1})
            calls, waiting, stale = _sorted_out(numbers, now)
            if calls <= PER_MINUTE[method] * SHARE and min(waiting, default=mine) >= mine:
                if done_with := {*stale, mine} & numbers.keys():
                    self._table.tally(id, expiry, drop=done_with)
                return
            self.held_back = True
            self._table.tally(id, expiry, add={f"c{now}": -1}, put={mine: now})
            deadline.sleep(self._timings.pace_poll)


def _sorted_out(numbers: dict[str, int], now: int) -> tuple[int, list[str], list[str]]:
    """The calls of the last minute, the runs that wait, and the names that no longer count."""
    calls = {name for name in numbers if name[0] == "c" and int(name[1:]) >= now - _SLICES}
    waiting = [name for name in numbers if name[0] == "w" and numbers[name] > now - _STILL_WAITING]
    stale = sorted(numbers.keys() - calls - set(waiting))
    return sum(numbers[name] for name in calls), waiting, stale[:20]


def _in_an_hour() -> int:
    return int(time.time()) + 3600
