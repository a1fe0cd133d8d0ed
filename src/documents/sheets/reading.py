"""Sheets as a document: every row with its address, or a description where that is too long."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from src.core.text import one_line
from src.documents.document import Document, Section, Unreadable, row_text
from src.documents.sheets import description
from src.documents.sheets.layout import Layout, find_layout
from src.documents.sheets.sheet import Sheet, letters

FIRST_ROWS, LAST_ROWS = 10, 5
_MAX_SAMPLES = 30  # further rows: those that begin a table, and totals
_MAX_CELL_CHARS = 80
_MAX_COMMENTS = 20


def of_sheets(kind: str, titles: Sequence[str], load: Callable[[int], Sheet]) -> Document:
    """Without titles, it is a file of one table."""

    @functools.lru_cache(1)
    def opened(index: int) -> tuple[Sheet, Layout, list[str]]:
        try:
            sheet = load(index)
        except Unreadable as error:
            sheet = Sheet([], notes=[f"Not read: the file {error}"])
        layout = find_layout(sheet)
        return sheet, layout, [f"[{line}]" for line in description.remarks(sheet, layout)]

    def lines(index: int) -> Iterator[str]:
        sheet, layout, remarks = opened(index)
        yield from remarks
        yield from description.comments(sheet)
        if layout.rows:
            yield _letters(layout)
        for row in layout.rows:
            yield row_text([str(row + 1), *_cells(sheet, layout, row)])

    def describe(index: int, room: int) -> str:
        sheet, layout, remarks = opened(index)
        lengths = itertools.accumulate(len(line) + 1 for line in lines(index))
        if len(layout.rows) <= FIRST_ROWS + LAST_ROWS or all(length <= room for length in lengths):
            return ""
        comments = description.comments(sheet)
        if more := len(comments[_MAX_COMMENTS:]):
            comments[_MAX_COMMENTS:] = [f"[{more:,} more comments come with the rows]"]
        return "\n".join([*remarks, *comments, _letters(layout), *_samples(sheet, layout)])

    return Document(
        kind=kind,
        unit="sheet" if titles else "",
        count=len(titles) or 1,
        titles=titles,
        section=lambda index: Section("\n".join(lines(index)), pictures=opened(index)[0].pictures),
        describe=describe,
    )


def _letters(layout: Layout) -> str:
    return row_text(["row", *map(letters, layout.columns)])


def _cells(sheet: Sheet, layout: Layout, row: int) -> list[str]:
    return [sheet.shown(row, column) for column in layout.columns]


def _samples(sheet: Sheet, layout: Layout) -> Iterator[str]:
    beginnings = [row for block in layout.blocks for row in block[:2]] + layout.repeated_headers
    totals = list(layout.totals)
    further = [*beginnings[: _MAX_SAMPLES - 10], *totals[:5], *totals[-5:]]
    wanted = {*layout.rows[:FIRST_ROWS], *layout.rows[-LAST_ROWS:], *further}
    for is_wanted, rows in itertools.groupby(layout.rows, wanted.__contains__):
        if not is_wanted:
            yield f"... {sum(1 for _ in rows):,} rows ..."
            continue
        for row in rows:
            cells = [one_line(cell, _MAX_CELL_CHARS) for cell in _cells(sheet, layout, row)]
            yield row_text([str(row + 1), *cells])
