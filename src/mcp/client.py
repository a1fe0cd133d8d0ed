"""One exchange with a server, through the SDK. Import this module only to have one: it is slow."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Generic, TypeVar

import anyio
import httpx2
import mcp_types as types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from mcp import Client
from src.config import McpServer
from src.mcp import oauth
from src.mcp.links import Links
from src.mcp.vault import Account
from src.runtime import log, net
from src.runtime.deadline import Deadline
from src.runtime.timings import Timings
from src.tools.registry import OutcomeUnknown, SignInNeeded, ToolError

T = TypeVar("T")
GOODBYE_SECONDS = 1
MAX_PAGES = 100
MAX_BYTES = 16 << 20  # per exchange
# The SDK makes these up for an answer that is missing or broken, and a crashed server sends them.
_NO_ANSWER = {
    types.CONNECTION_CLOSED,
    types.INTERNAL_ERROR,
    types.INVALID_REQUEST,
    types.PARSE_ERROR,
    types.REQUEST_TIMEOUT,
}


def list_tools(
    server: McpServer, account: Account | None, deadline: Deadline, timings: Timings
) -> list[types.Tool]:
    """With an `account`, as that person. Raises `ToolError`."""
    exchange: _Exchange[list[types.Tool]] = _Exchange(server, account, deadline, timings)
    try:
        return exchange.run(_every_page)
    except SignInNeeded:
        raise
    except Exception as error:
        raise ToolError(f"The server gave no list of tools ({exchange.why(error)}).") from None


def call_tool(
    server: McpServer,
    account: Account | None,
    name: str,
    arguments: dict[str, Any],
    deadline: Deadline,
    timings: Timings,
    *,
    lists: bool,
) -> types.CallToolResult:
    """Send the call once. Raises `OutcomeUnknown` if it may have run, else `ToolError`.

    `lists` is for a tool with arguments that go in headers too, which the SDK learns from the list.
    """
    exchange: _Exchange[types.CallToolResult] = _Exchange(server, account, deadline, timings)
    sent = False

    async def call(client: Client) -> types.CallToolResult:
        nonlocal sent
        if lists:
            await _every_page(client)
        deadline.check()
        sent, exchange.status = True, 0
        return await client.session.call_tool(name, arguments)  # `Client.call_tool` may resend

    try:
        result = exchange.run(call)
    except SignInNeeded:
        raise
    except Exception as failure:
        error, why = _first_cause(failure), exchange.why(failure)
        if not sent or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | OAuthError):
            raise ToolError(f"Not run: the server cannot be used just now ({why}).") from None
        answered = isinstance(error, MCPError) and error.code not in _NO_ANSWER
        if 300 <= exchange.status < 500 or (answered and exchange.status < 300):
            said = exchange.without_tokens(error.message) if isinstance(error, MCPError) else ""
            raise ToolError(f"The server refused the call ({why}). {said}") from None
        raise OutcomeUnknown(
            f"The call was sent, and no answer came ({why}). It may have run. Do not repeat it."
        ) from None
    if account is None:
        return result
    as_json = exchange.without_tokens(result.model_dump_json(by_alias=True))
    return types.CallToolResult.model_validate_json(as_json)


class _Exchange(Generic[T]):
    """A connection of its own: Lambda freezes an event loop and its sessions between turns."""

    def __init__(
        self, server: McpServer, account: Account | None, deadline: Deadline, timings: Timings
    ) -> None:
        self._server, self._account, self._deadline = server, account, deadline
        self._tokens: set[str] = set()
        self._connect_seconds = timings.mcp_connect
        self._results: list[T] = []
        self._bytes = 0
        self.status = 0  # of the answer to the latest request

    def run(self, act: Callable[[Client], Awaitable[T]]) -> T:
        """Raises `SignInNeeded` only if the server has carried nothing out."""
        account = self._account
        if account and not account.is_connected():  # else it would go on as nobody
            raise SignInNeeded(account.name)
        try:
            asyncio.run(self._run(act))
        except Exception as error:
            if not self._results:  # else only the goodbye has failed
                if account and isinstance(cause := _first_cause(error), AuthorizationRequiredError):
                    if cause.challenge and cause.challenge.insufficient_scope:
                        links = Links(account.settings, account.table, account.user)
                        links.want_scopes(account.name, cause.challenge.scopes)
                    raise SignInNeeded(account.name) from None
                log.failure("mcp.failed", _first_cause(error), status=self.status)
                raise
        if not self._results:
            raise TimeoutError
        return self._results[0]

    def without_tokens(self, text: str) -> str:
        """A server may quote the request's headers, and the model must not read a token."""
        for token in self._tokens:
            text = text.replace(token, "[hidden]")
        return text

    def why(self, failure: Exception) -> str:
        """Never the error's own words, which may quote the address or a header."""
        if self._bytes > MAX_BYTES:
            return f"over {MAX_BYTES >> 20} MB"
        if self._account and self.status == 401:  # else it would be `SignInNeeded`
            return "the sign-in could not be renewed just now; try again in a minute"
        if self.status >= 300:
            return f"HTTP {self.status}"
        error = _first_cause(failure)
        return f"error {error.code}" if isinstance(error, MCPError) else type(error).__name__

    async def _run(self, act: Callable[[Client], Awaitable[T]]) -> None:
        loop, server, deadline = asyncio.get_running_loop(), self._server, self._deadline
        http = httpx2.AsyncClient(
            headers={
                **server.headers,
                "Accept-Encoding": "identity",
            },  # so that bytes can be counted
            auth=oauth.auth(self._account) if self._account else None,
            verify=net.tls(),
            timeout=deadline.remaining(),
            event_hooks={"response": [self._watch]},
        )
        transport = streamable_http_client(
            server.url, http_client=http, max_sse_event_size=MAX_BYTES
        )
        with (
            anyio.move_on_after(deadline.remaining(self._connect_seconds)) as scope,
            deadline.on_stop(lambda: loop.call_soon_threadsafe(scope.cancel)),
        ):
            async with http, Client(transport, cache=None, validate_tool_results=False) as client:
                scope.deadline = anyio.current_time() + deadline.remaining()
                self.status = 0  # an older server has refused the probe for the newer protocol
                self._results.append(await act(client))
                scope.deadline = anyio.current_time() + GOODBYE_SECONDS

    async def _watch(self, response: httpx2.Response) -> None:
        request = response.request
        if self._account and (sent := request.headers.get("Authorization")):
            self._tokens.add(sent.removeprefix("Bearer "))
        if (
            request.method == "POST"
            and {"id", "method"} <= json.loads(await request.aread()).keys()
        ):
            self.status = response.status_code
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Counted(response.stream, self._count)

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise httpx2.ReadError("too large")


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._count(len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _every_page(client: Client) -> list[types.Tool]:
    found: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        found += page.tools
        if not (cursor := page.next_cursor):
            break
    return found


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
