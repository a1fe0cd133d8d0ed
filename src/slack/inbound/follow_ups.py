"""Whether a reply that mentions nobody is for the bot. One that is not leaves no trace."""

import time
from collections.abc import Sequence

from src.jobs.types import Posted, Question, ThreadReply, message_key
from src.slack.api.client import SlackError
from src.slack.api.message import SlackMessage, read_thread
from src.slack.inbound.events import mentioned
from src.slack.job_context import JobContext
from src.slack.reading.conversation import fetch_thread
from src.store.latest import latest_in
from src.store.table import TableError

_LOOKS = 3


def consider(context: JobContext, reply: ThreadReply) -> None:
    """Hand a follow-up over as a question, whose claim sees to it that it is answered once."""
    try:
        # The table comes first, so that other people's talk does not use up Slack's rate limit.
        if (latest := latest_in(context.table, reply.place)) is None:
            return
        asked = {latest.key}
    except TableError:
        asked = set()
    thread = _thread_up_to(context, reply)
    if thread and _has_the_floor(
        thread[:-1], reply, asked, context.directory.installation.bot_user
    ):
        trigger, token = Posted(thread[-1].body, is_follow_up=True), reply.action_token
        context.hand_over(reply.question(reply.key, trigger, reply.thread_ts, action_token=token))


def recover(context: JobContext, mention: Question) -> None:
    """Once a first mention is noted: a reply that overtook it was taken for other people's talk."""
    settings, trigger = context.settings, mention.trigger
    if not (settings.follow_threads and isinstance(trigger, Posted)) or trigger.edited_at:
        return
    was_quick = time.time() - float(mention.ts) < settings.timings.quickest_follow_up
    if was_quick or mention.direct:
        return
    for message in fetch_thread(context, mention.reply_to) or ():
        is_plain = not (message.body.get("bot_id") or mentioned(message.body.get("text") or ""))
        is_added = message.user == mention.sender.id and message.ts > mention.ts
        if is_added and is_plain and message.is_spoken:
            reply = ThreadReply(
                key=message_key(mention.channel, message.ts),
                channel=mention.channel,
                sender=mention.sender,
                ts=message.ts,
                installation=mention.installation,
                thread_ts=mention.reply_to,
            )
            context.hand_over(reply)


def _thread_up_to(context: JobContext, reply: ThreadReply) -> list[SlackMessage]:
    """With the reply as its last message. Empty if that has been deleted."""
    for look in range(_LOOKS):
        if look:  # Slack may send an event before it lists the message
            context.deadline.sleep(context.settings.timings.listing_pause)
        try:
            slack = context.slack.persistently()  # nobody would be told that it was not read
            thread = read_thread(slack, reply.channel, reply.thread_ts or reply.ts)
        except SlackError as error:
            if error.retryable:
                raise
            break
        said = [message for message in thread if message.is_spoken and message.ts <= reply.ts]
        if said and said[-1].ts == reply.ts:
            return said
    return []


def _has_the_floor(
    before: Sequence[SlackMessage], reply: ThreadReply, asked: set[str], bot_user: str
) -> bool:
    """Whether the bot last answered the sender, or is about to, and nobody has spoken since."""
    sender = reply.sender.id
    asked = asked | {message_key(reply.channel, m.ts) for m in before if m.user == sender}
    for message in reversed(before):
        if message.user == bot_user:
            if message.marks.question:  # an upload or an open stream does not say whose it is
                return message.marks.question in asked
        elif message.user != sender:
            return False
        elif bot_user in mentioned(message.body.get("text") or ""):
            return True
    return False
