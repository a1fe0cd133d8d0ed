"""Tells the format from the content. Names mislead: many an exported `.xls` is HTML or CSV.

Each format's module is imported when a file needs it, so that a PDF does not wait for the others.
"""

import io
import re
import zipfile

from msgspec.structs import replace

from src.core.text import decode_with_encoding
from src.documents.bundle import Allowance, Member, open_bundle, unpack
from src.documents.document import LOCKED, PROTECTED, Document, Section, Unreadable

MAX_UNPACKED_BYTES = 300 << 20
MAX_XML_BYTES = 60 << 20  # held as a tree, unlike a workbook's
MAX_ARCHIVE_ENTRIES = 20_000
_SUPPORTED = "PDF, Office, OpenDocument, Hangul, RTF, mail, zip, HTML and text files can be read."
_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\0...ftyp(hei|mif|avif)"
_REFUSED = {
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|EGGA\0|ALZ\x01|.{257}ustar[\0 ]": (
        "is an archive of a kind that is not supported. Ask for a .zip, or for the files in it."
    ),
    rb"\0...ftyp|ID3[\2-\4]|RIFF....(WAVE|AVI )|OggS\0|fLaC\0|\x1aE\xdf\xa3": (
        "is audio or video. It can be heard only as an attachment of its own, named as such."
    ),
    rb"HWP Document File V": "is in the format of Hangul 97 or older. Ask for it as .hwpx or PDF.",
    rb"SCDSA\d|.{0,4}DRMONE|<## NASCA DRM": LOCKED,
}
_BINARY_NAMES = (".pdf", ".docx", ".xlsx", ".pptx", ".hwpx", ".hwp", ".ppt", ".msg", ".zip")
_SHEET_NAMES = (".csv", ".tsv", ".xls", ".xlsx")
_PAGE_NAMES = (".html", ".htm", ".xhtml", ".xls", ".xlsx", ".doc")
_MAIL_NAMES = (".eml", ".mht", ".mhtml")


def open_document(name: str, data: bytes, allowance: Allowance | None = None) -> Document:
    """`allowance` is what is left of it, for a file that came out of another."""
    allowance = allowance or Allowance()
    if not data:
        raise Unreadable("is empty.")
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _open_zip(data, allowance)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _open_compound(data, allowance)
    # Some servers put bytes before the header, but a text may also just mention it.
    if data.startswith(b"%PDF-") or (b"%PDF-" in data[:1024] and b"endobj" in data):
        from src.documents.pdf import open_pdf

        return open_pdf(data)
    if data.startswith(b"{\\rtf"):
        from src.documents.rtf import open_rtf

        return open_rtf(data)
    if re.match(_PICTURE, data, re.DOTALL):
        return _open_picture(name, data)
    for signature, reason in _REFUSED.items():
        if re.match(signature, data, re.DOTALL):
            raise Unreadable(reason)
    # Wikis export a ".doc" that is a web page in a mail's envelope.
    is_export = name.lower().endswith((".doc", ".xls")) and b"MIME-Version:" in data[:1000]
    if is_export or name.lower().endswith(_MAIL_NAMES):
        from src.documents.mail import read_eml

        return _bundle("mail", read_eml(data), allowance)
    return _open_text(name.lower(), data)


def _bundle(kind: str, members: list[Member], allowance: Allowance) -> Document:
    return open_bundle(kind, members, allowance, open_document)


def _open_picture(name: str, data: bytes) -> Document:
    from src.core.files import FileError
    from src.images.prepare import MAX_SLICES, count_pages, prepare_page

    def section(index: int) -> Section:
        try:
            page = prepare_page(name, data, index, MAX_SLICES)
        except FileError as error:
            return Section(f"[{error}]")
        return Section("\n".join(page.notes), lambda: page.images, is_scan=True)

    pages = count_pages(name, data)
    unit = "page" if pages > 1 else "picture"
    return Document(kind="picture", unit=unit, count=pages, section=section)


def _open_zip(data: bytes, allowance: Allowance) -> Document:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries, names = archive.infolist(), set(archive.namelist())
    size = sum(entry.file_size for entry in entries)
    if size > MAX_UNPACKED_BYTES or len(entries) > MAX_ARCHIVE_ENTRIES:
        raise Unreadable(
            f"unpacks to {size >> 20:,} MB in {len(entries):,} parts, and the limit is "
            f"{MAX_UNPACKED_BYTES >> 20} MB in {MAX_ARCHIVE_ENTRIES:,}."
        )
    if any(entry.flag_bits & 1 for entry in entries):
        raise Unreadable(PROTECTED)
    manifest = archive.read("META-INF/manifest.xml") if "META-INF/manifest.xml" in names else b""
    if b"encryption-data" in manifest:
        raise Unreadable(PROTECTED)
    if "Index/Document.iwa" in names:
        raise Unreadable("is an iWork file, which is not supported. Ask for a PDF.")
    folders = {name.partition("/")[0] for name in names if "[Content_Types].xml" in names}
    if "xl" in folders or b"opendocument.spreadsheet" in manifest[:1000]:
        from src.documents.sheets.workbook import open_workbook

        return open_workbook(data, archive)
    is_opendocument = bool(manifest) and "content.xml" in names
    if not (folders & {"word", "ppt"} or is_opendocument or "Contents/section0.xml" in names):
        return _bundle("zip archive", unpack(archive), allowance)
    if sum(entry.file_size for entry in entries if entry.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise Unreadable(f"unpacks to more than the limit of {MAX_XML_BYTES >> 20} MB of text.")
    if "word" in folders:
        from src.documents.word import open_docx

        return open_docx(archive)
    if is_opendocument:
        from src.documents.opendocument import open_opendocument

        return open_opendocument(archive)
    if "ppt" in folders:
        from src.documents.slides import open_pptx

        return open_pptx(data, archive)
    from src.documents.hangul import open_hwpx

    return open_hwpx(archive)


def _open_compound(data: bytes, allowance: Allowance) -> Document:
    """The container of Office before 2007, of Outlook, of HWP, and of a locked Office file."""
    import olefile  # type: ignore[import-untyped]

    has = olefile.OleFileIO(io.BytesIO(data)).exists
    if has("\tDRMContent") or has("\x06DataSpaces/TransformInfo/DRMEncryptedTransform"):
        raise Unreadable(LOCKED)
    if has("EncryptedPackage"):
        raise Unreadable(PROTECTED)
    if has("Workbook") or has("Book"):
        from src.documents.sheets.xls import open_xls

        return open_xls(data)
    if has("__properties_version1.0"):
        from src.documents.mail import read_msg

        return _bundle("mail", read_msg(data), allowance)
    if has("WordDocument"):
        from src.documents.word97 import open_doc

        return open_doc(data)
    if has("PowerPoint Document"):
        from src.documents.slides import open_ppt

        return open_ppt(data)
    if has("FileHeader"):
        from src.documents.hangul import open_hwp

        return open_hwp(data)
    raise Unreadable(f"is damaged, or of a type that is not supported. {_SUPPORTED}")


def _open_text(name: str, data: bytes) -> Document:
    try:
        text, encoding = decode_with_encoding(data)
    except ValueError as error:
        if name.endswith(_BINARY_NAMES):
            raise Unreadable("is damaged, or locked by DRM software.") from None
        raise Unreadable(
            f"is not supported: it is {error}. Ask for text saved as UTF-8. {_SUPPORTED}"
        ) from None
    document = _open_decoded(name, text.replace("\r\n", "\n").replace("\r", "\n"))
    if encoding == "utf-8":
        return document
    doubt = "" if encoding.startswith("utf") else " (if it looks garbled, ask for UTF-8)"
    return replace(document, kind=f"{document.kind}, read as {encoding}{doubt}")


def _open_decoded(name: str, text: str) -> Document:
    # Source that merely holds tags, such as a template, is shown as it is. A canvas has no suffix.
    is_source = re.search(r"\.[a-z]{1,10}$", name) and not name.endswith(_PAGE_NAMES)
    page = r"\s*<(!doctype html|html)" if is_source else r"\s*<(!|\?xml|h[1-6]\b|html|head|body"
    if re.match(page if is_source else page + r"|meta|div|p\b|table|style)", text, re.IGNORECASE):
        from src.documents.html import open_html

        return open_html(text, as_sheets=name.endswith(_SHEET_NAMES))
    if name.endswith(_SHEET_NAMES):
        from src.documents.delimited import open_delimited

        return open_delimited(text)
    return Document.of("text", lambda: text)
