"""Files that the model writes."""

import csv
import io
import re
from typing import Annotated

from src.core.files import Upload
from src.documents import delimited
from src.documents.document import Unreadable
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool

MAX_CHARS = 1_000_000
_NOT_TEXT = re.compile(r"\.(xls[xmb]?|od[st]|docx?|pptx?|hwpx?|pdf|zip|png|jpe?g|gif|webp)$")
_FORMULA = re.compile(r"\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_HARMLESS = re.compile(r"\s*(-+|[-+][$₩€£¥]?[\d.][\d,.]*([eE][-+]?\d+)?\s?[%원]?)\s*")
# Where lists are separated by another character, Excel starts a new cell after it.
_SPLIT_FORMULA = re.compile(r'(?<=[,;\t\n])(?="?(?:=|[-+@][A-Za-z]+[(|]))')


@tool(effect="repeatable", timeout=60)
def create_file(
    context: ToolContext,
    name: Annotated[str, "With its extension, such as report.md, totals.csv or script.py"],
    content: Annotated[str, "The whole text of the file"],
) -> str:
    """Give the person a text file to download: notes, Markdown, code, JSON, HTML or CSV.
    For a spreadsheet write CSV with values, not formulas; it opens in Excel."""
    name = re.sub(r'[\x00-\x1f<>:"|?*\u202a-\u202e]', "_", re.split(r"[/\\]", name)[-1]).strip()
    name = name.rstrip(". ")
    if not name or len(name.encode(errors="replace")) > 240:
        raise ToolError("Give a short file name, such as report.md.")
    if _NOT_TEXT.search(name.lower()):
        raise ToolError(
            "Only text files can be made. Use .csv for a table, .md or .html for prose."
        )
    if not content.strip() or len(content) > MAX_CHARS:
        raise ToolError(f"The content must have 1 to {MAX_CHARS:,} characters.")
    note = ""
    if name.lower().endswith((".csv", ".tsv")):
        try:
            content, defused = _for_excel(content)
        except Unreadable as error:
            raise ToolError(f"The content {error}") from None
        note = f" {defused} cells looked like formulas and were made text." * bool(defused)
    upload = Upload(name, content.encode(errors="replace"))
    shared = context.files.share(context.call, lambda: upload, context.deadline)
    return f"{shared.name} has been given to the person. Do not repeat its content.{note}"


def _for_excel(content: str) -> tuple[str, int]:
    text, separator = delimited.find_separator(content.removeprefix("\ufeff"))
    output = io.StringIO()
    output.write("\ufeff")  # without it, Excel takes UTF-8 for the system's code page
    writer = csv.writer(output, delimiter=separator)
    defused = 0
    for row in delimited.parse(text, separator):
        cells = list(map(_as_text, row))
        defused += sum(a != b for a, b in zip(row, cells, strict=True))
        writer.writerow(cells)
    return output.getvalue(), defused


def _as_text(cell: str) -> str:
    is_formula = _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return "'" * bool(is_formula) + _SPLIT_FORMULA.sub("'", cell)
