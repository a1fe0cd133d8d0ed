"""The values of xlsx, xlsm, xlsb and ods workbooks, through calamine."""

import io
import zipfile
from collections.abc import Callable

import python_calamine as calamine

from src.documents.document import PROTECTED, Document, Unreadable
from src.documents.sheets.ods import OdsDetails
from src.documents.sheets.reading import of_sheets
from src.documents.sheets.sheet import Sheet
from src.documents.sheets.xlsx import XlsxDetails

MAX_EXTENT_CELLS = 10_000_000  # calamine holds the whole rectangle, empty cells included
_SPREAD = (
    f"has a sheet that spans more than {MAX_EXTENT_CELLS:,} cells. If most are empty, "
    "ask for the stray cells far from the table to be deleted."
)


def open_workbook(data: bytes, archive: zipfile.ZipFile) -> Document:
    try:
        book = calamine.load_workbook(io.BytesIO(data))
    except calamine.PasswordError:
        raise Unreadable(PROTECTED) from None
    listed = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    is_ods = "content.xml" in archive.namelist()
    add_details: Callable[[str, Sheet], None] = _no_details
    if is_ods:
        add_details = OdsDetails(archive).add
    elif "xl/workbook.xml" in archive.namelist():
        add_details = XlsxDetails(archive).add

    def load(index: int) -> Sheet:
        try:
            found = book.get_sheet_by_name(listed[index].name, load_merged_cells=not is_ods)
        except calamine.CalamineError as error:
            if "limit exceeded" in str(error):
                raise Unreadable(_SPREAD) from None
            raise
        if found.total_height * found.total_width > MAX_EXTENT_CELLS:
            raise Unreadable(_SPREAD)
        rows = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        for row in rows:
            if calamine.CellError in map(type, row):
                row[:] = [cell.value if type(cell) is calamine.CellError else cell for cell in row]
        sheet = Sheet(rows, merged=[] if is_ods else found.merged_cell_ranges)
        add_details(listed[index].name, sheet)
        return sheet

    visible = calamine.SheetVisibleEnum.Visible
    titles = [each.name if each.visible == visible else f"{each.name} (hidden)" for each in listed]
    return of_sheets("workbook", titles, load)


def _no_details(name: str, sheet: Sheet) -> None:
    sheet.notes.append("Number formats, comments and which rows are hidden are not read from .xlsb")
