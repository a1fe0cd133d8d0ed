"""Reading Slack. What may be shown to whom is the `Workspace`'s to decide."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from src.tools.clock import moment_in
from src.tools.context import Period, ToolContext, Workspace
from src.tools.registry import ToolError, tool

_TS = re.compile(r"\d{10}\.\d+")
# Models write 0001 and 9999 for "no limit", and a `ts` has ten digits.
_EARLIEST, _LATEST = datetime(1970, 1, 2, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
_SEARCH_CHARS = 60_000  # forty hits and their files fit
Limit = Annotated[int, "Only this many of the newest"]


def _in_slack(context: ToolContext) -> bool:
    return context.workspace is not None


def _longest_read(context: ToolContext) -> int:
    """A read fits itself to the setting. This is only so that its estimate cuts no hole."""
    return context.settings.max_doc_chars * 2


@tool(effect="none", transient=True, offered=_in_slack, timeout=60, max_chars=_longest_read)
def fetch_thread_history(
    context: ToolContext,
    limit: Limit = 0,
    before: Annotated[str, "As the last result gave it"] = "",
) -> str:
    """This thread's messages. Only for a marked gap, for reactions, or to cite them."""
    return _workspace(context).thread(_positive(limit), before.strip(), context.deadline)


@tool(effect="none", transient=True, offered=_in_slack, timeout=90, max_chars=_longest_read)
def read_history(
    context: ToolContext,
    channel: Annotated[str, "Id or name; a Slack link or a label for a thread. Default: here"] = "",
    limit: Limit = 0,
    since: Annotated[str, "ISO date or time, in the asker's zone"] = "",
    until: Annotated[str, "The same; a date includes that day"] = "",
) -> str:
    """A Slack channel's newest 100 messages or, with `since`, the whole range with its threads."""
    period = _period(context, since, until)
    return _workspace(context).history(channel, _positive(limit), period, context.deadline)


@tool(
    effect="none", transient=True, offered=_in_slack, timeout=40, max_chars=lambda _: _SEARCH_CHARS
)
def search_slack(
    context: ToolContext,
    query: Annotated[str, "A few keywords, as people would have written them"],
    channel: str = "",
    person: Annotated[str, "The author"] = "",
    since: Annotated[str, "ISO date"] = "",
    until: str = "",
) -> str:
    """Find Slack messages and files, threads included."""
    if not (re.search(r"\w", query) or person.strip()):
        raise ToolError("Give words to look for, or a `person`.")
    period = _period(context, since, until)
    return _workspace(context).search(query, channel, person, period, context.deadline)


@tool(effect="none", transient=True, offered=_in_slack)
def list_channels(
    context: ToolContext, query: Annotated[str, "Part of a name or purpose"] = ""
) -> str:
    """The workspace's channels, and which of them the bot is in and can read."""
    return _workspace(context).channels(query)


@tool(effect="none", transient=True, offered=_in_slack)
def get_member_info(context: ToolContext, user: Annotated[str, "A name or a user id"]) -> str:
    """A person's name, id, title, time zone and role. `<@id>` in your answer mentions them."""
    return _workspace(context).member(user)


def _workspace(context: ToolContext) -> Workspace:
    assert context.workspace is not None  # or the tool is not offered
    return context.workspace


def _positive(limit: int) -> int | None:
    return limit if limit > 0 else None


def _period(context: ToolContext, since: str, until: str) -> Period:
    zone, since, until = ZoneInfo(context.asker.timezone), since.strip(), until.strip()

    def ts(text: str, shift: timedelta) -> str:
        if not text or _TS.fullmatch(text):
            return text
        moment = min(max(moment_in(zone, text), _EARLIEST), _LATEST)
        return f"{(moment + shift).timestamp():017.6f}"

    rest_of_day = timedelta(days=1 if len(until) <= len("2027-03-01") else 0)
    first, last = ts(since, -timedelta(microseconds=1)), ts(until, rest_of_day)
    return Period(first, last, goes_on=bool(_TS.fullmatch(until)))
