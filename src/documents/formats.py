"""Tells the format from the content. Names mislead: many an exported `.xls` is HTML or CSV."""

import io
import re
import zipfile

from src.core.text import decode
from src.documents.document import PROTECTED, Document, Section, Unreadable

MAX_UNPACKED_BYTES = 300 << 20
MAX_XML_BYTES = 60 << 20  # held as a tree, unlike a workbook's
MAX_ARCHIVE_ENTRIES = 20_000
_SUPPORTED = "PDF, Word, Excel, PowerPoint, HWPX, CSV, HTML and text files can be read."
_PICTURE = "is a picture, not a document. Look at it with read_attached_images."
_ARCHIVE = "is an archive, which is not supported. Ask for the files in it."
_REFUSED = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\0...ftyp(hei|mif|avif)": _PICTURE,
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|EGGA\0|ALZ\x01|.{257}ustar[\0 ]": _ARCHIVE,
    rb"\0...ftyp|ID3[\2-\4]|RIFF....(WAVE|AVI )|OggS\0|\x1aE\xdf\xa3": (
        f"is audio or video, which is not supported. {_SUPPORTED}"
    ),
    rb"\{\\rtf": "is RTF, which is not supported. Ask for it as .docx or PDF.",
    rb"HWP Document File V": "is in the old Hangul format. Ask for it as .hwpx or PDF.",
    rb"SCDSA\d|.{0,4}DRMONE|<## NASCA DRM": "is locked by DRM software. Ask for an unlocked copy.",
}
_OLD_FORMATS = {
    "EncryptedPackage": PROTECTED,
    "HwpSummaryInformation": "is in the old Hangul format (.hwp). Ask for it as .hwpx or PDF.",
    "PowerPoint Document": "is in the old PowerPoint format (.ppt). Ask for it as .pptx or PDF.",
    "WordDocument": "is in the old Word format (.doc). Ask for it as .docx or PDF.",
}
_BINARY_NAMES = (".pdf", ".docx", ".xlsx", ".pptx", ".hwpx")
_PAGE_NAMES = (".html", ".htm", ".xhtml", ".xls", ".doc", ".canvas")


def open_document(name: str, data: bytes) -> Document:
    if not data:
        raise Unreadable("is empty.")
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _open_zip(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _open_compound(data)
    # Some servers put bytes before the header, but a text may also just mention it.
    if data.startswith(b"%PDF-") or (b"%PDF-" in data[:1024] and b"endobj" in data):
        from src.documents.pdf import open_pdf

        return open_pdf(data)
    for signature, reason in _REFUSED.items():
        if re.match(signature, data, re.DOTALL):
            raise Unreadable(reason)
    return _open_text(name.lower(), data)


def _open_zip(data: bytes) -> Document:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries, names = archive.infolist(), set(archive.namelist())
    size = sum(entry.file_size for entry in entries)
    if size > MAX_UNPACKED_BYTES or len(entries) > MAX_ARCHIVE_ENTRIES:
        raise Unreadable(
            f"unpacks to {size >> 20:,} MB in {len(entries):,} parts, and the limit is "
            f"{MAX_UNPACKED_BYTES >> 20} MB in {MAX_ARCHIVE_ENTRIES:,}."
        )
    manifest = archive.read("META-INF/manifest.xml") if "META-INF/manifest.xml" in names else b""
    if b"encryption-data" in manifest or any(entry.flag_bits & 1 for entry in entries):
        raise Unreadable(PROTECTED)
    folders = {name.partition("/")[0] for name in names if "[Content_Types].xml" in names}
    if "xl" in folders or b"opendocument.spreadsheet" in manifest[:1000]:
        from src.documents.sheets import open_workbook

        return open_workbook(data, archive)
    if sum(entry.file_size for entry in entries if entry.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise Unreadable(f"unpacks to more than the limit of {MAX_XML_BYTES >> 20} MB of text.")
    from src.documents import office

    if "word" in folders:
        return office.open_word(data)
    if "ppt" in folders:
        return office.open_slides(data)
    if "Contents/section0.xml" in names:
        return office.open_hwpx(archive)
    if "content.xml" in names or "Index/Document.iwa" in names:
        raise Unreadable("is an OpenDocument or iWork file, which is not supported. Ask for a PDF.")
    raise Unreadable(_ARCHIVE)


def _open_compound(data: bytes) -> Document:
    """The container of Office before 2007, of HWP, and of any Office file with a password."""
    streams = [*_OLD_FORMATS, "Workbook", "Book"]
    places = {data.find(f"{stream}\0".encode("utf-16-le")): stream for stream in streams}
    places.pop(-1, None)
    if not places:
        raise Unreadable(f"is damaged, or of a type that is not supported. {_SUPPORTED}")
    # The file's own stream is listed before those of anything embedded in it.
    if reason := _OLD_FORMATS.get(places[min(places)]):
        raise Unreadable(reason)
    from src.documents.sheets import open_workbook

    return open_workbook(data, None)


def _open_text(name: str, data: bytes) -> Document:
    try:
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    except ValueError as error:
        if name.endswith(_BINARY_NAMES):
            raise Unreadable("is damaged, or locked by DRM software.") from None
        raise Unreadable(
            f"is not supported: it is {error}. Ask for text saved as UTF-8. {_SUPPORTED}"
        ) from None
    # Source that merely holds tags, such as a template, is shown as it is. A canvas has no suffix.
    is_source = re.search(r"\.[a-z]{1,10}$", name) and not name.endswith(_PAGE_NAMES)
    page = r"\s*<(!doctype html|html)" if is_source else r"\s*<(!|\?xml|h[1-6]\b|html|head|body"
    if re.match(page if is_source else page + r"|meta|div|p\b|table|style)", text, re.IGNORECASE):
        from src.documents.html import open_html

        return open_html(text)
    from src.documents.delimited import split

    return Document(kind="text", section=lambda _: Section(text), sheet=lambda _: split(text))
