"""The spans of a paragraph, heading or cell, and the repair of its emphasis.

The parser does not say where in the source a span lies, so they are found here.
"""

import re
import unicodedata
from collections.abc import Iterator

from src.core.addresses import ADDRESS, PUNCTUATION, readings
from src.slack.markdown.mentions import INVISIBLE

SPAN = re.compile(
    rf"""
      (?P<escape>\\[!-/:-@\[-`{{-~])
    | (?P<code>(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`))
    | (?P<stray>`++|\](?=\())
    | (?P<link>!?\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]\([ ]*+
        (?P<target><[^<>\n]*+>|(?:[^\s()\\]|\\.|\([^\s()]*+\))*+)
        (?P<title>[ ]++(?:"[^"\n]*+"|'[^'\n]*+'))?[ ]*+\))
    | (?P<angled><(?P<inside>[a-zA-Z][a-zA-Z0-9+.-]{{1,31}}:[^\s<>|]*?
        |[\w.+-]++@[\w.-]++|[\w-]++\.[^\s<>|]+?(?=\\?\|))(?:\\?\|(?P<alias>[^<>\n]*+))?>)
    | (?P<definition>\](?=:))
    | (?P<bare>{ADDRESS})
    """,
    re.VERBOSE | re.DOTALL,
)
HAIR_SPACE = "\u200a"
_MARKER = re.compile(r"\*++|~~++")
_HANGUL = re.compile("[가-힣]")


def longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def masked(text: str) -> str:
    """The same length, with filler for whatever is inside code, a link or an escape."""

    def filler(span: re.Match[str]) -> str:
        if span.lastgroup in ("stray", "definition"):
            return span[0]
        if span.lastgroup == "bare":
            length = len(readings(span[0])[-1].rstrip(PUNCTUATION))
            return "x" * length + span[0][length:]
        return "%" * len(span[0])  # these start and end with punctuation

    return SPAN.sub(filler, text)


def emphases(mask: str) -> Iterator[tuple[re.Match[str], re.Match[str] | None]]:
    """The markers that the writer meant as pairs; last, those still open."""
    opened: dict[str, re.Match[str]] = {}
    for marker in _MARKER.finditer(mask):
        before, after = _around(marker)
        if marker[0] in opened and not before.isspace():
            yield opened.pop(marker[0]), marker
        elif marker[0] == "***" and opened.keys() >= {"*", "**"} and not before.isspace():
            yield from ((opened.pop(each), marker) for each in ("*", "**"))
        elif not after.isspace():
            opened[marker[0]] = marker
    yield from ((marker, None) for marker in opened.values())


def extents(text: str) -> list[tuple[int, int]]:
    """The stretches that should not be cut."""
    pairs = [(start.start(), end.end()) for start, end in emphases(masked(text)) if end]
    return pairs + [span.span() for span in SPAN.finditer(text)]


def mend_emphasis(text: str) -> str:
    if "*" not in text and "~" not in text:
        return text
    text = SPAN.sub(_unescaped_tilde, text) if "\\~" in text else text
    mask = masked(text)
    additions: dict[int, str] = {}
    after_openers = set()
    # CommonMark ignores a marker with punctuation on its inside and a letter on its outside.
    for opener, closer in emphases(mask):
        if not closer:
            continue
        after_openers.add(opener.end())
        (before, first), (last, after) = _around(opener), _around(closer)
        korean = _HANGUL.search(before + text[opener.end() : closer.start()] + after)
        if before.isascii() and (before.isalnum() or before == ")") and not korean:
            continue  # arithmetic, as in a*(b+c)*d
        if _is_punctuation(first) and _is_letter(before):
            additions[opener.end()] = INVISIBLE
        if _is_punctuation(last) and _is_letter(after):
            additions[closer.start()] = INVISIBLE
    # Two lone tildes may strike out what lies between them. Korean writes ranges with them.
    # Slack may show the backslash of an escape, but no tilde closes after a space, however thin.
    for tilde in list(re.finditer("(?<!~)~(?!~)", mask))[1:]:
        (before, after), at = _around(tilde), tilde.start()
        if at in additions or _is_letter(before) or not (before.isspace() or _is_letter(after)):
            additions[at] = INVISIBLE + HAIR_SPACE if at in after_openers else HAIR_SPACE
    places = sorted(additions)
    pieces = (text[start:end] for start, end in zip([0, *places], [*places, None], strict=True))
    return "".join(
        additions.get(at, "") + each for at, each in zip([-1, *places], pieces, strict=True)
    )


def _unescaped_tilde(span: re.Match[str]) -> str:
    if span[0] != "\\~":
        return span[0]
    before, after = _around(span)  # it must not join its neighbours in a longer mark
    return (INVISIBLE if before == "~" else "") + "~" + (INVISIBLE if after == "~" else "")


def _around(marker: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = marker.string, marker.span()
    return text[start - 1] if start else " ", text[end : end + 1] or " "


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _is_letter(character: str) -> bool:
    return not character.isspace() and not _is_punctuation(character)
