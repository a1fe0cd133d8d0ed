"""PDF. PDFium reads and draws the pages; pypdf reads what was typed into forms and comments."""

import functools
import io
import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from src.core.messages import Image
from src.documents import marks
from src.documents.document import PROTECTED, Document, Section, Unreadable
from src.documents.pdf_text import page_bounds, page_text

if TYPE_CHECKING:
    from pypdf import PdfReader

SCAN_PIXELS = 1600  # on the long side; even pure noise then stays under 3.5 MB as JPEG
MAX_PICTURE_PIXELS = 150_000_000
_STAMP_CHARS = 200  # scanners add a line or two of real text to a page
_MAX_OBJECTS = 5000  # more is a drawing, and slow to go through
_FIGURE_SHARE = 0.05  # of the page; less is a logo
# What comes out of a font that does not say which letters its shapes are.
_UNMAPPED = re.compile(r"[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def open_pdf(data: bytes) -> Document:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(PROTECTED) from None
        raise

    @functools.cache
    def reader() -> "PdfReader":
        from pypdf import PdfReader

        return PdfReader(io.BytesIO(data))

    def section(index: int) -> Section:
        try:
            page = pdf[index]
        except pdfium.PdfiumError:
            return Section("[This page is damaged.]")
        objects = list(itertools.islice(page.get_objects(), _MAX_OBJECTS))
        pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
        paths = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH]
        text, is_marked = page_text(page, paths)
        notes = _annotations(reader, index) if _is_annotated(page) else []
        if not is_marked or len(objects) == _MAX_OBJECTS:
            notes.append("[Strike-outs may be unmarked here. To see them, read with as_pictures.]")
        if any(w * h > MAX_PICTURE_PIXELS for w, h in (each.get_px_size() for each in pictures)):
            notes.append("[A picture on this page unpacks to a huge size, and is left out.]")
            return Section("\n".join([text, *notes]).strip())
        covered = sum(map(_area, pictures)) / (page.get_width() * page.get_height())
        is_scan = _is_scan(page, text, covered)
        if not is_scan and covered > _FIGURE_SHARE:
            notes.append("[This page also has pictures. To see it, read it with as_pictures.]")
        return Section("\n".join([text, *notes]).strip(), functools.partial(_draw, page), is_scan)

    return Document(kind="PDF", unit="page", count=len(pdf), section=section)


def _area(picture: Any) -> float:
    left, bottom, right, top = page_bounds(picture)
    return (right - left) * (top - bottom)


def _is_scan(page: Any, text: str, covered: float) -> bool:
    if not text.strip():  # letters may also have been turned into outlines
        return bool(raw.FPDFPage_CountObjects(page))
    if len(_UNMAPPED.findall(text)) * 4 > len(text):
        return True
    return len(text.strip()) < _STAMP_CHARS and covered > 0.25


def _draw(page: Any) -> list[Image]:
    picture = page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil()
    picture.convert("RGB").save(output := io.BytesIO(), "JPEG", quality=80)
    return [Image(output.getvalue(), "image/jpeg")]


def _is_annotated(page: Any) -> bool:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if subtype != raw.FPDF_ANNOT_LINK:
            return True
    return False


def _annotations(reader: Callable[[], "PdfReader"], index: int) -> list[str]:
    lines = []
    try:
        for reference in reader().pages[index].annotations or ():
            note = reference.get_object()
            if note.get("/Subtype") == "/Widget":
                value = note.get_inherited("/V")
                if isinstance(value, str | list) and value:
                    label = note.get_inherited("/TU") or note.get_inherited("/T")
                    lines.append(f"[Form field {label}: {str(value).removeprefix('/')}]")
            elif "/Contents" in note and note["/Contents"] and note.get("/Subtype") != "/Link":
                lines.append(
                    marks.marked(str(note["/Contents"]), marks.by("comment", note.get("/T")))
                )
    except Exception:  # pypdf forgives less than PDFium, and the page's text is still good
        lines.append("[The form fields and comments of this page cannot be read.]")
    return list(dict.fromkeys(lines))
