"""Long work shows its steps and can be stopped, and notifications say something."""

import json
import math
import threading

import pytest

from src.core.links import KnownLinks
from src.core.messages import Message, ToolCall, ToolResult
from src.notices.steps import status_of, step_title
from src.slack.reply.checklist import Checklist
from tests.scripts import assert_clean, calls_to, says, uses
from tests.stack.models import Say

AT_ONCE = {"checklist_after": 0.05, "checklist_pause": 0.05}


def research(world, searches=2):
    """The model searches, and answers only once the returned event is set."""
    may_answer = threading.Event()

    def script(prompt):
        if (done := len(prompt.results)) < searches:
            return Say(calls=[("search_web", {"query": f"OKAPI {done}"})])
        may_answer.wait(30)
        return Say("They live in Congo.")

    world.models.script = script
    return may_answer


def checklist_of(world, turn, last="OKAPI 1"):
    return world.until(lambda: next((m for m in turn.replies if last in m.shown), None))


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("has_status", [True, False])
def test_one_message_shows_the_steps_and_becomes_the_answer(make_world, native, has_status):
    world = make_world(timings=AT_ONCE, SLACK_NATIVE_STREAMING=native)
    if not has_status:
        world.slack.fail("assistant.threads.setStatus", "unknown_method", times=math.inf)
    may_answer = research(world)
    turn = world.send(world.compose("Where do okapis live?"))
    message = checklist_of(world, turn)
    assert "stop" in message.buttons
    may_answer.set()
    world.settle()
    assert turn.replies == [message]
    plan, answer, _ = message.blocks
    assert (plan["title"], answer["text"]) == ("2 steps", "They live in Congo.")
    assert [(task["title"], task["status"]) for task in plan["tasks"]] == [
        (f"Searching the web: OKAPI {n}", "complete") for n in range(2)
    ]
    assert plan["tasks"][0]["sources"][0]["url"] == "https://news.example.com/1"
    assert_clean(world, turn)
    says(world)
    world.ask("Thanks", thread=turn, user="U02")
    assert "2 steps" not in world.models.prompts[-1].text


def test_a_short_turn_has_no_checklist(make_world):
    world = make_world(timings={"checklist_after": 600})
    uses(world, "search_web", query="OKAPI")
    (reply,) = world.ask("Look").replies
    assert not any("OKAPI" in version.shown for version in reply.versions)


def test_stop_ends_the_work_and_keeps_the_steps(make_world):
    world = make_world(timings=AT_ONCE)
    may_answer = research(world)
    turn = world.send(world.compose("Research"))
    world.click(checklist_of(world, turn), "stop", wait=False)
    world.until(lambda: "Stopped." in turn.shown)
    may_answer.set()
    world.settle()
    assert (len(turn.replies), "OKAPI 0" in turn.shown, "Congo" in turn.shown) == (1, True, False)
    assert_clean(world, turn)


def test_text_stands_in_where_the_plan_is_refused(make_world):
    world = make_world(timings=AT_ONCE)
    world.slack.trouble = lambda method, call: (
        "invalid_blocks" if any(b["type"] == "plan" for b in call.get("blocks") or []) else None
    )
    may_answer = research(world)
    turn = world.send(world.compose("Research"))
    assert "stop" in checklist_of(world, turn, "✓ Searching the web: OKAPI 1").buttons
    may_answer.set()
    world.settle()
    assert turn.shown.startswith("2 steps · news.example.com")
    assert turn.shown.endswith("\nThey live in Congo.")


def test_the_checklist_goes_on_in_a_new_invocation(make_world):
    world = make_world(timings=AT_ONCE)

    def script(prompt):
        if (done := len(prompt.results)) == 1 and len(world.functions.events) == 1:
            checklist_of(world, turn, "OKAPI 0")
            world.run_out_of_time()
            return Say("Never seen.", hang_after=0)
        return (
            Say(calls=[("search_web", {"query": f"OKAPI {done}"})]) if done < 2 else Say("Congo.")
        )

    world.models.script = script
    turn = world.compose("Research")
    world.send(turn)
    world.settle()
    (reply,) = turn.replies
    assert len(world.functions.events) == 2
    assert [task["title"][-7:] for task in reply.blocks[0]["tasks"]] == ["OKAPI 0", "OKAPI 1"]
    assert all("OKAPI 0" in version.shown for version in reply.versions)


def test_an_approval_card_is_a_new_post_below_the_checklist(make_world):
    world = make_world(timings=AT_ONCE)

    def script(prompt):
        if not prompt.results:
            return Say(calls=[("search_web", {"query": "OKAPI 1"})])
        checklist_of(world, turn)
        return Say(calls=[("schedule_task", {"prompt": "News", "cron": "0 9 * * *"})])

    world.models.script = script
    turn = world.compose("Research daily")
    world.send(turn)
    world.settle()
    steps, card = turn.replies
    assert [task["status"] for task in steps.blocks[0]["tasks"]] == ["complete", "pending"]
    assert world.slack.notifications[-1].message is card


@pytest.mark.parametrize("guest_joins", [False, True])
def test_the_steps_before_a_pause_are_for_the_room_as_it_is_now(make_world, guest_joins):
    world = make_world(timings=AT_ONCE)
    daily = ("schedule_task", {"prompt": "News", "cron": "0 9 * * *"})
    calls = [("read_history", {"channel": "#ops"}), daily]

    def script(prompt):
        if not prompt.results:
            return Say(calls=calls)
        world.until(lambda: turn.replies[-1] is not card)
        return Say("Set.")

    world.models.script = script
    turn = world.ask("Anything new elsewhere?")
    card = turn.replies[-1]
    if guest_joins:
        world.slack.channels["C01"]["members"].append("U04")
    world.click(card, "approve")
    assert "Set." in turn.replies[-1].shown
    assert ("#ops" in turn.replies[-1].shown) != guest_joins


def test_a_plan_keeps_within_its_room():
    address = "https://example.com/" + "a" * 200
    checklist = Checklist("ko", KnownLinks([address]))
    for number in range(80):
        checklist.start([ToolCall("id", "search_web", json.dumps({"query": f"{number} 가나다"}))])
        checklist.end(Message("tool", (ToolResult("id", "search_web", address),)))
    for room in (2500, 12_000):
        plan = checklist.plan(working=False, room=room)
        assert (
            len(json.dumps(plan, ensure_ascii=False, separators=(",", ":")).encode()) < room + 250
        )
        assert (len(plan["tasks"]) <= 50, plan["tasks"][-1]["title"]) == (
            True,
            "웹 검색: 79 가나다",
        )


@pytest.mark.parametrize(
    ("name", "arguments", "title"),
    [
        ("fetch_webpage", '{"url": "https://u:p@a.com/x?k=1"}', "Reading the page: a.com"),
        ("search_web", '{"query": "<!channel> @here x"}', "Searching the web: !channel here x"),
        ("read_history", '{"channel": "C01"}', "Reading the channel"),
        ("read_history", '{"channel": "#ops"}', "Reading the channel: #ops"),
        ("search_web", '{"query": ', "Searching the web"),
        ("wiki__find_page", '{"query": "secret"}', "Calling wiki: find page"),
    ],
)
def test_what_a_call_is_about(name, arguments, title):
    call = ToolCall("id", name, arguments)
    assert (step_title(call, "en"), status_of([call] * 2, "en")) == (title, f"{title} (+1)...")


def answer_in_two_parts(world, rest, **where):
    """The first word is posted before the model writes the rest."""
    gate = threading.Event()
    says(world, ["The real ", rest], hold=(1, gate))
    turn = world.send(world.compose("Who owns <b>billing</b>?", **where))
    world.until(lambda: turn.replies)
    gate.set()
    world.settle()
    return turn


def test_the_first_notification_names_the_question(world):
    turn = answer_in_two_parts(world, "owner is unknown.")
    (notification,) = world.slack.notifications
    assert notification.text.startswith("Answering: Who owns")
    assert turn.replies[0].text == "The real owner is unknown."


@pytest.mark.parametrize("native", [False, True])
def test_somebody_mentioned_after_the_first_post_is_notified_once(make_world, native):
    world = make_world(SLACK_NATIVE_STREAMING=native)
    turn = answer_in_two_parts(world, "owner is <@U02>, <@U01>. Not `<@U03>`.")
    (told,) = (each for each in world.slack.notifications if each.why == "mention")
    assert (told.user, "owner is" in told.text) == ("U02", True)
    says(world)
    world.ask("And?", thread=turn, user="U02")
    assert "mentioned" not in world.models.prompts[-1].text


def test_a_mention_in_a_post_needs_no_second_one(world):
    says(world, ["<@U02> owns it."])
    assert len(world.ask("Who?").replies) == 1
    assert len(calls_to(world, "chat.postMessage")) == 1
