"""Sample files, built at run time."""

import io
import struct
import zipfile
from email.message import EmailMessage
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


def hwpx(blocks: list, head: str = "<head/>") -> bytes:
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
    parts = {"Contents/header.xml": head, "Contents/section0.xml": section}
    return archive({"mimetype": "application/hwp+zip", **parts})


def eml(body: str, attachments: dict[str, bytes] = {}, html: str = "") -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "sales@example.com", "buyer@example.com", "견적"
    mail.set_content(body, cte="base64")
    if html:
        mail.add_alternative(html, subtype="html")
    for name, data in attachments.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def compound(tree: dict) -> bytes:
    """The container of old Office files. A value is a stream's bytes, under 4 KB, or a dict."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries, stream, chain = [], bytearray(), []

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "next": free, "child": free, "at": end, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            previous, link = entry, "child"
            for child in sorted(content, key=lambda name: (len(name), name.upper())):
                previous[link] = len(entries)
                is_folder = isinstance(content[child], dict)
                previous, link = add(child, content[child], 1 if is_folder else 2), "next"
        elif content:
            entry.update(at=len(chain), size=len(content))
            stream.extend(content + bytes(-len(content) % 64))
            chain.extend([*range(len(chain) + 1, len(stream) // 64), end])
        return entry

    add("Root Entry", tree, 5).update(at=1, size=len(stream))
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            *(each["name"].encode("utf-16-le"), 2 * len(each["name"]) + 2, each["kind"], 1),
            *(free, each["next"], each["child"], each["at"], each["size"]),
        )
        for each in entries
    )
    small_table = struct.pack(f"<{len(chain)}I", *chain) + b"\xff" * (-4 * len(chain) % 512)
    table, starts, body = [0xFFFFFFFD], [], b""
    for part in (bytes(stream), small_table, directory):
        starts.append(len(table))
        body += part + bytes(-len(part) % 512)
        table += [*range(len(table) + 1, len(body) // 512 + 1), end]
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I",
        *(0x3E, 3, 0xFFFE, 9, 6, 0, 1, starts[2], 0, 4096),
        *(starts[1], len(small_table) // 512, end, 0, 0),
    )
    sectors = struct.pack(f"<{len(table)}I", *table)
    return head.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + body


def hwp(text: str, flags: int = 0, changes: tuple[tuple[int, int, int, str], ...] = ()) -> bytes:
    """One paragraph. The flag 2 stands for a password, and 16 for DRM.

    A change has a start, an end, a kind (16 inserts, 17 deletes) and an author.
    """

    def record(tag, level, data):
        return struct.pack("<I", tag | level << 10 | len(data) << 20) + data

    def paragraph(text):
        head = record(66, 0, struct.pack("<I20x", len(text) + 1))
        return head + record(67, 1, f"{text}\r".encode("utf-16-le"))

    info, ranges, accepted = record(16, 0, struct.pack("<H24x", 1)), b"", list(text)
    for number, (start, end, kind, author) in enumerate(changes, 1):
        info += record(96, 1, struct.pack("<I6H10x", kind, 2026, 1, 2, 3, 4, number))
        info += record(
            97, 1, struct.pack("<I", len(author)) + author.encode("utf-16-le") + bytes(8)
        )
        ranges += struct.pack("<III", start, end, kind << 24 | number)
        if kind == 17:
            accepted[start:end] = [""] * (end - start)
    flags |= 1 << 14 if changes else 0
    head = b"HWP Document File".ljust(32, b"\0") + struct.pack("<II", 0x05000300, flags)
    return compound(
        {
            "FileHeader": head.ljust(256, b"\0"),
            "DocInfo": info,
            "BodyText": {"Section0": paragraph("".join(accepted))},
            "ViewText": {"Section0": paragraph(text) + record(70, 1, ranges)},
        }
    )


def msg(subject: str, body: str, attachment: tuple[str, bytes], inside: str = "") -> bytes:
    """With `inside`, the mail is attached to another that has this subject."""

    def storage(head, properties):
        streams = {}
        for id, value in properties.items():
            kind = {str: 0x1F, bytes: 0x102, int: 3}[type(value)]
            if kind != 3:
                data = value.encode("utf-16-le") if kind == 0x1F else value
                streams[f"__substg1.0_{id:04X}{kind:04X}"], value = data, len(data)
            head += struct.pack("<HHIQ", kind, id, 6, value)
        return streams | {"__properties_version1.0": head}

    attached = storage(bytes(8), {0x3705: 1, 0x3707: attachment[0], 0x3701: attachment[1]})
    head, folder = struct.pack("<8x4I", 0, 1, 0, 1), "__attach_version1.0_#00000000"
    if inside:
        item = storage(head, {0x37: subject, 0x1000: body}) | {folder: attached}
        attached = storage(bytes(8), {0x3705: 5}) | {"__substg1.0_3701000D": item}
        subject, body = inside, "See below."
    message = storage(head + bytes(8), {0x37: subject, 0x1000: body})
    return compound(message | {folder: attached})
