"""Cuts a document into reads. A `start` is `section` or `section:character`, such as `3:1200`."""

import re

from src.core.messages import Image
from src.documents.document import Document, Reading, Unreadable
from src.documents.formats import open_document


def excerpt(
    name: str, data: bytes, start: str, max_chars: int, max_pages: int, max_scans: int
) -> Reading:
    document = open_document(name, data)
    index, offset = _position(start, document)
    end = min(document.count, index + max_pages)
    shown: list[str] = []
    images: list[Image] = []
    room, left = max_chars, 0
    while index < end:
        section = document.section(index)
        if offset > len(section.text):
            raise Unreadable(f"has nothing at start={start!r}: that is past the end.")
        label = _label(document, index, offset)
        scan = section.scan if offset == 0 else None
        rest = len(section.text) - offset
        # Rather than split an ordinary page, leave it to the next read.
        deferred = len(label) + rest > room and (rest < max_chars // 4 or room < 200)
        if shown and (deferred or (scan and len(images) >= max_scans)):
            break
        if scan:
            images.append(scan())
            label += f"[A scan: see its picture, number {len(images)} of this file.]\n"
        piece = _piece(section.text, offset, max(1, room - len(label)))
        shown.append(label + piece)
        room -= len(shown[-1]) + 1
        if left := rest - len(piece):
            offset += len(piece)
            break
        index, offset = index + 1, 0
    body = "\n".join(shown) or "[It holds no text.]"
    ending = _what_is_left(document, index, offset, left) if index < document.count else ""
    if start and not ending:
        ending = "\n[That is the end.]"
    return Reading(f"{_heading(name, document)}\n{body}{ending}", tuple(images))


def whole(name: str, data: bytes) -> str:
    document = open_document(name, data)
    return "\n".join(_label(document, i) + document.section(i).text for i in range(document.count))


def _position(start: str, document: Document) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?::(\d{1,12}))?", start.strip() or "1")
    if not match or int(match[1]) > document.count:
        hint = f", or a {document.unit} number up to {document.count}" if document.unit else ""
        raise Unreadable(f"has no start={start[:30]!r}. Give the one that a read ended with{hint}.")
    return max(0, int(match[1]) - 1), int(match[2] or 0)


def _piece(text: str, offset: int, room: int) -> str:
    piece = text[offset : offset + room]
    line_end = piece.rfind("\n") + 1
    return piece[:line_end] if offset + room < len(text) and line_end > room * 0.8 else piece


def _heading(name: str, document: Document) -> str:
    about = document.kind
    if document.unit:
        about += f", {document.count:,} {document.unit}{'s' * (document.count != 1)}"
    if document.count > 1 and document.titles:
        titles = ", ".join(f"{n} {title}" for n, title in enumerate(document.titles, 1))
        about += f": {titles[:1500]}{'...' * (len(titles) > 1500)}"
    return f"[{name[:255]}: {about}]"


def _label(document: Document, index: int, offset: int = 0) -> str:
    if not document.unit:
        return ""
    title = f": {document.titles[index][:100]}" if document.titles else ""
    return f"--- {document.unit.title()} {index + 1}{title}{', continued' * bool(offset)} ---\n"


def _what_is_left(document: Document, index: int, offset: int, characters: int) -> str:
    left = []
    if characters:
        where = f" of {document.unit} {index + 1}" if document.unit else ""
        left.append(f"{characters:,} characters{where}")
    first = index + 1 + bool(characters)
    if first == document.count:
        left.append(f"{document.unit} {first}")
    elif first < document.count:
        left.append(f"{document.unit}s {first} to {document.count}")
    start = f"{index + 1}:{offset}" if offset else index + 1
    return f'\n[Cut at the limit. Left: {" and ".join(left)}. Read on with start="{start}".]'
