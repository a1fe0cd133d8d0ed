"""Addresses in running text, as Slack would link them. Every pattern takes linear time."""

import re
from collections.abc import Iterator

_CHARACTER = r"(?:[^\s<>\"`|()\[\]\\]|\\(?![`|]))"
_REST = rf"(?:{_CHARACTER}|\({_CHARACTER}*+\)|\[{_CHARACTER}*+\](?!\())"
_DOT = r"(?:\\?\.|&\#0*46;|&\#[xX]0*2[eE];|&period;)"
_LABEL = r"(?:[a-zA-Z0-9][a-zA-Z0-9_-]{0,62}+|[^\W\x00-\x7f]{1,63}+)"
_START = r"(?:(?<![a-zA-Z0-9])(?=[a-zA-Z0-9])|(?<![^\W\x00-\x7f])(?=[^\x00-\x7f]))"
_HOST = rf"(?:{_LABEL}{_DOT}){{1,12}}(?:xn--[a-z0-9-]++|[a-zA-Z]{{2,24}}+(?![a-zA-Z0-9]))"
_NUMERIC_HOST = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?=[:/])"
ADDRESS = (
    rf"(?:(?i:https?|ftp)\\?://|(?i:mailto):|{_START}[a-zA-Z][a-zA-Z0-9+]{{1,15}}+://){_REST}++"
    rf"|{_START}(?:{_HOST}|{_NUMERIC_HOST})(?::[0-9]++)?(?:[/?\#]{_REST}*+)?"
)
PATTERN = re.compile(ADDRESS)
WEB_SCHEME = re.compile(r"\Ahttps?://", re.IGNORECASE)
_UNBROKEN = re.compile(r"https?://[^\s<>\"`|]+", re.IGNORECASE)  # whatever brackets it holds

PUNCTUATION = ".,;:!?'*_~…。\u201d\u2019"
_CLOSERS = PUNCTUATION + ")]}"
_KOREAN_END = re.compile(r"(?<![가-힣])[가-힣]++$")
_PARTICLE = re.compile(r"(?:에서|으로|[에을를은는이가의와과로도]|입니다|이에요|예요)[는도]?$")
_SUFFIX = re.compile(r"(?<=[a-zA-Z0-9*_~.,)])[가-힣]+$")
_SITE = re.compile(r"(?!www\.)[\w-]+\.(?:(?:co|or|go|ac|ne|com|org)\.[a-z]{2}|[a-z]+)", re.I)
_MAIL_HOST = re.compile(r"@[a-zA-Z0-9-]++\.[a-zA-Z]")
# None of these is a top-level domain. `py`, `md` and `sh` are.
_FILE = re.compile(
    r"[\w.-]+\.(?:[jt]sx?|json|ya?ml|toml|txt|csv|html|css|pdf|png|jpe?g|gz|xlsx|docx|pptx|log)"
    r"(?:/[\w-]+(?:\.js)?)*",
    re.IGNORECASE,
)


def readings(found: str) -> list[str]:
    """Where an address may end, longest first: punctuation or a Korean particle may follow it."""
    whole = found.rstrip(PUNCTUATION)
    shorter = (ending.sub("", whole).rstrip(PUNCTUATION) for ending in (_PARTICLE, _SUFFIX))
    return sorted({whole, *shorter}, key=len, reverse=True)


def carries_data(match: re.Match[str]) -> bool:
    """False for `app.py`, `example.com` and the host of a mail address."""
    address = match[0].rstrip(PUNCTUATION)
    before = match.string[max(0, match.start() - 2) : match.start()]
    if re.fullmatch(r"[a-zA-Z0-9]@", before) and re.fullmatch(r"(?!www\.)[\w.-]+", address):
        return False
    if _MAIL_HOST.match(match.string, match.end()) and "/" not in address:
        return False
    return not (_SITE.fullmatch(address) or _FILE.fullmatch(address))


def find(text: str) -> list[re.Match[str]]:
    return [match for match in PATTERN.finditer(text) if carries_data(match)]


def written_in(text: str) -> Iterator[str]:
    """Every address that the writer of `text` may have meant. Where one ends is a guess."""
    for found in dict.fromkeys([*_UNBROKEN.findall(text), *_whole_matches(text)]):
        unmarked = found.partition("](")[0]
        no_korean = _KOREAN_END.sub("", unmarked.rstrip(_CLOSERS))
        for end in dict.fromkeys([found, unmarked, no_korean, unmarked.partition("#")[0]]):
            sentence = end.rstrip(".,;:!?")
            yield from (end, sentence, sentence.removesuffix(")"), end.rstrip(_CLOSERS))
        yield from readings(unmarked)


def _whole_matches(text: str) -> Iterator[str]:
    """Not the host of a mail address, nor the end of a path."""
    for match in PATTERN.finditer(text):
        if "://" in match[0] or not text.endswith(("@", "/", ".", "-"), 0, match.start()):
            yield match[0]
