"""Sample files, built at run time."""

import io
import zipfile
from xml.sax.saxutils import escape


def _saved(save):
    save(output := io.BytesIO())
    return output.getvalue()


def archive(entries: dict[str, bytes | str]) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in entries.items():
            file.writestr(name, content)
    return output.getvalue()


def edited(data: bytes, entry: str, old: str, new: str) -> bytes:
    """A zipped file with a piece of one entry replaced."""
    file = zipfile.ZipFile(io.BytesIO(data))
    entries = {name: file.read(name) for name in file.namelist()}
    assert old.encode() in entries[entry]
    return archive(entries | {entry: entries[entry].replace(old.encode(), new.encode(), 1)})


def pdf(pages: list[str]) -> bytes:
    """Real text, Korean included, in one of the fonts that a PDF need not embed."""
    streams = []
    for page in pages:
        lines = "".join(f"<{line.encode('utf-16-be').hex()}> Tj T* " for line in page.split("\n"))
        streams.append(f"BT /F1 5 Tf 8 TL 20 820 Td {lines}ET".encode() if page else b"")
    return pdf_of_streams(streams)


def pdf_of_streams(streams: list[bytes], filters: str = "") -> bytes:
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(streams)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(streams)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type0/BaseFont/HYGoThic-Medium/Encoding/UniKS-UCS2-H"
        b"/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HYGoThic-Medium"
        b"/CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)/Supplement 1>>>>]>>",
    ]
    for stream in streams:
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F1 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Length %d/Filter[%s]>>\nstream\n%s\nendstream"
            % (len(stream), filters.encode(), stream),
        ]
    body, index = bytearray(b"%PDF-1.7\n"), b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))
    return bytes(body) + b"xref\n0 %d\n" % size + index + trailer


def locked_pdf(pages: list[str], password: str) -> bytes:
    """With an empty `password`, it has only an owner's, and opens without one."""
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(pdf(pages)))
    writer.encrypt(password, "owner", algorithm="AES-128")
    return _saved(writer.write)


def scanned_pdf(pages: int = 1, colour: str = "navy") -> bytes:
    from PIL import Image

    first, *rest = [Image.new("RGB", (620, 877), colour) for _ in range(pages)]
    return _saved(lambda output: first.save(output, "PDF", save_all=True, append_images=rest))


def xlsx(rows, edit=lambda book: None) -> bytes:
    """`rows` is a list of rows, or a dict of such lists by sheet name."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for title, content in (rows if isinstance(rows, dict) else {"Sheet1": rows}).items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    edit(book)
    return _saved(book.save)


def docx(blocks: list, edit=lambda document: None) -> bytes:
    """A block is a paragraph's text, or a table's rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        else:
            _fill(document.add_table(len(block), len(block[0])), block)
    edit(document)
    return _saved(document.save)


def pptx(slides: list[tuple[str, str]], edit=lambda deck: None) -> bytes:
    """A slide is its title and its notes."""
    from pptx import Presentation

    deck = Presentation()
    for title, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    edit(deck)
    return _saved(deck.save)


def _fill(table, rows):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).text = text


def hwpx(blocks: list) -> bytes:
    """Blocks as for `docx`."""

    def paragraph(block):
        if isinstance(block, str):
            return f"<hp:p><hp:run><hp:t>{escape(block)}</hp:t></hp:run></hp:p>"
        rows = "".join(
            "<hp:tr>{}</hp:tr>".format(
                "".join(
                    f"<hp:tc><hp:subList>{paragraph(text)}</hp:subList>"
                    f'<hp:cellAddr colAddr="{x}" rowAddr="{y}"/></hp:tc>'
                    for x, text in enumerate(row)
                )
            )
            for y, row in enumerate(block)
        )
        return f"<hp:p><hp:run><hp:tbl>{rows}</hp:tbl></hp:run></hp:p>"

    section = (
        '<hs:sec xmlns:hs="http://www.hancom.co.kr/hwpml/2011/section" '
        'xmlns:hp="http://www.hancom.co.kr/hwpml/2011/paragraph">'
        f"{''.join(map(paragraph, blocks))}</hs:sec>"
    )
    return archive({"mimetype": "application/hwp+zip", "Contents/section0.xml": section})
