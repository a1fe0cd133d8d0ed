"""A paused turn: its record, its card, and the click on it.

    pending -> approved -> started
       '----------'------> denied

A turn that waits for a sign-in is one too, and signing in is what approves it.

Only the attempt that moves it to `started` runs the calls, so they run at most once. A
`TableError` is never swallowed here: without the table, nothing is approved or run.
"""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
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
from src.slack.api.client import unless_refused
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks, cards
from src.slack.reply.blocks import Content
from src.store.conversations import StoredTurn, UserInput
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


def holding(table: Table, place: Place, ts: str, turns: Iterable[StoredTurn]) -> list[Approval]:
    """The paused turns, decided ones too, that may have read the person's message.

    Other people's are found through the `turns` that the conversation has stored.
    """
    # The index may lag, so those with a known key do not wait to be listed.
    latest = latest_in(table, place)
    keys = {turn.key for turn in turns if ts <= turn.last_ts}
    keys |= {message_key(place.channel, ts), *([latest.job] if latest else [])}
    known = (each for key in keys for each in _in_a_row(table, key))

    def has_read(each: Approval) -> bool:
        question, turn = each.question, each.checkpoint.turn
        is_before = question.place.conversation == place.conversation and ts <= turn.last_ts
        return question.channel == place.channel and (is_before or ts in turn.sources)

    found = filter(has_read, [*_records(table).listed_under(place.user), *known])
    return list({each.question.key: each for each in found}.values())


def revise(table: Table, approval: Approval, ts: str, edited: UserInput | None) -> None:
    """After an edit or, with none, a deletion. The calls stay as the card shows them."""

    def revised(old: Approval) -> Approval | None:
        turn = old.checkpoint.turn
        if ts == turn.about or (edited is None and ts == old.question.ts):
            return None
        return replace(old, checkpoint=replace(old.checkpoint, turn=turn.rewritten({ts: edited})))

    _update(table, approval.question, lambda old: old and revised(old))


def pause(table: Table, question: Question, checkpoint: Checkpoint) -> Approval:
    """Store the paused turn, unless a crashed attempt has. Any container can go on from it."""
    paused = Approval(
        question=replace(question, trigger=_resumption(question), action_token=""),
        checkpoint=checkpoint.storable(),
        open_until=time.time() + OPEN_SECONDS,
    )
    return _update(table, question, lambda old: old or paused) or paused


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


def _in_a_row(table: Table, key: str) -> Iterator[Approval]:
    """A turn may pause again after each decision."""
    while approval := find(table, key):
        yield approval
        key = _key_after(key)


def _key_after(key: str) -> str:
    return f"after:{key}"


def _go_on(context: JobContext, approval: Approval) -> None:
    if approval.state != "pending":  # by whichever click: the next job's claim sees to "once"
        paused = approval.question
        trigger = Resumed(paused.key, paused.origin, paused.first_trigger)
        context.hand_over(replace(paused, key=_key_after(paused.key), trigger=trigger))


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
    with unless_refused():
        context.slack.persistently().chat_update(
            channel=channel,
            ts=ts,
            text=content.text,
            blocks=list(content.blocks),
        )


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

    return _update(table, approval.question, moved)


def _update(
    table: Table, question: Question, change: Callable[[Approval | None], Approval | None]
) -> Approval | None:
    kept_seconds, user = 2 * OPEN_SECONDS, question.sender.id
    return _records(table).update(question.key, change, ttl=kept_seconds, user=user)


def _records(table: Table) -> Records[Approval]:
    return Records(table, "approval", Approval)
