"""Each server's list of tools, kept in the table and in the process. The tick renews it.

A server that people sign in to may list other tools for each of them, so each has their own list.
"""

import contextlib
import hashlib
import json
import time
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from src.config import McpServer, Settings
from src.core.schemas import portable
from src.mcp.nulls import nullable_names
from src.mcp.vault import Account
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.store.records import Records
from src.store.table import DAY, Table, TableError
from src.tools.registry import SignInNeeded, ToolError

MAX_TOOLS = 100  # OpenAI takes 128, the built-in ones included
MAX_TOOL_BYTES = 20_000
MAX_LIST_BYTES = 200_000
DESCRIPTION_CHARS = 2000
TICK_SECONDS = 15  # how long the tick waits for a list
_SCHEMA_VERSION = 4  # lists are kept as `portable` made them, so raise this when that changes


class RemoteTool(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str
    parameters: dict[str, Any]
    has_headers: bool = False  # some arguments are sent as HTTP headers too
    read_only: bool = False  # so the server says
    nullable: tuple[str, ...] = ()  # the arguments for which null is a value


class Listing(Struct, frozen=True):
    tried_at: float
    tools: tuple[RemoteTool, ...] | None = None  # none until the server has answered once
    left_out: int = 0

    def is_older_than(self, seconds: float) -> bool:
        return time.time() - self.tried_at >= seconds


_in_process: dict[str, tuple[float, Listing]] = {}


class Catalogue:
    def __init__(self, table: Table, name: str, settings: Settings) -> None:
        server, self._timings = settings.mcp_servers[name], settings.timings
        self._records, self._name, self._server = Records(table, "mcp", Listing), name, server
        config = json.dumps(
            [_SCHEMA_VERSION, server.url, server.headers, server.tools], sort_keys=True
        )
        self._key = hashlib.sha256(config.encode()).hexdigest()

    def tools(self, deadline: Deadline) -> tuple[RemoteTool, ...]:
        """For a turn. The server is asked only if there is no list, and it has not just failed."""
        listing, pause = self._known(), self._timings.mcp_retry_in_turn
        if not listing or (listing.tools is None and listing.is_older_than(pause)):
            with contextlib.suppress(ToolError):
                listing = self.fetch(deadline, self._timings.mcp_list_in_turn)
        return (listing and listing.tools) or ()

    def renew(self, deadline: Deadline) -> None:
        listing, timings = self._known(), self._timings
        age = timings.mcp_retry_in_tick if listing and listing.tools is None else timings.mcp_renew
        if not listing or listing.is_older_than(age):
            with contextlib.suppress(ToolError):
                self.fetch(deadline, TICK_SECONDS)

    def fetch(self, deadline: Deadline, seconds: float) -> Listing:
        """Ask the server. Raises `ToolError`, and then the list that was known stays."""
        from src.mcp import client

        limit = deadline.within(seconds)
        try:
            try:
                listed = limit.wait(
                    spawn(client.list_tools, self._server, None, limit, self._timings)
                )
            except Interrupted:
                raise ToolError("The server gave no list of tools in time.") from None
        except ToolError as error:
            log.warning("mcp.unlisted", server=self._name, why=str(error))
            if not deadline.reason:  # a stopped turn says nothing about the server
                self._keep(None)
            raise
        return self._keep(_bounded(self._name, self._server, listed))

    def _known(self) -> Listing | None:
        read_at, listing = _in_process.get(self._key, (0, None))
        if time.time() - read_at >= self._timings.mcp_reread:
            with contextlib.suppress(TableError):
                listing = self._records.get(self._key) or listing
            if listing:
                _in_process[self._key] = time.time(), listing
        return listing

    def _keep(self, fetched: Listing | None) -> Listing:
        """Store a new list, or else only that the server was tried."""
        _, held = _in_process.get(self._key, (0, None))

        def newest(stored: Listing | None) -> Listing:
            return fetched or replace(stored or held or Listing(0), tried_at=time.time())

        listing = newest(None)
        with contextlib.suppress(TableError):
            listing = self._records.update(self._key, newest, ttl=30 * DAY) or listing
        _in_process[self._key] = time.time(), listing
        return listing


def refresh(settings: Settings, table: Table, deadline: Deadline) -> None:
    """For the minute tick: renew the lists that are some minutes old. No server makes it raise."""
    shared = (name for name, server in settings.mcp_servers.items() if not server.oauth)
    catalogues = (Catalogue(table, name, settings) for name in shared)
    for renewing in [spawn(catalogue.renew, deadline) for catalogue in catalogues]:
        if error := renewing.exception():
            log.failure("mcp.crashed", error)


def own_tools(account: Account) -> tuple[RemoteTool, ...]:
    """The person's list as it was last fetched."""
    listing = _own_lists(account).get(account.id)
    wanted = account.server.tools
    tools = (listing and listing.tools) or ()
    return tuple(each for each in tools if wanted is None or each.name in wanted)


def renew_own_list(account: Account, deadline: Deadline) -> None:
    """Raises `SignInNeeded`, or `ToolError` if the server fails and there is no older list."""
    if not account.is_connected():
        raise SignInNeeded(account.name)
    known = _own_lists(account).get(account.id)
    if known and not known.is_older_than(account.settings.timings.mcp_renew):
        return
    from src.mcp import client

    limit = deadline.within(TICK_SECONDS)
    try:
        listed = client.list_tools(account.server, account, limit, account.settings.timings)
    except ToolError as error:
        if known is None or isinstance(error, SignInNeeded):
            raise
        return
    listing = _bounded(account.name, account.server, listed)
    _own_lists(account).update(account.id, lambda _: listing, ttl=30 * DAY, user=account.user)


def erase_own_list(account: Account) -> None:
    _own_lists(account).delete(account.id)


def _own_lists(account: Account) -> Records[Listing]:
    return Records(account.table, "mcp", Listing)


def _bounded(server_name: str, server: McpServer, listed: list[Any]) -> Listing:
    wanted = server.tools
    offered = {
        each.name: each
        for each in listed
        if (wanted is None or each.name in wanted)
        and not (each.execution and each.execution.task_support == "required")  # no plain call
    }
    tools: list[RemoteTool] = []
    room = MAX_LIST_BYTES
    for name, each in sorted(offered.items()):  # a fixed order keeps prompt caches warm
        if len(tools) == MAX_TOOLS:
            break
        with contextlib.suppress(ValueError):
            tool = RemoteTool(
                name,
                (each.description or each.title or name)[:DESCRIPTION_CHARS],
                portable(each.input_schema),
                has_headers='"x-mcp-header"' in json.dumps(each.input_schema),
                read_only=bool(each.annotations and each.annotations.read_only_hint),
                nullable=nullable_names(each.input_schema),
            )
            if (size := len(msgspec.json.encode(tool))) <= min(room, MAX_TOOL_BYTES):
                tools.append(tool)
                room -= size
    if left_out := len(offered) - len(tools):
        log.warning("mcp.left_out", server=server_name, tools=left_out)
    return Listing(time.time(), tuple(tools), left_out)
