"""Which addresses came from a person, a search or a page, and so cannot carry data out."""

import re
from collections.abc import Iterable
from urllib.parse import quote

_URL = re.compile(r"https?://[^\s<>\"`|]+", re.IGNORECASE)
# People leave the scheme out; Slack adds it for them, a terminal does not.
_BARE = re.compile(
    r"(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b(?:/[^\s<>\"`|]*)?", re.ASCII
)
_CLOSERS = ".,;:!?)]}'*_"


class KnownLinks:
    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(map(_plain, urls))  # in order of arrival

    def add(self, text: str) -> None:
        """Note every address in `text`, which the model must have had no hand in."""
        for url in _URL.findall(text) + _BARE.findall(text):
            # Where an address ends is a guess: punctuation or a Korean particle may follow it.
            unmarked = url.split("](")[0]
            no_particle = re.sub(r"[가-힣]+$", "", unmarked.rstrip(_CLOSERS))
            for end in (url, unmarked, no_particle, unmarked.partition("#")[0]):
                sentence = end.rstrip(".,;:!?")
                self.update([end, sentence, sentence.removesuffix(")"), end.rstrip(_CLOSERS)])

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
    address = re.sub(r"^https?://", "", url.strip(), flags=re.IGNORECASE)
    host, slash, path = address.partition("/")
    path = re.sub(r"[^\x21-\x7e]+", lambda run: quote(run[0], errors="replace"), path)
    path = path.replace("%28", "(").replace("%29", ")").replace("%40", "@")  # as Markdown needs
    return (host.lower() + slash + path).removesuffix("/")
