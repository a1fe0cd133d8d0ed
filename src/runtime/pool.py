"""A few costly things, such as child processes, each used by one thread at a time."""

import contextlib
import queue
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from src.runtime.deadline import Deadline

T = TypeVar("T")


class Pool(Generic[T]):
    def __init__(self, members: Iterable[T]) -> None:
        self._free: queue.LifoQueue[T] = queue.LifoQueue()  # the warmest is on top
        for member in members:
            self._free.put(member)

    def idle(self) -> list[T]:
        return list(self._free.queue)

    def warm(self, start: Callable[[T], object]) -> None:
        """Start the member that is next in line, unless all are busy."""
        with contextlib.suppress(queue.Empty):
            member = self._free.get_nowait()
            try:
                start(member)
            finally:
                self._free.put(member)

    @contextlib.contextmanager
    def take(self, deadline: Deadline) -> Iterator[T]:
        member = None
        while member is None:
            deadline.check()
            with contextlib.suppress(queue.Empty):
                member = self._free.get(timeout=0.1)
        try:
            yield member
        finally:
            self._free.put(member)
