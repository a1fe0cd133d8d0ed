"""Where a sheet's cells are. It only points things out: the model decides what they mean."""

import itertools
from typing import Any

from msgspec import Struct

from src.documents.sheets.sheet import Sheet
from src.documents.sheets.totals import find_totals

_HEADER_SEARCH_ROWS = 20


class Layout(Struct, frozen=True):
    rows: list[int]  # those that hold anything
    columns: dict[int, tuple[Any, ...]]  # the same, each with its cells in every row
    blocks: list[range]  # runs of rows between empty ones
    repeated_headers: list[int]
    totals: dict[int, str]  # rows that look like one, and why


def find_layout(sheet: Sheet) -> Layout:
    rows = [number for number, cells in enumerate(sheet.rows) if _count(cells)]
    every_column = enumerate(itertools.zip_longest(*sheet.rows))
    columns = {number: cells for number, cells in every_column if _count(cells)}
    return Layout(rows, columns, runs(rows), _repeats(sheet, rows), find_totals(sheet, columns))


def runs(numbers: list[int]) -> list[range]:
    found: list[range] = []
    for number in numbers:
        start = found.pop().start if found and found[-1].stop == number else number
        found.append(range(start, number + 1))
    return found


def _count(cells: list[Any] | tuple[Any, ...]) -> int:
    return len(cells) - cells.count(None) - cells.count("")


def _repeats(sheet: Sheet, rows: list[int]) -> list[int]:
    """The first of the widest rows and its copies, if it is all words and has any."""
    first = max(rows[:_HEADER_SEARCH_ROWS], key=lambda row: _count(sheet.rows[row]), default=None)
    if first is None or _count(header := sheet.rows[first]) < 2:
        return []
    if not all(isinstance(cell, str) and not cell.isdigit() for cell in header if cell):
        return []
    found = [row for row in rows if sheet.rows[row] == header]
    return found if len(found) > 1 else []
