"""A Slack list as a table. Unlike other files, it has nothing to download."""

import csv
import io

from src.core.files import FileError
from src.slack.api.client import Json, Slack, SlackError, paged


def as_csv(slack: Slack, file: Json, name: str, max_bytes: int) -> bytes:
    columns = (file.get("list_metadata") or {}).get("schema") or []
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(column.get("name") or column["id"] for column in columns)
    try:
        for item in paged(slack.slackLists_items_list, "items", list_id=file["id"], limit=1000):
            fields = {field.get("column_id"): field for field in item.get("fields", ())}
            writer.writerow(_cell(column, fields.get(column["id"], {})) for column in columns)
    except SlackError as error:
        hint = " The lists:read permission is missing." if error.code == "missing_scope" else ""
        raise FileError(f"Slack does not give the list {name} ({error.code}).{hint}") from None
    if len(data := text.getvalue().encode(errors="replace")) > max_bytes:
        raise FileError.too_large(name, len(data), max_bytes)
    return data


def _cell(column: Json, field: Json) -> object:
    """A choice is stored by its id."""
    choices = (column.get("options") or {}).get("choices") or ()
    labels = {choice.get("value"): choice.get("label") for choice in choices}
    chosen = ", ".join(labels.get(id) or id for id in field.get("select") or ())
    return chosen or field.get("text") or field.get("value")
