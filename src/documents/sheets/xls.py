"""The workbooks of Excel before 2007, through xlrd, which also gives formats and comments."""

import contextlib
import io
from typing import Any

import xlrd  # type: ignore[import-untyped]

from src.documents import marks
from src.documents.document import PROTECTED, Document, Unreadable
from src.documents.sheets.reading import of_sheets
from src.documents.sheets.sheet import Sheet


def open_xls(data: bytes) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # a flaw of many exporters, which Excel overlooks
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(PROTECTED) from None
        raise
    titles = [f"{each.name} (hidden)" if each.visibility else each.name for each in book.sheets()]
    return of_sheets("workbook", titles, lambda index: _sheet(book, book.sheet_by_index(index)))


def _sheet(book: Any, source: Any) -> Sheet:
    sheet = Sheet(
        [[_value(cell, book.datemode) for cell in cells] for cells in source.get_rows()],
        merged=[((r, c), (below - 1, right - 1)) for r, below, c, right in source.merged_cells],
        hidden_rows=[row for row, info in source.rowinfo_map.items() if info.hidden],
        hidden_columns=[column for column, info in source.colinfo_map.items() if info.hidden],
        comments=[
            (place, marks.marked(note.text, marks.by("comment", note.author)))
            for place, note in sorted(source.cell_note_map.items())
        ],
    )
    for row, cells in enumerate(sheet.rows):
        for column in (column for column, cell in enumerate(cells) if cell != ""):
            style = book.xf_list[source.cell_xf_index(row, column)]
            code = getattr(book.format_map.get(style.format_key), "format_str", None)
            if code and code.lower() != "general":
                sheet.set_format(row, column, code)
            if any(font.struck_out for font in book.font_list[style.font_index :][:1]):
                sheet.struck.add((row, column))
    return sheet


def _value(cell: Any, calendar: int) -> Any:
    if cell.ctype == xlrd.XL_CELL_DATE:
        with contextlib.suppress(OverflowError):
            moment = xlrd.xldate_as_datetime(cell.value, calendar)
            return moment.time() if 0 <= cell.value < 1 else moment
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#N/A")
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
