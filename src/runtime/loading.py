"""A quicker cold start."""

import contextlib
import gc
import importlib
from collections.abc import Iterator

from src.runtime import net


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


def load_ahead() -> None:
    """What every turn needs but a model's SDK, loaded while the first hand-over waits for AWS."""
    net.http()
    importlib.import_module("markdown_it")
