"""The SDK's OAuth flow over our table. Import this module only to use it: it is slow."""

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence
from typing import TypeVar

import anyio
import httpx2
from mcp.client.oauth import (
    AuthorizationRequest,
    Challenge,
    OAuthApp,
    OAuthError,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
    authorize_in_browser,
    issuer_hash,
)
from msgspec.structs import replace

from src.config import OAuthClient
from src.mcp.links import Links
from src.mcp.vault import TOKENS, Account
from src.runtime import log, net
from src.runtime.deadline import Deadline
from src.tools.registry import ToolError

T = TypeVar("T")
CLIENT_NAME = "Slack assistant"


class SignInFailed(ToolError):
    """`reason` is the SDK's word for it. Unlike its messages, that never quotes a server."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Signing in does not work ({reason}).")
        self.reason = reason


def auth(account: Account) -> UserAuth:
    """Sends the person's token, and refreshes it under a lock that all containers share."""
    return _app(account).auth(account.server.url, user_id=account.user)


def start(account: Account, session: str, deadline: Deadline) -> AuthorizationRequest:
    """Where the browser goes next. Only the same `session` can finish."""

    async def starting() -> AuthorizationRequest:
        # A link's store is empty, so the SDK cannot see which scopes the person has so far.
        held = await auth(replace(account, link="")).get_tokens()
        scopes = [*(held.requested_scopes if held else ()), *_more_scopes(account)]
        return await auth(account).start_authorization(session_id=session, additional_scopes=scopes)

    return _run(starting(), deadline)


def finish(account: Account, callback: str, session: str, deadline: Deadline) -> None:
    """Exchange the callback's code for tokens. Safe to repeat."""
    finishing = _app(account).finish_authorization(
        callback, user_id=account.user, session_id=session
    )
    _run(finishing, deadline)


def sign_in_here(account: Account, deadline: Deadline) -> None:
    """For the terminal: the browser is on this machine, and returns to a loopback port."""
    url, challenge = account.server.url, None
    if scopes := _more_scopes(account):
        wanted = {"error": "insufficient_scope", "scope": " ".join(scopes)}
        challenge = Challenge(server_url=url, params=wanted)
    user = _app(account, on_loopback=True).auth(url, user_id=account.user)
    _run(authorize_in_browser(user, challenge), deadline)


def revoke(account: Account, deadline: Deadline) -> bool:
    """Erase the tokens. Returns whether their issuer has revoked them too."""
    try:
        with contextlib.suppress(SignInFailed):
            return _run(auth(account).delete_tokens(), deadline)
        return False
    finally:
        account.erase()


def describe(account: Account, deadline: Deadline) -> str:
    """For `doctor`: where people will sign in, and what that server has to know."""
    server = _run(auth(account).discover(), deadline).authorization_server
    returns_to = _redirect_uri(account, issuer_hash(server.issuer), "PUBLIC_URL")
    if not (_client(account).client_id or server.registration_endpoint):
        raise ToolError(
            f"{server.issuer} registers no clients. Create one there that returns to "
            f"{returns_to}, and give its `issuer`, `client_id` and `client_secret` in `oauth`."
        )
    return f"People sign in at {server.issuer}, and return to {returns_to}."


class _Store:
    """It blocks on the table, which is harmless: each exchange has an event loop of its own."""

    def __init__(self, account: Account) -> None:
        self._account = account

    async def get(self, key: StoreKey, /) -> str | None:
        return self._account.get(_kind(key))

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return self._account.swap(_kind(key), expected, value, ttl)


def _kind(key: StoreKey) -> str:
    return TOKENS if key.kind == TOKENS else str(key)


def _client(account: Account) -> OAuthClient:
    given = account.server.oauth
    return given if isinstance(given, OAuthClient) else OAuthClient()


def _more_scopes(account: Account) -> Sequence[str]:
    return Links(account.settings, account.table, account.user).scopes_wanted(account.name)


def _redirect_uri(account: Account, issuer: str, unset: str) -> str:
    return f"{account.settings.public_url.rstrip('/') or unset}/oauth/{issuer}/callback"


def _app(account: Account, on_loopback: bool = False) -> OAuthApp:
    given, client = _client(account), None
    if given.client_id:
        client = RegisteredClient(
            issuer=given.issuer,
            client_id=given.client_id,
            client_secret=given.client_secret or None,
        )
    settings = ServerSettings(
        client=client,
        issuer=given.issuer or None,
        scopes=given.scopes,
        authorization_params=given.parameters,
        token_timeout=15,  # within the 30 seconds that the HTTP API gives a page
    )
    return OAuthApp(
        CLIENT_NAME,
        store=_Store(account),
        redirect_uri=None if on_loopback else _redirect_uri(account, "{issuer_hash}", ""),
        server_settings={account.server.url: settings},
        http_client_factory=lambda: httpx2.AsyncClient(verify=net.tls()),
    )


def _run(step: Awaitable[T], deadline: Deadline) -> T:
    async def in_time() -> T:
        with anyio.fail_after(deadline.remaining()):
            return await step

    try:
        return asyncio.run(in_time())
    except (OAuthError, TimeoutError) as error:
        reason = error.reason if isinstance(error, OAuthError) else "timeout"
        log.warning("sign_in.failed", reason=reason)
        raise SignInFailed(reason) from None
