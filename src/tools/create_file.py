"""Files that the model writes."""

import re
from typing import Annotated

from src.core.files import Upload
from src.documents.document import Unreadable
from src.sandbox import outputs, spreadsheet_text
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool

MAX_CHARS = 1_000_000
_NOT_TEXT = re.compile(r"\.(xls[xmb]?|od[st]|docx?|pptx?|hwpx?|pdf|zip|png|jpe?g|gif|webp)$")


@tool(effect="repeatable", timeout=60)
def create_file(
    context: ToolContext,
    name: Annotated[str, "With its extension, such as report.md, totals.csv or script.py"],
    content: Annotated[str, "The whole text of the file"],
) -> str:
    """Give the person a text file to download: notes, Markdown, code, JSON, HTML or CSV.
    For a spreadsheet write CSV with values, not formulas; it opens in Excel."""
    name = outputs.file_name(name)
    if not name or len(name.encode(errors="replace")) > 240:
        raise ToolError("Give a short file name, such as report.md.")
    if _NOT_TEXT.search(name.lower()):
        raise ToolError(
            "This tool makes only text files. Use .csv for a table, .md or .html for prose, "
            "or else python_exec, if you have it."
        )
    if not content.strip() or len(content) > MAX_CHARS:
        raise ToolError(f"The content must have 1 to {MAX_CHARS:,} characters.")
    if spreadsheet_text.is_table(name):
        try:
            data, disarmed = spreadsheet_text.disarm_typed(content)
        except Unreadable as error:
            raise ToolError(f"The content {error}") from None
        upload, note = Upload(name, data), outputs.note_on(disarmed)
    else:
        upload, note = outputs.checked(name, content.encode(errors="replace"), context.deadline)
    shared = context.files.share(context.call, lambda: upload, context.deadline)
    return f"{shared.name} has been given to the person. Do not repeat its content. {note}"
