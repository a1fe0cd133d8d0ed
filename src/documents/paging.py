"""Cuts a document into reads. A `start` is `section` or `section:character`, such as `3:1200`."""

import re

from msgspec import Struct

from src.core.files import FileError
from src.core.messages import Image
from src.core.text import shorten
from src.documents import marks
from src.documents.document import Document, Reading, Section, Unreadable
from src.documents.formats import open_document


class Limits(Struct, frozen=True):
    chars: int
    pages: int
    scans: int


def excerpt(
    name: str, data: bytes, start: str, limits: Limits, as_pictures: bool = False
) -> Reading:
    document = open_document(name, data)
    first, offset = _position(start, document)
    index, end = first, min(document.count, first + limits.pages)
    shown: list[str] = []
    images: list[Image] = []
    room, left, hint = limits.chars, 0, ""
    while index < end:
        label = _label(document, index, offset)
        wants_rows = index == first and ":" in start
        if not wants_rows and (description := document.describe(index, room - len(label))):
            label += f'[Too long to show, so described. To read its rows: start="{index + 1}:0".]\n'
            if shown and len(label + description) > room:
                break
            shown.append(label + shorten(description, room - len(label)))
            room -= len(shown[-1]) + 1
            index += 1
            continue
        section = document.section(index)
        if offset > len(section.text):
            raise Unreadable(f"has nothing at start={start!r}: that is past the end.")
        rest = len(section.text) - offset
        # Rather than split an ordinary page, leave it to the next read.
        if shown and len(label) + rest > room and (rest < limits.chars // 4 or room < 200):
            break
        if section.draw and offset == 0 and (section.is_scan or as_pictures):
            drawn = section.draw() if len(images) < limits.scans else ()
            if not drawn or (shown and len(images) + len(drawn) > limits.scans):
                break
            numbers = ", ".join(str(len(images) + n + 1) for n in range(len(drawn)))
            label += f"[Shown as a picture: number {numbers} of this file.]\n"
            images += drawn
        piece = _piece(section.text, offset, max(1, room - len(label)))
        length = len(piece)
        if as_pictures and section.pictures:
            piece, length, drawn = _with_pictures(piece, section, len(images), limits.scans)
            images += drawn
        elif section.pictures and marks.PICTURE.search(piece):
            hint = "\n[To see its pictures, read it with as_pictures.]"
        shown.append(label + piece)
        room -= len(shown[-1]) + 1
        if left := rest - length:
            offset += length
            break
        index, offset = index + 1, 0
    ending = _what_is_left(document, index, offset, left) if index < document.count else ""
    body = "\n".join(shown) or ("[It begins with a scan.]" if ending else "[It holds no text.]")
    if start and not ending:
        ending = "\n[That is the end.]"
    return Reading(f"{_heading(name, document)}\n{body}{hint}{ending}", tuple(images))


def whole(name: str, data: bytes) -> str:
    document = open_document(name, data)
    if document.source is not None:
        return document.source
    texts = []
    for index in range(document.count):
        section = document.section(index)
        note = "[A scan or picture, whose words are not in this text.]\n" if section.is_scan else ""
        texts.append(_label(document, index) + note + section.text)
    return "\n".join(texts)


def _position(start: str, document: Document) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?::(\d{1,12}))?", start.strip() or "1")
    if not match or int(match[1]) > max(1, document.count):
        hint = f", or a {document.unit} number up to {document.count}" if document.unit else ""
        raise Unreadable(f"has no start={start[:30]!r}. Give the one that a read ended with{hint}.")
    return max(0, int(match[1]) - 1), int(match[2] or 0)


def _piece(text: str, offset: int, room: int) -> str:
    piece = text[offset : offset + room]
    line_end = piece.rfind("\n") + 1
    return piece[:line_end] if offset + room < len(text) and line_end > room * 0.8 else piece


def _with_pictures(
    piece: str, section: Section, before: int, limit: int
) -> tuple[str, int, list[Image]]:
    """The piece up to the first picture too many, how much of it that is, and its pictures."""
    from src.images.prepare import prepare_pages

    images: list[Image] = []
    places: dict[bytes, str] = {}  # so that a logo on every page is shown once
    texts: list[str] = []
    end = 0
    for mark in marks.PICTURE.finditer(piece):
        data = b"".join(section.pictures[int(mark[1]) - 1 : int(mark[1])])
        if data not in places:
            if before + len(images) >= limit:
                return "".join(texts) + piece[end : mark.start()], mark.start(), images
            try:
                prepared = prepare_pages("picture", data, 1)
                images += prepared.images
                places[data] = " ".join(
                    [f"shown as number {before + len(images)}", *prepared.notes]
                )
            except FileError:  # such as a drawing in Windows' own format
                places[data] = "unreadable"
        texts += [piece[end : mark.start()], f"[picture {mark[1]}, {places[data]}"]
        end = mark.end()
    return "".join(texts) + piece[end:], len(piece), images


def _heading(name: str, document: Document) -> str:
    about = document.kind
    if document.unit:
        about += f", {document.count:,} {document.unit}{'' if document.count == 1 else 's'}"
    titles = ", ".join(f"{n} {title}" for n, title in enumerate(document.titles, 1))
    if document.count > 1 and (contents := document.contents or titles):
        about += f": {shorten(contents, 1500)}"
    return f"[{name[:255]}: {about}]"


def _label(document: Document, index: int, offset: int = 0) -> str:
    if not document.unit:
        return ""
    title = f": {document.titles[index][:150]}" if document.titles else ""
    return f"--- {document.unit.title()} {index + 1}{title}{', continued' if offset else ''} ---\n"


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
