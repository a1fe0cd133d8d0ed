"""Bytes to text and tables, by format. Every function raises `FileError` for a file it cannot read.

The parsing itself happens in a child process: see `worker`.
"""

from src.documents import worker
from src.documents.document import FRAME_CHARS, MAX_SCANS, Reading, Table
from src.documents.worker import prepare
from src.runtime.deadline import Deadline

__all__ = ["FRAME_CHARS", "MAX_SCANS", "Reading", "Table", "prepare"]
__all__ += ["read_document", "read_table", "read_text"]


def read_document(
    name: str,
    data: bytes,
    *,
    max_chars: int,
    max_pages: int,
    start: str = "",
    max_scans: int = MAX_SCANS,
    deadline: Deadline | None = None,
) -> Reading:
    """Up to `max_chars` of the content, and up to `FRAME_CHARS` about it and what is left."""
    from src.documents.paging import excerpt

    return worker.run(deadline, excerpt, name, data, start, max_chars, max_pages, max_scans)


def read_text(name: str, data: bytes, *, deadline: Deadline | None = None) -> str:
    """All of the text."""
    from src.documents.paging import whole

    return worker.run(deadline, whole, name, data)


def read_table(
    name: str,
    data: bytes,
    *,
    sheet: str = "",
    header_row: int | None = None,
    decimal: str = "",
    raw: bool = False,
    deadline: Deadline | None = None,
) -> Table:
    """All rows of a sheet, a delimited file or an HTML table. `sheet` is a name or a number."""
    from src.documents.tables import load

    return worker.run(deadline, load, name, data, sheet, header_row, decimal, raw)
