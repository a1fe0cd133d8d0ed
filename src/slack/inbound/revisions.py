"""An edit or a deletion takes the old words out of the table."""

from msgspec.structs import replace

from src.core.people import Place
from src.jobs.mailbox import Mailbox
from src.jobs.types import MessageRevised, message_key
from src.slack.api.message import SlackMessage
from src.slack.job_context import Asker, JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.transcript import Transcript
from src.slack.turn import approval, corrections
from src.store.conversations import Conversation, Revision
from src.store.latest import latest_in


def concerns_the_bot(context: JobContext, job: MessageRevised) -> bool:
    """It only reads, so that other traffic in a channel leaves no trace."""
    return job.direct or _holds_thread(context, job) or corrections.is_one(context, job)


def apply(context: JobContext, asker: Asker, job: MessageRevised) -> None:
    place = job.place if job.direct else _thread_of(job)
    if job.message is None:
        key = message_key(job.channel, job.message_ts)
        Mailbox(context.services, place).withdraw(key)
        latest = latest_in(context.table, place)
        for paused in {key, latest.job if latest and latest.key == key else key}:
            approval.erase(context.table, paused)
    if job.direct:
        _revise_direct(context, asker, job)
    if not (job.direct and job.thread_ts) and _holds_thread(context, job):
        thread = Conversation(context.table, context.settings, _thread_of(job))
        thread.outdate(job.message_ts, float(job.ts))
    if corrections.is_one(context, job):
        corrections.answer_again(context, job.message_ts, job.thread_ts, by_edit=True)


def _revise_direct(context: JobContext, asker: Asker, job: MessageRevised) -> None:
    """The top level is not read from Slack, so the new words take the place of the old."""
    place, edited = replace(job.place, in_thread=bool(job.thread_ts)), None
    if job.message is not None:
        bot_user, message = context.directory.installation.bot_user, SlackMessage.of(job.message)
        transcript = Transcript(context, Audience(context, place), asker.person, bot_user)
        transcript.learn_names([message])
        edited = transcript.as_input(message)
    for thread in {job.thread_ts, None}:
        conversation = Conversation(context.table, context.settings, replace(place, thread=thread))
        if job.message_ts > conversation.reset_at():
            conversation.revise(job.message_ts, Revision(float(job.ts), edited))


def _holds_thread(context: JobContext, job: MessageRevised) -> bool:
    """The mailbox comes first, because a turn is stored before it leaves that."""
    place = _thread_of(job)
    is_busy = Mailbox(context.services, place).is_busy()
    return is_busy or bool(Conversation(context.table, context.settings, place).turns())


def _thread_of(job: MessageRevised) -> Place:
    return replace(job.place, thread=job.thread_ts or job.message_ts)
