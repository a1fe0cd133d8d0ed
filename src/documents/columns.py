"""Numbers and dates as people write them. A column is read one way, chosen from all its cells."""

import datetime
import re
import unicodedata
from collections.abc import Sequence

from src.documents.document import Cell

_UNIT = r"[₩￦\\$€£¥원]|KRW|USD|EUR"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+\u2212])?(?P<before>{_UNIT})?\s?(?P<late>[-\u2212])?"
    r"(?P<digits>\d[\d,.'\u2019\s]{0,30}?|[.,]\d{1,30})(?P<power>[eE][-+]\d\d?)?"
    rf"\s?(?P<after>{_UNIT}|%)?(?P<last>-)?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?:(?:[{group}]\d\d)*[{group}'\u2019\s]\d{{3}})+|[1-9]\d{{0,14}}|0|)"
        rf"(?:[{mark}]\d+)?"
    )
    for mark, group in (".,", ",.")
}
_NOT_DIGITS = {mark: re.compile(rf"[^\d{mark}]") for mark in ".,"}
_MISSING = {"-", "--", "\u2013", "—", "n/a", "na", "#n/a", "nan", "null", "none", "없음"}
_TIME = r"(?:[ T](\d\d?:\d\d.*))?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-./년] ?(\d\d?)[-./월] ?(\d\d?)[.일]?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-./](\d\d?)[-./](\d{{4}}){_TIME}")


def is_value(cell: Cell) -> bool:
    """Whether this is data rather than a column's title, as a year may well be."""
    if cell is None or re.fullmatch(r"(19|20)\d\d", text := str(cell)):
        return False
    return any(pattern.fullmatch(text) for pattern in (_AMOUNT, _YEAR_FIRST, _YEAR_LAST))


def convert(
    columns: dict[str, Sequence[Cell]], decimal: str, notes: list[str]
) -> dict[str, Sequence[Cell]]:
    texts = {
        title: [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
        for title, cells in columns.items()
    }
    votes = {title: _decimal_votes(found) for title, found in texts.items()}
    converted: dict[str, Sequence[Cell]] = {}
    for title, cells in columns.items():
        vote = votes[title] or sum(votes.values())
        remarks: list[str] = []
        mark = decimal or ("," if vote < 0 else ".")
        changes = _numbers(cells, texts[title], mark, bool(decimal or vote), remarks)
        changes = changes or _dates(texts[title], remarks)
        converted[title] = [changes.get(cell, cell) for cell in cells] if changes else cells
        if empty := converted[title].count(None):
            remarks.append(f"{empty:,} are None")
        notes += [f"in {title!r}, {remark}" for remark in remarks]
    first = {title: str(cells[0])[:40] if isinstance(cells[0], str) else cells[0]
             for title, cells in converted.items() if cells}  # fmt: skip
    notes.insert(0, f"the first is {first}" if first else f"the columns are {list(columns)}")
    return converted


def _decimal_votes(texts: list[str]) -> int:
    """Positive where the cells can only have a decimal point, negative for a decimal comma."""
    marked = [text for text in texts if "," in text or "." in text][:2000]
    return sum((_number(t, ".") is not None) - (_number(t, ",") is not None) for t in marked)


def _number(text: str, mark: str) -> int | float | None:
    """None also for a code, which would lose its leading zero or its last digits."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)  # full-width digits, as Korean keyboards type
    if text.isdecimal():
        return int(text) if len(text) < 16 and (text[0] != "0" or text == "0") else None
    match = _AMOUNT.fullmatch(text)
    if not match or not _DIGITS[mark].fullmatch(match["digits"]):
        return None
    digits = _NOT_DIGITS[mark].sub("", match["digits"]).replace(",", ".")
    power = match["power"] or ("e-2" if match["after"] == "%" else "")
    number = float(digits + power) if power or "." in digits else int(digits)
    negative = match["open"] or match["late"] or match["last"] or match["sign"] not in (None, "+")
    return -number if negative else number


def _numbers(
    cells: Sequence[Cell], texts: list[str], mark: str, is_sure: bool, remarks: list[str]
) -> dict[Cell, Cell]:
    """What each text becomes, if this is a column of numbers."""
    changes: dict[Cell, Cell] = {text: _number(text, mark) for text in texts}
    others = [t for t in texts if changes[t] is None and t.casefold() not in _MISSING]
    if any(text.isdecimal() for text in others):
        return {}
    unread = {text for text, number in changes.items() if number is None}
    count = len(cells) - cells.count(None) - (sum(c in unread for c in cells) if unread else 0)
    if not count or count < len(others):
        return {}
    read = [text for text in texts if text not in unread]
    if others:
        remarks.append(f"some cells are not numbers and stay text: {[t[:40] for t in others[:3]]}")
    if not is_sure and (doubtful := next((t for t in read if "," in t or "." in t), None)):
        remarks.append(f"{doubtful!r} was read as {changes[doubtful]} (else pass decimal=',')")
    units = set(re.findall(f"{_UNIT}|%", "".join(read)))
    if units:
        remarks.append(f"the units {sorted(units)} were dropped{' (5% is 0.05)' * ('%' in units)}")
    return changes | {text: text for text in others}


def _dates(texts: list[str], remarks: list[str]) -> dict[Cell, Cell]:
    """Each date in ISO form, unless day and month cannot be told apart."""
    parts = {t: m.groups() for t in texts if (m := _YEAR_FIRST.fullmatch(t))}
    late = {t: m.groups() for t in texts if (m := _YEAR_LAST.fullmatch(t))}
    day_first, month_first = (any(int(each[i]) > 12 for each in late.values()) for i in (0, 1))
    if day_first != month_first:
        for text, (a, b, year, time) in late.items():
            parts[text] = (year, b, a, time) if day_first else (year, a, b, time)
    elif late:
        remarks.append(f"dates such as {next(iter(late))!r} stay as written: day or month first?")
    changes: dict[Cell, Cell] = {}
    for text, (year, month, day, time) in parts.items():
        try:
            date = datetime.date(int(year), int(month), int(day))
        except ValueError:
            continue
        changes[text] = f"{date} {time}" if time else str(date)
    return changes
