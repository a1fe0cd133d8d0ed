"""A seeded fault run over real processes, which checks the promise on every turn.

The seed fixes the stories and their faults. How processes interleave is up to the machine.
"""

import collections
import contextlib
import functools
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from src.jobs.types import message_key
from src.store.dynamodb import DynamoTable
from src.store.tasks import Task, Tasks
from tests.stack.aws import FunctionError
from tests.stack.chaos import acting, sign_in, talking
from tests.stack.chaos.faults import TroubledWorld
from tests.stack.chaos.promise import Broken, verdicts
from tests.stack.chaos.story import Story, stories
from tests.stack.mcp_server import Wiki
from tests.stack.oauth_server import PUBLIC_URL, Tracker

__all__ = ["Report", "Story", "run", "stories"]
_STORY_SECONDS = 600
_TRIES = 8  # of Slack's deliveries and of ticks; more than there are kills


@dataclass
class Report:
    turns: int = 0
    endings: collections.Counter = field(default_factory=collections.Counter)
    faults: collections.Counter = field(default_factory=collections.Counter)
    broken: list = field(default_factory=list)  # a description of each


def run(
    internet,
    stories,
    report,
    *,
    at_once,
    warm=0,
    fleet=True,
    every_limit=False,
    retry_delays=(0.1, 0.1),
    hang_timeout=30,
    tick_pause=1,
    seconds=3600,
    **settings,
):
    """Play the stories in a new world, and add to `report`. None begins after `seconds`.

    It starts with `warm` containers; `fleet` is as `World`'s `processes`.
    Slack's edit budget always holds; with `every_limit`, so do those of all other methods.
    """
    with contextlib.ExitStack() as stack:
        wiki = tracker = None
        if any(story.kind == "approval" for story in stories):
            wiki = stack.enter_context(Wiki())
            settings["MCP_SERVERS"] = {"wiki": wiki.config()}
        if any(story.kind == "sign-in" for story in stories):
            tracker = stack.enter_context(Tracker())
            own = {"tracker": tracker.config(no_approval=["create_issue"])}
            settings |= {"MCP_SERVERS": settings.get("MCP_SERVERS", {}) | own}
            settings |= {"PUBLIC_URL": PUBLIC_URL}
        world = stack.enter_context(
            TroubledWorld(internet, stories, hang_timeout, fleet, **settings)
        )
        world.slack.is_agent = bool(settings.get("SLACK_AGENT_VIEW"))
        world.functions.retry_delays, world.tick_pause = retry_delays, tick_pause
        world.tracker = tracker
        if not every_limit:
            world.slack.limits = {"chat.update": world.slack.limits["chat.update"]}
        world.fleet.warm_up(warm, {"tick": True})
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(at_once) as lanes:
            plays = [lanes.submit(_play, world, story, end) for story in stories]
        world.settle(_STORY_SECONDS)
        world.hand_out_logs()
        for story, play in zip(stories, plays, strict=True):
            _judge(world, story, play, wiki.calls if wiki else [], report)
        limited = (name for name, code in world.slack.refused if code == "ratelimited")
        report.faults.update(f"budget spent: {name}" for name in limited)
        report.broken += [*internet.faults, *world.models.refused]
    return report


def _judge(world, story, play, calls, report):
    lost = (record["requestPayload"] for record in world.functions.given_up)
    story.struck["given up"] = sum(story.mark in json.dumps(each.get("job")) for each in lost)
    if story.kind == "errand":
        story.tasks = len(Tasks(_BackDoor(world.table)).of(story.user))
    if story.kind in acting.ODDS:
        story.stored_tasks = Tasks(_BackDoor(world.table)).of(story.user)
    report.turns += len(story.asked)
    report.faults += story.struck
    try:
        play.result()
        executions = sum(story.mark in str(call) for call in calls)
        report.endings.update(verdicts(story, world.slack, executions))
        if story.kind == "sign-in":
            report.endings.update(sign_in.check(world, story))
    except (Broken, AssertionError) as error:
        shown = [f"{m.ts} {m.user} {m.shown[:40]!r}" for m in world.messages_of(story)]
        logs = [json.dumps(entry) for entry in sorted(story.logs, key=lambda e: e["time"])]
        head = f"{story.kind} in {story.channel} ({story.place}), {dict(+story.struck)}: {error}"
        report.broken.append("\n    ".join([head, *shown, *logs]))


def _play(world, story, end):
    assert time.monotonic() < end, "the run was out of time"
    # In agent view, each top-level direct message is a conversation of its own.
    threaded = story.place == "thread" or (story.kind == "burst" and world.slack.is_agent)
    root = world.slack.add(story.channel, story.user, "Topic") if threaded else None
    if story.kind == "task":
        return _schedule(world, story, root)
    turns = []
    for index in range(3 if story.kind == "burst" else 1):
        # Other people's questions take their turn; one's own may join the running one.
        user = story.user + ["", "B", "C"][index] * (story.place == "thread") * (story.number % 2)
        where = {"channel": story.channel, "user": user, "thread": root}
        turns.append(turn := world.compose(story.question(index), **where))
        key = message_key(story.channel, turn.message.ts)
        story.expect(key, turn.message, words=0 if story.kind in acting.CARDS else None)
    _send(world, story, turns)
    if not talking.is_impatient(story):
        _sweep(world, story)
    if story.kind in talking.ODDS:
        talking.go_on(world, story, turns[0], functools.partial(_send_and_sweep, world, story))
    if "duplicated" in story.faults:  # Slack's last retry comes minutes later
        _deliver(world, turns[0])
        _rest(world, story)
    if story.kind == "sign-in":
        return sign_in.play(world, story, lambda: _rest(world, story))
    return _approve(world, story) if story.kind in acting.CARDS else None


def _send(world, story, turns):
    deliveries = list(turns) * (1 + ("duplicated" in story.faults))
    story.random.shuffle(deliveries)
    with ThreadPoolExecutor() as senders:
        list(senders.map(lambda turn: _deliver(world, turn), deliveries))


def _sweep(world, story):
    """Come to rest. The tick hands over what is stranded."""
    _rest(world, story)
    for _ in range(_TRIES if story.kind in ("burst", *talking.ODDS) else 0):
        if not any(story.mark in box for box in world.table.due_items("mailbox#")):
            break
        world.functions.invoke({"tick": story.mark})
        _rest(world, story)
        time.sleep(world.tick_pause)


def _send_and_sweep(world, story, *turns):
    _send(world, story, turns)
    _sweep(world, story)


def _deliver(world, turn):
    """As Slack does, until it gets a 200."""
    for retry in range(_TRIES):
        with contextlib.suppress(FunctionError):
            if world.send(turn, retry).status == 200:
                return
        time.sleep(2**retry - 1)  # or a starved machine would never catch up
    raise Broken("the event was never accepted")


def _approve(world, story):
    card = next((m for m in world.messages_of(story) if "approve" in m.buttons), None)
    if card is None:
        return
    after = story.expect(f"after:{story.asked[0].key}")
    tasks, button = Tasks(_BackDoor(world.table)).of(story.user), acting.button(story)
    story.done_before_click = acting.has_acted(story, world.slack, tasks)
    story.approved = card.shown if button == "approve" else ""
    for _ in range(2):  # an impatient person
        with contextlib.suppress(KeyError, StopIteration):  # the button has gone
            world.click(card, button, story.user, wait=False)
    _rest(world, story)
    if after.key not in story.jobs:
        story.asked.remove(after)
        told = [m for m in world.slack.private if m.channel == story.channel]
        assert told, "a click led to nothing"


def _schedule(world, story, root):
    due = int(time.time()) - 1
    story.expect(f"task:{story.user}:abc123:{due}")
    where = {"owner": story.user, "channel": story.channel, "thread": root and root.ts}
    task = Task(id="abc123", prompt=story.question(), timezone="UTC", next_run=due, **where)
    tasks = Tasks(_BackDoor(world.table))
    tasks.add(task)
    for _ in range(_TRIES):
        for _ in range(2):  # a schedule may fire twice
            world.functions.invoke({"tick": story.mark})
        _rest(world, story)
        if not any(task.next_run for task in tasks.of(story.user)):
            break
        time.sleep(2)
    _rest(world, story)


def _rest(world, story):
    world.functions.idle(_STORY_SECONDS, about=story.mark)


class _BackDoor(DynamoTable):
    """The table, past the network and its faults."""

    def __init__(self, table):
        self._table = table

    def _call(self, operation, **arguments):
        return self._table.call(operation.title().replace("_", ""), **arguments)
