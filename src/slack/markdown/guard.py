"""Keeps addresses that the model made up from becoming links: a click would carry data out."""

import re
from collections.abc import Callable, Iterator

from src.core import addresses
from src.slack.markdown.inline import SPAN, longest_ticks, mend_emphasis
from src.slack.markdown.layout import MAX_NESTING, margin, parser
from src.slack.markdown.mentions import INVISIBLE, disarm

IsKnown = Callable[[str], bool]

_CLEAN_END = re.compile(rf"[{addresses.PUNCTUATION})]*+(?:[ \t\n]|\Z)")
_NAME = re.compile(r"\[(?:[^\]\\]|\\.)++\]", re.DOTALL)
_DEFINED = re.compile(r":[ ]*+<?([^\s<>]++)>?(?:[ ]++\"[^\"\n]*+\")?[ ]*+(?:\n|\Z)")
_MAY_LINK = re.compile(r"\][(:]|<[^\s<>]*[:@]|:\\?/|\.[\\a-zA-Z0-9]|&#?\w+;|mailto", re.I)


def links_of(page: str) -> Iterator[list[str]]:
    """For each link that Slack would make, what its address may be; empty if that is unclear."""
    for block in parser().parse(page):
        if block.level >= MAX_NESTING - 1:
            yield []
        linked = False
        for token in block.children or ():
            if (target := token.attrs.get("href", token.attrs.get("src"))) is not None:
                yield [str(target)]
            if token.type in ("link_open", "link_close"):
                linked = token.type == "link_open"
            elif token.type == "text" and not linked:
                yield from (addresses.readings(each[0]) for each in addresses.find(token.content))


class Guard:
    """For one page. Without `is_known`, every address may be a link."""

    def __init__(self, page: str, is_known: IsKnown | None) -> None:
        self._page = page
        self._is_known = is_known

    def rewrite(self, text: str) -> str:
        """A paragraph, heading or cell, with each unknown address as code."""
        rewritten = SPAN.sub(self._span, text)
        # Stray marks are escaped only so that they cannot pair up with ours.
        harmless = rewritten.replace("\\`", "`") == text.replace("\\`", "`")
        return text if harmless else rewritten

    def lets_through(self, page: str) -> bool:
        """Whether the real parser finds an unknown link where `rewrite` saw none."""
        if not self._is_known or not _MAY_LINK.search(page):
            return False
        return not all(any(map(self._known, readings)) for readings in links_of(page))

    def _known(self, address: str) -> bool:
        return not self._is_known or self._is_known(address)

    def _span(self, span: re.Match[str]) -> str:
        match span.lastgroup:
            case "link":
                return self._link(span)
            case "angled":
                return self._angled(span)
            case "definition":
                return self._definition(span)
            case "bare" if addresses.carries_data(span):
                return self._bare(span)
            case "stray" if self._is_known:
                return "]\\" if span[0] == "]" else "\\`" * len(span[0])
        return span[0]

    def _link(self, span: re.Match[str]) -> str:
        from markdown_it.common.utils import unescapeAll

        label, target = span["label"], unescapeAll(span["target"].strip("<>"))
        if self._known(target):
            shown = label if label in target else mend_emphasis(self.rewrite(label))
            opening = span.string[span.start() : span.start("label")]
            return opening + shown + _quiet(span.string[span.end("label") : span.end()])
        title = SPAN.sub(self._span, span["title"] or "")
        if not target or label in ("", target):
            return (_code(target, span) if target else SPAN.sub(self._span, label)) + title
        return f"{self._label(label)} ({_code(target)}{title})"

    def _angled(self, span: re.Match[str]) -> str:
        target, alias = span["inside"], span["alias"]
        if not self._known(target):
            if alias:
                return f"{self._label(alias)} ({_code(target)})"
            return _code(target if "://" in target else span[0], span)
        if alias and "://" in target:
            return f"[{self.rewrite(alias)}]({_quiet(target)})"
        return _quiet(span[0]) if "://" in target else span[0]

    def _label(self, label: str) -> str:
        """Out of its brackets, a label must not start a heading, a list or a fence."""
        shown = SPAN.sub(self._span, label)
        return INVISIBLE + shown if re.match(r"[\s#>+`~=-]|\* |\d+[.)]", shown) else shown

    def _definition(self, span: re.Match[str]) -> str:
        """`[name]: address` is not displayed, so it stays one only if this page uses it."""
        text = span.string
        start = max(0, text.rfind("[", 0, span.start()))
        before = text[text.rfind("\n", 0, start) + 1 : start]
        name = text[start : span.end()]
        if before != margin(before) or not _NAME.fullmatch(name):
            return "]"
        defined = _DEFINED.match(text, span.end())
        if defined and self._known(defined[1]) and self._page.lower().count(name.lower()) > 1:
            return "]"
        return "]\\"

    def _bare(self, span: re.Match[str]) -> str:
        found, has_scheme = span[0], "://" in span[0]
        readings = addresses.readings(found)
        if not self._is_known:
            readings = readings[-1:]
        address = next(filter(self._known, readings), None)
        if address is None:
            rest = found[len(readings[-1]) :]
            return _code(readings[-1], span) + rest
        rest = found[len(address) :]
        if _CLEAN_END.match(span.string, span.start() + len(address)):
            return _quiet(found) if has_scheme else found
        # Slack would take what follows, up to the next space, for a part of the address.
        if has_scheme:
            return f"<{_quiet(address)}>{rest}"
        return f"[{address}](https://{_quiet(address)}){rest}" if self._is_known else found


def _quiet(address: str) -> str:
    """`youtube.com/@channel` would not survive being disarmed."""
    return disarm(address).replace("@" + INVISIBLE, "%40")


def _code(text: str, replacing: re.Match[str] | None = None) -> str:
    ticks = "`" * (longest_ticks(text) + 1)
    code = f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"
    if replacing:
        source, (start, end) = replacing.string, replacing.span()
        if source.endswith(("`", "\\"), 0, start):
            code = INVISIBLE + code
        if source.startswith(("`", "<", "[", "!["), end):
            code += INVISIBLE
    return code
