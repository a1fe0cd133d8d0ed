"""The events that keep the stored roster current, as jobs. Pure and quick."""

from src.jobs.types import ChannelChanged, GuestSeen, Sender
from src.slack.api.client import Json
from src.slack.api.directory import Member


def job_for(body: Json) -> GuestSeen | ChannelChanged | None:
    """Every change of a status is a `user_change`, so only those of guests become jobs.

    A guest who becomes a member needs none: whoever is on the list is looked up before it counts.
    """
    event, key = body["event"], f"event:{body['event_id']}"
    if channel := event.get("channel"):
        id = channel["id"] if isinstance(channel, dict) else channel
        return ChannelChanged(key=key, channel=id, sender=Sender(""))
    user = event.get("user")
    if user and Member.of(user).is_guest:
        return GuestSeen(key=key, channel="", sender=Sender(user["id"]))
    return None
