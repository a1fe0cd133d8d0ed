"""One clock and one stop switch for everything that a turn waits for."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Literal, TypeVar

from src.runtime.tasks import spawn, task_group

T = TypeVar("T")
Reason = Literal[
    "timeout",
    "stopped",  # by a person
    "abandoned",  # nobody is left to read the result
]


class Interrupted(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._stopped: Reason | None = None
        self._on_stop: list[Callable[[], object]] = []
        self._lock = threading.RLock()

    def remaining(self, at_most: float = float("inf")) -> float:
        """Seconds left, as a timeout to hand to a library. Never zero, which some read as none."""
        return max(0.001, min(at_most, self._end - time.monotonic()))

    @property
    def reason(self) -> Reason | None:
        return self._stopped or ("timeout" if time.monotonic() >= self._end else None)

    def check(self) -> None:
        if reason := self.reason:
            raise Interrupted(reason)

    def stop(self, reason: Reason) -> None:
        with self._lock:
            self._stopped = self.reason or reason
            while self._on_stop:
                with contextlib.suppress(OSError):  # a socket that has closed by itself
                    self._on_stop.pop()()

    def within(self, seconds: float) -> "Deadline":
        """A shorter deadline that stops when this one does."""
        inner = Deadline(self.remaining(seconds))
        self._watch(lambda: inner.stop(self._stopped or "timeout"))
        return inner

    def owning_threads(self, grace: float) -> contextlib.AbstractContextManager[None]:
        """A job's task group: when the block ends, this stops, and its threads are joined."""
        return task_group(lambda: self.stop("abandoned"), grace)

    @contextlib.contextmanager
    def on_stop(self, abort: Callable[[], object]) -> Iterator[None]:
        """Call `abort`, from the stopping thread, if the deadline is stopped during the block."""
        self._watch(abort)
        try:
            yield
        finally:
            with self._lock, contextlib.suppress(ValueError):
                self._on_stop.remove(abort)

    def sleep(self, seconds: float) -> None:
        woken = threading.Event()
        with self.on_stop(woken.set):
            woken.wait(self.remaining(seconds))
        self.check()

    def wait(self, future: Future[T]) -> T:
        woken = threading.Event()
        future.add_done_callback(lambda _: woken.set())
        with self.on_stop(woken.set):
            while not future.done():
                self.check()
                woken.wait(self.remaining())
        return future.result()

    def follow(self, produce: Callable[["Deadline"], Iterator[T]]) -> Iterator[T]:
        """Yield what `produce` yields, but leave on time even while it hangs on a socket."""
        inner = self.within(self.remaining())
        items: queue.SimpleQueue[tuple[T] | None] = queue.SimpleQueue()

        def pump() -> None:
            for item in produce(inner):
                inner.check()
                items.put((item,))

        pumping = spawn(pump)
        pumping.add_done_callback(lambda _: items.put(None))
        try:
            with inner.on_stop(lambda: items.put(None)):
                while boxed := items.get(timeout=inner.remaining()):
                    yield boxed[0]
            if not pumping.done() or pumping.exception():
                inner.check()  # an aborted read fails in its own way; the stop is the cause
            pumping.result()
        except queue.Empty:
            raise Interrupted("timeout") from None
        finally:
            inner.stop("abandoned")
            with contextlib.suppress(TimeoutError):
                pumping.exception(timeout=0.5)  # it counts what the hop has spent

    def _watch(self, abort: Callable[[], object]) -> None:
        with self._lock:
            self._on_stop.append(abort)
            if self._stopped:
                self.stop(self._stopped)
