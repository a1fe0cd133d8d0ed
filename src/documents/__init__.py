"""Bytes to text, by format. Every function raises `FileError` for a file it cannot read.

The parsing itself happens in a child process: see `worker`.
"""

from src.documents import worker
from src.documents.document import FRAME_CHARS, MAX_SCANS, Reading
from src.documents.worker import prepare
from src.runtime.deadline import Deadline

__all__ = ["FRAME_CHARS", "MAX_SCANS", "Reading", "prepare", "read_document", "read_text"]


def read_document(
    name: str,
    data: bytes,
    *,
    max_chars: int,
    max_pages: int,
    start: str = "",
    max_scans: int = MAX_SCANS,
    as_pictures: bool = False,
    deadline: Deadline | None = None,
) -> Reading:
    """Up to `max_chars` of the content, and up to `FRAME_CHARS` about it and what is left."""
    from src.documents.paging import Limits, excerpt  # with every format, so not at a cold start

    limits = Limits(max_chars, max_pages, max_scans)
    return worker.run(deadline, excerpt, name, data, start, limits, as_pictures)


def read_text(name: str, data: bytes, *, deadline: Deadline | None = None) -> str:
    """All of the text. That of a text file, CSV included, is as it was written."""
    from src.documents.paging import whole

    return worker.run(deadline, whole, name, data)
