"""`load_tools`: the systems whose tools a plain question does not carry."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from src.core.text import one_line
from src.mcp.names import SEPARATOR
from src.tools.context import ToolContext
from src.tools.registry import Tool, ToolError, tool

MAX_BYTES = 3000  # of its own schema
_INDEX_BYTES = 2400
_WHOLE_BYTES = 30_000  # a larger system is listed, for the model to choose from
_MAX_NAMED = 30


class System(Struct, frozen=True):
    about: str  # what the model is told of it beforehand
    known: Callable[[], list[Tool]]  # asks no server
    fetch: Callable[[ToolContext], list[Tool]]  # may; raises `ToolError`


def size_of(tools: Sequence[Tool]) -> int:
    """As JSON, with room for the fields that a provider puts around each."""
    return sum(len(msgspec.json.encode(each.spec)) + 50 for each in tools)


def loader(systems: Mapping[str, System]) -> Tool:
    @tool(effect="none", timeout=30, max_chars=lambda _: 30_000)
    def load_tools(
        context: ToolContext,
        system: str,
        tools: Annotated[tuple[str, ...], "Which ones. Default: all, unless they are many"] = (),
    ) -> str:
        """Get the tools of a company system, to call them next. It signs the asker in if need be.

        The systems:
        """
        if system not in systems:
            raise ToolError(f"There is no system {system!r}. Use: {', '.join(systems)}.")
        if not (there := systems[system].fetch(context)):
            raise ToolError("That system offers no tools just now.")
        if chosen := _chosen(there, tools):
            return f"You can now call: {', '.join(each.spec.name for each in chosen)}."
        lines = (f"{each.spec.name}: {one_line(each.spec.description, 150)}" for each in there)
        return "\n".join(["Nothing is loaded yet. Call again, and name some of these:", *lines])

    def loads(arguments: dict[str, Any]) -> list[Tool]:
        system, names = systems.get(str(arguments.get("system"))), arguments.get("tools") or ()
        return _chosen(system.known(), list(map(str, names))) if system else []

    def hidden() -> list[Tool]:
        return [each for system in systems.values() for each in system.known()]

    spec = replace(load_tools.spec, description=f"{load_tools.spec.description}\n{_index(systems)}")
    return replace(load_tools, spec=spec, loads=loads, hidden=hidden)


def _chosen(tools: list[Tool], names: Sequence[str]) -> list[Tool]:
    if not names:
        return tools if size_of(tools) <= _WHOLE_BYTES else []
    named = (t for t in tools if {t.spec.name, t.spec.name.partition(SEPARATOR)[2]} & set(names))
    return list(named)[:_MAX_NAMED]


def _index(systems: Mapping[str, System]) -> str:
    share = _INDEX_BYTES // len(systems)

    def line(name: str, about: str) -> str:
        room = max(share - len(name.encode()) - 10, 0)
        cut = about.encode()[:room].decode(errors="ignore")
        return f"- {name}: {cut}{'' if cut == about else '…'}" if cut else f"- {name}"

    return "\n".join(line(name, system.about) for name, system in systems.items())
