"""Which of the servers' tools a turn is offered: some at once, the rest through `load_tools`."""

from collections.abc import Iterable

from src.config import McpServer, Settings
from src.core.people import Place
from src.mcp import loader
from src.mcp.catalogue import TICK_SECONDS, Catalogue, RemoteTool, own_tools, renew_own_list
from src.mcp.loader import System, size_of
from src.mcp.remote import as_tool
from src.mcp.vault import Account
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store.table import Table, TableError
from src.tools.context import ToolContext
from src.tools.registry import Tool, ToolError

MAX_SCHEMA_BYTES = 10_000  # that a plain question carries


def tools(context: ToolContext) -> list[Tool]:
    """For the servers that are offered in this place. A faulty one has none."""
    servers = {
        name: server
        for name, server in context.settings.mcp_servers.items()
        if _is_offered(server, context.place)
    }
    shared = _shared(context, [name for name, server in servers.items() if not server.oauth])
    later = {name: _personal(context, name) for name, server in servers.items() if server.oauth}
    room = MAX_SCHEMA_BYTES
    if later or sum(map(size_of, shared.values())) > room:
        room -= loader.MAX_BYTES
    offered: list[Tool] = []
    for name, listed in shared.items():
        if (size := size_of(listed)) <= room:
            offered += listed
            room -= size
        else:
            later[name] = _too_large(servers[name], name, listed)
    return [*offered, loader.loader(later)] if later else offered


def warm_up(settings: Settings) -> None:
    """Import the SDK ahead of the first call. Sends nothing."""
    if settings.mcp_servers:
        import src.mcp.client  # noqa: F401


def check(settings: Settings, table: Table, name: str, deadline: Deadline) -> str:
    """For `doctor`: fetch and store a server's list, and describe it. Raises `ToolError`."""
    server = settings.mcp_servers[name]
    if server.oauth:
        from src.mcp import oauth

        return oauth.describe(Account(settings, table, "doctor", name), deadline)
    listing = Catalogue(table, name, settings).fetch(deadline, TICK_SECONDS)
    names = {tool.name for tool in listing.tools or ()}
    if listing.left_out:
        raise ToolError(f"{listing.left_out} tools are too many or too large; choose with `tools`.")
    always_asked = () if isinstance(server.always_ask, bool) else server.always_ask
    if unknown := sorted({*(server.tools or ()), *server.no_approval, *always_asked} - names):
        raise ToolError(f"These are not among the tools on offer: {', '.join(unknown)}.")
    return f"{len(names)} tools, {len(names - set(server.no_approval))} of them behind approval."


def _is_offered(server: McpServer, place: Place) -> bool:
    if server.channels is None:
        return True
    listed = {channel.strip().upper() for channel in server.channels}
    return place.channel in listed or (place.direct and "DM" in listed)


def _shared(context: ToolContext, names: list[str]) -> dict[str, list[Tool]]:
    reading = {
        name: spawn(Catalogue(context.table, name, context.settings).tools, context.deadline)
        for name in names
    }
    found = {}
    for name, listed in reading.items():
        if error := listed.exception():
            log.failure("mcp.crashed", error, server=name)
        else:
            found[name] = _enabled(context, name, listed.result())
    return found


def _too_large(server: McpServer, name: str, listed: list[Tool]) -> System:
    names = ", ".join(each.spec.name.removeprefix(f"{name}__") for each in listed)
    return System(server.description or names, lambda: listed, lambda _: listed)


def _personal(turn: ToolContext, name: str) -> System:
    """Nothing is read until the model asks for it, so other questions cost no table call."""
    account = Account(turn.settings, turn.table, turn.asker.id, name)
    listed: list[Tool] | None = None

    def known() -> list[Tool]:
        nonlocal listed
        if listed is None:  # once, so that a call's checkpoint and its run see the same tool
            try:
                listed = _enabled(turn, name, own_tools(account))
            except TableError:
                listed = []
        return listed

    def fetch(context: ToolContext) -> list[Tool]:
        nonlocal listed
        renew_own_list(account, context.deadline)
        listed = _enabled(turn, name, own_tools(account))
        return listed

    return System(account.server.description or "the asker's own account", known, fetch)


def _enabled(context: ToolContext, name: str, listed: Iterable[RemoteTool]) -> list[Tool]:
    made = (as_tool(context, name, each) for each in listed)
    return [each for each in made if not each.is_among(context.settings.disabled_tools)]
