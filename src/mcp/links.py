"""A person's sign-in links, and the turns that wait for one.

    made -> opened in one browser -> signed in there -> confirmed in Slack

Nothing tells the bot who is at a browser. So the last page shows a code, and the tokens become the
person's own only when they enter it in Slack. Whoever forwards a link never sees that code.
"""

import hashlib
import hmac
import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from src.config import Settings
from src.mcp.vault import UNCONFIRMED_SECONDS, Account, derive
from src.store.records import Records
from src.store.table import Table

OPEN_SECONDS = 30 * 60
MAX_WRONG_CODES = 5
CODE_DIGITS = 6
_MAX_LINKS = 10
_MAX_WAITING = 50


class Link(Struct, frozen=True, omit_defaults=True):
    id: str  # the digest of the secret in its address
    server: str
    job: str  # that made it; with the key, this gives that secret again
    person: str  # their name, and their language, for the pages
    language: str
    open_until: float
    browser: str = ""  # the digest of the cookie of the one that opened it
    signed_in: bool = False
    wrong_codes: tuple[str, ...] = ()  # the job of each, so that a retry does not count
    confirmed_by: str = ""  # a job

    @property
    def is_open(self) -> bool:
        is_spent = self.confirmed_by or len(self.wrong_codes) >= MAX_WRONG_CODES
        return not is_spent and time.time() < self.open_until


class Waiting(Struct, frozen=True):
    """A paused turn."""

    server: str
    approval: str
    card: str  # the `ts` of its message


class _Stored(Struct, frozen=True, omit_defaults=True):
    links: dict[str, Link] = {}
    waiting: list[Waiting] = []
    scopes: dict[str, tuple[str, ...]] = {}  # that a server has asked for besides the usual


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


class Links:
    def __init__(self, settings: Settings, table: Table, user: str) -> None:
        self._settings, self._table, self._user = settings, table, user
        self._records = Records(table, "sign-in", _Stored)

    def make(self, server: str, job: str, person: str, language: str) -> str:
        """The address of a new link, or of the same one if the job is tried again."""
        secret = self._secret(server, job)
        link = Link(digest(secret), server, job, person, language, time.time() + OPEN_SECONDS)

        def added(old: _Stored) -> _Stored:
            if link.id in old.links:
                return old
            return replace(old, links=dict([*old.links.items(), (link.id, link)][-_MAX_LINKS:]))

        self._update(added)
        return self._address(secret)

    def newest_address(self, server: str) -> str | None:
        """Of the server's open links."""
        links = reversed(self._read().links.values())
        link = next((each for each in links if each.server == server and each.is_open), None)
        return self._address(self._secret(server, link.job)) if link else None

    def find(self, id: str) -> Link | None:
        """If it is still open, and its server is still one to sign in to."""
        link = self._read().links.get(id)
        server = link and self._settings.mcp_servers.get(link.server)
        return link if link and link.is_open and server and server.oauth else None

    def account(self, link: Link) -> Account:
        return Account(self._settings, self._table, self._user, link.server, link.id)

    def open_in(self, link: Link, browser: str) -> bool:
        """False if another browser was first."""
        opened = self._change(link, lambda old: replace(old, browser=old.browser or browser))
        return opened is not None and opened.browser == browser

    def signed_in(self, link: Link) -> str | None:
        """The code to show. None if the link has been erased meanwhile."""
        marked = self._change(link, lambda old: replace(old, signed_in=True))
        return self._code(marked) if marked else None

    def confirm(self, typed: str, job: str) -> Link | None:
        """The link whose code the person has entered. Its tokens are then theirs."""
        code = "".join(filter(str.isdigit, typed)).encode()

        def judged(link: Link) -> Link:
            if not (link.is_open and link.signed_in) or job in link.wrong_codes:
                return link
            if hmac.compare_digest(code, self._code(link).encode()):
                return replace(link, confirmed_by=job)
            return replace(link, wrong_codes=(*link.wrong_codes, job))

        stored = self._update(
            lambda old: replace(old, links={id: judged(each) for id, each in old.links.items()})
        )
        # Entering it twice does no harm, and finishes what a failure has left half done.
        for link in stored.links.values():
            is_offered = link.server in self._settings.mcp_servers
            if link.confirmed_by and is_offered and code == self._code(link).encode():
                self.account(link).confirm()
                return link
        return None

    def withdraw(self, server: str) -> list[Account]:
        """Close the server's links. Returns those that may hold tokens."""
        held = [link for link in self._read().links.values() if link.server == server]
        self._update(
            lambda old: replace(
                old, links={id: each for id, each in old.links.items() if each.server != server}
            )
        )
        return [self.account(link) for link in held if link.browser]

    def wait(self, turn: Waiting) -> None:
        def added(old: _Stored) -> _Stored:
            others = [each for each in old.waiting if each.approval != turn.approval]
            return replace(old, waiting=[*others, turn][-_MAX_WAITING:])

        self._update(added)

    def waiting_for(self, server: str) -> list[Waiting]:
        return [each for each in self._read().waiting if each.server == server]

    def stop_waiting(self, turn: Waiting) -> None:
        self._update(lambda old: replace(old, waiting=[w for w in old.waiting if w != turn]))

    def want_scopes(self, server: str, scopes: tuple[str, ...]) -> None:
        self._update(lambda old: replace(old, scopes=old.scopes | {server: scopes}))

    def scopes_wanted(self, server: str) -> tuple[str, ...]:
        return self._read().scopes.get(server, ())

    def _secret(self, server: str, job: str) -> str:
        return derive(self._settings, "link", f"{self._user} {server} {job}")[:40]

    def _address(self, secret: str) -> str:
        return f"{self._settings.public_url.rstrip('/')}/oauth/start/{self._user}/{secret}"

    def _code(self, link: Link) -> str:
        number = int(derive(self._settings, "code", f"{link.id} {link.browser}"), 16)
        return str(number)[-CODE_DIGITS:]

    def _read(self) -> _Stored:
        return self._records.get(self._user) or _Stored()

    def _change(self, link: Link, change: Callable[[Link], Link]) -> Link | None:
        def changed(old: _Stored) -> _Stored:
            if link.id not in old.links:
                return old
            return replace(old, links=old.links | {link.id: change(old.links[link.id])})

        return self._update(changed).links.get(link.id)

    def _update(self, change: Callable[[_Stored], _Stored]) -> _Stored:
        def changed(old: _Stored | None) -> _Stored | None:
            new = change(old or _Stored())
            return old if new == (old or _Stored()) else new

        ttl = UNCONFIRMED_SECONDS
        return self._records.update(self._user, changed, ttl=ttl, user=self._user) or _Stored()
