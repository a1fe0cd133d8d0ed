"""Many runs that are due together: their order, their number, and what they ask of Slack."""

import re
import threading
import time

import pytest
from msgspec.structs import replace

from src.runtime.deadline import Deadline
from src.runtime.timings import Timings
from src.slack.api.client import SlackError
from src.slack.api.pacing import Pacer
from src.store.dynamodb import DynamoTable
from src.store.sqlite import SqliteTable
from src.store.tasks import Task, Tasks
from tests.scripts import call, calls_to, in_hops, says
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.slack import BOT, workspace

DAILY = {"cron": "0 9 * * *", "prompt": "Summarise #ops", "reads": ("C02",)}


@pytest.fixture
def tasks(world):
    world.models.script = summarise
    return Tasks(DynamoTable(aws.NAME, aws.REGION))


def summarise(prompt):
    if prompt.fresh_results:
        return Say(" ".join(["Digest:", *re.findall(r"fact\d", prompt.fresh_results[0])]))
    span = dict(re.findall(r"(since|until)=(\S+\d)", prompt.last_user))
    return Say(calls=[("read_history", {"channel": "C02", **span})])


def plant(world, tasks, number, next_run, **fields):
    user = f"UT{number}"
    world.slack.users[user] = workspace.user(user, user)
    where = {"owner": user, "channel": world.slack.direct_with(user), "thread": None}
    tasks.add(Task(id="t", timezone="UTC", next_run=next_run, **where, **fields))


def shown(world):
    return [m.shown.split("\n", 1)[-1] for m in world.slack.messages if m.user == BOT]


def ago(seconds):
    return int(time.time()) - seconds


@pytest.mark.parametrize(("concurrency", "digests"), [(10, 1), (1000, 12)])
def test_only_so_many_begin_and_reminders_come_first(world, tasks, concurrency, digests):
    for number in range(20):
        plant(world, tasks, number, ago(60), **DAILY)
    for number in (20, 21):
        plant(world, tasks, number, ago(1), prompt="Stretch")
    world.functions.concurrency, world.functions.deliveries = concurrency, 0
    world.tick()
    prompts = [event["job"]["trigger"]["prompt"] for event in world.functions.events]
    assert prompts == ["Stretch"] * 2 + [DAILY["prompt"]] * digests


def test_a_lane_works_off_the_backlog_and_reads_a_channel_once(world, tasks):
    slot = ago(1)
    world.slack.add("C02", "U02", "fact1", ts=f"{slot - 5}.000000")
    for number in range(5):
        plant(world, tasks, number, slot, last_run=slot - 100, **DAILY)
    world.functions.concurrency = 3
    world.tick()
    assert shown(world) == ["Digest: fact1"] * 5 and len(world.functions.events) == 1
    reads = [each for each in calls_to(world, "conversations.history") if each["channel"] == "C02"]
    assert len(reads) == len({str(each) for each in reads})
    assert not tasks.due(ago(0))


def test_digests_have_no_gap_and_no_overlap_even_after_a_failure(world, tasks):
    start = ago(400)
    for number in range(4):
        world.slack.add("C02", "U02", f"fact{number}", ts=f"{start + 100 * number + 50}.000000")
    plant(world, tasks, 0, None, last_run=start, **DAILY)
    for run in (1, 2, 3):
        tasks.change("UT0", "t", lambda task, run=run: replace(task, next_run=start + 100 * run))
        world.models.script = (lambda _: Say(error=(400, "No"))) if run == 2 else summarise
        world.tick()
    assert shown(world)[::2] == ["Digest: fact0", "Digest: fact1 fact2"]


def test_a_run_that_could_not_read_its_channel_has_failed(world, tasks):
    plant(world, tasks, 0, ago(1), last_run=100, **DAILY)
    world.slack.channels["C02"]["members"].remove(BOT)
    world.tick()
    (task,) = tasks.of("UT0")
    assert (task.failures, task.last_run) == (1, 100)


def test_a_limit_of_slacks_is_sat_out(world, tasks):
    world.slack.add("C02", "U02", "fact1", ts=f"{ago(20)}.000000")
    plant(world, tasks, 0, ago(1), last_run=ago(100), **DAILY)
    world.slack.fail("conversations.history", 429, times=30, retry_after=0.2)
    world.tick()
    assert shown(world) == ["Digest: fact1"]


@pytest.mark.parametrize("limit", ["model", "lambda"])
def test_another_limit_puts_a_run_off_until_the_next_tick(world, tasks, limit):
    plant(world, tasks, 0, ago(1), prompt="Stretch")
    says(world, error=(429, "Slow down"))
    world.functions.deliveries = int(limit == "model")
    world.tick()
    if limit == "lambda":
        world.functions.give_up(world.functions.events[0])
        world.settle()
    assert not shown(world) and not tasks.of("UT0")[0].failures
    says(world)
    world.functions.deliveries = 1
    world.tick()
    assert shown(world) == ["Hello."] and not tasks.of("UT0")


def test_a_run_that_is_put_off_for_long_keeps_word_of_its_effects(world, tasks):
    plant(world, tasks, 0, ago(1), prompt="Draw a cat")
    in_hops(world, call("generate_image", prompt="a cat"), Say(error=(429, "Slow down")))
    world.tick()
    table = DynamoTable(aws.NAME, aws.REGION)
    (id,) = (item["id"] for item in world.table.items() if item["id"].startswith("checkpoint#"))
    item, soon = table.read(id), ago(-300)
    assert table.write(replace(item, expire_at=soon), item.revision)
    world.tick()
    assert table.read(id).expire_at > soon and len(world.drawing.requests) == 1


def test_runs_together_leave_a_part_of_each_tier_to_people(tmp_path):
    table, sent = SqliteTable(tmp_path / "bot.sqlite3"), []
    pacers = [Pacer(table, Timings(), {}, "D01", began) for began in (1, 2)]
    for number in range(70):
        pacers[number % 2]("users.info", {}, lambda: sent.append(1), Deadline(60))
    with pytest.raises(SlackError, match="ratelimited"):
        pacers[0]("users.info", {}, lambda: sent.append(1), Deadline(0.2))
    assert len(sent) == 70


def test_a_question_does_not_wait_for_its_askers_own_digest(world, tasks):
    plant(world, tasks, 0, ago(1), **DAILY)
    began, go_on = threading.Event(), threading.Event()

    def script(prompt):
        if "Summarise" not in prompt.last_user:
            return Say("Hello.")
        began.set()
        go_on.wait(60)
        return Say("Digest.")

    world.models.script = script
    world.functions.invoke({"tick": True})
    assert began.wait(60)
    turn = world.send(world.compose("Hi", channel="DT0", user="UT0"))
    world.until(lambda: turn.shown == "Hello.")
    go_on.set()
    world.settle()
    assert shown(world) == ["Hello.", "Digest."]
