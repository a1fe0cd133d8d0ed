"""One turn at a time in a conversation, and no invocation that waits for another."""

import re
import threading
import time

import pytest

from src.jobs.lambda_queue import MAX_DEPTH
from tests.scripts import says
from tests.stack.models import Say
from tests.stack.slack import BOT
from tests.stack.world import SHORT_LEASE

SEARCH = ("search_web", {"query": "prices"})


def seen(world):
    return world.models.prompts[-1].text


def answers(world):
    return [m.shown for m in world.slack.messages if m.user == BOT and not m.deleted]


def hold_the_first(world, first=None):
    """Each Qn gets An, but the first hop waits for the event that this returns."""
    release, start = threading.Event(), len(world.models.prompts)

    def script(prompt):
        is_first = len(world.models.prompts) == start + 1
        say = (is_first and first) or Say(f"A{prompt.last_user[-1]}")
        say.hold = (0, release) if is_first else None
        return say

    world.models.script = script
    return release


def begin(world, text, **where):
    asked = len(world.models.prompts)
    turn = world.send(world.compose(text, **where))
    world.until(lambda: len(world.models.prompts) > asked, 60)
    return turn


def leave(world, turn):
    """Its invocation ends while the earlier turn is still running."""
    world.send(turn)
    world.functions.idle(about=f'"key": "{turn.message.channel}:{turn.message.ts}"')
    return turn


@pytest.mark.parametrize("arrival", [(1, 2, 3), (3, 2, 1), (2, 3, 1)])
def test_others_wait_in_order_and_each_sees_those_before(world, arrival):
    root, release = world.slack.add("C01", "U01", "Topic"), hold_the_first(world)
    begin(world, "Q0", thread=root)
    people = {1: "U02", 2: "U03", 3: "U04"}
    later = {n: world.compose(f"Q{n}", thread=root, user=user) for n, user in people.items()}
    for n in arrival:
        leave(world, later[n])
    assert len(world.models.prompts) == 1
    release.set()
    world.settle()
    assert answers(world) == ["A0", "A1", "A2", "A3"]
    assert re.findall(r"\b[QA]\d\b", seen(world)) == ["Q0", "A0", "Q1", "A1", "Q2", "A2", "Q3"]
    assert not [item for item in world.table.items() if item["id"].startswith("mailbox#")]


@pytest.mark.parametrize("threaded", [True, False])
def test_the_askers_message_joins_at_the_next_hop(world, threaded):
    where = {"thread": world.slack.add("C01", "U02", "Topic")} if threaded else {"channel": "D01"}
    release = hold_the_first(world, Say(calls=[SEARCH]))
    begin(world, "Q0", **where)
    file = world.slack.add_file("towns.txt", "WALNUT")
    second = leave(world, world.compose("Q1", **where, files=[file]))
    release.set()
    world.settle()
    assert seen(world).index("Found: prices") < seen(world).index("towns.txt")
    assert "WALNUT" in seen(world)
    assert list(second.message.reactions) == ["heavy_plus_sign"]

    world.send(second, retry=1)
    world.ask("Q2", **where)
    assert len(answers(world)) == 2
    assert re.findall(r"\bQ\d\b", seen(world)) == ["Q0", "Q1", "Q2"]
    assert "Found: prices" in seen(world)


def test_a_message_that_has_joined_is_answered_if_the_first_is_deleted(world):
    release = hold_the_first(world, Say(calls=[SEARCH]))
    first = begin(world, "Q0", channel="D01")
    second = leave(world, world.compose("Q1", channel="D01"))
    world.revise(first)
    world.functions.idle(about="MessageRevised")
    release.set()
    world.settle()
    assert answers(world) == [second.shown] == ["A1"]


@pytest.mark.parametrize("acts_first", [False, True])
def test_it_is_also_answered_after_an_effect_which_is_not_repeated(world, acts_first):
    remind = ("schedule_task", {"prompt": "Call the bank", "in_minutes": 60})
    hops = [remind, SEARCH] if acts_first else [SEARCH, remind]
    release = threading.Event()

    def script(prompt):
        hop = len(world.models.prompts) - 1
        if hop < len(hops):
            return Say(calls=[hops[hop]], hold=(0, release))
        return Say("On WALNUT." if "WALNUT" in prompt.text else "A1")

    world.models.script = script
    first = begin(world, "WALNUT", channel="D01")
    second = leave(world, world.compose("Q1", channel="D01"))
    world.revise(first)
    world.functions.idle(about="MessageRevised")
    release.set()
    world.settle()
    assert answers(world) == [second.shown] == ["A1"]
    told = world.models.prompts[-1].results
    assert ["call was made" in each for each in told] == ([] if acts_first else [True])
    assert str(world.table.items()).count("Call the bank") == 1
    assert "WALNUT" not in str(world.table.items())


def test_a_turn_that_resumes_without_its_question_passes_its_effects_on(world):
    remind = ("schedule_task", {"prompt": "Call the bank", "in_minutes": 60})
    release = threading.Event()
    hops = [Say(calls=[SEARCH], hold=(0, release)), Say(calls=[remind]), Say("A0", hang_after=0)]
    world.models.script = lambda prompt: hops.pop(0) if hops else Say("A1")
    first = begin(world, "Q0", channel="D01")
    second = leave(world, world.compose("Q1", channel="D01"))
    release.set()
    world.until(lambda: not hops)
    world.revise(first)
    world.functions.idle(about="MessageRevised")
    world.run_out_of_time()
    world.settle()
    assert answers(world) == [second.shown] == ["A1"]
    assert ["call was made" in each for each in world.models.prompts[-1].results] == [True]


def test_messages_that_come_too_late_to_join_are_answered_next_and_together(world):
    release = hold_the_first(world)
    begin(world, "Q0", channel="D01")
    later = [leave(world, world.compose(f"Q{n}", channel="D01")) for n in (1, 2, 3)]
    release.set()
    world.settle()
    assert answers(world) == ["A0", "A3"] and later[0].shown == "A3"
    assert re.findall(r"\b[QA]\d\b", seen(world)) == ["Q0", "A0", "Q1", "Q2", "Q3"]


def test_a_message_that_an_attempt_has_begun_on_takes_a_turn_of_its_own(world):
    release = hold_the_first(world, Say(calls=[SEARCH]))
    begin(world, "Q0", channel="D01")
    retried = world.compose("Q1", channel="D01", ts=f"{time.time() - 60:.6f}")
    world.slack.statuses[retried.message.ts] = "Thinking..."
    leave(world, retried)
    release.set()
    world.settle()
    assert answers(world) == ["A0", "A1"] and not world.slack.statuses


def test_a_message_that_was_overtaken_on_its_way_sees_what_was_answered(world):
    early = world.compose("Q0", channel="D01")
    world.ask("Q1", channel="D01")
    world.send(early)
    world.settle()
    assert early.shown == "Hello." and "Q1" in seen(world)


@pytest.mark.parametrize("hop_ahead", [True, False])
@pytest.mark.parametrize("threaded", [True, False])
def test_a_waiting_message_follows_its_edit_or_deletion(world, threaded, hop_ahead):
    ago = [f"{time.time() - seconds:.6f}" for seconds in (9, 8, 7, 6)]
    root = threaded and world.slack.add("C01", "U02", "Topic", ts=ago[0])
    where = {"thread": root} if threaded else {"channel": "D01"}
    release = hold_the_first(world, hop_ahead and Say(calls=[SEARCH]))
    begin(world, "Q0", **where, ts=ago[1])
    secret = leave(world, world.compose("my password is WALNUT", **where, ts=ago[2]))
    typo = leave(world, world.compose("13 seats", **where, ts=ago[3]))
    world.revise(secret)
    world.revise(typo, "31 seats")
    world.functions.idle(about="MessageRevised")
    while_waiting = str(world.table.items())
    release.set()
    world.settle()
    assert not re.search("WALNUT|13 seats", while_waiting)
    assert "31 seats" in seen(world)
    everything = "".join(each.text for each in world.models.prompts) + str(world.table.items())
    assert not re.search("WALNUT|13 seats", everything)


def test_a_crash_loses_no_waiting_message_and_keeps_the_order(make_world):
    world = make_world(processes=True, timings=SHORT_LEASE)
    root, _ = world.slack.add("C01", "U01", "Topic"), hold_the_first(world)
    begin(world, "Q0", thread=root)
    leave(world, world.compose("Q1", thread=root, user="U02"))
    assert world.fleet.kill_busy() == 1
    world.settle()
    assert answers(world) == ["A0", "A1"]
    assert world.functions.errors.pop()


def test_the_tick_hands_over_what_a_refusal_has_left(world):
    release = hold_the_first(world)
    begin(world, "Q0", channel="D01")
    second = leave(world, world.compose("Q1", channel="D01"))
    world.functions.refusals = 2
    release.set()
    world.settle()
    assert not second.replies
    world.tick()
    assert second.shown == "A1"


def test_a_dead_turn_whose_retry_never_comes_gives_way(make_world):
    world = make_world(processes=True, timings=SHORT_LEASE | {"retry_expected": 0})
    world.functions.retry_delays = (600,)
    hold_the_first(world)
    begin(world, "Q0", channel="D01")
    second = leave(world, world.compose("Q1", channel="D01"))
    world.fleet.kill_busy()
    world.until(lambda: world.run({"tick": True}) or second.shown == "A1", 60)
    assert world.functions.errors.pop()


def test_hand_overs_stay_inside_lambdas_chain(world):
    root, release = world.slack.add("C01", "U01", "Topic"), hold_the_first(world)
    begin(world, "Q0", thread=root)
    for n in range(16):
        world.slack.users[f"U9{n}"] = world.slack.users["U02"] | {"id": f"U9{n}"}
        leave(world, world.compose("Q1", thread=root, user=f"U9{n}"))
    says(world)
    release.set()
    world.settle()
    world.tick()
    assert len(answers(world)) == 17
    assert max(event["job"].get("depth", 0) for event in world.functions.events) <= MAX_DEPTH
