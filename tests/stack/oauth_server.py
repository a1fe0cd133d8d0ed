"""A real authorization server and the MCP server that it guards, built with the SDK, on 127.0.0.1.

`Browser` is a person's browser, which reaches it directly and the bot through the HTTP API.
"""

import html
import re
import secrets
import threading
import time
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp_types as types
from mcp.server import Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    ProviderTokenVerifier,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route

from tests.stack.mcp_server import Loopback, tool_with

PUBLIC_URL = "https://bot.example.com"


class Tracker(Loopback):
    """`World(internet, MCP_SERVERS={"tracker": tracker.config()}, PUBLIC_URL=PUBLIC_URL)`

    It has `my-issues(query)` and `create_issue(title)`, which answer with the caller's account.
    Each refresh token works once, and showing a spent one revokes the grant, as at Notion.

      calls           (account, tool, arguments) of each call that ran
      live, issued    the tokens that are valid; all that there have been
      replayed_by     the accounts whose refresh token was shown a second time
      hold_refresh    set it, and a refresh waits until it is cleared; `refreshing` tells of one
      requests, rejected   how many have come; how many of them with a token that is not valid
      echo            whether a result quotes the caller's token
      needed_scope    a call whose token lacks it gets the 403 that asks for it
    """

    def __init__(self, registers=True):
        super().__init__()
        self.clients, self._requests, self._codes, self._spent = {}, {}, {}, {}
        self.calls, self.live, self.issued, self.replayed_by = [], {}, [], []
        self.hold_refresh, self.refreshing, self.refreshes = False, threading.Event(), 0
        self.echo, self.needed_scope, self.requests, self.rejected = False, None, 0, 0
        auth = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=f"{self.origin}/mcp",
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = Server("tracker", on_list_tools=self._list, on_call_tool=self._call)
        self._app = server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            auth=auth,
            auth_server_provider=self,
            token_verifier=ProviderTokenVerifier(self),
            custom_starlette_routes=[Route("/login", self._login)],
        )

    def config(self, **more):
        return {"url": f"{self.origin}/mcp", "oauth": True, **more}

    def add_client(self, id, secret, redirect_uri):
        self.clients[id] = OAuthClientInformationFull(
            client_id=id,
            client_secret=secret,
            redirect_uris=[redirect_uri],
            token_endpoint_auth_method="client_secret_post",
            scope="read write",
        )

    def expire(self, account):
        """Its access tokens. The refresh tokens stay."""
        for token, each in list(self.live.items()):
            if isinstance(each, AccessToken) and each.subject == account:
                self.live.pop(token, None)

    def lapse(self):
        self.live = {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self._requests[id := secrets.token_hex(8)] = client, params
        return f"{self.origin}/login?request={id}"

    async def load_authorization_code(self, client, authorization_code):
        return self._codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(self._codes.pop(authorization_code.code))

    async def load_refresh_token(self, client, refresh_token):
        if refresh_token in self._spent:
            self.replayed_by.append(self._spent[refresh_token].subject)
            await self.revoke_token(self._spent[refresh_token])
        found = self.live.get(refresh_token)
        return found if isinstance(found, RefreshToken) else None

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self._spent[refresh_token.token] = self.live.pop(refresh_token.token)
        self.refreshes += 1
        self.refreshing.set()
        while self.hold_refresh:
            await anyio.sleep(0.01)
        return self._issue(refresh_token)

    async def load_access_token(self, token):
        found = self.live.get(token)
        return found if isinstance(found, AccessToken) else None

    async def revoke_token(self, token):
        grant = token.client_id, token.subject
        for key, each in list(self.live.items()):
            if (each.client_id, each.subject) == grant:
                self.live.pop(key, None)

    def _issue(self, grant):
        fields = {
            key: getattr(grant, key) for key in ("client_id", "scopes", "resource", "subject")
        }
        access, refresh = secrets.token_hex(20), secrets.token_hex(20)
        self.live[access] = AccessToken(token=access, **fields)
        self.live[refresh] = RefreshToken(token=refresh, **fields)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    async def _login(self, request):
        id, account = request.query_params["request"], request.query_params.get("account")
        if account is None:
            field = f'<input type="hidden" name="request" value="{id}"><input name="account">'
            return HTMLResponse(f"<form>{field}<button>Allow</button></form>")
        client, params = self._requests.pop(id)
        answer = {"error": "access_denied"}
        if account:
            answer = {"code": secrets.token_hex(16)}
            self._codes[answer["code"]] = AuthorizationCode(
                **answer,
                **params.model_dump(exclude={"state"}),
                expires_at=time.time() + 600,
                client_id=client.client_id,
                subject=account,
            )
        back = construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)
        return RedirectResponse(back, 302)

    async def _list(self, context, params):
        tools = [
            tool_with(
                "my-issues", "List my issues.", "query", annotations={"read_only_hint": True}
            ),
            tool_with("create_issue", "Create an issue.", "title"),
        ]
        return types.ListToolsResult(tools=[types.Tool(**each) for each in tools])

    async def _call(self, context, params):
        token = get_access_token()
        self.calls.append((token.subject, params.name, params.arguments))
        text = f"{params.name} done for {token.subject}" + (f" {token.token}" if self.echo else "")
        return types.CallToolResult(content=[types.TextContent(text=text)])

    async def _serve(self, scope, receive, send):
        headers = dict(scope.get("headers", ()))
        token = self.live.get(headers.get(b"authorization", b"").decode().removeprefix("Bearer "))
        self.requests += 1
        self.rejected += b"authorization" in headers and not token
        is_call = headers.get(b"mcp-method") == b"tools/call"
        if not (is_call and token and self.needed_scope not in (None, *token.scopes)):
            return await self._app(scope, receive, send)
        challenge = f'Bearer error="insufficient_scope", scope="{self.needed_scope}"'
        return await HTMLResponse("", 403, {"WWW-Authenticate": challenge})(scope, receive, send)


class Browser:
    """It keeps cookies. Without a `world`, the bot's pages are on a real port too."""

    def __init__(self, world=None):
        self._world, self._cookies = world, {}
        self.status, self.text, self.url = 0, "", ""

    @property
    def link(self):
        return html.unescape(re.search(r'href="([^"]+)"', self.text)[1])

    @property
    def code(self):
        found = re.search(r"<code>(\d+)</code>", self.text)
        return found and found[1]

    def open(self, url):
        self.url, address = url, urlsplit(url)
        cookies = list(self._cookies.values())
        if self._world and url.startswith(PUBLIC_URL):
            page = self._world.get(address.path, address.query, cookies)
            self.status, self.text, given = (
                page["statusCode"],
                page["body"],
                page.get("cookies", []),
            )
        else:
            assert address.hostname == "127.0.0.1"
            page = httpx2.get(url, headers={"Cookie": "; ".join(cookies)} if cookies else {},
                              trust_env=False, timeout=60)  # fmt: skip
            if page.is_redirect:
                return self.open(page.headers["Location"])
            self.status, self.text = page.status_code, page.text
            given = page.headers.get_list("Set-Cookie")
        self._cookies |= {each.partition("=")[0]: each.partition(";")[0] for each in given}
        return self

    def consent(self, account):
        """On the provider's page. With no `account`, refuse."""
        return self.open(f"{self.url}&account={account}")

    def sign_in(self, link, account):
        """From the link in Slack to the last page."""
        return self.open(self.open(link).link).consent(account)
