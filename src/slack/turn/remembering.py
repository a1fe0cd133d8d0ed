"""The `remember` step."""

import contextlib

from msgspec.structs import replace

from src.jobs.types import Posted, Question, Scheduled
from src.runtime import log
from src.slack.inbound import follow_ups
from src.slack.job_context import JobContext
from src.slack.turn.attempt import Attempt
from src.store.conversations import Conversation, StoredTurn
from src.store.latest import LatestQuestion, latest_in, note_latest, note_silenced, wording_of
from src.store.spans import extend_span
from src.store.table import TableError
from src.turn.outcome import Paused, Result


def remember(attempt: Attempt, turn: StoredTurn) -> None:
    """A turn in a direct message's thread goes to the top level too: they are one conversation."""
    context, place = attempt.context, attempt.question.place
    table, settings = context.table, context.settings
    try:
        stored = Conversation(table, settings, place).remember(turn, attempt.began)
        if stored and place.direct and place.in_thread and place.thread:
            copy = replace(turn, thread=place.thread, revised_at=attempt.began)
            stored = Conversation(table, settings, replace(place, thread=None)).remember(copy)
        if stored and place.direct and (place.in_thread or not place.thread):
            extend_span(table, place.user, stored)
    except TableError:
        log.warning("memory.lost", key=turn.key)


def note_start(context: JobContext, question: Question) -> None:
    """So that a follow-up may join the turn. One that may end in silence is noted at its end."""
    if question.is_follow_up and not (question.is_redo and _is_latest(context, question)):
        return
    if _note(context, question, ended=False, repeatable=False):
        follow_ups.recover(context, question)


def note_waiting(context: JobContext, question: Question) -> None:
    """What its asker adds meanwhile is a follow-up too."""
    if not (question.direct or question.is_redo):
        note_start(context, question)


def note_end(context: JobContext, question: Question, result: Result) -> None:
    repeatable = isinstance(question.trigger, Posted) and not isinstance(result.outcome, Paused)
    if repeatable and result.checkpoint:
        turn = result.checkpoint.turn
        has_acted = any(each.has_effect for message in turn.messages for each in message.results)
        has_uploaded = any(file.by_bot for file in turn.files)
        repeatable = turn.sources == {question.ts} and not (has_acted or has_uploaded)
    _note(context, question, ended=True, repeatable=repeatable)


def note_silence(context: JobContext, question: Question, turn: StoredTurn) -> None:
    """So that an edit may yet make a question of it."""
    with contextlib.suppress(TableError):
        note_silenced(context.table, question.place, tuple(sorted(turn.sources)))


def _is_latest(context: JobContext, question: Question) -> bool:
    with contextlib.suppress(TableError):
        latest = latest_in(context.table, question.place)
        return latest is not None and latest.ts == question.ts
    return False


def _note(context: JobContext, question: Question, *, ended: bool, repeatable: bool) -> bool:
    """True if it is the asker's first question in this conversation."""
    if isinstance(question.first_trigger, Scheduled) or question.reply_to is None:
        return False
    latest = LatestQuestion(
        key=question.origin,
        job=question.key,
        channel=question.channel,
        ts=question.ts,
        thread_ts=question.thread_ts,
        reply_to=question.reply_to,
        wording=wording_of(question.words),
        repeatable=repeatable,
    )
    with contextlib.suppress(TableError):
        return note_latest(context.table, question.place, latest, ended=ended)
    return False
