"""CSV and TSV that Excel opens with its Korean intact, and with no cell taken for a formula."""

import csv
import io
import re
from collections.abc import Iterable

from src.core.text import decode
from src.documents import delimited

_FORMULA = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r"\s*(-+|[-+][$₩€£¥]?[\d.][\d,.]*([eE][-+]?\d+)?\s?[%원]?)\s*")
# Where lists are separated by another character, Excel starts a new cell after it.
_SPLIT_FORMULA = re.compile(r'(?<=[,;\t\n])(?="?(?:=|[-+@][A-Za-z]+[(|]))')
_SIGN = re.compile(r"[-=+@\uff1d\uff0b\uff0d\uff20]")


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def disarm_typed(content: str) -> tuple[bytes, int]:
    """The file, and how many cells were made text. Raises `Unreadable` for an unclosed quote."""
    text, separator = delimited.find_separator(content.removeprefix("\ufeff"))
    return _write(delimited.parse(text, separator), separator)


def disarm_file(data: bytes) -> tuple[bytes, int]:
    """The same for what a program wrote, where a space at the start of a cell is meant."""
    text, separator = delimited.find_separator(decode(data))
    return _write(csv.reader(io.StringIO(text, newline=""), delimiter=separator), separator)


def _write(rows: Iterable[list[str]], separator: str) -> tuple[bytes, int]:
    output = io.StringIO()
    output.write("\ufeff")  # without it, Excel takes UTF-8 for the system's code page
    writer = csv.writer(output, delimiter=separator)
    disarmed = 0
    for row in rows:
        cells = [_as_text(cell) if _SIGN.search(cell) else cell for cell in row]
        if cells != row:
            disarmed += sum(a != b for a, b in zip(row, cells, strict=True))
        writer.writerow(cells)
    return output.getvalue().encode(errors="replace"), disarmed


def _as_text(cell: str) -> str:
    is_formula = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return ("'" if is_formula else "") + _SPLIT_FORMULA.sub("'", cell)
