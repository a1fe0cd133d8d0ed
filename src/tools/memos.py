"""Notes that last until they are deleted."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from src.store.memos import MAX_CONTENT_CHARS, MAX_MEMOS, Memo, MemoError, Memos, same_key
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool


@tool(effect="repeatable")
def save_memo(
    context: ToolContext,
    key: Annotated[str, "A short name. It replaces the asker's memo of that name"],
    content: Annotated[str, f"Up to {MAX_CONTENT_CHARS} characters"],
) -> str:
    """Keep a note for later conversations, when asked to remember something.

    Saved in a channel, everyone there can read it. Saved in a direct message, it stays private.
    """
    today = datetime.now(ZoneInfo(context.asker.timezone)).date().isoformat()
    with _memos(context) as memos:
        memos.save(key, content, context.asker.name, today, context.links.known_in(content))
    return "Saved."


@tool(effect="none", max_chars=lambda _: MAX_MEMOS * (MAX_CONTENT_CHARS + 200))
def read_memo(context: ToolContext, key: Annotated[str, "A memo's name, or * for all"]) -> str:
    """Read a saved note of which you were given only the key."""
    with _memos(context) as memos:
        visible = memos.visible()
    if found := [memo for memo in visible if key.strip() == "*" or same_key(memo.key, key)]:
        return "\n\n".join(_written(memo, context) for memo in found)
    keys = ", ".join(memo.key for memo in visible)
    return f"No memo has that key. There are: {keys}" if keys else "There are no memos here."


@tool()
def delete_memo(context: ToolContext, key: str) -> str:
    """Delete one of the asker's own notes."""
    with _memos(context) as memos:
        memos.delete(key)
    return "Deleted."


@contextlib.contextmanager
def _memos(context: ToolContext) -> Iterator[Memos]:
    try:
        yield Memos(context.table, context.place)
    except MemoError as error:
        raise ToolError(str(error)) from None


def _written(memo: Memo, context: ToolContext) -> str:
    name = memo.author_name or "somebody else"
    author = "" if memo.author == context.asker.id else f" (saved by {name})"
    where = "" if memo.scope == context.place.scope else " (saved in a channel)"
    return f"## {memo.key}{author}{where}\n{memo.content}"
