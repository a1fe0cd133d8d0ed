"""What calamine does not report of an ods sheet. The file holds each cell's text as it is shown."""

import datetime
import re
import zipfile
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from src.documents.opendocument import comment
from src.documents.sheets.sheet import Sheet

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_NUMBERS = ("float", "percentage", "currency")
_DURATION = re.compile(r"PT(\d{1,6})H(\d\d?)M([\d.]+)S")


class OdsDetails:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add(self, name: str, sheet: Sheet) -> None:
        tags = [f"{_TABLE}table", f"{_TABLE}table-column", f"{_TABLE}table-row"]
        is_inside, row, column = False, 0, 0
        with self._archive.open("content.xml") as xml:
            events = etree.iterparse(xml, ("start", "end"), tag=tags, resolve_entities=False)
            for event, node in events:
                if node.tag == tags[0]:
                    if is_inside:
                        return
                    is_inside = event == "start" and node.get(f"{_TABLE}name") == name
                elif event == "end":
                    if is_inside and node.tag == tags[1]:
                        columns = range(column, column := column + _count(node, "columns-repeated"))
                        sheet.hidden_columns += columns[:16_384] if _is_hidden(node) else ()
                    elif is_inside:
                        rows = range(row, row := row + _count(node, "rows-repeated"))
                        _add_rows(sheet, node, rows)
                    node.clear()


def _add_rows(sheet: Sheet, node: Any, repeated: range) -> None:
    rows = repeated[: max(0, len(sheet.rows) - repeated.start)]
    sheet.hidden_rows += rows if _is_hidden(node) else ()
    left = 0
    for cell in node:
        place, width = (repeated.start, left), _count(cell, "columns-repeated")
        down, across = _count(cell, "rows-spanned") - 1, _count(cell, "columns-spanned") - 1
        if down or across:
            sheet.merged.append((place, (place[0] + down, left + across)))
        sheet.comments += [(place, comment(each)) for each in cell.iterchildren("{*}annotation")]
        if cell.get(f"{_OFFICE}value-type") in _NUMBERS:
            text = "".join(t for each in cell.iterchildren("{*}p") for t in each.itertext()).strip()
            if text != cell.get(f"{_OFFICE}value"):
                sheet.displayed |= {(r, c): text for r in rows for c in range(left, left + width)}
        # calamine leaves a day or more as it is written.
        if time := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            hours, minutes, seconds = map(float, time.groups())
            duration = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
            for row in rows if hours >= 24 else ():
                sheet.rows[row][left : left + width] = [duration] * width
        left += width


def _count(node: Any, what: str) -> int:
    return int(node.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(node: Any) -> bool:
    return node.get(f"{_TABLE}visibility") in ("collapse", "filter")
