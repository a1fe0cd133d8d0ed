"""What every format is turned into, and what callers get back."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from src.core.messages import Image

MAX_SCANS = 10
FRAME_CHARS = 2500
PROTECTED = "is password-protected. Ask for a copy without a password."
LOCKED = "is locked by DRM software. Ask for an unlocked copy."
DAMAGED = "is damaged or incomplete, so it cannot be read. Ask for it to be saved and sent again."


class Unreadable(Exception):
    """The message is the rest of a sentence that begins with the file's name."""


class Section(Struct, frozen=True):
    text: str
    draw: Callable[[], Sequence[Image]] | None = None
    is_scan: bool = False  # the text cannot stand for the page, so it is drawn unasked
    pictures: Sequence[bytes] = ()  # as the marks in the text number them, from 1


def _never(index: int, room: int) -> str:
    return ""


class Document(Struct, frozen=True, kw_only=True):
    """Sections are numbered from 0 and parsed on demand, so a read costs only what it shows."""

    kind: str
    section: Callable[[int], Section]
    unit: str = ""  # page, slide, sheet or part; none for running text
    count: int = 1
    titles: Sequence[str] = ()
    contents: str = ""  # for the heading, where the titles would be too many
    # What to show instead of a section that needs more than so many characters, if anything.
    describe: Callable[[int, int], str] = _never
    source: str | None = None  # of a text file that is not shown as it is

    @classmethod
    def of(cls, kind: str, read: Callable[[], str]) -> "Document":
        return cls(kind=kind, section=lambda _: Section(read()))


class Reading(Struct, frozen=True):
    text: str
    images: tuple[Image, ...] = ()


def row_text(cells: Iterable[str]) -> str:
    shown = list(cells)
    while shown and not shown[-1]:
        shown.pop()
    return " | ".join([cell.replace("|", "\\|") for cell in shown]).replace("\n", " / ")
