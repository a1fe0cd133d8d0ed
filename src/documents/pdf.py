"""PDF. PDFium reads and draws the pages; pypdf reads what was typed into forms and comments."""

import functools
import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from src.core.messages import Image
from src.documents.document import PROTECTED, Document, Section, Unreadable

if TYPE_CHECKING:
    from pypdf import PdfReader

SCAN_PIXELS = 1600  # on the long side; even pure noise then stays under 3.5 MB as JPEG
MAX_PICTURE_PIXELS = 150_000_000
_STAMP_CHARS = 200  # scanners add a line or two of real text to a page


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
        # PDFium marks the hyphen at the end of a line with \x02.
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "-")
        notes = _annotations(reader, index) if _is_annotated(page) else []
        scan = None
        if len(text.strip()) < _STAMP_CHARS:
            pictures = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            if any(w * h > MAX_PICTURE_PIXELS for w, h in (p.get_px_size() for p in pictures)):
                notes.append("[A picture on this page unpacks to a huge size, and is left out.]")
            elif _is_scan(page, text, pictures):
                scan = functools.partial(_draw, page)
        return Section("\n".join([text, *notes]).strip(), scan)

    return Document(kind="PDF", unit="page", count=len(pdf), section=section)


def _is_scan(page: Any, text: str, pictures: list[Any]) -> bool:
    if not text.strip():  # letters may also have been turned into outlines
        return bool(raw.FPDFPage_CountObjects(page))
    boxes = [picture.get_bounds() for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _draw(page: Any) -> Image:
    picture = page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil()
    picture.convert("RGB").save(output := io.BytesIO(), "JPEG", quality=80)
    return Image(output.getvalue(), "image/jpeg")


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
                lines.append(f"[Comment: {note['/Contents']}]")
    except Exception:  # pypdf forgives less than PDFium, and the page's text is still good
        lines.append("[The form fields and comments of this page cannot be read.]")
    return list(dict.fromkeys(lines))
