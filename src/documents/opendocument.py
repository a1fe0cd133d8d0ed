"""OpenDocument text and slides. As for Word, what anydoc would drop is first made plain text."""

import zipfile
from typing import Any

from msgspec.structs import replace

from src.documents import marks, numbering, via_anydoc
from src.documents.document import Document, Section
from src.documents.package import attribute, margins, paragraphs, parse, rewritten, tag

_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def open_opendocument(archive: zipfile.ZipFile) -> Document:
    return Document(kind="OpenDocument", section=lambda _: _read(archive))


def comment(annotation: Any) -> str:
    author = annotation.findtext("{*}creator")
    return marks.marked(paragraphs(annotation), marks.by("comment", author))


def _read(archive: zipfile.ZipFile) -> Section:
    root, styles = parse(archive, "content.xml"), parse(archive, "styles.xml")
    _show_positions(root, styles)
    _show_changes(root)
    _tag_numbers(root)
    _tag_numbers(styles)
    slides = root.findall("{*}body/{*}presentation/{*}page")
    for annotation in list(root.iter("{*}annotation")):
        if annotation.getparent() in slides:
            annotation.getparent().append(_box(root, comment(annotation)))
        else:
            _replace(annotation, comment(annotation))
    for embedded in list(root.iter(f"{_DRAW}object")):
        if slides and tag(frame := embedded.getparent()) == "frame":
            frame.addnext(_box(root, "[chart or object, not shown]"))
    hidden = {
        attribute(each.getparent(), "name")
        for each in root.iter("{*}drawing-page-properties")
        if attribute(each, "visibility") == "hidden"
    }
    for number, slide in enumerate(slides, 1):
        if attribute(slide, "style-name") in hidden:
            slide.insert(0, _box(root, marks.HIDDEN_SLIDE))
        for frame in slide.iterchildren(f"{_DRAW}frame"):  # a title would go before the number
            frame.attrib.pop("{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class", None)
        slide.insert(0, _box(root, f"--- Slide {number} ---"))
        for notes in slide.iterchildren("{*}notes"):
            notes.insert(0, _box(root, "[Notes]") if paragraphs(notes) else _box(root, ""))
    data = rewritten(archive, {"content.xml": root, "styles.xml": styles})
    body = via_anydoc.read(data, "odp" if slides else "odt")
    edges = margins(lambda kind: styles.iter(f"{{*}}{kind}"))
    return replace(body, text="\n".join([body.text, *edges]))


def _show_positions(root: Any, styles: Any) -> None:
    positions = {}
    for properties in [*styles.iter("{*}text-properties"), *root.iter("{*}text-properties")]:
        position = attribute(properties, "text-position")
        if position and not position.startswith("0"):
            mark = marks.LOWERED if position.startswith(("sub", "-")) else marks.RAISED
            positions[attribute(properties.getparent(), "name")] = mark
    for span in root.iter(f"{_TEXT}span"):
        if (found := positions.get(attribute(span, "style-name"))) and span.text:
            span.text = marks.marked(span.text, found)


def _tag_numbers(root: Any) -> None:
    families = {letters[0]: family for family, letters in numbering.LETTERS.items()}
    for level in root.iter(f"{_TEXT}list-level-style-number"):
        if family := families.get(attribute(level, "num-format")[:1]):  # such as "가, 나, 다, ..."
            opening, closing = numbering.tags(family)
            level.set(f"{_STYLE}num-prefix", attribute(level, "num-prefix") + opening)
            level.set(f"{_STYLE}num-suffix", closing + attribute(level, "num-suffix"))


def _show_changes(root: Any) -> None:
    regions = {attribute(region, "id"): region for region in root.iter(f"{_TEXT}changed-region")}
    for place in list(root.iter(f"{_TEXT}change", f"{_TEXT}change-start", f"{_TEXT}change-end")):
        region = regions.get(attribute(place, "change-id"))
        if region is None or region.find("{*}format-change") is not None:
            continue
        what = "inserted" if region.find("{*}deletion") is None else "deleted"
        mark = marks.by(what, region.findtext(".//{*}creator"))
        texts = {"change-start": mark[0], "change-end": mark[1]}
        _replace(place, texts.get(tag(place)) or marks.marked(paragraphs(region), mark))


def _replace(node: Any, text: str) -> None:
    is_inline = any(tag(parent) in ("p", "h") for parent in node.iterancestors())
    node.clear(keep_tail=True)
    node.tag, node.text = f"{_TEXT}span" if is_inline else f"{_TEXT}p", text


def _box(root: Any, text: str) -> Any:
    frame = root.makeelement(f"{_DRAW}frame")
    frame.append(root.makeelement(f"{_DRAW}text-box"))
    frame[0].append(root.makeelement(f"{_TEXT}p"))
    frame[0][0].text = text
    return frame
