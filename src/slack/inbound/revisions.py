"""An edit or a deletion takes the old words out of the table."""

from msgspec.structs import replace

from src.core.people import Place
from src.jobs.mailbox import Mailbox
from src.jobs.types import MessageRevised
from src.runtime import log
from src.slack.api.client import SlackError
from src.slack.api.message import SlackMessage
from src.slack.job_context import Asker, JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.transcript import Transcript
from src.slack.turn import approval, corrections
from src.store.conversations import Conversation, Remembered, Revision, StoredTurn, UserInput
from src.store.table import TableError


def concerns_the_bot(context: JobContext, job: MessageRevised) -> bool:
    """It only reads, so that other traffic in a channel leaves no trace."""
    return job.direct or _holds_thread(context, job) or corrections.is_one(context, job)


def apply(context: JobContext, asker: Asker, job: MessageRevised) -> None:
    thread = Conversation(context.table, context.settings, _thread_of(job))
    turns = thread.turns()
    if job.direct:
        _revise_direct(context, asker, job)
    if not (job.direct and job.thread_ts) and _holds_thread(context, job):
        thread.outdate(job.message_ts, float(job.ts))
    _revise_unfinished(context, asker, job, turns)
    if corrections.is_one(context, job):
        corrections.answer_again(context, job.message_ts, job.thread_ts, by_edit=True)


def catch_up(context: JobContext, asker: Asker, paused: approval.Approval, began: float) -> None:
    """For a turn that has just been paused. What changed while it ran found no approval to revise.

    Each side writes before it looks for the other, so one of them always finds it.
    """
    place, turn = paused.question.place, paused.checkpoint.turn
    try:
        known = Conversation(context.table, context.settings, place).read()
        for ts, revision in known.revisions.items():
            if revision.noted_at > turn.revised_at and ts <= turn.last_ts:
                approval.revise(context.table, paused, ts, revision.edited)
        for ts, at in known.outdated.items():
            if at > began and ts <= turn.last_ts:
                message = corrections.read_again(context, ts, place.thread)
                edited = _as_input(context, asker, place, message) if message else None
                approval.revise(context.table, paused, ts, edited)
    except (SlackError, TableError) as error:  # the card is shown, and resuming looks again
        log.failure("approval.not_revised", error)


def _revise_unfinished(
    context: JobContext, asker: Asker, job: MessageRevised, turns: list[StoredTurn]
) -> None:
    """A question that waits in the mailbox, and a turn that is paused."""
    place, ts = job.place if job.direct else _thread_of(job), job.message_ts
    mailbox, message = Mailbox(context.services, place), None
    paused = approval.holding(context.table, place, ts, turns)
    if job.message is not None:
        is_held = paused or any(each.ts == ts for each in mailbox.waiting())
        # The job has no words in a channel, and elsewhere a later edit may have overtaken it.
        if not is_held or (message := corrections.read_again(context, ts, job.thread_ts)) is None:
            return
    mailbox.revise(ts, message.body if message else None)
    for each in paused:
        edited = _as_input(context, asker, place, message) if message else None
        approval.revise(context.table, each, ts, edited)


def _revise_direct(context: JobContext, asker: Asker, job: MessageRevised) -> None:
    """The top level is not read from Slack, so the new words take the place of the old."""
    place, edited = replace(job.place, in_thread=bool(job.thread_ts)), None
    if job.message is not None:
        edited = _as_input(context, asker, place, SlackMessage.of(job.message))
    for thread in {job.thread_ts, None}:
        conversation = Conversation(context.table, context.settings, replace(place, thread=thread))
        if job.message_ts > conversation.reset_at():
            conversation.revise(job.message_ts, Revision(float(job.ts), edited))


def _as_input(context: JobContext, asker: Asker, place: Place, message: SlackMessage) -> UserInput:
    transcript = Transcript(context, Audience(context, place), asker.person)
    transcript.learn_names([message])
    return transcript.as_input(message)


def _holds_thread(context: JobContext, job: MessageRevised) -> bool:
    """The mailbox comes first, because a turn is stored before it leaves that."""
    place = _thread_of(job)
    is_busy = Mailbox(context.services, place).is_busy()
    return is_busy or Conversation(context.table, context.settings, place).read() != Remembered()


def _thread_of(job: MessageRevised) -> Place:
    return replace(job.place, thread=job.thread_ts or job.message_ts)
