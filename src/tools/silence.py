"""Letting a follow-up go unanswered. The runner ends the turn at the call."""

from src.tools.context import ToolContext
from src.tools.registry import tool


@tool(effect="none", offered=lambda context: context.may_stay_silent is not None)
def stay_silent(_: ToolContext) -> str:
    """Post no reply. The last message does not mention you: if it needs no answer, such as thanks
    or talk meant for others, call this alone and write nothing."""
    # Reached only if the turn has written or done something, or has been mentioned since.
    return "Silence is no longer possible. Finish your reply briefly."
