"""Hangul's `.hwp` and `.hwpx`. dochan would run deleted text and inserted text together."""

import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator

from dochan import cfb  # type: ignore[import-untyped]
from dochan.hwp.doc_info import DocInfoParser  # type: ignore[import-untyped]
from dochan.hwp.records.para_text import parse_para_text  # type: ignore[import-untyped]
from msgspec.structs import replace

from src.documents import marks
from src.documents.document import Document, Section
from src.documents.package import attribute, parse, rewritten, tag
from src.documents.via_dochan import load, running_text

_HWPX_CHANGES = {"insert": "inserted", "delete": "deleted"}
_HWP_CHANGES = {0x10: "inserted", 0x11: "deleted"}
_PARAGRAPH_RECORD, _TEXT_RECORD, _RANGES_RECORD = 66, 67, 70


def open_hwpx(archive: zipfile.ZipFile) -> Document:
    return Document(kind="Hangul", section=lambda _: running_text(load(_marked_hwpx(archive))))


def open_hwp(data: bytes) -> Document:
    return Document(kind="Hangul", section=lambda _: _read_hwp(data))


def _marked_hwpx(archive: zipfile.ZipFile) -> bytes:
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


def _read_hwp(data: bytes) -> Section:
    document = load(data)
    header = document.file_header
    if not header.is_track_change:
        return running_text(document)
    accepted = running_text(load(data, "final"))
    if header.is_distribution:  # its copy with the changes is encrypted
        lines = ["[Any tracked changes are accepted above. They and their authors are not shown.]"]
    elif lines := list(_changed_paragraphs(data, header.is_compressed)):
        lines.insert(0, "[Tracked changes are accepted above. These paragraphs have them:]")
    return replace(accepted, text="\n".join([accepted.text, *lines]))


def _changed_paragraphs(data: bytes, is_compressed: bool) -> Iterator[str]:
    """`ViewText` is a second copy of the body, in which ranges of the text refer to changes."""
    file, parser = cfb.OleFileIO(data), DocInfoParser()
    info = parser.parse_stream(file.openstream("DocInfo").read(), is_compressed)
    names = {number: each.name for number, each in enumerate(info.track_authors, 1) if each}
    authors = {id: names.get(each.author_id) for id, each in info.track_changes.items() if each}
    number, text = 0, b""
    while file.exists(path := f"ViewText/Section{number}"):
        body, number = file.openstream(path).read(), number + 1
        for kind, record in parser._read_all_records(
            zlib.decompress(body, -zlib.MAX_WBITS) if is_compressed else body
        ):
            if kind == _PARAGRAPH_RECORD:
                text = b""
            elif kind == _TEXT_RECORD:
                text = record
            elif kind == _RANGES_RECORD and (marked := _marked(text, record, authors)):
                yield marked


def _marked(record: bytes, ranges: bytes, authors: dict[int, str | None]) -> str:
    """Empty if no range is a change."""
    paragraph = parse_para_text(record)
    places, signs = paragraph["raw_to_text"], defaultdict[int, str](str)
    for start, end, reference in struct.iter_unpack("<III", ranges):
        if what := _HWP_CHANGES.get(reference >> 24):
            opening, closing = marks.by(what, authors.get(reference & 0xFFFFFF))
            first, last = (places[min(edge, len(places) - 1)] for edge in (start, end))
            signs[first] += opening
            signs[last] = closing + signs[last] if last > first else signs[last] + closing
    letters = enumerate([*paragraph["text"], ""])
    return "".join(signs.get(n, "") + letter for n, letter in letters).strip() if signs else ""
