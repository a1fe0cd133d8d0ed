"""Scheduled tasks at work: the tick hands each due one over, and it runs as an ordinary turn."""

import contextlib
import time

from msgspec.structs import replace

from src.jobs.services import Services
from src.jobs.types import Question, Scheduled, Sender
from src.notices import notice
from src.runtime import log
from src.slack.api.client import SlackError, paged
from src.slack.inbound import admission
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks
from src.slack.reply.posts import post
from src.store.table import TableError
from src.store.tasks import MAX_FAILURES, Task, Tasks
from src.turn.outcome import Refused, Result


def tick(services: Services) -> None:
    """Hand over first and advance second: a crash between them repeats a job, and loses none."""
    tasks, now = Tasks(services.table), int(time.time())
    for task in tasks.due(now):
        try:
            services.submit(_run_of(task))
            tasks.advance(task, now)
        except Exception as error:  # the next tick tries again; the other tasks go ahead
            log.failure("task.not_started", error, task=task.id)


def may_run(context: JobContext, asker: Asker, run: Question, trigger: Scheduled) -> bool:
    """With the owner's rights as they are now. If they are gone, the task pauses and says so.

    Raises if that cannot be found out, and the job is retried.
    """
    # A single run that paused for approval counts as done, so its task is gone by the click.
    if run.trigger is trigger and not Tasks(context.table).get(run.sender.id, trigger.task):
        log.info("task.cancelled", task=trigger.task)
        return False
    member = context.directory.member(run.sender.id)
    if member is None:
        raise SlackError("unreachable")
    allowed_there = admission.channel_allowed(context.settings, run.channel)
    if member.has_left or not _is_in_channel(context, run):
        _pause(context, asker, run, trigger, "task.owner_left")
    elif not (allowed_there and admission.sender_allowed(context)):
        _pause(context, asker, run, trigger, "task.not_allowed")
    else:
        return True
    return False


def note_outcome(context: JobContext, run: Question, trigger: Scheduled, result: Result) -> None:
    failed = result.failed or isinstance(result.outcome, Refused)

    def counted(task: Task) -> Task | None:
        if not failed:
            return replace(task, failures=0, last_failure="") if task.cron else None
        failures = task.failures + (task.last_failure != run.key)
        return replace(task, failures=failures, last_failure=run.key)

    with contextlib.suppress(TableError):
        task = Tasks(context.table).change(run.sender.id, trigger.task, counted)
        if task and not task.cron:
            _pause(context, context.identify(), run, trigger, "task.failed")
        elif task and task.next_run and task.failures >= MAX_FAILURES:
            _pause(context, context.identify(), run, trigger, "task.keeps_failing")


def _run_of(task: Task) -> Question:
    return Question(
        key=f"task:{task.owner}:{task.id}:{task.next_run}",
        channel=task.channel,
        sender=Sender(task.owner),
        thread_ts=task.thread,
        reply_to=task.thread,
        trigger=Scheduled(task.id, task.prompt, task.links),
    )


def _is_in_channel(context: JobContext, run: Question) -> bool:
    if run.direct:
        return True
    try:
        listing = context.slack.conversations_members
        return run.sender.id in paged(listing, "members", channel=run.channel, limit=999)
    except SlackError as error:
        if error.retryable:
            raise
        return False


def _pause(context: JobContext, asker: Asker, run: Question, trigger: Scheduled, why: str) -> None:
    """Say so where the task posts or, failing that, to its owner."""
    id = trigger.task
    Tasks(context.table).change(run.sender.id, id, lambda task: replace(task, next_run=None))
    log.warning("task.paused", task=id, why=why)
    words = notice(why, asker.language, id=id, count=MAX_FAILURES)
    said = blocks.saying(f"{run.heading}\n{words}".strip())
    # Unmarked, a retry in that thread would take it for a stream that it has left.
    metadata = {"event_type": "task_paused", "event_payload": {"task": id}}
    is_allowed = admission.channel_allowed(context.settings, run.channel)
    here = [(run.channel, run.reply_to)] if is_allowed else []
    for channel, thread in [*here, (run.sender.id, None)]:
        with contextlib.suppress(SlackError):
            post(context.slack, channel, thread, said, metadata)
            return
