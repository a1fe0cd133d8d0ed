"""Starts scheduled runs. The tick fills the lanes, and each lane then works off the backlog."""

import contextlib
import time
from collections.abc import Callable

from msgspec.structs import replace

from src.jobs.lanes import FEWEST, MOST, Lanes, lane_name
from src.jobs.services import Services
from src.jobs.types import Question, Scheduled, Sender
from src.runtime import log
from src.runtime.deadline import Deadline
from src.slack.api.pacing import Pacer, SharedReads
from src.store.claims import claim_on
from src.store.table import TableError
from src.store.tasks import Task, Tasks

_KEPT_FOR_THE_RUN = 3  # of Lambda's chain, so that a long run can still go on
_OUTAGE_SECONDS = 3600  # a run that is later than this covers the time up to its start


def tick(services: Services) -> None:
    """A run that is handed over twice is done once, so whatever may be lost is sent again."""
    table, now = services.table, time.time()
    lanes, due = Lanes(table), Tasks(table).due(int(now))
    if not due:
        return
    by_lane, dead, unheard_of = {lane_name(task.run_key): task for task in due}, set(), []
    for name, lane in lanes.traffic().lanes.items():
        task = by_lane.get(name)
        claim = claim_on(table, task.run_key) if task else None
        if claim and claim.lease_until > now:
            continue
        if task and now - lane.since < services.settings.timings.lease:
            unheard_of.append(task)
        else:
            dead.add(name)
    limit = FEWEST if len(due) <= FEWEST else int(max(1, min(MOST, services.concurrency() / 3)))
    for task in [*unheard_of, *lanes.fill(due, limit, dead)]:
        try:
            if begun := Tasks(table).begin(task):
                services.submit(_run_of(begun))
            else:
                lanes.pass_on(task.run_key)
        except Exception as error:  # the next tick tries again; the other tasks go ahead
            log.failure("task.not_started", error, task=task.id)


def never_began(services: Services, run: Question) -> bool:
    """Lambda had no room for it until it was too old. It is still due, and will be sent again."""
    with contextlib.suppress(TableError):
        return bool(_task_due(services, run)) and claim_on(services.table, run.key) is None
    return False


def work_lane(
    services: Services,
    run: Question,
    deadline: Deadline,
    answer: Callable[[Question, Pacer], None],
    *,
    goes_on: bool,
) -> None:
    """Do `run`, which may raise to be tried again, and then waiting runs while there is time."""
    table, timings, began = services.table, services.settings.timings, time.time()
    shared: SharedReads = {}
    answer(run, Pacer(table, timings, shared, run.channel, began))
    backlog = _Backlog(services)
    try:
        while _finish(services, run):
            has_time = goes_on and deadline.remaining() > timings.least_for_a_run
            may_go_on = has_time or services.may_hand_over(run.depth + _KEPT_FOR_THE_RUN)
            if not (task := backlog.next_after(run.key, may_go_on)):
                return
            if not has_time:
                services.hand_over(_run_of(task), run.depth)
                return
            last, run = run, replace(_run_of(task), depth=run.depth)
            if _subject(run) != _subject(last):  # a read for an earlier slot would leave a gap
                shared, began = {}, time.time()
            answer(run, Pacer(table, timings, shared, run.channel, began))
    except Exception as error:  # the tick starts it again, as a job that Lambda retries
        log.failure("lane.stopped", error, key=run.key)


class _Backlog:
    """The tasks that wait for a lane, listed anew every so often."""

    def __init__(self, services: Services) -> None:
        self._tasks, self._lanes = Tasks(services.table), Lanes(services.table)
        self._max_age = services.settings.timings.backlog_max_age
        self._due: list[Task] = []
        self._listed_at = 0.0

    def next_after(self, run_key: str, may_go_on: bool) -> Task | None:
        """The task that gets that run's lane. With none, the lane is free."""
        if not (may_go_on and self._lanes.traffic().backlog):
            return self._lanes.pass_on(run_key)
        if (now := time.time()) - self._listed_at > self._max_age:
            self._due, self._listed_at = self._tasks.listed_as_due(int(now)), now
        while True:
            self._due = [task for task in self._due if task.run_key != run_key]
            if not (task := self._lanes.pass_on(run_key, self._due)):
                return None
            if begun := self._tasks.begin(task):
                return begun
            run_key = task.run_key  # another lane has done it since


def _finish(services: Services, run: Question) -> bool:
    """False if the run is put off, or goes on in another invocation, which then has the lane."""
    claim = claim_on(services.table, run.key)
    if not (claim and claim.done):
        return False
    if task := _task_due(services, run):
        Tasks(services.table).advance(task, int(time.time()))
    return True


def _task_due(services: Services, run: Question) -> Task | None:
    tasks = Tasks(services.table).of(run.sender.id)
    return next((task for task in tasks if task.run_key == run.key), None)


def _subject(run: Question) -> tuple[object, ...]:
    trigger = run.trigger
    assert isinstance(trigger, Scheduled)
    return trigger.until, trigger.reads


def _run_of(task: Task) -> Question:
    slot = task.next_run or 0
    trigger = Scheduled(
        task.id,
        task.prompt,
        task.links,
        reads=task.reads,
        since=task.last_run,
        until=slot if task.begun - slot < _OUTAGE_SECONDS else int(task.begun // 60 * 60),
        to=task.to,
    )
    return Question(
        key=task.run_key,
        channel=task.channel,
        sender=Sender(task.owner),
        ts=f"{task.begun:.6f}",
        thread_ts=task.thread,
        reply_to=task.thread,
        trigger=trigger,
    )
