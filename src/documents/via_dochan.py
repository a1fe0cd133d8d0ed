"""Hangul, PowerPoint and the old Word format, through dochan. Its OCR option stays off."""

import difflib
import re
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dochan import Dochan  # type: ignore[import-untyped]
from dochan.model.equation import Equation  # type: ignore[import-untyped]
from dochan.model.header_footer import Footnote, HeaderFooter  # type: ignore[import-untyped]
from dochan.model.image import Image  # type: ignore[import-untyped]
from dochan.model.table import Table  # type: ignore[import-untyped]

from src.documents import marks
from src.documents.document import (
    DAMAGED,
    LOCKED,
    PROTECTED,
    Document,
    Section,
    Unreadable,
    row_text,
)
from src.documents.package import attribute, paragraphs, parse, related, rewritten, tag

_PROPERTIES = ("docProps/core.xml", "\x05SummaryInformation")
_HWPX_CHANGES = {"insert": "inserted", "delete": "deleted"}


def open_doc(data: bytes) -> Document:
    kind = "Word 97-2003; automatic numbering is not shown, and tracked changes read as accepted"
    return Document.of(kind, lambda: _running_text(_read(data)))


def open_hwp(data: bytes) -> Document:
    def text() -> str:
        document = _read(data)
        if not document.file_header.is_track_change:
            return _running_text(document)
        before, after = (_running_text(_read(data, mode)) for mode in ("original", "final"))
        changes = difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
        lines = [line for line in list(changes)[2:] if not line.startswith("@@")]
        return "\n".join([after, "[Tracked changes, accepted above; authors not shown]", *lines])

    return Document.of("Hangul", text)


def open_hwpx(archive: zipfile.ZipFile) -> Document:
    return Document.of("Hangul", lambda: _running_text(_read(_with_changes_shown(archive))))


def open_ppt(data: bytes) -> Document:
    return _slides(_read(data), {})


def open_pptx(data: bytes, archive: zipfile.ZipFile) -> Document:
    paths = [path for path in archive.namelist() if re.fullmatch(r"ppt/slides/[^/]+\.xml", path)]
    return _slides(_read(data), {path: _slide_remarks(archive, path) for path in paths})


def _slide_remarks(archive: zipfile.ZipFile, path: str) -> list[str]:
    """What dochan leaves out: that a slide is hidden, and the threaded kind of comment."""
    remarks = ["[Hidden slide]"] if parse(archive, path).get("show") in ("0", "false") else []
    for part in related(archive, path, "comments").values():
        names = {each.get("id"): each.get("name") for each in parse(archive, "ppt/authors.xml")}
        for comment in parse(archive, part).iter("{*}cm", "{*}reply"):
            mark = marks.by("comment", names.get(comment.get("authorId")))
            remarks += [
                marks.marked(paragraphs(body), mark) for body in comment.findall("{*}txBody")
            ]
    return remarks


def _read(data: bytes, revisions: str = "preserve") -> Any:
    with tempfile.TemporaryDirectory(prefix="document-") as folder:  # it takes only a path
        Path(folder, "file").write_bytes(data)
        document = Dochan(str(Path(folder, "file")), revision_mode=revisions).doc
    if document.file_header and document.file_header.is_drm:
        raise Unreadable(LOCKED)
    if not any(section.elements for section in document.sections):  # it never raises
        if any("암호" in error for error in _errors(document)):  # "password"
            raise Unreadable(PROTECTED)
        raise Unreadable(DAMAGED if document.errors else "is blank, or is damaged.")
    return document


def _errors(document: Any) -> list[str]:
    return [error for error in document.errors if error.startswith("ERR")]


def _losses(document: Any) -> str:
    errors = _errors(document)
    return f"\n[Part of the file could not be read: {errors[0][:200]}]" if errors else ""


def _with_changes_shown(archive: zipfile.ZipFile) -> bytes:
    """dochan would run the deleted text and the inserted text together."""
    head = parse(archive, "Contents/header.xml")
    names = {each.get("id"): each.get("name") for each in head.iter("{*}trackChangeAuthor")}
    authors = {
        each.get("id"): names.get(each.get("authorID")) for each in head.iter("{*}trackChange")
    }
    roots = {}
    for path in archive.namelist() if authors else ():
        if re.fullmatch(r"Contents/section\d+\.xml", path):
            roots[path] = parse(archive, path)
            for word, what in _HWPX_CHANGES.items():
                for edge in roots[path].iter(f"{{*}}{word}Begin", f"{{*}}{word}End"):
                    opening, closing = marks.by(what, authors.get(attribute(edge, "TcId")))
                    sign = opening if tag(edge).endswith("Begin") else closing
                    edge.tail = sign + (edge.tail or "")
    return rewritten(archive, roots)


def _running_text(document: Any) -> str:
    return "\n".join(_text(each.elements) for each in document.sections) + _losses(document)


def _slides(document: Any, remarks: dict[str, list[str]]) -> Document:
    def section(index: int) -> Section:
        slide = document.sections[index]
        lines = list(remarks.get(_path(slide), ()))
        lines.append(_text(each for each in slide.elements if "notes" not in _path(each)))
        if notes := _text(each for each in slide.elements if "notes" in _path(each)):
            lines += ["[Notes]", notes]
        return Section("\n".join(filter(None, lines)) + (_losses(document) if index == 0 else ""))

    return Document(kind="PowerPoint", unit="slide", count=len(document.sections), section=section)


def _path(element: Any) -> str:
    return getattr(getattr(element, "provenance", None), "path", None) or ""


def _text(elements: Iterable[Any]) -> str:
    texts = (_element(each) for each in elements if _path(each) not in _PROPERTIES)
    return marks.joined("\n".join(filter(str.strip, texts)).strip("\n"))


def _element(element: Any) -> str:
    """Not its own Markdown, which drops strike-outs and superscripts inside tables."""
    if isinstance(element, Table):
        rows = [row_text(_text(cell.paragraphs) for cell in row) for row in element.rows]
        return "\n".join(["", *filter(None, [_text(element.caption), *rows]), ""])
    if isinstance(element, Equation):
        return f"${element.latex or element.script}$"
    if isinstance(element, Image):
        shown = "" if element.inline_reference else marks.picture(element.alt_text)
        return shown + _text(element.caption)
    if isinstance(element, Footnote | HeaderFooter):
        number = getattr(element, "number", 0)
        what = f"{element.type} {number}" if number else element.type
        return marks.marked(
            _text(element.paragraphs), marks.by(what, getattr(element, "author", ""))
        )
    text = "".join(map(_run, element.runs))
    return f"{'#' * element.heading_level} {text}" if element.heading_level and text else text


def _run(run: Any) -> str:
    if run.equation:
        return _element(run.equation)
    if run.note_ref:
        return f"[^{run.note_ref}]"
    text = str(run.text)
    styles = {marks.STRUCK: run.strikeout, marks.RAISED: run.superscript}
    for mark, applies in (styles | {marks.LOWERED: run.subscript}).items():
        if applies:
            text = marks.marked(text, mark)
    return f"{text} ({run.link})" if run.link and run.link != text.strip() else text
