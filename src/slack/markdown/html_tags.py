"""HTML in an answer, which Slack would show as it is, turned into Markdown.

Only HTML's own tags in lower case count, so `List<T>` and `<your name>` stay. A tag that the
answer speaks of, as in "use <div> here", becomes code.
"""

import html
import re
from collections import Counter
from collections.abc import Callable

from src.slack.markdown.arriving import Arriving
from src.slack.markdown.inline import longest_ticks
from src.slack.markdown.latex import script
from src.slack.markdown.layout import margin

_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "strike": "~~"}
_PAIRED = {*_MARKS, "a", "code", "kbd", "tt", "sup", "sub", "pre", "grok:render"}
_SILENT = {"u", "ins", "span", "font", "mark", "small", "big", "abbr", "cite", "thead", "tbody"}
_SECTIONS = {"p", "div", "center", "section", "details", "summary", "blockquote"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_STRUCTURES = {"ul", "ol", "li", "table", "tr", "th", "td"}
_KNOWN = {*_PAIRED, *_SILENT, *_SECTIONS, *_HEADINGS, *_STRUCTURES, "br", "hr", "img"}

_ATTRIBUTE = r"""([\w:-]{1,30}+)=("[^"<>\n]{0,500}+"|'[^'<>\n]{0,500}+'|[\w%#]{1,30}+)"""
_TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>[a-z1-6:]{{1,12}}+)(?: {_ATTRIBUTE}| open){{0,8}}+ ?/?>"
)
_TAG_SO_FAR = re.compile(r"</?(?:[a-z][a-z1-6:]{0,11}+(?:/| [^<>\n]{0,1000}+)?)?")
_SPOKEN_OF = re.compile(r" [^<\s]|[.,:;)?/]|(?:[은는을를와과로의가에]|s) |태그|요소")
_REACH, _BLOCK_REACH = 500, 4000  # how far a closing tag is waited for


class Tags:
    """`clean` is applied to what a pair of tags encloses."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean
        self._open: Counter[str] = Counter()
        self._lists: list[str] = []
        self._first_row_cells: int | None = None

    @property
    def any_open(self) -> bool:
        return self._open.total() > 0

    @property
    def in_structure(self) -> bool:
        """In a list or a table only tags break lines."""
        return bool(self._lists or self._open["table"])

    def leave_structures(self) -> None:
        self._lists.clear()
        self._open["table"] = 0

    def read(self, source: Arriving, line: str, in_row: bool) -> tuple[str, int] | None:
        """What stands for the tag here, and where that ends. `line` is the line so far."""
        source.wait_while(_TAG_SO_FAR)
        tag = source.match(_TAG)
        if not tag or (name := tag["name"]) not in _KNOWN:
            return None
        as_code = f"`{tag[0]}`", tag.end()
        if tag["closes"]:
            if not self._open[name]:
                return ("", tag.end()) if line == margin(line) else as_code
        elif not self.in_structure and _is_spoken_of(source, tag, line, in_row):
            return as_code
        elif name in _PAIRED:
            return self._pair(source, tag) or as_code
        return self._single(tag, in_row), tag.end()

    def _pair(self, source: Arriving, tag: re.Match[str]) -> tuple[str, int] | None:
        name, closer = tag["name"], f"</{tag['name']}>"
        is_block = name in ("pre", "grok:render")
        reach = _BLOCK_REACH if is_block else _REACH
        inside, closed, _ = source.text[tag.end() : tag.end() + reach].partition(closer)
        if f"<{name}>" in inside or ("\n" in inside and not is_block):
            return None
        if not closed:
            source.wait_for(tag.end() + reach)
            return None
        return self._enclosed(tag, inside), tag.end() + len(inside) + len(closer)

    def _enclosed(self, tag: re.Match[str], inside: str) -> str:
        name = tag["name"]
        if name == "grok:render" or not inside.strip():  # the first is a citation marker
            return ""
        if name in ("pre", "code", "kbd", "tt"):
            code = html.unescape(re.sub(r"\A<code[^<>]*>|</code>\Z", "", inside)).strip("\n")
            ticks = "`" * max(longest_ticks(code) + 1, 3 if name == "pre" else 1)
            gap = " " if "`" in code else ""
            return (
                f"\n{ticks}\n{code}\n{ticks}\n"
                if name == "pre"
                else ticks + gap + code + gap + ticks
            )
        words = self._clean(inside.strip())
        if name == "a":
            shown = _link(words, _attributes(tag).get("href", ""))
        elif name in _MARKS:
            shown = _MARKS[name] + words + _MARKS[name]
        else:
            shown = script("^" if name == "sup" else "_", words)
        return inside.replace(inside.strip(), shown, 1)

    def _single(self, tag: re.Match[str], in_row: bool) -> str:
        name, closes = tag["name"], bool(tag["closes"])
        if name == "img":
            found = _attributes(tag)
            return _link(found.get("alt", ""), found.get("src", ""))
        if name == "br":
            return " · " if in_row or self.in_structure else "\n"
        if name == "hr":
            return " · " if in_row else "\n\n---\n\n"
        self._open[name] += -1 if closes else 1
        if name in _SILENT:
            return ""
        if name in ("table", "tr", "th", "td"):
            return self._table(name, closes)
        if in_row:
            return " • " if name == "li" and not closes else " " if name in _SECTIONS else ""
        if name in _STRUCTURES:
            return self._list(name, closes)
        if self.in_structure:
            return " "
        return f"\n\n{'#' * int(name[1])} " if name in _HEADINGS and not closes else "\n\n"

    def _list(self, name: str, closes: bool) -> str:
        if name == "li":
            marker = "1." if self._lists[-1:] == ["ol"] else "-"
            return "" if closes else f"\n{'    ' * min(len(self._lists) - 1, 8)}{marker} "
        if closes:
            del self._lists[-1:]
            return "" if self._lists else "\n\n"
        self._lists.append(name)
        return ""

    def _table(self, name: str, closes: bool) -> str:
        if name == "table":
            self._first_row_cells = 0
            return "\n\n" if closes else "\n"
        if not closes:
            return "\n|" if name == "tr" else " "
        if self._first_row_cells is None:
            return "" if name == "tr" else " |"
        if name != "tr":
            self._first_row_cells += 1
            return " |"
        cells, self._first_row_cells = self._first_row_cells, None
        return "\n|" + " --- |" * cells


def _is_spoken_of(source: Arriving, tag: re.Match[str], line: str, in_row: bool) -> bool:
    after, name = source.after(tag.end(), 3), tag["name"]
    if name in _PAIRED:  # the others are told by whether they are closed
        return bool(_SPOKEN_OF.match(after) and (name == "pre" or line[-1:] in ("", " ")))
    if name == "img":
        return "src" not in _attributes(tag)
    if name == "br":
        return not in_row and line[-1:] in ("", " ") and bool(_SPOKEN_OF.match(after))
    ends_a_sentence = not after and line != margin(line) and line.endswith(" ")
    return ends_a_sentence or bool(_SPOKEN_OF.match(after))


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {
        name: html.unescape(value.strip("\"'")) for name, value in re.findall(_ATTRIBUTE, tag[0])
    }


def _link(words: str, address: str) -> str:
    target = address.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return f"[{words}]({target})" if words and target else words or target
