"""Hanging up on a model, so that it stops writing and billing.

The SDKs do not hand out their sockets, and closing a response from another thread does not wake
a blocked read. So the shared pool is asked, through its hooks, which socket a call is using.
"""

import contextlib
import contextvars
import socket
import threading
from collections.abc import Iterator
from typing import Any

import httpx2

from src.runtime import net
from src.runtime.deadline import Deadline


class Line:
    def __init__(self) -> None:
        self.response: httpx2.Response | None = None
        self._socket: socket.socket | None = None
        self._hung_up = False
        self._lock = threading.RLock()

    def hold(self, held: socket.socket | None) -> None:
        with self._lock:
            self._socket = held
            if self._hung_up:
                self.hang_up()

    def hang_up(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._hung_up = True
            if self._socket:
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # beneath any TLS


_current: contextvars.ContextVar[Line | None] = contextvars.ContextVar("line", default=None)
_hooks_lock = threading.Lock()


@contextlib.contextmanager
def open_line(deadline: Deadline) -> Iterator[Line]:
    """A request that this thread makes in the block ends when the deadline is stopped."""
    with _hooks_lock:
        hooks = net.http().event_hooks
        if _on_request not in hooks["request"]:
            hooks["request"].append(_on_request)
            hooks["response"].append(_on_response)
    line = Line()
    _current.set(line)
    try:
        with deadline.on_stop(line.hang_up):
            yield line
    finally:
        if line.response:
            line.response.close()
        _current.set(None)


def _on_request(request: httpx2.Request) -> None:
    if _current.get():
        request.extensions["trace"] = _trace


def _on_response(response: httpx2.Response) -> None:
    if line := _current.get():
        line.response = response
        line.hold(response.extensions["network_stream"].get_extra_info("socket"))


def _trace(event: str, info: dict[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        _announce_writes(info["return_value"])
    elif event.endswith("response_closed.started") and (line := _current.get()):
        line.hold(None)  # it goes back to the pool, where another turn may take it


def _announce_writes(stream: Any) -> None:
    """Some servers send no headers until the first token, and a reused connection has no event."""
    write, held = stream.write, stream.get_extra_info("socket")

    def announced(buffer: bytes, timeout: float | None = None) -> None:
        if line := _current.get():
            line.hold(held)
        write(buffer, timeout)

    stream.write = announced
