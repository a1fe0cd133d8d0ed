"""What a sign-in leaves in the table, encrypted with a key that is not there."""

import base64
import contextlib
import hashlib
import hmac
import secrets
import tempfile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from src.config import McpServer, Settings
from src.store import data_folder
from src.store.records import Records
from src.store.table import Table

TOKENS = "tokens"  # the SDK's name for the one kind of value that lasts
UNCONFIRMED_SECONDS = 3600
_NONCE_BYTES = 12


class _Sealed(Struct, frozen=True):
    ciphertext: str
    link: str = ""  # the sign-in that these tokens began with


class Account(Struct, frozen=True):
    """One person at one server. With a `link`, a sign-in that they have yet to confirm."""

    settings: Settings
    table: Table
    user: str
    name: str  # of the server
    link: str = ""

    @property
    def server(self) -> McpServer:
        return self.settings.mcp_servers[self.name]

    @property
    def id(self) -> str:
        """Tokens are for one address, so another address is another account."""
        address = hashlib.sha256(self.server.url.encode()).hexdigest()[:16]
        return f"{self.user} {self.name} {address}"

    def is_connected(self) -> bool:
        return self.get(TOKENS) is not None

    def get(self, kind: str) -> str | None:
        return self._open(kind, self._records.get(self._key(kind)))

    def swap(self, kind: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        """Store `value` if `expected` is stored. What no key opens counts as nothing."""
        ciphertext = None if value is None else self._seal(kind, value)
        swapped = False

        def change(old: _Sealed | None) -> _Sealed | None:
            nonlocal swapped
            swapped = self._open(kind, old) == expected
            if not swapped:
                return old
            return _Sealed(ciphertext, old.link if old else "") if ciphertext else None

        ttl = ttl or (UNCONFIRMED_SECONDS if self.link else None)
        self._records.update(
            self._key(kind), change, ttl=ttl, user=self.user, keep_unreadable=False
        )
        return swapped

    def confirm(self) -> None:
        """Make this link's tokens the person's own. A repeat never brings spent ones back."""
        own = replace(self, link="")
        if tokens := self.get(TOKENS):
            new = _Sealed(own._seal(TOKENS, tokens), self.link)
            self._records.update(
                own._key(TOKENS),
                lambda old: old if old and old.link == self.link else new,
                ttl=None,
                user=self.user,
                keep_unreadable=False,
            )
            self.erase()

    def erase(self) -> None:
        self._records.delete(self._key(TOKENS))

    @property
    def _records(self) -> Records[_Sealed]:
        return Records(self.table, "oauth", _Sealed)

    def _key(self, kind: str) -> str:
        return f"{self.id} {kind} {self.link}".strip()

    def _seal(self, kind: str, value: str) -> str:
        """Bound to its key, so that a copy under another person's does not open."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce, cipher = secrets.token_bytes(_NONCE_BYTES), AESGCM(_keys(self.settings, "seal")[0])
        sealed = cipher.encrypt(nonce, value.encode(), self._key(kind).encode())
        return base64.b64encode(nonce + sealed).decode()

    def _open(self, kind: str, stored: _Sealed | None) -> str | None:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if stored is None:
            return None
        for key in _keys(self.settings, "seal"):
            with contextlib.suppress(InvalidTag, ValueError):
                data = base64.b64decode(stored.ciphertext)
                nonce, sealed = data[:_NONCE_BYTES], data[_NONCE_BYTES:]
                return AESGCM(key).decrypt(nonce, sealed, self._key(kind).encode()).decode()
        return None


def derive(settings: Settings, purpose: str, text: str) -> str:
    """A secret that every container can work out again, and nobody who only reads the table."""
    return hmac.new(_keys(settings, purpose)[0], text.encode(), "sha256").hexdigest()


def _keys(settings: Settings, purpose: str) -> list[bytes]:
    """The first encrypts and any decrypts, so setting `SIGN_IN_KEY` later signs nobody out."""
    given = (settings.sign_in_key, settings.slack_signing_secret, settings.slack_app_token)
    roots = [root for root in given if root] or [_key_of_this_machine()]
    return [hmac.digest(root.encode(), f"sign-in {purpose}".encode(), "sha256") for root in roots]


def _key_of_this_machine() -> str:
    """For the terminal, which may have no secret of Slack's."""
    path = data_folder() / "sign-in.key"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Linked when it is whole, so that two terminals agree. Only its owner can read it.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as new:
            new.write(secrets.token_hex(32))
            new.flush()
            with contextlib.suppress(FileExistsError):
                path.hardlink_to(Path(new.name))
    return path.read_text()
