"""What every format is turned into, and what callers get back."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from src.core.messages import Image

MAX_SCANS = 5
FRAME_CHARS = 2500
PROTECTED = "is password-protected. Ask for a copy without a password."
DAMAGED = "is damaged or incomplete, so it cannot be read. Ask for it to be saved and sent again."

Cell = str | int | float | bool | None
Grid = list[list[Cell]]


class Unreadable(Exception):
    """The message is the rest of a sentence that begins with the file's name."""


class Section(Struct, frozen=True):
    text: str
    scan: Callable[[], Image] | None = None  # where the text cannot stand for the page


class Sheet(Struct, frozen=True):
    rows: Grid
    notes: tuple[str, ...] = ()


class Document(Struct, frozen=True, kw_only=True):
    """Sections are numbered from 0 and parsed on demand, so a read costs only what it shows."""

    kind: str
    section: Callable[[int], Section]
    unit: str = ""  # page, slide or sheet; none for running text
    count: int = 1
    titles: Sequence[str] = ()
    sheet: Callable[[int], Sheet] | None = None

    @classmethod
    def of(cls, kind: str, text: str) -> "Document":
        return cls(kind=kind, section=lambda _: Section(text))


class Reading(Struct, frozen=True):
    text: str
    images: tuple[Image, ...] = ()


class Table(Struct, frozen=True):
    json: str  # a list of rows; as objects, a large table would take ten times the memory
    summary: str  # the columns, and every choice that was made in reading them


def row_text(cells: Sequence[Cell]) -> str:
    shown = ["" if cell is None else str(cell) for cell in cells]
    while shown and not shown[-1]:
        shown.pop()
    return " | ".join([cell.replace("|", "\\|") for cell in shown]).replace("\n", " / ")
