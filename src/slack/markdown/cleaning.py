"""Takes out of an answer what a reader cannot use: citation markers, HTML, LaTeX and labels.

It runs before the text is cut into pages and guarded. What it has given out never changes, and is
the same however the text was cut into deltas; it holds back only what is still undecided.
"""

import re
from collections.abc import Callable

from src.slack.markdown import latex
from src.slack.markdown.arriving import Arriving, Undecided
from src.slack.markdown.html_tags import Tags
from src.slack.markdown.layout import margin

Permalink = Callable[[str], str | None]
Found = tuple[str, int]  # what to show, and where what it stands for ends

_LINE_HEAD = 300  # as much of a line as is kept to tell its kind, beside its last character
_START = re.compile(r"\n| ?[`\\$<\[【\ue200-\ue206]| \Z")
_TICKS = re.compile(r"`{1,50}")
_FENCE = re.compile(r"(`{3,})[^`]*|(~{3,}).*")
_LINE_BREAK = re.compile(r"\n[ \t]{0,40}")

_MARKER = re.compile(
    r"\ue200entity\ue202\[\"\w+\", ?\"(?P<name>[^\"\n\ue200]{1,200})\""
    r"[^\ue200\ue201\n]{0,250}\ue201"
    r"|\ue200[^\ue200\ue201\n]{0,500}+\ue201|\ue200[a-z]{0,20}(?:\ue202[a-z0-9]{0,30}){0,9}"
    r"|[\ue201-\ue206]|【[^【】†\n]{0,40}+†[^【】\n]{0,200}+】"
    r"|\[cite(?:_start|_end|: ?[\d, -]{1,100}+)\]"
)
_MARKER_SO_FAR = re.compile(r"\ue200[^\ue200\ue201\n]{0,500}+|【[^【】\n]{0,241}+")
_SPACED_MARKER = re.compile(rf"(?P<space> ?)(?:{_MARKER.pattern})")
_MARKER_AT_END = re.compile(rf" ?(?:{_MARKER_SO_FAR.pattern}|\[[a-z_:\d, -]{{0,110}}+)?\Z")

_LABEL = r"m\d{1,9}"
_LABELS = rf"{_LABEL}(?:, ?{_LABEL}){{0,19}}"
_WORDS = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,50}+\]){0,300}+"
_CITED = re.compile(
    rf"\[(?P<words>{_WORDS})\]\((?P<labels>{_LABELS})\)|\[(?P<bare>{_LABELS})\](?!\()"
)
_BRACKET_SO_FAR = re.compile(rf"\[{_WORDS}(?:\[[^\[\]\n]{{0,50}}+|\](?:\([m\d, ]{{0,240}}+)?)?")

_FORMULA_PART = r"(?:[^\\$`\n]|\\[^()\[\]]|\n(?![ \t]*\n))"
_FORMULA = re.compile(
    rf"\\\((?P<inline>{_FORMULA_PART}{{1,500}}+)\\\)"
    rf"|\\\[(?P<display>{_FORMULA_PART}{{1,2000}}+)\\\]"
    rf"|\$\$(?P<dollars>{_FORMULA_PART}{{1,2000}}+)\$\$(?!\$)"
    r"|\$(?! )(?P<dollar>(?:[^\\$`\n]|\\.){1,200}+)(?<! )\$(?![a-zA-Z0-9{(])"
)
_FORMULA_SO_FAR = re.compile(
    rf"\\|(?:\\[(\[]|\$\$){_FORMULA_PART}{{0,2000}}+[\\$]?"
    r"|\$(?! )(?:[^\\$`\n]|\\.){0,200}+[\\$]?"
)
_PRICE = re.compile(r"\$\d[\d,.]{0,20}+[kKMB]?(?:[,.)/]? ?[가-힣]|[,.)]? [a-zA-Z]{2}|/[a-z]{2})")
# Escaped brackets, prices and shell variables have the same delimiters.
_IS_MATHS = re.compile(
    r"\\[a-zA-Z%]|[\^=<>]|_[{\d]|\A\s*[a-zA-Z](?:_\w|\([\w, ]+\))?\s*\Z|\w [-+/] \w"
)
_IS_SUM = re.compile(r"(?!.*[a-zA-Z]{3})[-+*/().,!' a-zA-Z0-9]*[a-zA-Z0-9)!'] *")


class MarkerFilter:
    """Takes out citation markers alone, for a reader who may want the rest as it was written."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, delta: str, final: bool = False) -> str:
        text = self._held + delta
        begun = None if final else _MARKER_AT_END.search(text)
        end = begun.start() if begun else len(text)
        self._held = text[end:]
        return _SPACED_MARKER.sub(_name_in, text[:end])


def _name_in(marker: re.Match[str]) -> str:
    return marker["space"] + marker["name"] if marker["name"] else ""


class Cleaner:
    """`permalink` gives the address of a message by its label, such as `m12`."""

    def __init__(self, permalink: Permalink | None = None) -> None:
        self.cited: dict[str, int] = {}  # each address that a label stood for, and its number
        self._permalink = permalink
        self._tags = Tags(self._inner)
        self._lines = _Lines()
        self._held = ""
        self._ticks = ""  # that opened the code that this is in

    def feed(self, delta: str, final: bool = False) -> str:
        source, shown = Arriving(self._held + delta, final), []
        text, done = source.text, 0
        while start := _START.search(text, done):
            shown.append(self._lines.add(text[done : start.start()]))
            done, source.at = start.start(), start.end() - 1
            try:
                piece, done = self._next(source, space=start[0][:-1])
            except Undecided:
                break
            shown.append(self._lines.add(piece))
        else:
            shown.append(self._lines.add(text[done:]))
            done = len(text)
        self._held = text[done:]
        return "".join(shown)

    def _next(self, source: Arriving, space: str) -> Found:
        first, line = source.text[source.at], self._lines.line + space
        if first == " ":  # it goes if a marker follows it
            source.wait_for(source.at + 2)
        if first == "\n":
            return self._line_break(source)
        found = None
        if first == "`":
            found = self._code(source)
        elif not self._ticks and not self._lines.in_code(line, self._tags.any_open):
            found = self._outside_code(source, first, line)
        piece, end = found or (first, source.at + 1)
        is_marker = not piece and first != "<"
        if is_marker and line != margin(line) and not source.after(end).isalnum():
            return "", end
        return space + piece, end

    def _line_break(self, source: Arriving) -> Found:
        found = "\n", source.at + 1
        if self._tags.any_open and not self._lines.fence and (gap := source.match(_LINE_BREAK)):
            source.wait_for(gap.end() + 1)
            following = source.text[gap.end() : gap.end() + 1]
            if following == "\n":  # so that a list which is never closed does not take the rest
                self._tags.leave_structures()
            elif self._tags.in_structure:
                found = "" if following == "<" else " ", gap.end()
            elif following == "<":  # indented, it would be code
                found = "\n", gap.end()
        self._ticks = ""
        return found

    def _code(self, source: Arriving) -> Found | None:
        source.wait_while(_TICKS)
        if not (run := source.match(_TICKS)):
            return None
        if self._ticks in ("", run[0]):
            self._ticks = "" if self._ticks else run[0]
        return run[0], run.end()

    def _outside_code(self, source: Arriving, first: str, line: str) -> Found | None:
        before = line[-1:] or "\n"
        in_row = line[len(margin(line)) :].startswith("|")
        if first == "<":
            return self._tags.read(source, line, in_row)
        if first in "\\$":
            return _formula(source, before, in_row) or _escape(source)
        source.wait_while(_BRACKET_SO_FAR if first == "[" else _MARKER_SO_FAR)
        if marker := source.match(_MARKER):
            return marker["name"] or "", marker.end()
        return self._citation(source, before)

    def _citation(self, source: Arriving, before: str) -> Found | None:
        if not self._permalink or not (cited := source.match(_CITED)):
            return None
        source.wait_for(cited.end() + 1)
        labels = re.findall(_LABEL, cited["labels"] or cited["bare"])
        addresses = [address for label in labels if (address := self._permalink(label))]
        words = "" if cited["bare"] or cited["words"] in labels else self._inner(cited["words"])
        if cited["bare"] and not addresses and before.isascii() and before.isalnum():
            return None  # an index, as in sizes[m1]
        for address in addresses:
            self.cited.setdefault(address, len(self.cited) + 1)
        links = [f"[[{self.cited[address]}]]({address})" for address in addresses]
        if words:
            links[:1] = [f"[{words}]({addresses[0]})" if addresses else words]
        elif links and before not in " \n(":
            links.insert(0, "")
        return " ".join(links), cited.end()

    def _inner(self, text: str) -> str:
        inner = Cleaner(self._permalink)
        inner.cited, inner._lines.line = self.cited, self._lines.line + "x"
        return inner.feed(text, final=True)


class _Lines:
    """Follows the text line by line, to know what is a block of code."""

    def __init__(self) -> None:
        self.line = self.fence = ""
        self._fence_column = 0
        self._in_list = self._in_paragraph = self._in_document = False

    def add(self, text: str) -> str:
        for number, piece in enumerate(text.split("\n")):
            if number:
                self._end_line(self.line)
                self.line = ""
            self.line += piece
            self.line = self.line[:_LINE_HEAD] + self.line[_LINE_HEAD:][-1:]
        return text

    def in_code(self, line: str, in_html: bool = False) -> bool:
        indented = line.startswith(("    ", "\t")) and not (self._in_list or self._in_paragraph)
        return bool(self.fence) or self._in_document or (indented and not in_html)

    def _end_line(self, line: str) -> None:
        start = margin(line)
        rest = line[len(start) :].rstrip()
        if self.fence:
            closes = rest.startswith(self.fence) and not rest.strip(self.fence[0])
            if closes and not start.strip(" \t>") and len(start) < self._fence_column + 4:
                self.fence = ""
        elif self._in_document or rest.lower().startswith(("<!doctype html>", "<html")):
            self._in_document = "</html>" not in line  # a whole page is code, fenced or not
        elif not self.in_code(line):
            if opened := _FENCE.fullmatch(rest):
                self.fence, self._fence_column = opened[1] or opened[2], len(start)
            if start.strip(" \t>") or (rest and not start):
                self._in_list = bool(start)
            self._in_paragraph = bool(rest) and not opened and not rest.startswith("#")


def _escape(source: Arriving) -> Found | None:
    """A backslash keeps the next character from starting anything."""
    if source.text[source.at] != "\\":
        return None
    following = source.after(source.at + 1)
    return ("\\" + following, source.at + 2) if following and following in "\\`$<[" else None


def _formula(source: Arriving, before: str, in_row: bool) -> Found | None:
    in_a_word = before.isascii() and (before.isalnum() or before in "/=?&")
    if source.match(_PRICE) or (in_a_word and source.text[source.at] == "$"):
        return None
    source.wait_while(_FORMULA_SO_FAR)
    if not (found := source.match(_FORMULA)) or not found.lastgroup:
        return None
    formula = re.sub(r"\n[ \t>]*", " ", found[found.lastgroup])
    source.wait_for(found.end() + 1)
    may_be_escaped = found.lastgroup == "display" and formula[0] != " "
    if not (_IS_MATHS.search(formula) or (_IS_SUM.fullmatch(formula) and not may_be_escaped)):
        return None
    try:
        lines = latex.to_text(formula)
    except ValueError:  # as code it is at least whole, and can be pasted elsewhere
        return f"`{formula.strip()}`", found.end()
    return latex.as_markdown(("; " if in_row else "\n").join(lines)), found.end()
