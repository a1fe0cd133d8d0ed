"""Reminders and recurring work."""

import hashlib
import itertools
import re
import time
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from src.core.forms import Form
from src.core.people import Place
from src.notices import notice
from src.notices.times import moment_in_words, schedule_in_words
from src.store.tasks import Task, TaskError, Tasks
from src.tools.clock import moment_in
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool

MAX_PROMPT_CHARS = 2000
SHORTEST_MINUTES = 15
FURTHEST_DAYS = 2 * 366
MAX_READS = 20
# Not an issue's number, a part of an address, or the particle after a name: `#ops를`.
_CHANNEL = re.compile(r"(?<![\w/&])#(?:[A-Za-z][A-Za-z0-9_-]*|[^\W\d][\w-]*)")


def _may_schedule(context: ToolContext) -> bool:
    """Not in the terminal, where nothing ticks; not for a task; and only for a person."""
    return context.actions is not None and not context.unattended and context.asker.can_click


def _confirmation(context: ToolContext, **arguments: Any) -> Form | None:
    """What recurs or reaches others needs a click, so that injected text cannot plant it."""
    task, language = _planned(context, **arguments), context.language
    if not (task.cron or task.to):
        return None
    when, runs = _timing(task, language)
    values = {
        "to": task.to_name,
        "request": task.prompt,
        "when": f"{when} ({task.timezone})",
        "next": runs,
    }
    fields = [(notice(f"form.{key}", language), value) for key, value in values.items() if value]
    title = notice("form.task", language, id=task.id)
    return Form.of(title, fields, to=task.to, reads=list(task.reads))


@tool(effect="repeatable", offered=_may_schedule, preview=_confirmation)
def schedule_task(
    context: ToolContext,
    prompt: Annotated[str, "What to do then, as a request that stands alone, without the schedule"],
    in_minutes: Annotated[int, "Once, this many minutes from now"] = 0,
    at: Annotated[str, "Once, at this ISO time on the asker's clock: 2027-03-01T09:00"] = "",
    cron: Annotated[str, "Recurring, five fields on the asker's clock: 0 9 * * MON-FRI"] = "",
    to: Annotated[str, "The channel or person that gets it. Default: here"] = "",
    reads: Annotated[list[str] | None, "The channels that it has to read"] = None,
) -> str:
    """Do something later: a reminder, or recurring work. Give one of in_minutes, at or cron.

    The asker confirms cron or `to` with a button. Tell them the schedule and its next run.
    """
    task = _planned(context, prompt, in_minutes, at, cron, to, reads)
    try:
        Tasks(context.table).add(task)
    except TaskError as error:
        raise ToolError(str(error)) from None
    return f"Scheduled.\n{describe(task, 'en')}"


@tool(effect="none", offered=_may_schedule)
def list_tasks(context: ToolContext) -> str:
    """The asker's scheduled tasks, with their ids."""
    tasks = shown_in(context.place, Tasks(context.table))
    return "\n\n".join(describe(task, "en") for task in tasks) or "There are no tasks here."


@tool(offered=_may_schedule)
def cancel_task(context: ToolContext, id: Annotated[str, "From list_tasks"]) -> str:
    """Cancel one of the asker's scheduled tasks."""
    if not Tasks(context.table).cancel(context.asker.id, id.strip().lower()):
        raise ToolError("The asker has no task with that id.")
    return "Cancelled."


def shown_in(place: Place, tasks: Tasks) -> list[Task]:
    """All of one's tasks in a direct message; in a channel, only those that post there."""
    return [task for task in tasks.of(place.user) if place.direct or task.channel == place.channel]


def describe(task: Task, language: str) -> str:
    when, runs = _timing(task, language)
    fields = {"id": task.id, "prompt": task.prompt, "zone": task.timezone}
    to = [notice("task.to", language, name=task.to_name)] if task.to else []
    return "\n".join([notice("task.described", language, when=when, runs=runs, **fields), *to])


def _timing(task: Task, language: str) -> tuple[str, str]:
    """Its schedule, and its next three runs."""
    when = schedule_in_words(task.cron, language) if task.cron else notice("task.once", language)
    runs: list[str] = []
    slot = task.next_run
    while slot and len(runs) < 3:
        runs.append(
            moment_in_words(datetime.fromtimestamp(slot, ZoneInfo(task.timezone)), language)
        )
        slot = task.run_after(slot)
    return when, ", ".join(runs) or notice("task.paused", language)


def _planned(
    context: ToolContext,
    prompt: str,
    in_minutes: int,
    at: str,
    cron: str,
    to: str,
    reads: list[str] | None,
) -> Task:
    assert context.actions is not None  # or the tool is not offered
    task, destination = _timed(context, prompt, in_minutes, at, cron), None
    if to.strip():
        destination = context.actions.destination(to)
        task = replace(task, channel=destination.channel, thread=None)
        task = replace(task, to=destination.id, to_name=destination.name)
    names = list(dict.fromkeys(_CHANNEL.findall(prompt) if reads is None else reads))
    if len(names) > MAX_READS:
        raise ToolError(f"A task can read {MAX_READS} channels. Name them in `reads`.")
    ids = []
    for name in names:
        try:
            ids.append(context.actions.readable(name, destination))
        except ToolError as error:
            way_out = " If it need not read that, give `reads`." if reads is None else ""
            raise ToolError(f"Not scheduled: it could not read {name}. {error}{way_out}") from None
    return replace(task, reads=tuple(dict.fromkeys(ids)))


def _timed(context: ToolContext, prompt: str, in_minutes: int, at: str, cron: str) -> Task:
    if sum(map(bool, (in_minutes, at.strip(), cron.strip()))) != 1:
        raise ToolError("Give exactly one of in_minutes, at and cron.")
    if not 0 < len(prompt.strip()) <= MAX_PROMPT_CHARS:
        raise ToolError(f"The prompt needs 1 to {MAX_PROMPT_CHARS} characters.")
    place, now = context.place, time.time()
    task = Task(
        id=hashlib.sha256(context.call.encode()).hexdigest()[:6],
        owner=place.user,
        channel=place.channel,
        thread=place.thread if place.in_thread else None,
        prompt=prompt.strip(),
        links=tuple(context.links.known_in(prompt)),
        timezone=context.asker.timezone,
        cron=" ".join(cron.split()),
    )
    if task.cron:
        return replace(task, next_run=_first_slot(task, now))
    moment = (
        moment_in(ZoneInfo(task.timezone), at).timestamp() if at.strip() else now + in_minutes * 60
    )
    if not now < moment < now + FURTHEST_DAYS * 86_400:
        raise ToolError("That time is not within the next two years. Check get_current_time.")
    return replace(task, next_run=int(moment))


def _first_slot(task: Task, now: float) -> int:
    from cronsim import CronSimError

    try:
        first = task.run_after(now) if len(task.cron.split()) == 5 else None
    except CronSimError as error:
        raise ToolError(f"That is not a valid cron expression: {error}.") from None
    if first is None:
        raise ToolError("A cron expression needs five fields, and a date that exists.")
    slots = [first]
    while len(slots) < 200 and (following := task.run_after(slots[-1])):
        slots.append(following)
    if any(b - a < SHORTEST_MINUTES * 60 for a, b in itertools.pairwise(slots)):
        raise ToolError(f"Runs have to be at least {SHORTEST_MINUTES} minutes apart.")
    return first
