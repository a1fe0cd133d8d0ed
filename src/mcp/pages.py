"""The two pages that a browser sees: before the provider's own sign-in, and after it."""

import html
import re
import secrets
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from src.config import Settings
from src.mcp.links import OPEN_SECONDS, Link, Links, digest
from src.notices import notice
from src.runtime.deadline import Deadline
from src.store.table import Table, TableError

PREFIX = "/oauth/"
SECONDS = 25  # the HTTP API waits for 30
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'",
}
_START = re.compile(r"/oauth/start/([A-Z0-9]{2,30})/([0-9a-f]{40})")
_CALLBACK = re.compile(r"/oauth/[0-9a-f]{32}/callback")
_COOKIE = re.compile(r"(sign_in_[0-9a-f]{32})=([A-Z0-9]{2,30})\.([0-9a-f]{32})\.([0-9a-f]{32})")
_DOCUMENT = """\
<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 17px/1.5 system-ui, sans-serif; max-width: 30em; margin: 15vh auto; padding: 1em;
  word-break: keep-all; overflow-wrap: anywhere }}
a {{ display: inline-block; padding: .6em 1.4em; border-radius: 6px; background: #007a5a;
  color: #fff; text-decoration: none }}
code {{ font-size: 2.6em; letter-spacing: .15em; user-select: all }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


class Page(Struct, frozen=True):
    status: int
    body: str
    cookie: str = ""  # to set


class _Session(Struct, frozen=True):
    """What a cookie says of its browser. It counts only if the link has the secret's digest."""

    user: str
    link: str
    secret: str


def respond(settings: Settings, table: Table, target: str, cookies: str) -> Page:
    """`target` is the path and the query of a GET, and `cookies` its Cookie header."""
    address = urlsplit(target[max(target.find(PREFIX), 0) :])  # `PUBLIC_URL` may have a path
    sessions = {name: _Session(*rest) for name, *rest in _COOKIE.findall(cookies)}
    try:
        if found := _START.fullmatch(address.path):
            return _start(settings, table, found[1], digest(found[2]), list(sessions.values()))
        if _CALLBACK.fullmatch(address.path):
            state = parse_qs(address.query).get("state", [""])[0]
            if session := sessions.get(_cookie_name(state)):
                callback = settings.public_url.rstrip("/") + address.geturl()
                return _finish(settings, table, session, callback)
            return _problem(403, "other_browser")
    except TableError:
        return _problem(503, "unavailable")
    return _problem(404, "gone")


def _start(settings: Settings, table: Table, user: str, id: str, sessions: list[_Session]) -> Page:
    links = Links(settings, table, user)
    if (link := links.find(id)) is None or link.signed_in:
        return _problem(410, "gone", link)
    # The browser that opened it may load it again.
    own = (each.secret for each in sessions if digest(each.secret) == link.browser)
    secret = next(own, secrets.token_hex(16))
    if link.browser not in ("", digest(secret)):
        return _problem(410, "gone", link)
    from src.mcp import oauth

    try:
        request = oauth.start(links.account(link), secret, Deadline(SECONDS))
    except oauth.SignInFailed as failure:
        return _problem(502, "failed", link, failure.reason)
    if not links.open_in(link, digest(secret)):
        return _problem(410, "gone", link)
    label = _words("continue", link, host=urlsplit(request.url).hostname)
    body = f'<p>{_words("start", link)}</p>\n<a href="{html.escape(request.url)}">{label}</a>'
    cookie = [
        f"{_cookie_name(request.state)}={user}.{link.id}.{secret}",
        f"Max-Age={OPEN_SECONDS}; Path=/; HttpOnly; SameSite=Lax",
        *(["Secure"] if settings.public_url.startswith("https:") else []),
    ]
    return Page(200, _document(link.language, _words("title", link), body), "; ".join(cookie))


def _finish(settings: Settings, table: Table, session: _Session, callback: str) -> Page:
    links = Links(settings, table, session.user)
    link = links.find(session.link)
    if link is None or link.browser != digest(session.secret):
        return _problem(410, "gone", link)
    from src.mcp import oauth

    account = links.account(link)
    try:
        oauth.finish(account, callback, session.secret, Deadline(SECONDS))
    except oauth.SignInFailed as failure:
        if failure.reason == "access_denied":
            return _problem(403, "denied", link)
        return _problem(502, "failed", link, failure.reason)
    if (code := links.signed_in(link)) is None:
        oauth.revoke(account, Deadline(5))
        return _problem(410, "gone", link)
    body = f"<p>{_words('code', link)}</p>\n<code>{code}</code>\n<p>{_words('warning', link)}</p>"
    return Page(200, _document(link.language, _words("last_step", link), body))


def _problem(status: int, key: str, link: Link | None = None, reason: str = "") -> Page:
    """In both languages if nothing says who is reading."""
    languages = [link.language] if link else ["ko", "en"]
    title = " / ".join(notice("page.problem", each) for each in languages)
    lines = (html.escape(notice(f"page.{key}", each, reason=reason)) for each in languages)
    return Page(status, _document(languages[0], title, "\n".join(f"<p>{x}</p>" for x in lines)))


def _words(key: str, link: Link, **fields: object) -> str:
    said = notice(f"page.{key}", link.language, server=link.server, person=link.person, **fields)
    return html.escape(said)


def _document(language: str, title: str, body: str) -> str:
    return _DOCUMENT.format(language=language, title=title, body=body)


def _cookie_name(state: str) -> str:
    """One cookie for each sign-in, so that two can be under way."""
    return f"sign_in_{digest(state)}"
