"""Workbooks, through calamine: xlsx, xlsm, xlsb, xls and ods."""

import datetime
import functools
import html
import io
import posixpath
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

from src.documents.document import (
    PROTECTED,
    Cell,
    Document,
    Grid,
    Section,
    Sheet,
    Unreadable,
    row_text,
)

MAX_EXTENT_CELLS = 10_000_000  # calamine holds the whole rectangle, empty cells included
_SPREAD = (
    f"has a sheet that spans more than {MAX_EXTENT_CELLS:,} cells. If most are empty, "
    "ask for the stray cells far from the table to be deleted."
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_UNSAVED_FORMULA = re.compile(
    rb"<f\b[^<>]*?(?:/>|>([^<]*)</f>)\s*(?:<v\s*/>|<v>(0)?</v>)?\s*</c>", re.ASCII
)


def open_workbook(data: bytes, archive: zipfile.ZipFile | None) -> Document:
    try:
        book = calamine.load_workbook(io.BytesIO(data))
    except calamine.PasswordError:
        raise Unreadable(PROTECTED) from None
    listed = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    is_ods = archive is not None and "content.xml" in archive.namelist()
    sources = _sources(archive) if archive and "xl/workbook.xml" in archive.namelist() else {}
    recalculates = bool(
        archive and sources and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    )

    @functools.cache
    def ods_merges() -> dict[str, list[Any]]:
        return _ods_merges(archive.read("content.xml")) if archive else {}

    def sheet(index: int) -> Sheet:
        name = listed[index].name
        xml = archive.read(sources[name]) if archive and name in sources else b""
        try:
            found = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        except calamine.CalamineError as error:
            if "limit exceeded" in str(error):
                raise Unreadable(_SPREAD) from None
            raise
        if found.total_height * found.total_width > MAX_EXTENT_CELLS:
            raise Unreadable(_SPREAD)
        cells = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        rows = [[c if c is None or type(c) is str else _plain(c) for c in row] for row in cells]
        merged = ods_merges().get(name, []) if is_ods else found.merged_cell_ranges
        _repeat_merged_labels(rows, merged)
        notes = []
        if count := _show_unsaved_formulas(rows, xml, recalculates):
            notes.append(f"formulas saved without a result are shown as written ({count:,})")
        if b" hidden=" in xml and re.search(rb'<(?:row|col) [^>]*hidden="[1t]', xml):
            notes.append("hidden or filtered rows and columns are included")
        return Sheet(rows, tuple(notes))

    def section(index: int) -> Section:
        try:
            found = sheet(index)
        except Unreadable as error:
            return Section(f"[Not read: the file {error}]")
        lines = list(filter(None, map(row_text, found.rows)))
        about = "; ".join([f"{len(lines):,} rows", *found.notes])
        return Section("\n".join([f"[{about}]", *lines]))

    visible = calamine.SheetVisibleEnum.Visible
    titles = [each.name + " (hidden)" * (each.visible != visible) for each in listed]
    return Document(
        kind="workbook",
        unit="sheet",
        count=len(titles),
        titles=titles,
        section=section,
        sheet=sheet,
    )


def _plain(cell: Any) -> Cell:
    match cell:
        case float():  # Excel shows 15 digits, which hides the like of 0.30000000000000004
            return int(cell) if cell.is_integer() and abs(cell) < 1e18 else float(f"{cell:.15g}")
        case int():
            return cell
        case datetime.datetime():
            return cell.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case calamine.CellError():
            return cell.value
    return str(cell)


def _repeat_merged_labels(rows: Grid, ranges: list[Any]) -> None:
    """A label merged over rows belongs to each of them. A number would be counted twice."""
    for (top, left), (bottom, _) in ranges:
        if top < len(rows) and left < len(rows[top]) and isinstance(rows[top][left], str):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _ods_merges(xml: bytes) -> dict[str, list[Any]]:
    """By sheet, the cells that are merged over rows: calamine does not report them for ods."""
    merges: dict[str, list[Any]] = {}
    if not re.search(rb'number-rows-spanned="(?!1")', xml):
        return merges
    top, ranges = 0, []
    for _, node in ElementTree.iterparse(io.BytesIO(xml)):
        if node.tag == f"{_ODS}table-row":
            left = 0
            for cell in node:
                if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    ranges.append(((top, left), (top + span - 1, left)))
                left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(node.get(f"{_ODS}number-rows-repeated", 1))
            node.clear()
        elif node.tag == f"{_ODS}table":
            merges[node.get(f"{_ODS}name", "")] = ranges
            top, ranges = 0, []
    return merges


def _sources(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where each sheet's XML is, for the two things that calamine does not report."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {
        sheet.get("name", ""): posixpath.join("/xl", targets.get(value, ""))[1:]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return {name: path for name, path in paths.items() if path in archive.namelist()}


def _show_unsaved_formulas(rows: Grid, xml: bytes, recalculates: bool) -> int:
    """Scripts write formulas without results, and those cells would pass for empty."""
    count = 0
    # XlsxWriter stores 0 as every result, and asks Excel to calculate on opening.
    only_zeros = recalculates and not re.search(rb"</f><v>(?!0?<)", xml)
    for formula in _UNSAVED_FORMULA.finditer(xml):
        if formula[2] and not only_zeros:
            continue
        tag = xml[xml.rfind(b"<c", 0, formula.start()) : formula.start()]
        place = re.search(rb'\br="([A-Z]{1,3})(\d{1,7})"', tag)
        if not place or b't="str"' in tag:  # the result is there, and is an empty string
            continue
        column = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(place[1])))
        rows.extend([] for _ in range(int(place[2]) - len(rows)))
        row = rows[int(place[2]) - 1]
        row.extend([None] * (column - len(row)))
        row[column - 1] = "=" + html.unescape((formula[1] or b"(filled formula)").decode())
        count += 1
    return count
