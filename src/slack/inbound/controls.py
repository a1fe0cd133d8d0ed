"""Everything that is not a question. A control never queues and spends no budget."""

import contextlib

from src.jobs.services import Services
from src.jobs.types import Click, Command, Control, Opened, Question, Reaction, StopPressed
from src.notices import notice
from src.runtime import log
from src.runtime.deadline import Deadline
from src.slack.api.client import SlackError, read_thread
from src.slack.inbound import commands
from src.slack.inbound.events import instruction_for
from src.slack.job_context import JobContext
from src.slack.markdown import escape
from src.slack.reply import blocks, private
from src.slack.turn import approval
from src.slack.turn.report import count
from src.store import stops
from src.store.activity import record_feedback
from src.store.claims import Claim
from src.store.table import TableError
from src.turn import runner

_SUGGESTIONS = ("news", "write", "help")


def handle(bot: Services, job: Control, deadline: Deadline) -> None:
    claim = Claim(bot.table, job.key)
    with contextlib.closing(JobContext(bot, job, deadline)) as visit:
        if claim.take():
            _attempt(visit, job, claim)


def _attempt(visit: JobContext, job: Control, claim: Claim) -> None:
    elsewhere = visit.bot.settings.allowed_channel_message
    try:
        if not visit.channel_allowed and elsewhere:
            private.tell(visit.slack, job, blocks.Content(elsewhere))
        elif visit.channel_allowed and visit.sender_allowed:
            _carry_out(visit, job)
        elif isinstance(job, Command | Click):
            visit.tell("not_allowed")
    except TableError:
        visit.tell("no_storage")
    except Exception as error:
        if not isinstance(error, SlackError) or error.retryable:
            claim.release()
            raise
        log.failure("control.failed", error, code=error.code)
        visit.tell("failed")
    claim.finish()


def give_up(bot: Services, job: Control, deadline: Deadline) -> None:
    count(Failures=1)
    claim = Claim(bot.table, job.key)
    if not isinstance(job, Opened) and claim.take(after_failure=True):
        JobContext(bot, job, deadline).tell("gave_up")
        claim.finish()


def _carry_out(visit: JobContext, job: Control) -> None:
    match job:
        case Command():
            commands.run(visit, job)
        case Click(action=blocks.STOP):
            _stop(visit, job)
        case Click(action=blocks.FEEDBACK):
            _take_feedback(visit, job)
        case Click(action=blocks.APPROVE | blocks.DENY):
            if refusal := approval.decide(visit.bot, visit.slack, job, visit.language):
                visit.tell(refusal)
        case Click():
            commands.confirm(visit, job)
        case StopPressed():
            asker = stops.ANYONE if visit.directory.is_admin(job.sender.id) else job.sender.id
            stops.stop_thread(visit.bot.table, job.channel, job.thread_ts or "", asker)
        case Reaction():
            _ask_about_message(visit, job)
        case Opened():
            _suggest_prompts(visit, job)


def _stop(visit: JobContext, click: Click) -> None:
    asker, _, key = click.value.partition(" ")
    if click.sender.id == asker or visit.directory.is_admin(click.sender.id):
        stops.stop_turn(visit.bot.table, click.channel, key)
    else:
        visit.tell("stop.not_yours")


def _take_feedback(visit: JobContext, click: Click) -> None:
    verdict, _, key = click.value.partition(" ")
    good = verdict == "good"
    if record_feedback(visit.bot.table, key, runner.pseudonym(click.sender.id), good):
        log.info("feedback", key=key, good=good)
        count(GoodFeedback=int(good), BadFeedback=int(not good))


def _ask_about_message(visit: JobContext, job: Reaction) -> None:
    thread = read_thread(visit.slack, job.channel, job.message_ts)
    if (message := next((m for m in thread if m["ts"] == job.message_ts), None)) is None:
        return
    same = (r for r in message.get("reactions", ()) if r["name"].partition("::")[0] == job.emoji)
    if next((user for each in same for user in each["users"]), job.sender.id) != job.sender.id:
        return  # it runs for the first to add it, and again if they add it anew
    instruction = instruction_for(job.emoji, visit.bot.settings) or ""
    root = message.get("thread_ts") or job.message_ts
    question = Question(
        key=f"asked:{job.key}",
        channel=job.channel,
        sender=job.sender,
        home=job.home,
        thread_ts=root,
        reply_to=root,
        message={"text": escape(instruction)},
        about=message,
        heading=instruction,
    )
    visit.bot.submit(question)


def _suggest_prompts(visit: JobContext, job: Opened) -> None:
    prompts = [
        {
            "title": notice(f"suggest.{name}.title", visit.language),
            "message": notice(f"suggest.{name}", visit.language),
        }
        for name in _SUGGESTIONS
    ]
    with contextlib.suppress(SlackError):
        visit.slack.assistant_threads_setSuggestedPrompts(channel_id=job.channel, prompts=prompts)
