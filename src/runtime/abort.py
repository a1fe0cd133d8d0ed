"""Closing a connection from another thread, so that a server stops writing and billing.

The SDKs do not hand out their sockets, and closing a response does not wake a blocked read. So
httpx2 is asked, through its hooks, which socket a request is using.
"""

import contextlib
import contextvars
import socket
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn

if TYPE_CHECKING:
    import httpx2


class Connection:
    """Whichever socket one thread's request is using."""

    def __init__(self) -> None:
        self.response: httpx2.Response | None = None
        self._socket: socket.socket | None = None
        self._aborted = False
        self._lock = threading.RLock()

    def use(self, used: socket.socket | None) -> None:
        with self._lock:
            self._socket = used
            if self._aborted:
                self.abort()

    def abort(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._aborted = True
            if self._socket:
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # beneath any TLS


_current = contextvars.ContextVar[Connection | None]("connection", default=None)


@contextlib.contextmanager
def abortable(deadline: Deadline) -> Iterator[Connection]:
    """A request that this thread makes in the block ends when the deadline is stopped.

    It has to go through `net.http()`, or have `trace` as its extension of that name.
    """
    connection = Connection()
    _current.set(connection)
    try:
        with deadline.on_stop(connection.abort):
            yield connection
    finally:
        if connection.response:
            connection.response.close()
        _current.set(None)


def drain(rest: Iterator[object], abort: Callable[[], object], seconds: float) -> None:
    """Read what follows a stream's terminal event, so that its connection can be reused."""
    drained = threading.Event()
    spawn(lambda: drained.wait(seconds) or abort())
    with contextlib.suppress(Exception):  # nothing here can spoil the answer
        for _ in rest:
            pass
    drained.set()


def trace(event: str, info: dict[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        _announce_writes(info["return_value"])
    elif event.endswith("response_closed.started") and (connection := _current.get()):
        connection.use(None)  # it goes back to the pool, where another turn may take it


def on_request(request: "httpx2.Request") -> None:
    request.extensions["trace"] = trace  # always: whoever opens a connection, another may reuse it


def on_response(response: "httpx2.Response") -> None:
    if connection := _current.get():
        connection.response = response
        connection.use(response.extensions["network_stream"].get_extra_info("socket"))


def _announce_writes(stream: Any) -> None:
    """Some servers send no headers until the first token, and a reused connection has no event."""
    write, used = stream.write, stream.get_extra_info("socket")

    def announced(buffer: bytes, timeout: float | None = None) -> None:
        if connection := _current.get():
            connection.use(used)
        write(buffer, timeout)

    stream.write = announced
