"""Answering a question again in the same reply, after an edit or on `/ai retry`.

The new turn waits in the mailbox like any other. Only then is it known whether the old one had an
effect, so that is when it is decided.
"""

from msgspec.structs import replace

from src.jobs.types import Commanded, MessageRevised, Posted, Question, message_key
from src.slack.api.client import unless_refused
from src.slack.api.message import SlackMessage, read_thread
from src.slack.inbound.events import mentioned
from src.slack.job_context import JobContext
from src.store import journal
from src.store.claims import claim_on
from src.store.conversations import Conversation
from src.store.latest import latest_in, latest_in_channel, wording_of
from src.turn.outcome import Failed, OutOfTime, Refused, Result, Stopped


def is_one(context: JobContext, edit: MessageRevised) -> bool:
    """Whether it changes a recent question. One that had not begun reads the new words anyway."""
    if not (edit.reworded and _is_soon(context, edit.message_ts, edit.ts)):
        return False
    claim = claim_on(context.table, message_key(edit.channel, edit.message_ts))
    return claim is not None and claim.first_taken < float(edit.ts)


def on_repeated_mention(context: JobContext, question: Question) -> None:
    """An edit sends the mention again, which is all that an app without `message` events gets."""
    edited_at = _edited_at(question)
    if question.is_redo or not (edited_at and _is_soon(context, question.ts, edited_at)):
        return
    latest = latest_in(context.table, question.place)
    if latest is None or latest.wording != wording_of(question.words):
        key = f"again:{question.key}:{edited_at}"
        context.hand_over(replace(question, key=key, redoes=question.key))


def retry(context: JobContext, request: str) -> bool:
    """False if there is nothing to answer. A turn that cannot be replaced gets `request` added."""
    job, table = context.job, context.table
    if job.direct or job.thread_ts:
        latest = latest_in(table, job.place)
    else:
        latest = latest_in_channel(table, job.channel, job.sender.id)
    if latest is None or latest.channel != job.channel:
        return False
    place = replace(job.place, thread=latest.thread_ts if job.direct else latest.reply_to)
    if latest.ts <= Conversation(table, context.settings, place).reset_at():
        return False
    if journal.once(table, f"{job.key} repeatable", bool, lambda: latest.repeatable):
        return answer_again(context, latest.ts, latest.thread_ts, by_edit=False)
    trigger = Commanded({"text": request})
    context.hand_over(job.question(f"again:{job.key}", trigger, latest.reply_to))
    return True


def answer_again(context: JobContext, ts: str, thread_ts: str | None, *, by_edit: bool) -> bool:
    """Hand the message over as it reads now. False if it has been deleted."""
    job = context.job
    if (message := read_again(context, ts, thread_ts)) is None:
        return False
    named = mentioned(message.body.get("text") or "")
    is_addressed = job.direct or context.directory.installation.bot_user in named
    trigger = Posted(
        message.body,
        is_follow_up=by_edit and not is_addressed,
        edited_at=job.ts if by_edit else "",
    )
    question = job.question(f"again:{job.key}", trigger, thread_ts, reply_to=thread_ts or ts)
    context.hand_over(replace(question, ts=ts, redoes=message_key(job.channel, ts)))
    return True


def read_again(context: JobContext, ts: str, thread_ts: str | None) -> SlackMessage | None:
    """None if it has been deleted, or Slack will never give it."""
    with unless_refused():
        thread = read_thread(context.slack, context.job.channel, thread_ts or ts)
        return next((each for each in thread if each.ts == ts and each.is_spoken), None)
    return None


def may_run(context: JobContext, question: Question) -> bool:
    """Decided once, so that a retry finishes what it finds half rewritten. Raises `TableError`."""

    def is_repeatable() -> bool:
        latest = latest_in(context.table, question.place)
        if latest and question.ts in latest.silenced:
            return True
        if latest is None or latest.key != question.redoes or not latest.repeatable:
            return False
        # Two events may tell of one edit.
        return not _edited_at(question) or latest.wording != wording_of(question.words)

    if not question.is_redo:
        return True
    return journal.once(context.table, f"{question.key} repeatable", bool, is_repeatable)


def came_to_nothing(result: Result) -> bool:
    """Then the old answer is worth more than a notice in its place."""
    messages = result.checkpoint.turn.messages if result.checkpoint else []
    has_begun = any(message.role != "user" for message in messages)
    return isinstance(result.outcome, Refused | Failed | Stopped | OutOfTime) and not has_begun


def _is_soon(context: JobContext, asked_at: str, edited_at: str) -> bool:
    return float(edited_at) - float(asked_at) <= context.settings.timings.correction_window


def _edited_at(question: Question) -> str:
    return question.trigger.edited_at if isinstance(question.trigger, Posted) else ""
