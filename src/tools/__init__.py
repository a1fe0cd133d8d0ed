"""The tools. Each public module here is a family of them; `docs/extending.md` shows how to add."""

import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from src.tools.registry import Tool


@functools.cache
def built_in() -> "tuple[Tool, ...]":
    """Every tool declared in this package, in a fixed order, so that prompt caches hit."""
    from src.tools.registry import Tool

    found = {
        value.spec.name: value
        for module in pkgutil.iter_modules(__path__, f"{__name__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, Tool)
    }
    return tuple(found[name] for name in sorted(found))
