"""A sheet as records to compute with. Whatever is left out or guessed, the summary says so."""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Sequence

import msgspec

from src.documents.columns import convert, is_value
from src.documents.document import Cell, Document, Grid, Table, Unreadable, row_text
from src.documents.formats import open_document

MAX_CELLS = 3_000_000
_TOTAL = re.compile(
    r"(grand |sub-? ?)?totals?:?|sum|(총\s*)?합\s*계|[총소누]\s*계|총합|계"
    r"|.{1,30} ([소합]계|Total)",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[₩$€£¥%]|[천만억]?원|백만원|[개명건]|KRW|USD|EUR|kg|:?-+:?")
_BLANKS = " \t\n\u3000\u200b\ufeff\x1a"
Numbered = list[tuple[int, list[Cell]]]


def load(
    name: str, data: bytes, wanted: str, header_row: int | None, decimal: str, raw: bool
) -> Table:
    document = open_document(name, data)
    if document.sheet is None:
        raise Unreadable(f"is a {document.kind} file, not a table. Use read_text.")
    index = _find_sheet(document, wanted)
    sheet = document.sheet(index)
    notes = list(sheet.notes)
    if len(document.titles) > 1:
        notes.insert(0, f"this is {document.titles[index]!r} of the sheets {document.titles}")
    filled = sum(len(row) - row.count(None) for row in sheet.rows)
    if filled > MAX_CELLS:
        raise Unreadable(f"has {filled:,} cells, and the limit is {MAX_CELLS:,}.")
    rows = sheet.rows if raw else _records(sheet.rows, header_row, decimal, notes)
    summary = "; ".join([f"{name}: {len(rows):,} rows", *notes])
    return Table(msgspec.json.encode(rows).decode(), summary)


def _find_sheet(document: Document, wanted: str) -> int:
    titles = [title.removesuffix(" (hidden)").strip().casefold() for title in document.titles]
    if not titles:
        return 0
    if not wanted:
        return next((i for i, t in enumerate(document.titles) if not t.endswith(" (hidden)")), 0)
    if (key := wanted.removesuffix(" (hidden)").strip().casefold()) in titles:
        return titles.index(key)
    if wanted.isdecimal() and int(wanted) <= len(titles):
        return max(0, int(wanted) - 1)
    raise Unreadable(f"has no sheet {wanted!r}. Its sheets: {document.titles}.")


def _records(
    grid: Grid, header_row: int | None, decimal: str, notes: list[str]
) -> list[dict[str, Cell]]:
    rows = [(number, cells) for number, row in enumerate(grid, 1) if (cells := _trimmed(row))]
    if not rows:
        return []
    if header_row is None:
        header_row = _find_header(rows[:60])
    header = next((cells for number, cells in rows if number == header_row), [])
    if not header:
        notes.append("no header was found, so columns are numbered (header_row= names one)")
    _left_out("above the header", [row for row in rows[:60] if row[0] < header_row], notes)
    body = _data_rows([row for row in rows if row[0] > header_row], header, notes)
    if header and (wide := [row for row in body if len(row[1]) > len(header)]):
        notes.append(f"check {len(wide):,} rows with more cells than the header: {_sample(wide)}")
    columns: dict[str, Sequence[Cell]] = {}
    for place, column in enumerate(itertools.zip_longest(header, *(row for _, row in body)), 1):
        if column.count(None) < len(column):
            title = " ".join(str(f"column {place}" if column[0] is None else column[0]).split())
            columns[f"{title} ({place})" if title in columns else title] = column[1:]
    converted = convert(columns, decimal, notes)
    return [dict(zip(converted, row, strict=True)) for row in zip(*converted.values(), strict=True)]


def _trimmed(row: list[Cell]) -> list[Cell]:
    cells = [
        (unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip(_BLANKS)) or None)
        if isinstance(cell, str)
        else cell
        for cell in row
    ]
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count(None)


def _find_header(rows: Numbered) -> int:
    """The first row of labels that is as wide as the data; 0 if the data begins without one."""
    tabular = [cells for _, cells in rows if _filled(cells) > 1]
    if len(tabular) * 4 < len(rows):
        tabular = [cells for _, cells in rows]
    width = statistics.median_high(map(len, tabular))
    filled = statistics.median_high(map(_filled, tabular))
    narrower, data_rows = 0, 0
    for number, cells in rows:
        if _filled(cells) * 2 <= filled or (width > 1 and str(cells[0]).startswith("# ")):
            continue
        if any(map(is_value, cells)):
            data_rows += len(cells) >= width
            if data_rows > 3 or (data_rows and narrower):
                break
        elif len(cells) >= width:
            return number
        else:
            narrower = number  # the header, if the last columns turn out to have no title
    return narrower


def _data_rows(rows: Numbered, header: list[Cell], notes: list[str]) -> Numbered:
    """Without what would be counted twice, or is a remark under the table."""
    if rows and all(c is None or (_UNIT.fullmatch(str(c)) and not is_value(c)) for c in rows[0][1]):
        _left_out("of units", rows[:1], notes)
        rows = rows[1:]
    end = len(rows)
    while end and len(header) > 1 and _filled(rows[end - 1][1]) == 1:
        end -= 1
    for place in range(max(end, 1), len(rows)):
        number, cells = rows[place]
        if number > rows[place - 1][0] + 1 or str(cells[-1]).startswith(("#", "※", "*", "```")):
            _left_out("under the table", rows[place:], notes)
            rows = rows[:place]
            break
    labels = [next(cell for cell in cells if cell is not None) for _, cells in rows]
    sums = {label for label in set(labels) if isinstance(label, str) and _TOTAL.fullmatch(label)}
    totals = [row for row, label in zip(rows, labels, strict=True) if label in sums]
    if len(totals) * 2 > len(rows):  # then the totals are the data
        totals = []
    repeats = [row for row in rows if row[1] == header]
    _left_out("of totals", totals, notes)
    _left_out("that repeat the header", repeats, notes)
    dropped = {number for number, _ in totals + repeats}
    return [row for row in rows if row[0] not in dropped]


def _left_out(what: str, rows: Numbered, notes: list[str]) -> None:
    if rows:
        notes.append(f"left out rows {what} ({len(rows):,}): {_sample(rows)}")


def _sample(rows: Numbered) -> str:
    return ", ".join(f"row {number} {row_text(cells)[:80]!r}" for number, cells in rows[:3])
