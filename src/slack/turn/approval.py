"""Approval in Slack: the card, the click on it, and the turn that goes on afterwards."""

import contextlib
import time

from msgspec.structs import replace

from src.core import history
from src.core.messages import Proposal
from src.jobs.services import Services
from src.jobs.types import Click, Question
from src.notices import notice
from src.slack.api.client import RATE_WINDOW_SECONDS, Slack, SlackError
from src.slack.reply import blocks
from src.slack.reply.blocks import Content
from src.store.approvals import OPEN_SECONDS, Approval, Approvals, State
from src.store.conversations import StoredTurn
from src.store.table import TableError
from src.tools.context import ToolContext
from src.turn import runner

_STORED_CHARS = 80_000  # at four bytes each, within an item


def pause(
    bot: Services, question: Question, turn: StoredTurn | None, proposals: tuple[Proposal, ...]
) -> Approval:
    """Store the paused turn, unless a crashed attempt has. Any container can go on from it."""
    approvals = Approvals(bot.table)
    if turn:
        # The question is in the turn; its raw form, files and all, is not needed twice.
        paused = Approval(
            question=replace(question, message={}, about=None),
            turn=_storable(turn),
            proposals=proposals,
            open_until=time.time() + OPEN_SECONDS,
        )
        approvals.open(question.key, paused)
    if (stored := approvals.get(question.key)) is None:
        raise TableError("the paused turn is gone")
    return stored


def was_asked(bot: Services, question: Question) -> bool:
    """By a crashed attempt. The person may have decided, and must not be asked a second time."""
    with contextlib.suppress(TableError):
        return Approvals(bot.table).get(question.key) is not None
    return False


def may_have_run(bot: Services, question: Question) -> bool:
    """Whether the approved calls that this turn goes on from may have been made."""
    if not question.approval:
        return False
    with contextlib.suppress(TableError):
        approval = Approvals(bot.table).get(question.approval)
        return approval is None or approval.state in ("started", "finished")
    return True


def card(approval: Approval, language: str) -> Content:
    previews = [proposal.preview for proposal in approval.proposals]
    if approval.expired:
        return blocks.card(notice("approval.expired", language), previews)
    if approval.state != "pending":
        verdict = "denied" if approval.state == "denied" else "approved"
        return blocks.card(notice(f"approval.{verdict}", language), previews)
    id = approval.question.key
    buttons = blocks.actions(
        blocks.button(blocks.APPROVE, notice("button.approve", language), id, "primary"),
        blocks.button(blocks.DENY, notice("button.deny", language), id, "danger"),
    )
    return blocks.card(
        notice("approval.ask", language, minutes=OPEN_SECONDS // 60), previews, buttons
    )


def decide(bot: Services, slack: Slack, click: Click, language: str) -> str | None:
    """Record the asker's decision and let the turn go on. Returns a notice for whoever clicked."""
    approvals = Approvals(bot.table)
    approval = approvals.get(click.value)
    if approval and approval.question.sender.id != click.sender.id:
        return "approval.not_yours"
    if approval and approval.state == "pending":
        state: State = "approved" if click.action == blocks.APPROVE else "denied"
        approval = approvals.move(click.value, approval, state, by=click.key)
    if approval is None:
        return "approval.gone"
    if approval.state != "pending":  # by whichever click: the next turn's own claim sees to "once"
        paused = approval.question
        key = f"after:{paused.key}"
        bot.submit(
            replace(paused, key=key, approval=paused.key, first_key=paused.origin, heading="")
        )
    with contextlib.suppress(SlackError):
        decided = card(approval, language)
        slack.with_patience(RATE_WINDOW_SECONDS).chat_update(
            channel=click.channel,
            ts=click.message_ts,
            text=decided.text,
            blocks=list(decided.blocks),
        )
    return None


def go_on(context: ToolContext, id: str, attempt: str) -> StoredTurn | None:
    """The paused turn with its results. Only the attempt that starts the calls runs them."""
    approvals = Approvals(context.table)
    approval = approvals.get(id)
    if approval and approval.state == "approved":
        approval = approvals.move(id, approval, "started", by=attempt)
    if approval is None or approval.state == "pending":
        return None
    if approval.state == "finished":
        return approval.turn
    if approval.state == "denied":
        results = runner.not_run(approval.proposals, runner.DENIED)
    elif approval.moved_by == attempt:
        results = runner.carry_out(context, approval.proposals)
    else:
        results = runner.not_run(approval.proposals, runner.LOST)
    turn = replace(approval.turn, messages=runner.with_results(approval.turn.messages, results))
    if approval.moved_by == attempt:
        with contextlib.suppress(TableError):  # a retry would then say that it does not know
            approvals.move(id, approval, "finished", attempt, _storable(turn))
    return turn


def _storable(turn: StoredTurn) -> StoredTurn:
    (messages,) = history.trim_turns([history.storable(turn.messages)], _STORED_CHARS)
    return replace(turn, messages=messages)
