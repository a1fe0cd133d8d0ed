"""The date and the time."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from src.runtime.environment import find_timezone
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool


@tool(effect="none")
def get_current_time(
    context: ToolContext,
    timezone: Annotated[str, "An IANA name such as Europe/London. Default: the asker's"] = "",
) -> str:
    """The current date, time and weekday."""
    zone = find_timezone(timezone or context.asker.timezone)
    if zone is None:
        raise ToolError(f"Unknown time zone {timezone!r}. Use an IANA name such as Asia/Seoul.")
    return f"{datetime.now(zone):%Y-%m-%d %H:%M:%S, %A}, {zone.key} (UTC{datetime.now(zone):%z})"


def moment_in(zone: ZoneInfo, text: str) -> datetime:
    """An ISO date or time as the model wrote it; on that zone's clock unless it has an offset."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ToolError(f"{text!r} is not an ISO time, such as 2027-03-01T09:00.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
