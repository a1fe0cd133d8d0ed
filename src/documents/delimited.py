"""CSV, TSV and their kin."""

import csv
import io
import itertools
import re
from collections import Counter
from typing import Any

from msgspec.structs import replace

from src.documents.document import Document, Unreadable
from src.documents.sheets.reading import of_sheets
from src.documents.sheets.sheet import Sheet

csv.field_size_limit(2**31 - 1)


def open_delimited(text: str) -> Document:
    table, separator = find_separator(text)
    try:
        sheet = Sheet(parse(table, separator), is_text=True)
    except Unreadable as error:
        return Document.of(f"text, shown as written because it {error}", lambda: text)
    if table != text:
        sheet.notes.append(
            "The file's first line names the separator, and is not counted as a row."
        )
    document = of_sheets(f"table separated by {separator!r}", [], lambda _: sheet)
    return replace(document, source=text)


def find_separator(text: str) -> tuple[str, str]:
    """The text without Excel's `sep=;` line, and the separator that most rows agree on.

    `csv.Sniffer` is misled by title rows and decimal commas.
    """
    if declared := re.match(r'"?sep=([^\r\n"])"?\r?\n', text, re.IGNORECASE):
        return text[declared.end() :], declared[1]

    def agreement(separator: str) -> float:
        rows = list(filter(None, itertools.islice(_reader(text[:200_000], separator), 200)))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if separator != "," and widths.total() * 3 <= len(rows):
            return -1  # a stray one, in a file of one column
        return max(widths.values(), default=0.5 if separator == "," else 0)

    return text, max("\t;|,", key=agreement)  # on a tie, the commas are inside numbers


def parse(text: str, separator: str) -> list[Any]:
    reader = _reader(text, separator, strict=True)
    rows: list[Any] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        if "end of data" in str(error):  # all later rows would vanish into one cell
            raise Unreadable(f"has a quote in row {len(rows) + 1} that is never closed.") from None
        return list(_reader(text, separator))  # text after a closing quote, which Excel accepts
    return rows


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
