"""The `deliver` step."""

from msgspec.structs import replace

from src.core.links import KnownLinks
from src.jobs.types import Posted, Resumed, Scheduled
from src.slack.api.client import SlackError
from src.slack.api.message import SlackMessage
from src.slack.inbound import revisions
from src.slack.job_context import Asker
from src.slack.reading.conversation import fetch_thread
from src.slack.reply import private
from src.slack.reply.blocks import Content, saying
from src.slack.reply.posts import THREAD_GONE
from src.slack.reply.writer import ReplyWriter
from src.slack.turn import approval, corrections, remembering, sign_in
from src.slack.turn.attempt import Attempt
from src.store.table import TableError
from src.turn.outcome import Failed, Notice, Paused, Result, Withdrawn
from src.turn.report import report


def open_reply(attempt: Attempt, asker: Asker, links: KnownLinks) -> ReplyWriter:
    reply = ReplyWriter(attempt.context, attempt.question, asker, attempt.work, links)
    if attempt.leases.may_have_leftovers:
        reply.take_over(attempt.leases.claim.first_taken)
    return reply


def is_answered(attempt: Attempt, thread: list[SlackMessage] | None) -> bool:
    """By what Slack shows, for when the table cannot say.

    To write over a finished answer would repeat its effects, and drop what had joined its turn.
    """
    context, question = attempt.context, attempt.question
    if question.is_redo or not isinstance(question.trigger, Posted):
        return False
    thread = thread or fetch_thread(context, question.reply_to) or []
    own = [message for message in thread if message.marks.turn == question.key]
    kinds = {block.get("type") for message in own for block in message.body.get("blocks", ())}
    return "context_actions" in kinds and "actions" not in kinds  # feedback, and no Stop


def deliver(
    attempt: Attempt, asker: Asker, reply: ReplyWriter, result: Result, card: Content | None = None
) -> Result:
    """Show the final text, and then remember the turn. Raises if Slack may take it later."""
    context, question = attempt.context, attempt.question
    paused = None
    if isinstance(result.outcome, Paused) and (checkpoint := result.checkpoint):
        try:
            if checkpoint.sign_in and isinstance(question.first_trigger, Scheduled):
                sign_in.pause_task(context, asker, question, checkpoint.sign_in)
                result = replace(result, outcome=Withdrawn("sign_in"))
            else:
                paused = approval.pause(context.table, question, checkpoint)
                card = approval.card(paused, asker.language)
        except TableError:
            result = replace(result, outcome=Failed("no_storage"))
    if attempt.leases.contested:
        reply.take_over(attempt.leases.claim.first_taken)
    is_untouched = attempt.leases.claim.is_first and reply.first_words_at is None
    keeps_old_answer = question.is_redo and is_untouched and corrections.came_to_nothing(result)
    try:
        if keeps_old_answer:
            private.tell(context.slack, question, saying("\n".join(result.notices(asker.language))))
        else:
            reply.finish(result.notices(asker.language), card)
    except SlackError as error:
        if error.retryable:
            raise
        if error.code == THREAD_GONE and question.typed:
            result = replace(result, outcome=Withdrawn("deleted"))
        else:
            result = replace(result, outcome=Failed("undeliverable", {"code": error.code}))
            context.tell(asker, "undeliverable", code=error.code)
    if paused and paused.checkpoint.sign_in and reply.posts:
        sign_in.invite(context, asker, paused, reply.posts[-1])
    if not isinstance(result.outcome, Withdrawn):
        if result.checkpoint and not keeps_old_answer:
            turn = result.checkpoint.turn
            remembering.remember(attempt, replace(turn, posts=turn.posts + reply.posts))
        remembering.note_end(context, question, result)
    elif result.outcome == Withdrawn("silent") and result.checkpoint:
        remembering.note_silence(context, question, result.checkpoint.turn)
    if paused:
        revisions.catch_up(context, asker, paused, attempt.leases.claim.first_taken)
    shown_at, is_later = reply.first_words_at, question.key != question.origin
    first_words = shown_at - float(question.ts) if shown_at and not is_later else None
    report(context.table, question.key, question.sender.id, result, attempt.began, first_words)
    return result


def unfinished(attempt: Attempt, notice_key: str) -> Result:
    """A failure, with word of what may have been done: "try again" alone could repeat it."""
    trigger, table = attempt.question.trigger, attempt.context.table
    try:
        if saved := attempt.checkpoints.load():
            return Result(Failed(notice_key), saved)
        paused = approval.find(table, trigger.approval) if isinstance(trigger, Resumed) else None
        may_have_run = paused is not None and paused.state == "started"
    except TableError:
        may_have_run = isinstance(trigger, Resumed)
    return Result(Failed(notice_key), notes=(Notice("effect.unknown"),) if may_have_run else ())
