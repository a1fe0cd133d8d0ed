"""Everything that is not a question. A control never queues and spends no budget.

Each may be tried again after a crash or an outage, and then does no more than it did at first.
"""

import contextlib

from src.jobs.types import (
    Click,
    Command,
    Control,
    HomeOpened,
    MessageRevised,
    Opened,
    Reacted,
    Reaction,
    StopPressed,
    ThreadReply,
    ViewJob,
)
from src.notices import EXAMPLES, notice
from src.runtime import log
from src.slack.api.client import SlackError
from src.slack.api.message import read_thread
from src.slack.home import routing
from src.slack.inbound import admission, commands, follow_ups, revisions, scheduled
from src.slack.inbound.events import instruction_for
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks, private, signature
from src.slack.turn import approval, sign_in
from src.store import stops
from src.store.activity import record_feedback
from src.store.claims import Claim
from src.store.table import TableError
from src.turn.report import count
from src.turn.runner import pseudonym


def handle(context: JobContext, job: Control, *, gave_up: bool = False) -> None:
    """Raises unless it is done or its sender has been told why not."""
    if isinstance(job, ThreadReply):
        follow_ups.consider(context, job)
        return
    if isinstance(job, MessageRevised) and not revisions.concerns_the_bot(context, job):
        return
    claim = Claim(context.table, job.key, context.settings.timings.lease)
    if not claim.take(after_failure=gave_up):
        return
    try:
        asker = context.identify()
        if isinstance(job, MessageRevised):  # nobody waits for it, and late is better than never
            revisions.apply(context, asker, job)
        elif isinstance(job, ViewJob) and not gave_up:
            routing.handle(context, asker, job)
        elif not gave_up:
            _attempt(context, asker, job)
        elif not isinstance(job, Opened | HomeOpened):
            count(Failures=1)
            context.tell(asker, "gave_up")
    except BaseException:
        claim.release()
        raise
    claim.finish()


def _attempt(context: JobContext, asker: Asker, job: Control) -> None:
    elsewhere = context.settings.allowed_channel_message
    channel_allowed = admission.channel_allowed(context.settings, job.channel)
    try:
        if isinstance(job, Click) and job.action == signature.STOP_TASK:  # open to any receiver
            scheduled.stop(context, asker, job)
        elif not channel_allowed and elsewhere:
            private.tell(context.slack, job, blocks.Content(elsewhere))
        elif channel_allowed and admission.sender_allowed(context):
            _carry_out(context, asker, job)
        elif isinstance(job, Command | Click):
            context.tell(asker, "not_allowed")
    except TableError:
        context.tell(asker, "no_storage")
    except SlackError as error:
        if error.retryable:
            raise
        log.failure("control.failed", error, code=error.code)
        context.tell(asker, "failed")


def _carry_out(context: JobContext, asker: Asker, job: Control) -> None:
    match job:
        case Command():
            commands.run(context, asker, job)
        case Click(action=blocks.STOP):
            _stop(context, asker, job)
        case Click(action=blocks.FEEDBACK):
            _take_feedback(context, job)
        case Click(action=blocks.APPROVE | blocks.ALLOW | blocks.DENY):
            approval.decide(context, asker, job)
        case Click() if job.action in sign_in.ACTIONS:
            sign_in.handle(context, asker, job)
        case Click():
            commands.confirm(context, asker, job)
        case StopPressed():
            whose = stops.ANYONE if context.directory.is_admin(job.sender.id) else job.sender.id
            stops.stop_thread(context.table, job.channel, job.thread_ts or "", whose, float(job.ts))
        case Reaction():
            _ask_about_message(context, job)
        case Opened():
            _suggest_prompts(context, asker, job)


def _stop(context: JobContext, asker: Asker, click: Click) -> None:
    whose, _, key = click.value.partition(" ")
    if click.sender.id == whose or context.directory.is_admin(click.sender.id):
        stops.stop_turn(context.table, click.channel, key)
    else:
        context.tell(asker, "stop.not_yours")


def _take_feedback(context: JobContext, click: Click) -> None:
    verdict, _, key = click.value.partition(" ")
    good = verdict == "good"
    if record_feedback(context.table, key, pseudonym(click.sender.id), good):
        log.info("feedback", key=key, good=good)
        count(GoodFeedback=int(good), BadFeedback=int(not good))


def _ask_about_message(context: JobContext, job: Reaction) -> None:
    thread = read_thread(context.slack, job.channel, job.message_ts)
    if (message := next((m for m in thread if m.ts == job.message_ts), None)) is None:
        return
    same = (who for name, (_, who) in message.reactions.items() if name.split("::")[0] == job.emoji)
    if next((user for users in same for user in users), job.sender.id) != job.sender.id:
        return  # it runs for the first to add it, and again if they add it anew
    trigger = Reacted(instruction_for(job.emoji, context.settings) or "", message.body)
    context.hand_over(job.question(f"asked:{job.key}", trigger, message.thread_ts or message.ts))


def _suggest_prompts(context: JobContext, asker: Asker, job: Opened) -> None:
    prompts = [
        {
            "title": notice(f"suggest.{name}.title", asker.language),
            "message": notice(f"suggest.{name}", asker.language),
        }
        for name in EXAMPLES
    ]
    with contextlib.suppress(SlackError):
        context.slack.assistant_threads_setSuggestedPrompts(channel_id=job.channel, prompts=prompts)
