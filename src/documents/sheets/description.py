"""What code would trip over in a sheet, as a few remarks above its rows."""

import datetime
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from src.core.text import one_line
from src.documents.sheets import cell_formats
from src.documents.sheets.layout import Layout, runs
from src.documents.sheets.sheet import Sheet, address, is_filled, letters

_MAX_LISTED = 20
_MAX_COLUMNS = 60
_MAX_KINDS = 6
_NUMBER_AS_TEXT = "number stored as text"
_SHORT_ROWS = 30  # in so few rows, the kinds of the cells are plain to see
_DIGITS = str.maketrans("123456789", "000000000")
_NAMES = {bool: "true/false", datetime.time: "time", datetime.timedelta: "duration"}
_NAMES |= {datetime.date: "date", datetime.datetime: "date"}


def remarks(sheet: Sheet, layout: Layout) -> Iterator[str]:
    yield from sheet.notes
    if layout.rows:
        first, last = min(layout.columns), max(layout.columns)
        extent = f"{address(layout.rows[0], first)}:{address(layout.rows[-1], last)}"
        yield f"Filled rows: {len(layout.rows):,}, in {extent}. Empty rows and columns are skipped"
    elif not sheet.notes:
        yield "No cell holds anything"
    lists = {
        "Separate blocks, which may be separate tables": _blocks(sheet, layout),
        "Rows with the same titles": [str(row + 1) for row in layout.repeated_headers],
        "Merged, with the value in the first cell only": [
            f'{address(*start)}:{address(*end)} "{one_line(sheet.shown(*start), 30)}"'
            for start, end in sorted(sheet.merged)
        ],
        "Hidden or filtered rows, included here": _spans(sheet.hidden_rows, lambda n: str(n + 1)),
        "Hidden columns, included here": _spans(
            [column for column in sheet.hidden_columns if column in layout.columns], letters
        ),
        "Struck out": [address(*at) for at in sorted(sheet.struck) if sheet.shown(*at)],
        "Rows that look like totals; check before you count them or leave them out": [
            f"{row + 1} ({why})" for row, why in layout.totals.items()
        ],
    }
    for title, items in lists.items():
        if items:
            yield f"{title}: {_listed(items)}"
    kinds = {
        column: _kinds(sheet, layout, column) for column in list(layout.columns)[:_MAX_COLUMNS]
    }
    if any(kind.startswith(("like △", "like ▲")) for found in kinds.values() for kind in found):
        yield "In accounts, △ or ▲ before a number marks a negative; beside ▽ or ▼, a rise"
    if sheet.formats or sheet.displayed:
        yield "Cells are shown with their formats, which may round; code gets the stored values"
    if len(layout.rows) > _SHORT_ROWS:
        for column, found in kinds.items():
            yield f"Column {letters(column)}: {_summary(sheet, column, found)}"
    elif surprises := list(_surprises(sheet, layout, kinds)):
        yield f"Stored otherwise than shown, the first in each column: {_listed(surprises)}"


def comments(sheet: Sheet) -> list[str]:
    return [f"{address(*place)} {comment}" for place, comment in sheet.comments]


def _listed(items: Sequence[str], limit: int = _MAX_LISTED) -> str:
    if len(items) > limit:
        items = [*items[: limit - 2], f"{len(items) - limit:,} more", *items[-2:]]
    return "; ".join(items)


def _spans(numbers: list[int], name: Callable[[int], str]) -> list[str]:
    found = runs(sorted(set(numbers)))
    return [name(run[0]) if len(run) == 1 else f"{name(run[0])}-{name(run[-1])}" for run in found]


def _blocks(sheet: Sheet, layout: Layout) -> list[str]:
    found = []
    for rows in layout.blocks:
        used = [
            column
            for column, cells in layout.columns.items()
            if any(map(is_filled, cells[rows.start : rows.stop]))
        ]
        sides = runs(used)
        if min(map(len, sides)) < 2:  # then the empty columns are only spacers
            sides = [range(used[0], used[-1] + 1)]
        found += [f"{address(rows[0], run[0])}:{address(rows[-1], run[-1])}" for run in sides]
    return found if len(found) > 1 else []


def _kinds(sheet: Sheet, layout: Layout, column: int) -> dict[str, list[int]]:
    """The rows that hold each kind of cell."""
    cells = layout.columns[column]
    kind_of_text = functools.cache(_kind_of_text)
    whole_number = kind_of_text("1", "0", sheet.is_text)
    found = defaultdict(list)
    for row in layout.rows:
        cell = cells[row]
        if type(cell) is str and cell.isdigit() and cell[0] != "0":  # the commonest, made quick
            kind = whole_number
        elif type(cell) is str:
            kind = kind_of_text(cell[:1], cell[:30].translate(_DIGITS), sheet.is_text)
        elif type(cell) not in (int, float):
            kind = _NAMES.get(type(cell), "empty")
        elif shown := sheet.displayed.get((row, column)):
            kind = f"number shown like {_shape(shown.translate(_DIGITS))}"
        else:
            kind = f"number as {code}" if (code := sheet.format(row, column)) else "number"
        found[kind].append(row)
    return found


def _kind_of_text(first: str, zeroed: str, is_text_file: bool) -> str:
    """`zeroed` has a zero for each digit."""
    if not zeroed:
        return "empty"
    if first == "=" and not is_text_file:
        return "formula"
    if "0" not in zeroed or sum(map(str.isalpha, zeroed)) > 3 or first.isalpha():
        return "text"
    if first == "0" and zeroed[1:].isdigit():
        return "digits with a leading zero"
    if zeroed.removeprefix("-").isdigit():
        return "number" if is_text_file else _NUMBER_AS_TEXT
    return f"like {_shape(zeroed)}"


def _shape(zeroed: str) -> str:
    return re.sub(r"(,#)+", ",#", re.sub(r"0+", "#", zeroed))


def _summary(sheet: Sheet, column: int, kinds: dict[str, list[int]]) -> str:
    parts: list[str] = []
    for kind, rows in sorted(kinds.items(), key=lambda item: -len(item[1])):
        chosen = sorted({*rows[:2], rows[-1]}) if parts else rows[:1]  # more of the odd ones
        examples = ", ".join(_example(sheet, row, column) for row in chosen)
        parts.append(f"{len(rows):,} {kind}" + ("" if kind == "empty" else f" ({examples})"))
    return _listed(parts, _MAX_KINDS)


def _surprises(
    sheet: Sheet, layout: Layout, kinds: dict[int, dict[str, list[int]]]
) -> Iterator[str]:
    for column, found in kinds.items():
        if "number" in found and _NUMBER_AS_TEXT in found:
            yield f"{address(found[_NUMBER_AS_TEXT][0], column)} is text among numbers"
        for row in layout.rows:
            stored = cell_formats.show(sheet.cell(row, column))
            if re.sub(r"\D", "", stored) != re.sub(r"\D", "", sheet.shown(row, column)):
                yield _example(sheet, row, column)
                break


def _example(sheet: Sheet, row: int, column: int) -> str:
    shown, stored = sheet.shown(row, column), cell_formats.show(sheet.cell(row, column))
    differs = f", stored as {stored}" if stored != shown.strip("~") and stored != shown else ""
    return f"{address(row, column)}: {one_line(shown, 30)}{differs}"
