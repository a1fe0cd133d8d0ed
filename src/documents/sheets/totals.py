"""Rows that look like totals, by their label or their sum. That is no proof, so none is dropped."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from src.core.text import one_line
from src.documents.sheets.sheet import Sheet, address, is_filled

_MAX_SUMMED_COLUMNS = 8
_MAX_LABEL_CHARS = 60
_LABEL = re.compile(
    r"[합소총누월] *계(?![가-힣])|총 *[합액]|^\W*계\W*$|\s계$|평균|^\W*전 *체\W*$"
    r"|[合小総总][計计]|\b((sub-?|grand ?)?totals?|sum|average)\b",
    re.IGNORECASE,
)
_OTHER_AMOUNT = re.compile(r"=|-?[\d.]+[eE][-+]?\d+$")  # a formula, or a power of ten
_AMOUNT = re.compile(r"\s*([-(△▲\u2212]?)\s*[₩￦\\$€£¥]?\s*(-?)(\d[\d,.' ]{0,24})\s*[원€]?\)?\s*")


def find_totals(sheet: Sheet, columns: Mapping[int, Sequence[Any]]) -> dict[int, str]:
    numbers: dict[int, list[float | None]] = {}
    labels: dict[int, str] = {}
    for column, cells in columns.items():
        words = {cell for cell in cells if type(cell) is str and not cell.isdigit()}
        found = {
            word for word in words if len(word) <= _MAX_LABEL_CHARS and _LABEL.search(_plain(word))
        }
        for row in (row for row, cell in enumerate(cells) if cell in found) if found else ():
            labels.setdefault(
                row, f'{address(row, column)} says "{one_line(cells[row], _MAX_LABEL_CHARS)}"'
            )
        if len(numbers) < _MAX_SUMMED_COLUMNS and any(amounts := list(map(_number, cells))):
            numbers[column] = amounts
    # Without a number beside it, such a word is a column's title.
    labels = {row: why for row, why in labels.items() if any(map(_is_amount, sheet.rows[row]))}

    def fewest_addends(row: int) -> int:
        """100, 200, 300 in three ordinary rows is chance."""
        return 1 if row in labels else 2 if _is_sparse(sheet, row) else 3

    sums: dict[int, list[str]] = defaultdict(list)
    for column, amounts in numbers.items():
        for row, first in _sums(amounts, columns[column], labels, fewest_addends):
            sums[row].append(f"{address(row, column)} equals the sum from row {first + 1}")
    totals = {}
    for row in sorted({*labels, *sums}):
        count = sum(bool(amounts[row]) for amounts in numbers.values())
        if row in labels:
            evidence = sums[row][0] if sums[row] else "but no sum of the rows above matches"
            totals[row] = f"{labels[row]}, {evidence}"
        elif _is_sparse(sheet, row) or len(sums[row]) * 2 > count:
            totals[row] = sums[row][0]
    return totals


def _is_sparse(sheet: Sheet, row: int) -> bool:
    """Whether it lacks a cell that the row above has, or stands apart."""
    above, own = (sum(map(is_filled, cells)) for cells in (sheet.rows[row - 1], sheet.rows[row]))
    return own < above or not above


def _plain(text: str) -> str:
    """Full-width digits, no-break spaces and the Hangul of a Mac, as everybody else types them."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def _is_amount(cell: Any) -> bool:
    return _number(cell) is not None or (type(cell) is str and bool(_OTHER_AMOUNT.match(cell)))


def _number(cell: Any) -> float | None:
    if type(cell) in (int, float) or (type(cell) is str and cell.isdecimal()):
        return float(cell)
    if type(cell) is not str or not (match := _AMOUNT.fullmatch(_plain(cell))):
        return None
    point = "," if re.search(r",\d\d?\s*$", match[3]) else "."
    try:
        number = float(re.sub(rf"[^\d{point}]", "", match[3]).replace(",", "."))
    except ValueError:
        return None
    return -number if match[1] or match[2] else number


class _Start(NamedTuple):
    """A row at which a sum may begin, with the sum and the count of the amounts before it."""

    row: int
    total: float
    addends: int


def _sums(
    amounts: Sequence[float | None],
    cells: Sequence[Any],
    labels: Mapping[int, str],
    fewest_addends: Callable[[int], int],
) -> Iterator[tuple[int, int]]:
    """Each row whose amount is the sum of those above it, and the row where that sum begins."""
    total, addends = 0.0, 0  # of the rows so far that are no totals
    starts: list[_Start] = []
    is_after_break = True
    for row, amount in enumerate(amounts):
        if amount is None:
            is_after_break = is_after_break or is_filled(cells[row])
            continue
        before = total - amount
        for start in reversed(starts):
            is_sum = -0.005 < before - start.total < 0.005 and amount
            if is_sum and addends - start.addends >= fewest_addends(row):
                yield row, start.row
                is_after_break = True
                if row not in labels:  # it may be data by chance, and so a part of a later total
                    starts.append(_Start(start.row, start.total - amount, start.addends))
                    del starts[2:-3]
                break
        else:
            if is_after_break:
                del starts[2:-3]  # those at the top stay, for a grand total
                starts.append(_Start(row, total, addends))
            is_after_break = row in labels or not addends  # the first may be a year in the header
            total, addends = total + amount, addends + bool(amount)
