"""Mentions of a channel or a group, however they are spelt, and how to disarm them."""

import re

INVISIBLE = "\u200b"
PERSON = r"<@([UW][A-Z0-9]+)(?:\|[^<>]*)?>"
_ENTITY_NAMES = {"<": ["lt"], "!": ["excl"], "@": ["commat"]}
# What rendering may take out from between two letters.
_MARKS = r"[\\*_~`\[\]]*+"


def _letter(letter: str) -> str:
    codes = sorted({ord(letter), ord(letter.upper())})
    forms = [f"#0*+{code}|#x0*+{code:x}" for code in codes] + _ENTITY_NAMES.get(letter, [])
    return f"(?:{letter}|&(?:amp;)*+(?:{'|'.join(forms)});?)"


def _any_of(*words: str) -> str:
    return "(?:" + "|".join(_MARKS.join(map(_letter, word)) for word in words) + ")"


_ROOMS = ("channel", "here", "everyone")
_SPECIAL = rf"{_letter('!')} *+{_MARKS}{_any_of(*_ROOMS, 'group', 'subteam')}(?![a-z0-9])"
_MAILBOX = r"(?<=[a-z0-9]@)[a-z]++\.[a-z]"
_PING = re.compile(
    rf"{_letter('<')}(?={_MARKS}(?:{_SPECIAL}|{_any_of('@s')}))"
    rf"|{_letter('@')}(?!{_MAILBOX})(?={_MARKS}{_any_of(*_ROOMS)}(?!_?[a-z0-9]))",
    re.IGNORECASE | re.ASCII,
)


def disarm(text: str) -> str:
    """Slack has no switch for mentions, and escapes do not work in code: break them unseen."""
    return _PING.sub(rf"\g<0>{INVISIBLE}", text)
