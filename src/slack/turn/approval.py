"""A paused turn: its record, its card, and the click on it.

    pending -> approved -> started
       '----------'------> denied

A turn that waits for a sign-in is one too, and signing in is what approves it.

Only the attempt that moves it to `started` runs the calls, so they run at most once. A
`TableError` is never swallowed here: without the table, nothing is approved or run.
"""

import contextlib
import time
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from src.core.people import Place
from src.jobs.types import (
    Click,
    Commanded,
    FirstTrigger,
    Posted,
    Question,
    Reacted,
    Resumed,
    message_key,
)
from src.mcp.allowed import allow
from src.notices import notice
from src.slack.api.client import SlackError
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks, cards
from src.slack.reply.blocks import Content
from src.store.conversations import UserInput
from src.store.latest import latest_in
from src.store.records import Records
from src.store.table import Table, TableError
from src.turn.checkpoint import Checkpoint

OPEN_SECONDS = 30 * 60
State = Literal["pending", "approved", "denied", "started"]


class Approval(Struct, frozen=True, kw_only=True):
    question: Question
    checkpoint: Checkpoint
    open_until: float
    state: State = "pending"
    moved_by: str = ""  # tells the one who moved it from others who tried the same
    allows: bool = False  # its tools are approved for the rest of the conversation too
    has_results: bool = False  # format 1 put the calls' results into the turn here

    @property
    def expired(self) -> bool:
        return self.state == "pending" and time.time() > self.open_until


def find(table: Table, id: str) -> Approval | None:
    return _records(table).get(id)


def holding(table: Table, place: Place, ts: str) -> list[Approval]:
    """The person's paused turns that have that message of theirs, decided ones too."""
    # The index may lag, so those with a known key do not wait to be listed.
    latest = latest_in(table, place)
    keys = {message_key(place.channel, ts), *([latest.job] if latest else [])}
    known = filter(None, (find(table, key) for key in keys))
    found = {
        each.question.key: each
        for each in [*_records(table).listed_under(place.user), *known]
        if each.question.channel == place.channel
        and ts in (each.question.ts, *each.checkpoint.turn.sources)
    }
    return list(found.values())


def revise(table: Table, approval: Approval, ts: str, edited: UserInput | None) -> None:
    """After an edit or, with none, a deletion. The calls stay as the card shows them."""

    def revised(old: Approval | None) -> Approval | None:
        if old is None or (edited is None and ts == old.question.ts):
            return None
        turn = old.checkpoint.turn.rewritten({ts: edited})
        return replace(old, checkpoint=replace(old.checkpoint, turn=turn))

    question = approval.question
    _records(table).update(question.key, revised, ttl=2 * OPEN_SECONDS, user=question.sender.id)


def pause(table: Table, question: Question, checkpoint: Checkpoint) -> Approval:
    """Store the paused turn, unless a crashed attempt has. Any container can go on from it."""
    paused = Approval(
        question=replace(question, trigger=_resumption(question), action_token=""),
        checkpoint=checkpoint.storable(),
        open_until=time.time() + OPEN_SECONDS,
    )
    stored = _records(table).update(
        question.key, lambda old: old or paused, ttl=2 * OPEN_SECONDS, user=question.sender.id
    )
    return stored or paused


def card(approval: Approval, language: str) -> Content:
    previews = [proposal.preview for proposal in approval.checkpoint.proposals]
    if approval.checkpoint.sign_in:
        return _sign_in_card(approval, language)
    if approval.expired:
        return cards.card(notice("approval.expired", language), previews)
    if approval.state != "pending":
        approved = "allowed" if approval.allows else "approved"
        verdict = "denied" if approval.state == "denied" else approved
        return cards.card(notice(f"approval.{verdict}", language), previews)
    id = approval.question.key
    always = blocks.button(blocks.ALLOW, notice("button.allow", language), id)
    buttons = blocks.actions(
        blocks.button(blocks.APPROVE, notice("button.approve", language), id, "primary"),
        *([always] if _may_be_allowed(approval) else []),
        blocks.button(blocks.DENY, notice("button.deny", language), id, "danger"),
    )
    return cards.card(
        notice("approval.ask", language, minutes=OPEN_SECONDS // 60), previews, buttons
    )


def decide(context: JobContext, asker: Asker, click: Click) -> None:
    """Record the asker's decision, and let the turn go on."""
    approval = find(context.table, click.value)
    if approval and approval.question.sender.id != click.sender.id:
        return context.tell(asker, "approval.not_yours")
    denies = click.action == blocks.DENY
    if approval and denies:  # it overrules an Approve whose calls have not begun
        approval = _move(context.table, approval, ("pending", "approved"), "denied", click.key)
    elif approval:
        allows = click.action == blocks.ALLOW and _may_be_allowed(approval)
        approval = _move(context.table, approval, ("pending",), "approved", click.key, allows)
    if approval is None:
        gone = blocks.saying(notice("approval.gone", asker.language))
        return _redraw(context, click.channel, click.message_ts, gone)
    if approval.allows and (denies or click.action == blocks.ALLOW):
        tools = [each.call.name for each in approval.checkpoint.proposals]
        since = "" if denies or approval.state == "denied" else click.ts  # Deny takes it back
        allow(context.table, context.settings, approval.question.place, tools, since)
    _go_on(context, approval)
    if denies and approval.state == "started":
        context.tell(asker, "approval.too_late")
    shown = None
    while approval and (decided := card(approval, asker.language)) != shown:
        _redraw(context, click.channel, click.message_ts, shown := decided)
        with contextlib.suppress(TableError):  # another click may have overruled this one
            approval = find(context.table, click.value)
    return None


def signed_in(context: JobContext, id: str, card_ts: str, language: str) -> None:
    """Let a turn that waited for a sign-in go on."""
    approval = find(context.table, id)
    if approval and approval.checkpoint.sign_in:
        approval = _move(context.table, approval, ("pending",), "approved", context.job.key)
        if approval:
            _go_on(context, approval)
            _redraw(context, approval.question.channel, card_ts, card(approval, language))


def resume(table: Table, id: str, attempt: str) -> Checkpoint | None:
    """The paused turn as its asker has decided it. None if it is gone."""
    approval = find(table, id)
    if approval and approval.state == "approved":
        approval = _move(table, approval, ("approved",), "started", attempt)
    if approval is None or approval.state == "pending":
        return None
    if approval.has_results:
        return Checkpoint(approval.checkpoint.turn)
    if approval.state == "started" and approval.moved_by != attempt:
        return approval.checkpoint.lost()
    return approval.checkpoint.decided(approved=approval.state == "started")


def _go_on(context: JobContext, approval: Approval) -> None:
    if approval.state != "pending":  # by whichever click: the next job's claim sees to "once"
        paused = approval.question
        trigger = Resumed(paused.key, paused.origin, paused.first_trigger)
        context.hand_over(replace(paused, key=f"after:{paused.key}", trigger=trigger))


def _may_be_allowed(approval: Approval) -> bool:
    return all(each.may_be_allowed for each in approval.checkpoint.proposals)


def _sign_in_card(approval: Approval, language: str) -> Content:
    """The whole room sees it, so it holds no link."""
    if approval.expired:
        return blocks.saying(notice("approval.expired", language))
    state = "approved" if approval.state == "started" else approval.state
    server, id = approval.checkpoint.sign_in, approval.question.key
    words = notice(f"sign_in.{state}", language, server=server, minutes=OPEN_SECONDS // 60)
    buttons = blocks.actions(
        blocks.button(blocks.SIGN_IN, notice("button.new_link", language), id),
        blocks.button(blocks.DENY, notice("button.cancel_sign_in", language), id),
    )
    return blocks.saying(words, buttons) if state == "pending" else blocks.saying(words)


def _resumption(question: Question) -> Resumed:
    """The question is in the checkpoint; its raw form, files and all, is not needed twice."""
    first: FirstTrigger = question.first_trigger
    match first:
        case Posted() | Commanded():
            first = replace(first, message={})
        case Reacted():
            first = replace(first, about={})
    return Resumed(question.key, question.origin, first)


def _redraw(context: JobContext, channel: str, ts: str, content: Content) -> None:
    try:
        context.slack.persistently().chat_update(
            channel=channel,
            ts=ts,
            text=content.text,
            blocks=list(content.blocks),
        )
    except SlackError as error:
        if error.retryable:
            raise


def _move(
    table: Table,
    approval: Approval,
    origins: tuple[State, ...],
    state: State,
    by: str,
    allows: bool = False,
) -> Approval | None:
    """Returns what is stored, whoever moved it."""

    def moved(old: Approval | None) -> Approval | None:
        if old is None or old.state not in origins or old.expired:
            return old
        return replace(old, state=state, moved_by=by, allows=old.allows or allows)

    question = approval.question
    return _records(table).update(
        question.key, moved, ttl=2 * OPEN_SECONDS, user=question.sender.id
    )


def _records(table: Table) -> Records[Approval]:
    return Records(table, "approval", Approval)
