"""The end of a stream, after its terminal event."""

import contextlib
import threading
from collections.abc import Callable, Iterator

GRACE_SECONDS = 1.0


def drain(rest: Iterator[object], hang_up: Callable[[], object]) -> None:
    """Read to the end, so that the connection is reused. Nothing there can spoil the answer."""
    timer = threading.Timer(GRACE_SECONDS, hang_up)
    timer.daemon = True
    timer.start()
    with contextlib.suppress(Exception):
        for _ in rest:
            pass
    timer.cancel()
