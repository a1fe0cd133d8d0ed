"""Scheduled tasks at work: whether a run may begin, what it is told, and what follows from it."""

import contextlib
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from src.core.people import Person, is_user_id
from src.jobs.types import Click, Question, Scheduled
from src.notices import notice, notice_language
from src.runtime import log
from src.slack.acting import destinations
from src.slack.api.client import Json, SlackError
from src.slack.api.directory import NAME_SECONDS, Member
from src.slack.inbound import admission
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks
from src.slack.reply.posts import post
from src.store.table import TableError
from src.store.tasks import MAX_FAILURES, Task, Tasks
from src.turn.outcome import Failed, OutOfTime, Refused, Result, Withdrawn


def brief(run: Scheduled, owner: Person) -> str:
    """The request that the model gets."""
    lines = ["This task was scheduled earlier, and its time has come. Do it now."]
    reader = run.to or owner.id
    if reader != owner.id:
        lines.append("Your answer is posted for others, marked as from the asker. Write to them.")
    if is_user_id(reader):
        lines.append(f"If it is a reminder, remind them, and begin with the mention <@{reader}>.")
    if run.reads:
        lines.append(f"The channels to read: {', '.join(run.reads)}.")
    if run.since:
        zone = ZoneInfo(owner.timezone)
        since, until = (datetime.fromtimestamp(t, zone).isoformat() for t in (run.since, run.until))
        lines.append(
            f"If it reports what is new, read with exactly since={since} and until={until}: "
            "that leaves no gap and no overlap with the last run."
        )
    return f"{' '.join(lines)}\n{run.prompt}"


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
    if run.place.is_a_colleagues:
        is_there = member.is_full_member(context.directory.installation)
    else:
        is_there = run.direct or destinations.is_member(context.slack, run.sender.id, run.channel)
    if member.has_left or not is_there:
        _pause(context, asker, run, trigger, "task.owner_left")
    elif not (
        allowed_there and admission.sender_allowed(context) and _may_post(context, run, member)
    ):
        _pause(context, asker, run, trigger, "task.not_allowed")
    else:
        return True
    return False


def judged(run: Question, result: Result, read_failed: bool) -> Result:
    """A run that could not read what it is about has failed, however well the model put that."""
    if not (isinstance(run.trigger, Scheduled) and result.answered and result.checkpoint):
        return result
    results = (each for message in result.checkpoint.turn.messages for each in message.results)
    reads = [each for each in results if not each.has_effect and each.name != "get_current_time"]
    channels = [not each.is_error for each in reads if each.name == "read_history"]
    # The model may put a wrong name right, so a refusal alone is no failure.
    lacks_one = not all(channels) and (not channels[-1] or sum(channels) < len(run.trigger.reads))
    if read_failed or lacks_one or (reads and all(each.is_error for each in reads)):
        return replace(result, outcome=Failed("task.unread"))
    return result


def is_held_back(context: JobContext, run: Question, result: Result) -> bool:
    """By a rate limit of Slack's or the model's. That is a delay, and nothing is posted yet."""
    trigger, pace = run.trigger, context.slack.pace
    if not isinstance(trigger, Scheduled):
        return False
    ran_out = isinstance(result.outcome, OutOfTime) and pace is not None and pace.held_back
    is_recent = time.time() - float(run.ts) < context.settings.timings.longest_delay
    return bool(trigger.until) and is_recent and (ran_out or result.name == "model.rate_limit")


def stop(context: JobContext, asker: Asker, click: Click) -> None:
    """Whoever gets a colleague's task may end it, and its owner is told."""
    owner, _, id = click.value.partition(" ")
    task = Tasks(context.table).get(owner, id)
    if task and task.to and task.channel == click.channel:
        Tasks(context.table).cancel(owner, id)
        log.info("task.stopped", task=id)
        if owner != click.sender.id:
            locale = getattr(context.directory.member(owner, NAME_SECONDS), "locale", "")
            language = notice_language(context.settings.response_language, locale)
            words = notice("task.stopped_by", language, id=id, name=asker.person.name)
            with contextlib.suppress(SlackError):
                said = blocks.saying(f"{words}\n⏰ {task.prompt}")
                post(context.slack, owner, None, said, _paused_mark(id))
    context.tell(asker, "task.stopped")


def note_outcome(context: JobContext, run: Question, trigger: Scheduled, result: Result) -> None:
    if result.outcome == Withdrawn("sign_in"):  # it is paused, and its owner has been told
        return
    failed = result.failed or isinstance(result.outcome, Refused)

    def counted(task: Task) -> Task | None:
        if not failed:
            covered = max(task.last_run, trigger.until if result.answered else 0)
            healed = replace(task, failures=0, last_failure="", last_run=covered)
            return healed if task.cron else None
        failures = task.failures + (task.last_failure != run.key)
        return replace(task, failures=failures, last_failure=run.key)

    with contextlib.suppress(TableError):
        task = Tasks(context.table).change(run.sender.id, trigger.task, counted)
        if task and not task.cron:
            _pause(context, context.identify(), run, trigger, "task.failed")
        elif task and task.next_run and task.failures >= MAX_FAILURES:
            _pause(context, context.identify(), run, trigger, "task.keeps_failing")


def _may_post(context: JobContext, run: Question, owner: Member) -> bool:
    if not run.is_for_others or run.place.is_a_colleagues:
        return True
    channel = context.slack.conversations_info(channel=run.channel)["channel"]
    return destinations.is_open_to(owner, channel)


def _paused_mark(id: str) -> Json:
    """Unmarked, a retry in that thread would take the post for a stream that it has left."""
    return {"event_type": "task_paused", "event_payload": {"task": id}}


def _pause(context: JobContext, asker: Asker, run: Question, trigger: Scheduled, why: str) -> None:
    """Say so where the task was made or, failing that, to its owner."""
    id = trigger.task
    Tasks(context.table).change(
        run.sender.id, id, lambda task: replace(task, next_run=None, begun=0)
    )
    log.warning("task.paused", task=id, why=why)
    words = notice(why, asker.language, id=id, count=MAX_FAILURES)
    said = blocks.saying(f"{run.heading}\n{words}".strip())
    is_allowed = admission.channel_allowed(context.settings, run.channel)
    here = [(run.channel, run.reply_to)] if is_allowed and not run.is_for_others else []
    for channel, thread in [*here, (run.sender.id, None)]:
        with contextlib.suppress(SlackError):
            post(context.slack, channel, thread, said, _paused_mark(id))
            return
