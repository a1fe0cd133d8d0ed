"""What Slack would turn into a link if it met it in running text."""

import re
from collections.abc import Container

from src.slack.markdown.mentions import INVISIBLE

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
_ADDRESS = re.compile(ADDRESS)

PUNCTUATION = ".,;:!?'*_~…。\u201d\u2019"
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
    return [match for match in _ADDRESS.finditer(text) if carries_data(match)]


def unlink(text: str, spared: Container[str] = ()) -> str:
    """For mrkdwn, which links addresses even in code: each looks the same, but is broken."""

    def broken(match: re.Match[str]) -> str:
        if not carries_data(match) or match[0].rstrip(PUNCTUATION) in spared:
            return match[0]
        return re.sub(r"[.:]", rf"\g<0>{INVISIBLE}", match[0])

    return _ADDRESS.sub(broken, text)
