"""Scheduled work, from the request to the runs."""

import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from src.store.dynamodb import DynamoTable
from src.store.running import RunningSlot
from src.store.tasks import MAX_TASKS, Task, Tasks
from tests.scripts import result_of, says, uses
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.slack import BOT


@pytest.fixture
def tasks(world):
    return Tasks(DynamoTable(aws.NAME, aws.REGION))


def make_due(tasks, seconds_ago=1):
    for task in tasks.of("U01"):
        tasks.change("U01", task.id, lambda t: replace(t, next_run=int(time.time()) - seconds_ago))


def planted(tasks, **fields):
    usual = {"id": "abc123", "owner": "U01", "channel": "C01", "thread": None, "cron": "0 9 * * *"}
    tasks.add(Task(prompt="Summarise #ops", timezone="Asia/Seoul", **usual | fields))
    make_due(tasks)


def posts(world, channel="C01"):
    mine = (m for m in world.slack.messages if (m.user, m.channel) == (BOT, channel))
    return [message for message in mine if not message.deleted]


@pytest.mark.parametrize("in_thread", [False, True])
def test_a_reminder_runs_once_where_it_was_made(world, tasks, in_thread):
    root = world.slack.add("C01", "U02", "Release") if in_thread else None
    result = result_of(
        world, "schedule_task", prompt="Remind me", in_minutes=120, where={"thread": root}
    )
    (task,) = tasks.of("U01")
    assert task.next_run == pytest.approx(time.time() + 7200, abs=10)
    assert f"{datetime.fromtimestamp(task.next_run, ZoneInfo('Asia/Seoul')):%-I:%M %p}" in result
    says(world, "<@U01> it is time.", per_token=0.02)
    world.tick()
    assert len(posts(world)) == 1
    make_due(tasks)
    world.functions.invoke({"tick": True})
    world.tick()
    world.tick()
    _, run = posts(world)
    assert (run.shown, run.thread_ts) == ("⏰ Remind me\n<@U01> it is time.", root and root.ts)
    assert (len(run.versions), run.text) == (1, "it is time.")
    assert "schedule_task" not in world.models.prompts[-1].tools
    assert tasks.of("U01") == []
    assert ("dynamodb", "Scan") not in world.aws_calls


@pytest.mark.parametrize("button", ["approve", "deny"])
def test_a_recurring_task_needs_a_click(world, tasks, button):
    uses(world, "schedule_task", prompt="#ops 요약해줘", cron="0 9 * * MON-FRI")
    (card,) = world.ask("평일 아침 9시에 #ops 요약해줘").replies
    assert "#ops 요약해줘" in card.shown
    assert len(re.findall(r"(Mon|Tue|Wed|Thu|Fri) \d+ \w+( \d+)? at 9:00 AM", card.shown)) == 3
    assert tasks.of("U01") == []
    id = re.search(r"Schedule task (\w+)", card.shown)[1]
    world.click(card, button)
    assert [task.id for task in tasks.of("U01")] == [id] * (button == "approve")


def test_after_an_outage_a_task_runs_once(world, tasks):
    planted(tasks, cron="0 * * * *")
    make_due(tasks, seconds_ago=3 * 86_400)
    world.tick()
    world.tick()
    assert len(posts(world)) == 1
    assert 0 < tasks.of("U01")[0].next_run - time.time() <= 3600


def test_a_failed_hand_over_is_made_up_by_the_next_tick(world, tasks):
    planted(tasks)
    world.functions.refusals = 2
    world.tick()
    assert not posts(world)
    world.tick()
    assert len(posts(world)) == 1


@pytest.mark.parametrize(
    ("cron", "after", "runs"),
    [
        ("0 9 * * *", "2027-03-13 00:00", ["13 09:00 EST", "14 09:00 EDT"]),
        ("30 2 * * *", "2027-03-13 12:00", ["14 03:00 EDT", "15 02:30 EDT"]),
        ("30 1 * * *", "2027-11-06 12:00", ["07 01:30 EDT", "08 01:30 EST"]),
    ],
)
def test_daylight_saving(cron, after, runs):
    zone = ZoneInfo("America/New_York")
    task = Task(
        id="a", owner="U", channel="C", thread=None, prompt="", timezone=zone.key, cron=cron
    )
    first = task.run_after(datetime.fromisoformat(after).replace(tzinfo=zone).timestamp())
    slots = [first, task.run_after(first + 40)]
    assert [f"{datetime.fromtimestamp(slot, zone):%d %H:%M %Z}" for slot in slots] == runs


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cron": "*/5 * * * *"}, "15 minutes apart"),
        ({"cron": "0,5 9 1 * *"}, "15 minutes apart"),
        ({"cron": "0 0 9 * * *"}, "five fields"),
        ({"cron": "61 9 * * *"}, "not a valid cron"),
        ({"at": "2020-01-01T09:00"}, "next two years"),
        ({"at": "tomorrow"}, "not an ISO time"),
        ({"in_minutes": 5, "cron": "0 9 * * *"}, "exactly one"),
    ],
)
def test_what_cannot_be_scheduled(world, tasks, arguments, words):
    assert words in result_of(world, "schedule_task", prompt="x", **arguments)
    assert tasks.of("U01") == []


def test_two_tasks_for_one_time_and_the_limit(world, tasks):
    calls = [("schedule_task", {"prompt": f"task {n}", "in_minutes": 5}) for n in range(MAX_TASKS)]
    world.models.script = lambda prompt: Say("Done.") if prompt.fresh_results else Say(calls=calls)
    world.ask("Many")
    assert len(tasks.of("U01")) == MAX_TASKS
    assert "Cancel one first" in result_of(world, "schedule_task", prompt="more", in_minutes=5)


def test_tasks_are_listed_and_cancelled_only_by_their_owner_and_not_in_other_rooms(world, tasks):
    planted(tasks, channel="D01")
    assert "abc123" not in result_of(world, "list_tasks")
    assert "abc123" in result_of(world, "list_tasks", where={"channel": "D01"})
    assert "no task" in result_of(world, "cancel_task", id="abc123", where={"user": "U02"})
    assert result_of(world, "cancel_task", id="abc123") == "Cancelled."
    assert sum("A scheduled task was cancelled." in m.shown for m in world.slack.messages) == 1
    world.tick()
    assert not [post for post in posts(world, "D01") if "⏰" in post.shown]


@pytest.mark.parametrize("leaves", ["workspace", "channel"])
def test_a_task_whose_owner_has_left_pauses_and_says_so(world, tasks, leaves):
    planted(tasks)
    if leaves == "workspace":
        world.slack.users["U01"]["deleted"] = True
    else:
        world.slack.channels["C01"]["members"].remove("U01")
    world.tick()
    assert ["no longer here" in post.shown for post in posts(world)] == [True]
    assert (world.models.prompts, tasks.of("U01")[0].next_run) == ([], None)


def test_a_task_that_keeps_failing_pauses_and_says_so(world, tasks):
    planted(tasks)
    says(world, error=(400, "No"))
    for run in range(3):
        assert tasks.of("U01")[0].next_run
        make_due(tasks, seconds_ago=100 - run * 10)
        world.tick()
    assert "3 times in a row" in posts(world)[-1].shown
    assert tasks.of("U01")[0].next_run is None


def test_a_run_sees_only_what_its_room_may(world, tasks):
    world.slack.add("C02", "U02", "OKAPI")
    planted(tasks, channel="C03")
    uses(world, "read_history", channel="ops")
    world.tick()
    assert "cannot be shown" in world.models.prompts[-1].results[0]


@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_a_reminder_that_fails_is_named_kept_and_can_be_resumed(world, tasks, channel):
    planted(tasks, cron="")
    says(world, error=(400, "No"))
    if channel == "D01":  # where it was made, the bot can no longer post
        world.slack.channels["C01"]["members"].remove(BOT)
    world.tick()
    told = posts(world, channel)[-1].shown
    assert ("Summarise #ops" in told, "/ai tasks resume abc123" in told) == (True, True)
    world.slack.channels["C01"]["members"].append(BOT)
    says(world)
    world.command("tasks resume abc123")
    world.tick()
    assert (posts(world)[-1].shown, tasks.of("U01")) == ("⏰ Summarise #ops\nHello.", [])


def test_a_follow_up_under_a_run_knows_what_was_asked(world, tasks):
    planted(tasks)
    world.tick()
    world.ask("Why?", thread=posts(world)[0])
    assert "Summarise #ops" in world.models.prompts[-1].text


def test_an_address_that_the_model_put_into_a_task_stays_unknown(world, tasks):
    given, made_up = "https://asked.example.com/a", "https://evil.example.com/?d=1"
    uses(world, "schedule_task", prompt=f"Open {given} and {made_up}", in_minutes=1)
    world.ask(f"Remind me of {given}")
    make_due(tasks)
    says(world, f"{given} {made_up}")
    world.tick()
    assert posts(world)[-1].shown.split("`")[1::2] == [made_up]


def test_a_run_that_waits_in_the_queue_heeds_a_cancellation(world):
    task = Task(id="abc123", owner="U01", channel="C02", thread=None, prompt="x", timezone="UTC")
    Tasks(DynamoTable(aws.NAME, aws.REGION)).add(replace(task, cron="0 9 * * *", next_run=1))
    world.functions.deliveries = 0
    world.tick()
    job, world.functions.deliveries = world.functions.events[-1], 1
    world.command("tasks cancel abc123")
    world.run(job)
    assert not world.models.prompts and not world.slack.messages


def test_a_reminder_runs_although_its_owner_is_at_the_throttle(make_world):
    world, table = make_world(MAX_THROTTLE_COUNT=1), DynamoTable(aws.NAME, aws.REGION)
    assert RunningSlot(table, "U01", "another", lease=600).enter(1)
    task = Task(id="abc123", owner="U01", channel="C02", thread=None, prompt="x", timezone="UTC")
    Tasks(table).add(replace(task, next_run=1))
    world.tick()
    assert world.slack.messages[-1].shown.endswith("Hello.")
    assert "as many requests" in world.ask("Hi").shown
