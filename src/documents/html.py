"""HTML files and Slack canvases: all of the visible text, not only what looks like an article."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from src.documents.document import Document, Grid, Section, Sheet, Unreadable, row_text

_HIDDEN = {"script", "style", "template", "svg", "xml"}
_BLOCKS = {"p", "div", "section", "article", "header", "footer", "nav", "aside", "main", "title"}
_BLOCKS |= {"ul", "ol", "li", "dt", "dd", "blockquote", "figcaption", "caption", "br", "hr"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}


def open_html(source: str) -> Document:
    if "urn:schemas-microsoft-com:office:spreadsheet" in source[:1000] and "<Worksheet" in source:
        raise Unreadable("is an Excel 2003 XML workbook, which is not supported. Ask for .xlsx.")
    # The text is decoded already, whatever charset it declares.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(source.encode(), parser)
    if root is None:
        return Document.of("HTML", "")

    def sheet(index: int) -> Sheet:
        grids = sorted(map(_grid, root.xpath("//table[not(.//table)]")), key=len, reverse=True)
        if not grids:
            raise Unreadable("holds no table.")
        return Sheet(grids[0], (f"this is the longest of {len(grids)} tables",) * (len(grids) > 1))

    return Document(kind="HTML", section=lambda _: Section(_text(root)), sheet=sheet)


def _text(node: Any) -> str:
    lines = (line.strip(" ").replace("\0", "") for line in "".join(_inside(node)).split("\n"))
    return "\n".join(filter(None, lines))


def _inside(parent: Any) -> Iterator[str]:
    yield re.sub(r"\s+", " ", parent.text or "")
    for node in parent:
        if isinstance(node.tag, str) and node.tag not in _HIDDEN:
            yield _element(node)
        yield re.sub(r"\s+", " ", node.tail or "")


def _element(node: Any) -> str:
    if node.tag == "pre":  # the zero shields indentation from being stripped
        return "\n\0" + "".join(node.itertext()).replace("\n", "\n\0") + "\n"
    if node.tag == "table" and node.find(".//table") is None:
        return "\n".join(["", node.findtext("caption", ""), *map(row_text, _grid(node)), ""])
    if node.tag == "img":
        return str(node.get("alt", ""))
    text = "".join(_inside(node))
    if node.tag == "li":
        done = "checked" in node.get("class", "").split()  # a canvas's checklist
        return f"\n- {'[x] ' * done}{text.strip()}\n"
    if node.tag in _BLOCKS or node.tag in _HEADINGS or node.tag in ("tr", "td", "th"):
        return f"\n{_HEADINGS.get(node.tag, '')}{text.strip(' ')}\n"
    url = node.get("href", "")
    return f"{text} ({url})" if url.startswith("http") and url != text.strip() else text


def _grid(table: Any) -> Grid:
    """A label that spans rows is repeated in each, as in a workbook."""
    rows: Grid = []
    hanging: dict[int, tuple[int, str | None]] = {}  # by column: its last row, and the label
    for number, row in enumerate(table.iter("tr")):
        cells = {column: label for column, (last, label) in hanging.items() if last >= number}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in cells:
                column += 1
            text, last = _text(cell), number + _span(cell, "rowspan") - 1
            for place in range(column, column + _span(cell, "colspan")):
                cells[place] = text if place == column else None
                if last > number:
                    is_label = re.search(r"[^\W\d원]", text)
                    hanging[place] = (last, cells[place] if is_label else None)
        rows.append([cells.get(place) for place in range(max(cells, default=-1) + 1)])
    return rows


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "")
    return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1
