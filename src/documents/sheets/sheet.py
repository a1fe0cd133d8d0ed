"""One sheet, whatever its format. Rows and columns count from 0 here, and as in Excel in text."""

from typing import Any

from msgspec import Struct

from src.documents import marks
from src.documents.sheets import cell_formats

Place = tuple[int, int]  # row and column


class Sheet(Struct):
    rows: list[list[Any]]  # as stored; an empty cell is "" or None, and rows may be short
    is_text: bool = False  # the format has no other type of cell
    formats: dict[int, list[str]] = {}  # by column, since there may be millions
    displayed: dict[Place, str] = {}  # where the file holds the formatted text itself
    struck: set[Place] = set()
    merged: list[tuple[Place, Place]] = []
    hidden_rows: list[int] = []
    hidden_columns: list[int] = []
    comments: list[tuple[Place, str]] = []
    notes: list[str] = []
    pictures: list[bytes] = []

    def format(self, row: int, column: int) -> str:
        """Excel's code, such as 0%."""
        codes = self.formats.get(column, ())
        return codes[row] if row < len(codes) else ""

    def set_format(self, row: int, column: int, code: str) -> None:
        if code and row < len(self.rows):
            if column not in self.formats:
                self.formats[column] = [""] * len(self.rows)
            self.formats[column][row] = code

    def cell(self, row: int, column: int) -> Any:
        cells = self.rows[row] if row < len(self.rows) else ()
        return cells[column] if column < len(cells) else None

    def shown(self, row: int, column: int) -> str:
        place = row, column
        text = self.displayed.get(place) or cell_formats.show(
            self.cell(*place), self.format(*place)
        )
        return marks.marked(text, marks.STRUCK) if place in self.struck else text


def is_filled(cell: Any) -> bool:
    return cell is not None and cell != ""


def letters(column: int) -> str:
    rest, last = divmod(column, 26)
    return (letters(rest - 1) if rest else "") + chr(ord("A") + last)


def column_of(name: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(name[::-1])) - 1


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row + 1}"
