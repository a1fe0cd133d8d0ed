"""Loading an SDK quickly."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """For what is loaded once and kept: collecting it in vain costs a third of its import time.

    Whatever exists at the end is never collected, so this is not for anything that recurs.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
