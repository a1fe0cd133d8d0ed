"""Which addresses came from a person, a search or a page, and so cannot carry data out."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from src.core.addresses import WEB_SCHEME, written_in


class KnownLinks:
    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(map(_plain, urls))  # in order of arrival

    def add(self, text: str) -> None:
        """Note every address in `text`, which the model must have had no hand in."""
        self.update(dict.fromkeys(written_in(text)))

    def update(self, urls: Iterable[str]) -> None:
        self._known |= dict.fromkeys(map(_plain, urls))

    def __contains__(self, url: str) -> bool:
        return _plain(url) in self._known

    def known_in(self, text: str) -> list[str]:
        """The known ones among the addresses in `text`."""
        found = KnownLinks()
        found.add(text)
        return [url for url in found._known if url in self._known]

    def newest(self, count: int) -> list[str]:
        return list(self._known)[-count:]


def _plain(url: str) -> str:
    """Without the scheme or one last slash, and with Korean escaped as a browser would.

    Any other difference, such as a fragment or a needless escape, could spell out a secret.
    """
    address = WEB_SCHEME.sub("", url.strip())
    host, slash, path = address.partition("/")
    path = re.sub(r"[^\x21-\x7e]+", lambda run: quote(run[0], errors="replace"), path)
    path = path.replace("%28", "(").replace("%29", ")").replace("%40", "@")  # as Markdown needs
    return (host.lower() + slash + path).removesuffix("/")
