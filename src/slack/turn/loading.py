"""The `load` step: where a turn starts from, as Slack and the table have it now."""

import contextlib
import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from src.core.files import Attachment
from src.core.links import digests_in
from src.jobs.types import Commanded, Posted, Question, Reacted, Resumed, Scheduled
from src.slack.api.files import resolved
from src.slack.api.message import SlackMessage
from src.slack.inbound import scheduled
from src.slack.job_context import JobContext
from src.slack.reading.conversation import Recalled, checksum
from src.slack.reading.transcript import Transcript
from src.slack.turn import approval
from src.store.claims import Claim
from src.store.conversations import StoredTurn, UserInput
from src.store.table import TableError
from src.turn import prompt
from src.turn.checkpoint import Checkpoint, Checkpoints

_LAG = 5  # seconds


class Start(Struct, frozen=True):
    checkpoint: Checkpoint
    attached: list[Attachment]  # to the question itself
    carriers: list[SlackMessage]  # whose file objects save a look-up


def saved_checkpoint(
    context: JobContext, question: Question, claim: Claim, checkpoints: Checkpoints
) -> Checkpoint | None:
    """Where an earlier attempt at this job got to, its pause included."""
    if claim.is_first:
        return None
    with contextlib.suppress(TableError):
        paused = approval.find(context.table, question.key)
        return (paused.checkpoint if paused else None) or checkpoints.load()
    return None


def starting_point(
    context: JobContext,
    question: Question,
    transcript: Transcript,
    thread: Sequence[SlackMessage] | None,
    recalled: Recalled,
    saved: Checkpoint | None,
    attempt: str,
) -> Start | None:
    """None if the question has been deleted, or its approval is gone."""
    trigger, revisions = question.trigger, recalled.remembered.revisions
    there = {message.ts: message for message in thread or () if message.is_spoken}
    # A message that has only just been sent may not be listed yet.
    is_old = saved or isinstance(trigger, Resumed) or time.time() - float(question.ts) > _LAG
    is_unlisted = thread is not None and is_old and question.ts not in there
    is_deleted = question.ts in revisions and revisions[question.ts].edited is None
    if question.typed and (is_unlisted or is_deleted):
        return None
    if saved is None and isinstance(trigger, Resumed):
        saved = approval.resume(context.table, trigger.approval, attempt)
        if saved is None:
            return None
    carriers: list[SlackMessage] = []
    if saved:
        turn = _refreshed(saved.turn, thread, transcript)
        start = replace(saved, turn=turn.revised(revisions))
    else:
        said, carriers = _first_input(context, question, transcript, there)
        turn = StoredTurn(
            key=question.origin,
            ts=question.ts,
            messages=[],
            typed=question.typed,
            about=trigger.about["ts"] if isinstance(trigger, Reacted) else "",
        )
        before = checksum(thread or [], turn, transcript.bot_user)
        turn = replace(turn, checksum=before).with_input(said).revised(revisions)
        start = Checkpoint(turn)
    subjects = (question.ts, start.turn.about, "")
    attached = [file for file in start.turn.files if file.source in subjects and not file.by_bot]
    return Start(start, attached, carriers)


def message_of(context: JobContext, question: Question) -> SlackMessage:
    """A posted or commanded question, with its files' details."""
    assert isinstance(question.trigger, Posted | Commanded)
    raw = question.trigger.message
    files = [resolved(context.slack, file) for file in raw.get("files", ())]
    return SlackMessage.of(raw | {"files": files}, question.ts)


def _first_input(
    context: JobContext, question: Question, transcript: Transcript, there: dict[str, SlackMessage]
) -> tuple[UserInput, list[SlackMessage]]:
    asker, ts = transcript.asker, question.ts
    match question.first_trigger:
        case Scheduled(links=links) as run:  # the model worded it: only `links` are known ones
            brief = scheduled.brief(run, asker)
            return UserInput(prompt.request(asker, ts, brief), links=list(links)), []
        case Reacted(instruction, raw):
            about = there.get(raw["ts"]) or SlackMessage.of(raw)
            transcript.learn_names([about])
            said = prompt.request(asker, ts, f"{instruction}\n{transcript.quoted(about)}")
            known = digests_in(instruction) + transcript.links(about)
            return UserInput(said, transcript.files(about), known), [about]
    if question.typed and ts in there:  # it may have been edited, or have got its files, since
        question = replace(question, trigger=Posted(there[ts].body))
    message = message_of(context, question)
    transcript.learn_names([message])
    typed = transcript.as_input(message)
    if not question.typed:
        typed = replace(typed, message=replace(typed.message, source=""), checksum=0)
    return typed, [message]


def _refreshed(
    turn: StoredTurn, thread: Sequence[SlackMessage] | None, transcript: Transcript
) -> StoredTurn:
    """A turn that resumes, after what has been edited or deleted in its thread meanwhile."""
    if thread is None or turn.checksum is None:
        return turn
    if (now := checksum(thread, turn, transcript.bot_user)) == turn.checksum:
        return turn
    there = {m.ts: m for m in thread if m.ts in turn.sources and m.is_spoken}
    transcript.learn_names(list(there.values()))
    inputs = {ts: transcript.as_input(there[ts]) if ts in there else None for ts in turn.sources}
    return replace(turn.rewritten(inputs), checksum=now)
