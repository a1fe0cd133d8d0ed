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
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from src.core.files import FileError
from src.documents.document import DAMAGED, Unreadable
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.pool import Pool

T = TypeVar("T")
MAX_READERS = 2
MAX_SECONDS = 20.0
MAX_MEMORY = 768 << 20
_KEEP_SECONDS = 1.0  # a child that worked for longer is ended, which gives its memory back
_TOO_HEAVY = "unpacks to more than can be held in memory. Ask for a smaller part of it."


class _Reader:
    """The place of one child. Only the thread that has taken it starts, uses or ends that child."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        if self._child is None or self._child.poll() is not None:
            self.end()
            self._child = _start()
        return self._child

    def end(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with contextlib.suppress(OSError), child:  # closes its pipes and waits
                pass


class Readers:
    """At most `MAX_READERS` children, however many files are read at once."""

    def __init__(self, max_seconds: float = MAX_SECONDS, keep_seconds: float = _KEEP_SECONDS):
        self._max_seconds = max_seconds
        self._keep_seconds = keep_seconds
        self._readers = Pool(_Reader() for _ in range(MAX_READERS))

    def prepare(self) -> None:
        """Let a child start up while the file is still being downloaded."""
        self._readers.warm(_Reader.start)

    def run(
        self, deadline: Deadline | None, job: Callable[..., T], name: str, *arguments: object
    ) -> T:
        """`job(name, *arguments)`, in a child. Raises `FileError` and `Interrupted`."""
        deadline = deadline or Deadline(3 * MAX_SECONDS)
        with self._readers.take(deadline) as reader:
            child, began = reader.start(), time.monotonic()
            seconds = deadline.remaining(self._max_seconds)
            assert child.stdin and child.stdout
            try:
                with deadline.on_stop(child.kill):
                    pickle.dump((seconds, job, (name, *arguments)), child.stdin)
                    child.stdin.flush()
                    result, problem, cause = pickle.load(child.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                reader.end()
                deadline.check()
                log.warning("document.worker_ended", status=child.returncode)
                if time.monotonic() - began >= seconds:
                    raise FileError(f"{name} takes over {seconds:.0f} seconds to read.") from None
                raise FileError(f"{name} {_TOO_HEAVY}") from None
            except BaseException:
                reader.end()  # or the next file could get this one's reply
                raise
            if cause or deadline.reason or time.monotonic() - began > self._keep_seconds:
                reader.end()
        if cause:
            log.info("document.unreadable", error=cause)
        if problem:
            raise FileError(f"{name} {problem}")
        return cast(T, result)

    def close(self) -> None:
        """End the idle children."""
        for reader in self._readers.idle():
            reader.end()


_readers = Readers()
atexit.register(_readers.close)
prepare, run = _readers.prepare, _readers.run


def _start() -> "subprocess.Popen[bytes]":
    paths = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # parsers quote the file in their warnings
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
    )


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
