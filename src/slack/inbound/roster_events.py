"""The events that keep the stored roster current, as jobs. It calls nothing."""

import time

from src.config import Settings
from src.jobs.types import ChannelChanged, PersonChanged, Sender
from src.slack.api.client import Json
from src.slack.api.directory import Member, known
from src.slack.api.roster import RELIST_SECONDS


def job_for(body: Json, settings: Settings) -> PersonChanged | ChannelChanged | None:
    """Every change of a status is a `user_change`, so of members' one an hour becomes a job.

    That shows that the events come. A guest who becomes a member needs no job: whoever is on the
    list is looked up before it counts.
    """
    event, key = body["event"], f"event:{body['event_id']}"
    if channel := event.get("channel"):
        id = channel["id"] if isinstance(channel, dict) else channel
        return ChannelChanged(key=key, channel=id, sender=Sender(""))
    user, kind = event.get("user"), event["type"]
    guest = user["id"] if user and Member.of(user).is_guest else ""
    heard = known(settings.slack_bot_token).heard
    if kind == "user_change" and not guest and time.time() - heard.get(kind, 0) < RELIST_SECONDS:
        return None
    heard[kind] = time.time()
    return PersonChanged(key=key, channel="", sender=Sender(guest), event=kind)
