"""Reading Slack. What may be shown to whom is the `Workspace`'s to decide."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from src.tools.clock import moment_in
from src.tools.context import ToolContext, Workspace
from src.tools.registry import tool

MAX_MESSAGES = 500
Limit = Annotated[int, f"How many of the newest messages, up to {MAX_MESSAGES}"]


def _in_slack(context: ToolContext) -> bool:
    return context.workspace is not None


@tool(effect="none", transient=True, offered=_in_slack)
def fetch_thread_history(
    context: ToolContext,
    limit: Limit = 100,
    before: Annotated[str, "To read further back: the value that the last result gave"] = "",
) -> str:
    """This thread's messages, with authors, times, files and reactions.

    You have the root and the newest replies already. Use it for a marked gap, or for reactions.
    """
    return _workspace(context).thread(_bounded(limit), before or None)


@tool(effect="none", transient=True, offered=_in_slack)
def read_history(
    context: ToolContext,
    channel: Annotated[str, "A channel's id or name, or a Slack link. Default: this one"] = "",
    limit: Limit = 100,
    since: Annotated[str, "ISO date or time, in the asker's time zone"] = "",
    until: Annotated[str, "The same; a date alone includes that day"] = "",
) -> str:
    """A Slack channel's recent messages, or the thread that a Slack link points to."""
    zone = ZoneInfo(context.asker.timezone)
    span = _moment(since, zone, end=False), _moment(until, zone, end=True)
    return _workspace(context).history(channel or None, _bounded(limit), *span)


@tool(effect="none", transient=True, offered=_in_slack)
def list_channels(
    context: ToolContext, query: Annotated[str, "Part of a name or purpose"] = ""
) -> str:
    """The workspace's channels, with their ids and purposes."""
    return _workspace(context).channels(query)


@tool(effect="none", transient=True, offered=_in_slack)
def get_member_info(context: ToolContext, user: Annotated[str, "A name or a user id"]) -> str:
    """A person's name, id, title, time zone and role. `<@id>` in your answer mentions them."""
    return _workspace(context).member(user)


def _workspace(context: ToolContext) -> Workspace:
    assert context.workspace is not None  # or the tool is not offered
    return context.workspace


def _bounded(limit: int) -> int:
    return max(1, min(limit, MAX_MESSAGES))


def _moment(text: str, zone: ZoneInfo, *, end: bool) -> datetime | None:
    if not (text := text.strip()):
        return None
    if re.fullmatch(r"\d{10}\.\d+", text):  # a message's `ts`
        return datetime.fromtimestamp(float(text), UTC)
    return moment_in(zone, text) + timedelta(days=end and len(text) <= len("2027-03-01"))
