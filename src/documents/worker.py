"""Parses in a child process, the only thing whose time and memory can be bounded.

A small file can make PDFium or calamine allocate without end, inside one call that no thread can
interrupt. PDFium is not thread-safe either. An idle child is kept for the next read.
"""

import atexit
import contextlib
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from src.core.files import FileError
from src.documents.document import DAMAGED, Unreadable
from src.runtime import log
from src.runtime.deadline import Deadline

T = TypeVar("T")
MAX_SECONDS = 20.0
MAX_MEMORY = 768 << 20
_TOO_HEAVY = "unpacks to more than can be held in memory. Ask for a smaller part of it."

_slots = threading.BoundedSemaphore(2)
_idle: "list[subprocess.Popen[bytes]]" = []


def prepare() -> None:
    """Let a child start up while the file is still being downloaded."""
    if not _idle:
        _idle.append(_start())


def run(deadline: Deadline | None, job: Callable[..., T], name: str, *arguments: object) -> T:
    """`job(name, *arguments)`, in a child. Raises `FileError` and `Interrupted`."""
    deadline = deadline or Deadline(3 * MAX_SECONDS)
    with _slot(deadline):
        child, began, seconds = _take(), time.monotonic(), deadline.remaining(MAX_SECONDS)
        assert child.stdin and child.stdout
        try:
            with deadline.on_stop(child.kill):
                pickle.dump((seconds, job, (name, *arguments)), child.stdin)
                child.stdin.flush()
                result, problem, cause = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            _end(child)
            deadline.check()
            log.warning("document.worker_ended", status=child.returncode)
            if time.monotonic() - began >= seconds:
                raise FileError(f"{name} takes over {seconds:.0f} seconds to read.") from None
            raise FileError(f"{name} {_TOO_HEAVY}") from None
        if cause or deadline.reason or time.monotonic() - began > 1 or len(_idle) >= 2:
            _end(child)  # which gives its memory back
        else:
            _idle.append(child)
    if cause:
        log.info("document.unreadable", error=cause)
    if problem:
        raise FileError(f"{name} {problem}")
    return cast(T, result)


@contextlib.contextmanager
def _slot(deadline: Deadline) -> Iterator[None]:
    while not _slots.acquire(timeout=0.1):
        deadline.check()
    try:
        deadline.check()
        yield
    finally:
        _slots.release()


def _take() -> "subprocess.Popen[bytes]":
    with contextlib.suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _end(child)
        return child
    return _start()


def _start() -> "subprocess.Popen[bytes]":
    paths = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # parsers quote the file in their warnings
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
    )


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with contextlib.suppress(OSError), child:  # closes its pipes and waits
        pass


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


def serve() -> None:
    """The child's whole life: it ends when the parent closes the pipe, or when a job overruns."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's stray print must not land in a reply
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(_attempt(*pickle.load(sys.stdin.buffer)), replies)
        replies.flush()


def _attempt(seconds: float, job: Callable[..., object], arguments: Any) -> tuple[object, str, str]:
    faulthandler.dump_traceback_later(seconds, exit=True)  # fires inside native code too
    try:
        return job(*arguments), "", ""
    except Unreadable as error:
        return None, str(error), ""
    except MemoryError:
        return None, _TOO_HEAVY, "MemoryError"
    except BaseException as error:  # each parser has its own, and a Rust panic is no Exception
        return None, DAMAGED, type(error).__name__
    finally:
        faulthandler.cancel_dump_traceback_later()
