"""Tells the model which channel it is in, without a wait for Slack once the tick has run."""

import contextlib
import time
from concurrent.futures import Future

from src.core.messages import Message
from src.core.people import Channel
from src.core.quoting import in_quotes
from src.runtime.deadline import Interrupted
from src.slack.api.client import SlackError
from src.slack.api.directory import known
from src.slack.api.roster import JOINED_SECONDS, channel_of
from src.slack.job_context import JobContext
from src.store.roster import Roster
from src.store.table import TableError

_NOTE = "[This thread is in {channel}. For what is above it, files too, use read_history.]"


def look_up(context: JobContext) -> Channel | None:
    """From this process, the table or Slack. None for a direct message, and if nobody says."""
    id, channels = context.job.channel, known(context.slack.token).channels
    if context.job.direct:
        return None
    at, channel = channels.get(id, (0, None))
    if time.time() - at < JOINED_SECONDS:
        return channel
    channel = None
    with contextlib.suppress(TableError):
        if joined := Roster(context.table).joined.get(Roster.KEY):
            channel = joined.channels.get(id)
    try:
        slack = context.slack.with_patience(0, quick=True)
        channel = channel or channel_of(slack.conversations_info(channel=id)["channel"])
    except SlackError:
        return None
    channels[id] = time.time(), channel
    return channel


def introduction(context: JobContext, looking_up: Future[Channel | None]) -> list[Message]:
    """It goes before the conversation, where it changes no cached prefix."""
    channel = None
    with contextlib.suppress(Interrupted):
        wait = context.settings.timings.channel_name_wait
        channel = context.deadline.within(wait).wait(looking_up)
    if channel is None:
        return []
    purpose = [in_quotes(channel.purpose, {"from": "its purpose"})] if channel.purpose else []
    return [Message.of("user", "\n".join([_NOTE.format(channel=channel), *purpose]))]
