"""Text from dochan's model of a document. Its OCR option stays off."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dochan import Dochan  # type: ignore[import-untyped]
from dochan.model.equation import Equation  # type: ignore[import-untyped]
from dochan.model.header_footer import Footnote, HeaderFooter  # type: ignore[import-untyped]
from dochan.model.image import Image  # type: ignore[import-untyped]
from dochan.model.table import Table  # type: ignore[import-untyped]

from src.documents import marks
from src.documents.document import DAMAGED, LOCKED, PROTECTED, Section, Unreadable, row_text

_PROPERTIES = ("docProps/core.xml", "\x05SummaryInformation")


def load(data: bytes, revisions: str = "preserve") -> Any:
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


def losses(document: Any) -> str:
    errors = _errors(document)
    return f"\n[Part of the file could not be read: {errors[0][:200]}]" if errors else ""


def running_text(document: Any) -> Section:
    pictures = numbered_pictures(document)
    text = "\n".join(text_of(each.elements) for each in document.sections)
    return Section(text + losses(document), pictures=pictures)


def numbered_pictures(document: Any) -> list[bytes]:
    """Also gives each picture the number that its mark will have."""
    pictures = document.find_all("image")
    for number, picture in enumerate(pictures, 1):
        picture.number = number
    return [picture.image_data for picture in pictures]


def path_of(element: Any) -> str:
    return getattr(getattr(element, "provenance", None), "path", None) or ""


def text_of(elements: Iterable[Any]) -> str:
    texts = (_element(each) for each in elements if path_of(each) not in _PROPERTIES)
    return marks.joined("\n".join(filter(str.strip, texts)).strip("\n"))


def _element(element: Any) -> str:
    """Not its own Markdown, which drops strike-outs and superscripts inside tables."""
    if isinstance(element, Table):
        rows = [row_text(text_of(cell.paragraphs) for cell in row) for row in element.rows]
        return "\n".join(["", *filter(None, [text_of(element.caption), *rows]), ""])
    if isinstance(element, Equation):
        return f"${element.latex or element.script}$"
    if isinstance(element, Image):
        return marks.picture(element.alt_text, getattr(element, "number", None)) + text_of(
            element.caption
        )
    if isinstance(element, Footnote | HeaderFooter):
        number = getattr(element, "number", 0)
        what = f"{element.type} {number}" if number else element.type
        return marks.marked(
            text_of(element.paragraphs), marks.by(what, getattr(element, "author", ""))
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
