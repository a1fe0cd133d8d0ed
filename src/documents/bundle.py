"""A file that holds files: a zip archive, or a mail with its attachments. Read as one document."""

import contextlib
import functools
import unicodedata
import zipfile
from collections.abc import Callable

from msgspec import Struct

from src.core.text import decode
from src.documents.document import DAMAGED, Document, Section, Unreadable

MAX_FILES = 200
MAX_BYTES = 100 << 20
MAX_DEPTH = 3
_NAME_IS_UTF8 = 0x800


class Member(Struct, frozen=True):
    name: str
    size: int
    read: Callable[[], bytes]

    @classmethod
    def of(cls, name: str, data: bytes) -> "Member":
        return cls(name, len(data), lambda: data)


class Allowance:
    """One for a file and all the files in it, so that nesting does not multiply the limits."""

    def __init__(self) -> None:
        self.files, self.bytes, self.depth = MAX_FILES, MAX_BYTES, MAX_DEPTH


Opener = Callable[[str, bytes, Allowance], Document]


def unpack(archive: zipfile.ZipFile) -> list[Member]:
    return [
        Member(_name(entry), entry.file_size, functools.partial(archive.read, entry))
        for entry in archive.infolist()
        if not entry.is_dir()
        and not entry.filename.startswith("__MACOSX/")
        and not entry.filename.endswith(".DS_Store")
    ]


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _NAME_IS_UTF8 and not name.isascii():
        with contextlib.suppress(ValueError):  # Korean Windows writes CP949, and macOS UTF-8
            name = decode(name.encode("cp437"))
    return unicodedata.normalize("NFC", name)


def open_bundle(kind: str, members: list[Member], allowance: Allowance, opener: Opener) -> Document:
    """Each page, slide or sheet of each member is a part, so that `start` reaches all of them."""
    if not allowance.depth:
        raise Unreadable(f"is nested more than {MAX_DEPTH} deep. Ask for it on its own.")
    parts: list[tuple[Document, int]] = []
    titles, contents = [], []
    allowance.depth -= 1
    for member in members:
        inner = _open_member(member, allowance, opener)
        contents.append(f"{len(parts) + 1} {member.name}")
        for index in range(inner.count):
            place = f", {inner.unit} {index + 1}" if inner.count > 1 else ""
            title = f": {inner.titles[index]}" if inner.titles else ""
            about = f" ({inner.kind})" if index == 0 and inner.kind else ""
            titles.append(f"{member.name}{about}{place}{title}")
            parts.append((inner, index))
    allowance.depth += 1

    def section(number: int) -> Section:
        inner, index = parts[number]
        try:
            return inner.section(index)
        except Exception as error:
            return Section(_failure(error))

    def describe(number: int, room: int) -> str:
        inner, index = parts[number]
        with contextlib.suppress(Exception):  # `section` says what is wrong
            return inner.describe(index, room)
        return ""

    return Document(
        kind=kind,
        unit="part",
        count=len(parts),
        titles=titles,
        contents=", ".join(contents),
        section=section,
        describe=describe,
    )


def _open_member(member: Member, allowance: Allowance, opener: Opener) -> Document:
    try:
        if not allowance.files or member.size > allowance.bytes:
            raise Unreadable(f"is past the limit of {MAX_FILES} files or {MAX_BYTES >> 20} MB.")
        allowance.files -= 1
        allowance.bytes -= member.size
        inner = opener(member.name, member.read(), allowance)
        return inner if inner.count else Document.of(inner.kind, lambda: "[It is empty.]")
    except Exception as error:
        note = _failure(error)
        return Document.of("", lambda: note)


def _failure(error: Exception) -> str:
    """Each parser has its own errors, and one bad file must not cost the others."""
    return f"[Not read: it {error if isinstance(error, Unreadable) else DAMAGED}]"
