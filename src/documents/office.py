"""Word, PowerPoint and Hangul HWPX, whose XML names paragraphs, text and tables alike.

The libraries find the parts. Their own `.text` leaves out tracked insertions, content controls
and text boxes, so one walk over the XML serves all three.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from src.documents.document import Cell, Document, Section, row_text

# Formatting, deleted text, phonetic guides, and the second copy of a shape that old readers get.
_SKIPPED = {"pPr", "rPr", "del", "moveFrom", "rt", "Fallback", "default", "secPr"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "lineBreak": "\n", "noBreakHyphen": "-"}
_CHARACTERS |= {"nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_WORD_EXTRAS = ("header", "footer", "footnotes", "endnotes", "comments")
# Notes may also be in plain text boxes. The page's other placeholders hold its number and date.
_NOTES = ".//p:sp[not(p:nvSpPr/p:nvPr/p:ph[@type != 'body'])]"


def open_word(data: bytes) -> Document:
    from docx.package import Package  # unlike `docx.Document`, it opens .docm and .dotx too

    main = next(_related(Package.open(io.BytesIO(data)), "officeDocument"))
    texts = [_part_text(main), *map(_chart_text, _related(main, "chart"))]
    texts += map(_part_text, _related(main, "diagramData"))
    for kind in _WORD_EXTRAS:
        found = dict.fromkeys(filter(None, map(_part_text, _related(main, kind))))
        texts += [f"[{kind.title()}]\n{text}" for text in found]
    return Document.of("Word", "\n\n".join(filter(None, texts)))


def open_slides(data: bytes) -> Document:
    from pptx.package import Package

    slides = list(Package.open(io.BytesIO(data)).presentation_part.presentation.slides)

    def section(index: int) -> Section:
        slide = slides[index]
        texts = ["[Hidden slide]" * (slide.element.get("show") in ("0", "false"))]
        texts += map(_part_text, [slide.part, *_related(slide.part, "diagramData")])
        texts += map(_chart_text, _related(slide.part, "chart"))
        shapes = slide.notes_slide.element.xpath(_NOTES) if slide.has_notes_slide else ()
        if notes := "\n".join(filter(None, (_text(shape, {}) for shape in shapes))):
            texts.append(f"[Notes]\n{notes}")
        return Section("\n".join(filter(None, texts)))

    return Document(kind="PowerPoint", unit="slide", count=len(slides), section=section)


def open_hwpx(archive: zipfile.ZipFile) -> Document:
    names = [name for name in archive.namelist() if re.fullmatch(r"Contents/section\d+\.xml", name)]
    ordered = sorted(names, key=lambda name: (len(name), name))
    return Document.of("Hangul", "\n".join(_text(_parse(archive.read(n)), {}) for n in ordered))


def _parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def _related(part: Any, kind: str) -> Iterator[Any]:
    for link in part.rels.values():
        if link.reltype.endswith(f"/{kind}") and not link.is_external:
            yield link.target_part


def _part_text(part: Any) -> str:
    links = {key: link.target_ref for key, link in part.rels.items() if link.is_external}
    return _text(_parse(part.blob), links)


def _chart_text(part: Any) -> str:
    root = _parse(part.blob)
    lines = ["[Chart] " + " ".join(title.text or "" for title in root.iter("{*}t"))]
    for series in root.iter("{*}ser"):
        name = series.findtext("{*}tx//{*}v", "")
        labels, values = (
            {
                point.get("idx"): point.findtext("{*}v")
                for axis in series.iterchildren(*tags)
                for point in axis.iter("{*}pt")
            }
            for tags in (("{*}cat", "{*}xVal"), ("{*}val", "{*}yVal"))
        )
        lines.append(row_text([name, *(f"{labels.get(i, i)}: {v}" for i, v in values.items())]))
    return "\n".join(lines)


def _text(node: Any, links: dict[str, str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "".join(_walk(node, links))).strip()


def _walk(parent: Any, links: dict[str, str]) -> Iterator[str]:
    for node in parent.iterchildren(etree.Element):
        tag = node.tag.rpartition("}")[2]
        if tag == "t":
            yield node.text or ""
            for mark in node:  # HWPX puts tabs and breaks inside the text
                name = str(mark.tag).rpartition("}")[2]
                if name != "deleteBegin":
                    yield _CHARACTERS.get(name, "") + (mark.tail or "")
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag == "p":
            text = "".join(_walk(node, links))
            yield f"{_marker(node) if text else ''}{text}\n"
        elif tag == "tbl":
            rows = (row_text(_cells(row, links)) for row in _own(node, "tr"))
            yield "\n" + "\n".join(rows) + "\n\n"
        elif tag in ("footnoteReference", "endnoteReference", "footnote", "endnote"):
            text = "".join(_walk(node, links))
            if text.strip() or tag.endswith("Reference"):
                yield f"[^{_attribute(node, 'id')}]{text}"
        elif tag in ("txbxContent", "subList"):  # a box or note, anchored inside a paragraph
            yield "\n" + "".join(_walk(node, links))
        elif tag not in _SKIPPED:
            yield from _walk(node, links)
        if links and tag in ("hyperlink", "r"):
            link = node if tag == "hyperlink" else node.find("{*}rPr/{*}hlinkClick")
            if url := links.get(_attribute(link, "id")):
                yield f" ({url})"


def _marker(paragraph: Any) -> str:
    properties = next(paragraph.iterchildren("{*}pPr"), None)
    if properties is None:
        return ""
    style = _attribute(properties.find("{*}pStyle"), "val")
    if level := re.fullmatch(r"Heading([1-6])", style):
        return "#" * int(level[1]) + " "
    return "- " * (style.startswith("List") or properties.find("{*}numPr") is not None)


def _cells(row: Any, links: dict[str, str]) -> list[Cell]:
    """Padded where cells are merged, so that each stays under its heading."""
    cells: list[Cell] = []
    for cell in _own(row, "tc"):
        column = _attribute(cell.find("{*}cellAddr"), "colAddr")
        span = _attribute(cell.find("{*}tcPr/{*}gridSpan"), "val")
        cells += [None] * (int(column or 0) - len(cells))
        cells += [_text(cell, links), *[None] * (int(span or 1) - 1)]
    return cells


def _own(parent: Any, tag: str) -> Iterator[Any]:
    """Rows or cells, also inside a content control, but not those of a nested table."""
    for child in parent:
        if str(child.tag).endswith("}" + tag):
            yield child
        else:
            yield from _own(child, tag)


def _attribute(node: Any, name: str) -> str:
    items = () if node is None else node.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")
