"""Which addresses came from a person, a search or a page, and so cannot carry data out."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_URL = re.compile(r"https?://[^\s<>\"`|]+", re.IGNORECASE)
# People leave the scheme out; Slack adds it for them, a terminal does not.
_BARE = re.compile(
    r"(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b(?:/[^\s<>\"`|]*)?", re.ASCII
)
_CLOSERS = ".,;:!?)]}'*_"


class KnownLinks:
    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(map(_plain, urls))

    def add(self, text: str) -> None:
        """Note every address in `text`, which the model must have had no hand in."""
        for url in _URL.findall(text) + _BARE.findall(text):
            # Where an address ends is a guess: punctuation or a Korean particle may follow it.
            unmarked = url.split("](")[0]
            no_particle = re.sub(r"[가-힣]+$", "", unmarked.rstrip(_CLOSERS))
            for end in (url, unmarked, no_particle):
                for guess in (end, end.rstrip(_CLOSERS), end.rstrip(".,;:!?").removesuffix(")")):
                    self._known[_plain(guess)] = None

    def __contains__(self, url: str) -> bool:
        return _plain(url) in self._known

    def newest(self, count: int) -> list[str]:
        return list(self._known)[-count:]


def _plain(url: str) -> str:
    """Without the differences that carry no data: scheme, fragment, escapes, a last slash."""
    address = re.sub(r"^https?://", "", url.strip(), flags=re.IGNORECASE).partition("#")[0]
    host, slash, path = address.partition("/")
    return (host.lower() + slash + unquote(path)).rstrip("/")
