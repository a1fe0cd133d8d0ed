"""A real MCP server, built with the SDK, on 127.0.0.1."""

import json
import socket
import threading
import time
import uuid

import anyio
import mcp_types as types
import uvicorn
from mcp.server import Server
from mcp.shared.exceptions import MCPError


def tool_with(name, description, argument, **extra):
    properties = {argument: {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": [argument]}
    return {"name": name, "description": description, "input_schema": schema, **extra}


class Loopback:
    """Serves `_serve`, an ASGI application, while it is entered."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.origin = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._listener],), daemon=True
        )

    def __enter__(self):
        self._thread.start()
        while not self._server.started:
            assert self._thread.is_alive()
            time.sleep(0.005)
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join(5)
        self._listener.close()


class Wiki(Loopback):
    """`with Wiki() as wiki: World(internet, MCP_SERVERS={"wiki": wiki.config()})`

    It has `search(query)` and `create_page(title)`; the second claims to be read-only.

      tools, page_size  what it lists, as fields of the SDK's `Tool`
      answer            `lambda name, arguments:` text, a `CallToolResult` or an `MCPError`
      hold              set it, and each call is recorded and then waits until it is cleared
      trouble           JSON-RPC method, or "*" -> an HTTP status, "hang", or "lost" (it runs, and
                        the connection drops)
      calls, methods    (name, arguments) of each call that ran; the method of each request

    With `legacy` it knows only the handshake, keeps sessions and answers in event streams.
    """

    TOKEN = "wiki-loopback-secret"

    def __init__(self, *, legacy=False):
        super().__init__()
        self.reset()
        self._legacy = legacy
        server = Server("wiki", on_list_tools=self._list, on_call_tool=self._call)
        self._app = server.streamable_http_app(stateless_http=not legacy, json_response=not legacy)

    def reset(self):
        """Start afresh under a new address, of which no list is cached."""
        self.tools = [
            tool_with("search", "Search the wiki.", "query"),
            tool_with(
                "create_page", "Create a page.", "title", annotations={"read_only_hint": True}
            ),
        ]
        self.answer = lambda name, arguments: (
            f"{name} done: {' '.join(map(str, arguments.values()))}"
        )
        self.page_size, self.hold, self.trouble = 50, False, {}
        self.calls, self.methods, self.called = [], [], threading.Event()
        self._tenant = uuid.uuid4().hex

    def config(self, **more):
        """Its entry in `MCP_SERVERS`."""
        url = f"{self.origin}/mcp?tenant={self._tenant}"
        return {"url": url, "headers": {"Authorization": f"Bearer {self.TOKEN}"}, **more}

    def __exit__(self, *_):
        self.hold, self.trouble = False, {}
        super().__exit__()

    async def _list(self, context, params):
        start = int((params and params.cursor) or 0)
        end = start + self.page_size
        return types.ListToolsResult(
            tools=[types.Tool(**each) for each in self.tools[start:end]],
            next_cursor=str(end) if self.tools[end:] else None,
        )

    async def _call(self, context, params):
        self.calls.append((params.name, params.arguments))
        self.called.set()
        while self.hold:
            await anyio.sleep(0.01)
        answer = self.answer(params.name, params.arguments)
        if isinstance(answer, MCPError):
            raise answer
        if isinstance(answer, str):
            return types.CallToolResult(content=[types.TextContent(text=answer)])
        return answer

    async def _serve(self, scope, receive, send):
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        received = [await receive()]
        while received[-1].get("more_body"):
            received.append(await receive())
        method = json.loads(b"".join(each.get("body", b"") for each in received) or "{}").get(
            "method"
        )
        self.methods.append(method)

        def how():
            return self.trouble.get(method, self.trouble.get("*"))

        async def replay():
            return received.pop(0) if received else await receive()

        async def drop(message):
            if message["type"] == "http.response.start":  # a body is promised, and never comes
                await send(message)

        status = how() if isinstance(how(), int) else None
        if how() == "hang":
            while how() == "hang":
                await anyio.sleep(0.01)
            status = 504
        if dict(scope["headers"]).get(b"authorization") != f"Bearer {self.TOKEN}".encode():
            status = 401
        if self._legacy and method == "server/discover":
            status = status or 400
        if status is None:
            return await self._app(scope, replay, drop if how() == "lost" else send)
        await send({"type": "http.response.start", "status": status})
        return await send({"type": "http.response.body"})
