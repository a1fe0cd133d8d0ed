"""Where a person may have the bot write for them: only where they could write themselves."""

from src.slack.api.client import Json, Slack, paged, unless_refused
from src.slack.api.directory import Member

_EVERYONE = {"ra", "regular"}  # how Slack names the kinds of account, beside `admin` and `owner`


def is_member(slack: Slack, user: str, channel: str) -> bool:
    """Raises `SlackError` if a later try may tell."""
    with unless_refused():
        return user in paged(slack.conversations_members, "members", channel=channel, limit=999)
    return False


def is_open_to(member: Member, channel: Json) -> bool:
    """By the channel's posting permissions. Those given through a user group count as none."""
    if channel.get("is_archived") or channel.get("is_read_only"):
        return False
    only = (channel.get("properties") or {}).get("posting_restricted_to")
    if not only or member.id in only.get("user", ()):
        return True
    kinds = set(only.get("type", ()))
    return ("admin" in kinds and member.is_admin) or bool(kinds & _EVERYONE and not member.is_guest)
