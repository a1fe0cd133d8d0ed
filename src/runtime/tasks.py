"""Work on the side. A job's task group owns every thread that the job starts."""

import contextlib
import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

from src.runtime import log

P = ParamSpec("P")
T = TypeVar("T")
_group: contextvars.ContextVar[list[threading.Thread] | None] = contextvars.ContextVar(
    "task_group", default=None
)


def spawn(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Start `work` at once, in the caller's task group and with its request id.

    Not a pool: a hung call must block neither others nor the exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*args, **kwargs))
        except BaseException as error:  # raised again by whoever asks for the result
            future.set_exception(error)

    context = contextvars.copy_context()
    thread = threading.Thread(target=context.run, args=(run,), name="spawned", daemon=True)
    thread.start()
    if (threads := _group.get()) is not None:
        threads.append(thread)
    return future


def spawn_detached(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """For work that outlives the job that starts it, such as another job."""
    return contextvars.Context().run(lambda: spawn(work, *args, **kwargs))


@contextlib.contextmanager
def task_group(stop: Callable[[], object], grace: float) -> Iterator[None]:
    """On the way out, call `stop` and join every thread, so that Lambda freezes none in mid-call.

    Python cannot end a thread, so one that ignores its deadline is left after `grace` seconds.
    """
    threads: list[threading.Thread] = []
    token = _group.set(threads)
    try:
        yield
    finally:
        _group.reset(token)
        stop()
        end = time.monotonic() + grace
        for thread in threads:  # a thread adds those that it starts before it ends
            thread.join(max(0, end - time.monotonic()))
        if left := sum(thread.is_alive() for thread in threads):
            log.warning("threads.left", count=left)
