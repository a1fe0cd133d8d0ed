"""Where a browser returns to off Lambda: a small server under `serve`, loopback in the terminal."""

import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from src.cli.screen import aside
from src.config import ConfigError, Settings
from src.mcp import pages
from src.mcp.vault import Account
from src.notices import notice
from src.runtime import log
from src.runtime.deadline import Deadline
from src.store.table import Table

BROWSER_SECONDS = 300


def serve_pages(settings: Settings, table: Table, address: str) -> ThreadingHTTPServer:
    """Plain HTTP on `HOST:PORT`, for the proxy behind `PUBLIC_URL`, until the process ends."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10  # for a client that says nothing

        def do_GET(self) -> None:
            log.request_id.set(str(uuid.uuid4()))
            page = pages.respond(settings, table, self.path, self.headers.get("Cookie", ""))
            body = page.body.encode()
            self.send_response(page.status)
            cookie = {"Set-Cookie": page.cookie} if page.cookie else {}
            for name, value in (pages.HEADERS | cookie).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """An address holds a link's secret, or an authorization code."""

    host, _, port = address.rpartition(":")
    try:
        server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    except (OSError, ValueError, OverflowError) as error:
        raise ConfigError(f"--listen must be a free HOST:PORT, not {address} ({error}).") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def sign_in_here(account: Account, language: str) -> bool:
    """Open this machine's browser and wait for it. Returns whether the person has signed in."""
    from src.mcp import oauth

    try:
        oauth.sign_in_here(account, Deadline(BROWSER_SECONDS))
    except oauth.SignInFailed as failure:
        aside(notice("sign_in.failed", language, server=account.name, reason=failure.reason))
        return False
    aside(notice("sign_in.approved", language, server=account.name))
    return True
