"""HTML files and Slack canvases: all of the visible text, not only what looks like an article."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from src.documents import marks
from src.documents.document import Document, Unreadable, row_text
from src.documents.sheets.reading import of_sheets
from src.documents.sheets.sheet import Sheet

_HIDDEN = {"script", "style", "template", "svg", "xml"}
_BLOCKS = {"p", "div", "section", "article", "header", "footer", "nav", "aside", "main", "title"}
_BLOCKS |= {"ul", "ol", "li", "dt", "dd", "blockquote", "figcaption", "caption", "br", "hr"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_MARKS = dict.fromkeys(("s", "strike", "del"), marks.STRUCK)
_MARKS |= {"sup": marks.RAISED, "sub": marks.LOWERED, "ins": marks.by("inserted", None)}
_STRUCTURE = {"table", "tr", "td", "th", "li", "pre", "a", *_HIDDEN, *_HEADINGS, *_MARKS}
_PLAIN_DEPTH, _MAX_DEPTH = 50, 120


class _ShallowTree:
    """A parser's target. Old exports never close their tags, and nest deeper than any stack."""

    def __init__(self) -> None:
        self._root = etree.Element("root")
        self._path = [self._root]
        self._is_kept: list[bool] = []
        self._texts: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._flush()
        node = etree.SubElement(self._path[-1], tag if re.fullmatch(r"[a-z]+\d?", tag) else "span")
        for name in ("href", "alt", "class", "style", "type", "checked", "rowspan", "colspan"):
            if name in attributes:
                node.set(name, _printable(attributes[name]))
        self._is_kept.append(len(self._path) < (_MAX_DEPTH if tag in _STRUCTURE else _PLAIN_DEPTH))
        if self._is_kept[-1]:
            self._path.append(node)

    def end(self, tag: str) -> None:
        if self._is_kept.pop():
            self._flush()
            self._path.pop()

    def data(self, text: str) -> None:
        self._texts.append(text)

    def close(self) -> Any:
        self._flush()
        return self._root

    def _flush(self) -> None:
        if text := _printable("".join(self._texts)):
            etree.SubElement(self._path[-1], "span").text = text
        self._texts.clear()


def open_html(source: str, as_sheets: bool) -> Document:
    if "urn:schemas-microsoft-com:office:spreadsheet" in source[:1000] and "<Worksheet" in source:
        raise Unreadable("is an Excel 2003 XML workbook, which is not supported. Ask for .xlsx.")
    root = _parse(source)
    tables = root.xpath("//table[not(.//table)]") if as_sheets else []
    if not tables:
        return Document.of("HTML", lambda: _text(root))
    sheets = [_sheet(table) for table in tables]
    for table in tables:
        table.getparent().remove(table)
    if around := _text(root):
        sheets[0].notes.append(f"Text around the tables: {around}")
    titles = [f"table {number + 1}" for number in range(len(sheets))]
    return of_sheets("HTML tables, not a real workbook", titles, sheets.__getitem__)


def html_text(source: str) -> str:
    return _text(_parse(source))


def _parse(source: str) -> Any:
    # The text is decoded already, whatever charset it declares.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_ShallowTree())
    return etree.fromstring(source.encode(errors="replace") or b" ", parser)


def _printable(text: str) -> str:
    return re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)  # or lxml refuses it


def _text(node: Any) -> str:
    lines = (line.strip(" ").replace("\0", "") for line in "".join(_inside(node)).split("\n"))
    return marks.joined("\n".join(filter(None, lines)))


def _inside(parent: Any) -> Iterator[str]:
    yield re.sub(r"\s+", " ", parent.text or "")
    for node in parent:
        if node.tag not in _HIDDEN:
            yield _element(node)


def _element(node: Any) -> str:
    if node.tag == "pre":  # the zero shields indentation from being stripped
        return "\n\0" + "".join(node.itertext()).replace("\n", "\n\0") + "\n"
    if node.tag == "table" and node.find(".//table") is None and node.find(".//td") is not None:
        sheet = _sheet(node)
        return "\n".join(["", *sheet.notes, *map(row_text, _with_labels_repeated(sheet)), ""])
    if node.tag == "img":
        return str(node.get("alt", ""))
    if node.tag == "input" and node.get("type") in ("checkbox", "radio"):
        return marks.checkbox(node.get("checked") is not None)
    text = "".join(_inside(node))
    if mark := marks.STRUCK if "line-through" in node.get("style", "") else _MARKS.get(node.tag):
        text = marks.marked(text, mark)
    if node.tag == "li":
        is_done = "checked" in node.get("class", "").split()  # a canvas's checklist
        return f"\n- {marks.checkbox(True) if is_done else ''}{text.strip()}\n"
    if node.tag in _BLOCKS or node.tag in _HEADINGS or node.tag in ("tr", "td", "th"):
        return f"\n{_HEADINGS.get(node.tag, '')}{text.strip(' ')}\n"
    url = node.get("href", "")
    return f"{text} ({url})" if url.startswith("http") and url != text.strip() else text


def _sheet(table: Any) -> Sheet:
    sheet = Sheet([], notes=[_text(caption) for caption in table.iter("caption")])
    covered_until: dict[int, int] = {}  # by column, the last row of a cell that spans rows
    for top, row in enumerate(table.iter("tr")):
        cells: list[str] = []
        for cell in row.iter("td", "th"):
            while covered_until.get(len(cells), -1) >= top:
                cells.append("")
            left = len(cells)
            bottom, right = top + _span(cell, "rowspan") - 1, left + _span(cell, "colspan") - 1
            cells += [_text(cell), *[""] * (right - left)]
            if (bottom, right) != (top, left):
                sheet.merged.append(((top, left), (bottom, right)))
                covered_until |= dict.fromkeys(range(left, right + 1), bottom)
        sheet.rows.append(cells)
    return sheet


def _with_labels_repeated(sheet: Sheet) -> list[list[str]]:
    """A label that spans rows belongs to each of them. A number would be counted twice."""
    for (top, left), (bottom, _) in sheet.merged:
        if re.search(r"[^\W\d원]", label := sheet.rows[top][left]):
            for row in sheet.rows[top + 1 : bottom + 1]:
                row += [""] * (left + 1 - len(row))
                row[left] = label
    return sheet.rows


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "")
    return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1
