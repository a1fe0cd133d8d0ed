"""Which addresses came from a person, a search or a page, and so cannot carry data out."""

import hashlib
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote

from src.core.addresses import WEB_SCHEME, written_in


class KnownLinks:
    """It holds digests, which are small and give away no signed address when they are stored."""

    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._inherited = {digest_of(url) for url in urls}
        self._added: dict[str, None] = {}  # in order of arrival
        self._permalinks: Callable[[str], str | None] = lambda _: None

    def cite_from(self, permalinks: Callable[[str], str | None]) -> None:
        self._permalinks = permalinks

    def permalink(self, label: str) -> str | None:
        """The address of the Slack message with a label such as `m12`."""
        return self._permalinks(label)

    def add(self, text: str) -> None:
        """Note every address in `text`, which the model must have had no hand in."""
        self.add_digests(digests_in(text))

    def add_digests(self, digests: Iterable[str]) -> None:
        self._added |= dict.fromkeys(digests)

    def update(self, urls: Iterable[str]) -> None:
        self.add_digests(digest_of(url) for url in urls)

    def inherit(self, digests: Iterable[str]) -> None:
        """Those that are stored elsewhere, and need not be stored again."""
        self._inherited.update(digests)

    def added(self) -> list[str]:
        return list(self._added)

    def __contains__(self, url: str) -> bool:
        return self._knows(digest_of(url))

    def known_in(self, text: str) -> list[str]:
        """The digests of the known ones among the addresses in `text`."""
        return list(filter(self._knows, digests_in(text)))

    def _knows(self, digest: str) -> bool:
        return digest in self._added or digest in self._inherited


def addresses_in(text: str) -> list[str]:
    """Each way to read each address, in its plain form."""
    return list(dict.fromkeys(map(_plain, dict.fromkeys(written_in(text)))))


def digests_in(text: str) -> list[str]:
    return list(map(digest, addresses_in(text)))


def digest_of(url: str) -> str:
    return digest(_plain(url))


def digest(plain_address: str) -> str:
    return hashlib.blake2b(plain_address.encode(errors="replace"), digest_size=8).hexdigest()


def _plain(url: str) -> str:
    """Without the scheme or one last slash, and with Korean escaped as a browser would.

    Any other difference, such as a fragment or a needless escape, could spell out a secret.
    """
    address = WEB_SCHEME.sub("", url.strip())
    host, slash, path = address.partition("/")
    path = re.sub(r"[^\x21-\x7e]+", lambda run: quote(run[0], errors="replace"), path)
    path = path.replace("%28", "(").replace("%29", ")").replace("%40", "@")  # as Markdown needs
    return (host.lower() + slash + path).removesuffix("/")
