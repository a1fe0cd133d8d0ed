"""Stop, feedback, reactions, suggested prompts and budgets."""

import json
import time

import pytest

from tests.scripts import assert_clean, counted, numbers, result_of, says
from tests.stack.models import Say


def begin_long_answer(world, **where):
    says(world, counted(500), hang_after=5)
    turn = world.send(world.compose("Hello", **where))
    world.until(lambda: len(numbers(turn.shown)) >= 4)
    return turn


def await_stop_polls(world):
    """Until the running turn has acted on a look for Stop. It reads nothing else but its claim."""
    seen = len(world.aws_calls)
    world.until(lambda: world.aws_calls[seen:].count(("dynamodb", "GetItem")) >= 3)


def assert_stopped(world, turn):
    assert world.models.prompts[-1].hung_up.wait(60)
    world.settle()
    assert numbers(turn.shown) == list(range(5))
    assert turn.shown.endswith("Stopped.")
    assert_clean(world, turn)


@pytest.mark.parametrize("user", ["U01", "U03"])
def test_the_asker_or_an_admin_stops_an_answer(world, user):
    turn = begin_long_answer(world)
    world.click(turn.replies[0], "stop", user=user, wait=False)
    assert_stopped(world, turn)
    assert list(turn.replies[0].buttons) == ["feedback"]
    says(world)
    assert world.ask("Go on", thread=turn).shown == "Hello."
    assert "n4" in world.models.prompts[-1].text


def test_nobody_else_does(make_world):
    world = make_world(ADMIN_USER_IDS="U02")
    turn = begin_long_answer(world)
    world.click(turn.replies[0], "stop", user="U03", wait=False)
    world.event(
        {
            "type": "agent_session_stopped",
            "channel": "C01",
            "thread_ts": turn.message.ts,
            "user": "U03",
        }
    )
    assert world.until(lambda: world.slack.private)[0].shown.startswith("Only the person who asked")
    world.functions.idle(about="StopPressed")
    await_stop_polls(world)
    assert not world.models.prompts[0].hung_up.is_set()
    world.click(turn.replies[0], "stop", user="U02", wait=False)
    assert_stopped(world, turn)


def test_slacks_own_stop_ends_this_turn_and_not_the_next(make_world):
    world = make_world(SLACK_AGENT_VIEW=True)
    world.slack.is_agent = True
    turn = begin_long_answer(world, channel="D01")
    world.event(
        {
            "type": "agent_session_stopped",
            "channel": "D01",
            "thread_ts": turn.message.ts,
            "user": "U01",
        }
    )
    assert_stopped(world, turn)
    world.models.script = lambda prompt: await_stop_polls(world) or Say("Hello.")
    assert world.ask("Again", thread=turn).shown == "Hello."


def test_after_a_stop_no_tool_starts_and_the_turn_is_counted(world):
    late_call = Say("One moment.", calls=[("search_web", {"query": "x"})], hang_after=2)
    world.models.script = lambda prompt: late_call
    turn = world.send(world.compose("Hello"))
    world.click(world.until(lambda: turn.replies)[0], "stop")
    assert not world.tavily.queries
    (usage,) = [item for item in world.table.items() if item["id"].startswith("usage#")]
    assert usage["n:tokens"] > 0


def test_feedback_feeds_a_metric_once_per_opinion(world, capsys):
    (reply,) = world.ask("Hello").replies
    bad = reply.buttons["feedback"]["negative_button"]["value"]
    for value in (None, None, bad):
        world.click(reply, "feedback", value=value)
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [line["BadFeedback"] for line in lines if "BadFeedback" in line] == [0, 1]


def test_a_button_passes_the_allowlists(make_world, capsys):
    world = make_world(ALLOWED_USER_IDS="U01")
    world.click(world.ask("Hello").replies[0], "feedback", user="U02")
    assert "not available to you" in world.slack.private[0].shown
    assert "GoodFeedback" not in capsys.readouterr().out


class TestReactions:
    @pytest.fixture
    def world(self, make_world):
        prompts = {":flag-kr:": "Translate <this> into Korean", "+1": "Praise it"}
        return make_world(REACTION_PROMPTS=prompts, ALLOWED_CHANNEL_IDS="C01,C04")

    @pytest.mark.parametrize("in_thread", [False, True])
    def test_the_instruction_runs_once_on_that_message(self, world, in_thread):
        root = world.slack.add("C01", "U03", "ROOT") if in_thread else None
        message = world.slack.add("C01", "U02", "Good morning", root)
        for user in ("U01", "U02"):
            world.react(message, "kr", user=user)
        (prompt,) = world.models.prompts
        assert 'Translate <this> into Korean\n<quoted from="Colleague (U02)"' in prompt.last_user
        assert "Good morning" in prompt.last_user
        assert world.slack.thread(message)[-1].shown == "Translate <this> into Korean\nHello."
        world.ask("Shorter", thread=message)
        assert "Translate" in world.models.prompts[-1].text

    def test_it_runs_again_when_added_anew_and_forgets_a_deleted_message(self, world):
        root = world.slack.add("C01", "U03", "ROOT")
        message = world.slack.add("C01", "U02", "OKAPI", root)
        for _ in range(2):
            message.reactions.clear()
            world.react(message, "kr")
        assert len(world.models.prompts) == 2
        world.slack.delete(message)
        world.ask("What was it?", thread=root)
        assert "OKAPI" not in world.models.prompts[-1].text

    def test_a_skin_tone_does_not_matter(self, world):
        world.react(world.slack.add("C01", "U02", "Done"), "+1::skin-tone-3")
        assert "Praise it" in world.models.prompts[0].last_user

    def test_other_emoji_channels_and_people_do_nothing(self, world):
        world.react(world.slack.add("C01", "U02", "Hi"), "tada")
        world.react(world.slack.add("C02", "U02", "Hi"), "kr")
        world.react(world.slack.add("C04", "U02", "Hi"), "kr", user="U05")
        world.slack.users["U03"]["is_bot"] = True
        world.react(world.slack.add("C01", "U02", "Hi"), "kr", user="U03")
        assert (world.models.prompts, world.slack.private) == ([], [])


def test_suggested_prompts_in_agent_view(make_world):
    world = make_world(SLACK_AGENT_VIEW=True, RESPONSE_LANGUAGE="ko")
    world.slack.is_agent = True
    for tab, channel in (("messages", "D01"), ("home", "D02")):
        world.event({"type": "app_home_opened", "tab": tab, "channel": channel, "user": "U01"})
    world.settle()
    assert list(world.slack.prompts) == ["D01"]
    assert world.slack.prompts["D01"][0]["title"] == "밀린 대화 요약"


def test_the_token_budget_is_checked_before_each_hop_and_says_when_it_resets(make_world):
    world = make_world(DAILY_TOKEN_LIMIT=200, DEFAULT_TIMEZONE="UTC")
    world.models.script = lambda prompt: Say(calls=[("search_web", {"query": str(time.time())})])
    assert "today's 200 tokens" in world.ask("Dig").shown
    assert len(world.models.prompts) == 2
    assert "at 9:00 AM" in world.ask("Again").shown
    says(world)
    assert world.ask("Hello", user="U02").shown == "Hello."
    assert len(world.models.prompts) == 3


def test_the_picture_budget(make_world):
    world = make_world(DAILY_IMAGE_LIMIT=1)
    result_of(world, "generate_image", prompt="a cat")
    assert "limit" in result_of(world, "generate_image", prompt="a dog")
    assert len(world.slack.uploads) == 1
