"""Scheduled tasks at work: the tick hands each due one over, and it runs as an ordinary turn."""

import contextlib
import time

from msgspec.structs import replace

from src.jobs.services import Services
from src.jobs.types import Question, Sender
from src.notices import notice
from src.runtime import log
from src.slack.api.client import SlackError, paged
from src.slack.job_context import JobContext
from src.slack.markdown import escape
from src.slack.reply import blocks
from src.store.table import TableError
from src.store.tasks import MAX_FAILURES, Task, Tasks
from src.turn.runner import Answer

_BRIEF = (
    "This task was scheduled earlier, and its time has come. Do it now. "
    "If it is a reminder, remind them, and begin with the mention &lt;@{owner}&gt;.\n{prompt}"
)


def tick(bot: Services) -> None:
    """Hand over first and advance second: a crash between them repeats a job, and loses none."""
    tasks, now = Tasks(bot.table), int(time.time())
    for task in tasks.due(now):
        try:
            bot.submit(_run_of(task))
            tasks.advance(task, now)
        except Exception as error:  # the next tick tries again; the other tasks go ahead
            log.failure("task.not_started", error, task=task.id)


def may_run(visit: JobContext, run: Question) -> bool:
    """With the owner's rights as they are now. If they are gone, the task pauses and says so."""
    member = visit.directory.member(run.sender.id)
    if member is None:
        raise SlackError("unreachable")  # no rights without a profile; the job is retried
    if member.has_left or not _is_in_channel(visit, run):
        _pause(visit, run, "task.owner_left")
    elif not (visit.channel_allowed and visit.sender_allowed):
        _pause(visit, run, "task.not_allowed")
    else:
        return True
    return False


def note_outcome(visit: JobContext, run: Question, answer: Answer) -> None:
    failed = answer.failed or answer.outcome == "over_budget"

    def counted(task: Task) -> Task | None:
        if not failed:
            return replace(task, failures=0, last_failure="") if task.cron else None
        failures = task.failures + (task.last_failure != run.key)
        return replace(task, failures=failures, last_failure=run.key)

    with contextlib.suppress(TableError):
        task = Tasks(visit.bot.table).change(run.sender.id, run.task, counted)
        if task and not task.cron:
            _pause(visit, run, "task.failed")
        elif task and task.next_run and task.failures >= MAX_FAILURES:
            _pause(visit, run, "task.keeps_failing")


def _run_of(task: Task) -> Question:
    return Question(
        key=f"task:{task.owner}:{task.id}:{task.next_run}",
        channel=task.channel,
        sender=Sender(task.owner),
        thread_ts=task.thread,
        reply_to=task.thread,
        message={"text": _BRIEF.format(owner=task.owner, prompt=escape(task.prompt))},
        heading=f"⏰ {task.prompt}",
        task=task.id,
        task_links=task.links,
    )


def _is_in_channel(visit: JobContext, run: Question) -> bool:
    if run.direct:
        return True
    try:
        members = paged(
            visit.slack.conversations_members, "members", channel=run.channel, limit=999
        )
        return run.sender.id in members
    except SlackError as error:
        if error.retryable:
            raise
        return False


def _pause(visit: JobContext, run: Question, why: str) -> None:
    """Say so where the task posts or, failing that, to its owner."""
    Tasks(visit.bot.table).change(run.sender.id, run.task, lambda t: replace(t, next_run=None))
    log.warning("task.paused", task=run.task, why=why)
    words = notice(why, visit.language, id=run.task, count=MAX_FAILURES)
    said = blocks.saying(f"{run.heading}\n{words}")
    here = [(run.channel, run.reply_to)] if visit.channel_allowed else []
    for channel, thread in [*here, (run.sender.id, None)]:
        with contextlib.suppress(SlackError):
            visit.slack.chat_postMessage(
                channel=channel,
                thread_ts=thread,
                text=said.text,
                blocks=list(said.blocks),
                unfurl_links=False,
                unfurl_media=False,
                # Unmarked, a retry in that thread would take it for a stream that it has left.
                metadata={"event_type": "task_paused", "event_payload": {"task": run.task}},
            )
            return
