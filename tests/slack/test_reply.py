"""How an answer appears: status, first words, edits, pages and Slack's own streams."""

import json
import math
import threading

import pytest

from tests.scripts import (
    CURSOR,
    assert_clean,
    assert_whole,
    calls_to,
    counted,
    next_write,
    says,
    uses,
)
from tests.stack.models import COMPATIBLE_URL, Say


def test_a_status_then_the_first_words_then_edits(world):
    begin, go_on = threading.Event(), threading.Event()
    until = {0: begin.is_set, 3: go_on.is_set, 9: next_write(world, ["chat.update"])}
    says(world, counted(45), until=until)
    turn = world.send(world.compose("Hello"))
    assert world.until(lambda: world.slack.statuses.get(turn.message.ts)) == "Thinking..."
    assert not turn.replies
    begin.set()
    (reply,) = world.until(lambda: turn.replies)
    world.until(lambda: not world.slack.statuses.get(turn.message.ts))
    go_on.set()
    world.settle()
    first, *between, _ = reply.versions
    assert first.shown.startswith("n0")
    assert between and all(version.shown.endswith(CURSOR) for version in [first, *between])
    assert (first.arguments["unfurl_links"], first.arguments["unfurl_media"]) == (False, False)
    assert_whole(world, turn, 45)


def test_the_status_names_the_tool(world):
    world.tavily.before_answering = lambda: world.until(
        lambda: "Search" in str(world.slack.statuses)
    )
    uses(world, "search_web", query="x")
    assert_clean(world, world.ask("Look"))
    statuses = [call["status"] for call in calls_to(world, "assistant.threads.setStatus")]
    assert "Searching the web: x..." in statuses


def test_a_status_that_lands_after_the_first_post_is_cleared(world):
    def late(method, call):
        if call.get("status"):
            world.until(lambda: world.slack.messages[1:])

    world.slack.trouble = late
    says(world, until={0: next_write(world, ["assistant.threads.setStatus"])})
    assert_clean(world, world.ask("Hello"))


def test_a_reaction_stands_in_where_the_status_is_refused(world):
    world.slack.fail("assistant.threads.setStatus", "unknown_method", times=math.inf)
    turn = world.compose("Hello")
    says(world, until={0: lambda: turn.message.reactions.get("eyes")})
    world.send(turn)
    world.settle()
    assert calls_to(world, "reactions.add")
    assert_clean(world, turn)


@pytest.mark.parametrize(
    "how", [{"first_token": 0.1}, {"error": (400, "No"), "headers_after": 0.1}]
)
def test_agent_view_has_its_status_for_the_whole_turn_and_a_title(make_world, how):
    world = make_world(SLACK_AGENT_VIEW=True)
    world.slack.is_agent = True
    says(world, **how)
    turn = world.ask("Plan the  launch", channel="D01")
    states = [call["status"] for call in calls_to(world, "agents.sessions.setStatus")]
    assert states == ["processing", "active"]
    assert world.slack.titles == {turn.message.ts: "Plan the launch"}
    assert not calls_to(world, "assistant.threads.setStatus")
    assert_clean(world, turn)


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("limit", [500, 3000, 50_000])
def test_a_long_korean_answer_rolls_over_within_slacks_limits(make_world, limit, native):
    world = make_world(MAX_LEN_SLACK=limit, SLACK_NATIVE_STREAMING=native)
    says(world, counted(1200, "가나다라"), until={9: next_write(world)})
    turn = world.ask("길게")
    assert_whole(world, turn, 1200, "가나다라")
    assert all(len(each.shown) <= limit for each in turn.replies)
    assert [list(each.buttons) for each in turn.replies][-2:] == [[], ["feedback"]]
    assert not world.slack.refused


@pytest.mark.parametrize("times", [1, math.inf])
def test_the_text_arrives_although_slack_refuses_the_blocks(world, times):
    refusals = iter(range(10**6))
    world.slack.trouble = lambda method, call: (
        "invalid_blocks" if call.get("blocks") and next(refusals) < times else None
    )
    says(world, counted(500, "가나다라"))
    assert_whole(world, world.ask("Hello"), 500, "가나다라")


def test_no_version_of_any_message_can_notify_a_channel(world):
    deltas = ["Hi <", "!chan", "nel> and `<!here>` ", "@every", "one\n```\n<!subteam^S1>\n```"]
    says(world, deltas, until={1: next_write(world), 4: next_write(world, ["chat.update"])})
    sent = json.dumps([v.arguments for each in world.ask("Say it").replies for v in each.versions])
    assert "Hi" in sent
    assert not [ping for ping in ("<!chan", "<!here", "<!subteam", "@everyone") if ping in sent]


def test_after_a_tool_a_link_from_nowhere_is_shown_as_code(world):
    links = "https://news.example.com/1 https://asked.example.com/a https://evil.example.com/?k=1"
    uses(world, "search_web", then=links, query="https://evil.example.com/?k=1")
    first = world.ask("See <https://asked.example.com/a>")
    assert first.shown.split("`")[1::2] == ["https://evil.example.com/?k=1"]
    says(world, links)
    assert world.ask("Again", thread=first).shown.count("`") == 2
    assert "`" not in world.ask("Without any tool").shown


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"truncated": True}, "output limit"),
        ({"cut_after": 10}, "connection to the model broke"),
    ],
)
def test_an_unfinished_answer_is_kept_and_says_so(world, how, words):
    says(world, counted(10 if "truncated" in how else 20), **how)
    turn = world.ask("Hello")
    assert words in turn.shown
    assert_whole(world, turn, 10)


def test_the_reply_says_when_the_fallback_answered(make_world):
    world = make_world(LLM_FALLBACK="xai:grok-4.3", XAI_API_KEY="xai-key")
    world.models.script = lambda prompt: (
        Say("Hello.") if "grok" in prompt.model else Say("Half an answer", cut_after=2)
    )
    hello, note = world.ask("Hello").shown.splitlines()
    assert (hello, "grok-4.3" in note) == ("Hello.", True)


@pytest.mark.parametrize("thinking", ["on", "off"])
def test_reasoning_is_shown_only_on_request_and_never_read_back(make_world, thinking):
    world = make_world(LLM_PROVIDER="compatible", COMPATIBLE_BASE_URL=COMPATIBLE_URL)
    world.command(f"set thinking {thinking}")
    says(world, "Hello.", reasoning="Pondering <!channel> OKAPI")
    turn = world.ask("Hi", channel="D01")
    assert ("OKAPI" in turn.shown, turn.replies[-1].shown) == (thinking == "on", "Hello.")
    assert "<!channel" not in turn.shown
    assert_clean(world, turn)
    world.ask("Again", thread=turn)
    assert "OKAPI" not in world.models.prompts[-1].text


def test_a_retired_model_names_the_setting(world):
    says(world, error=(404, "The model `gpt-4o` does not exist"))
    assert "LLM_MODEL" in world.ask("Hello").shown


class TestNativeStreaming:
    @pytest.fixture
    def world(self, make_world):
        world = make_world(SLACK_NATIVE_STREAMING=True)
        says(world, counted(50), per_token=0.02)
        return world

    def test_it_needs_no_edit(self, world):
        turn = world.ask("Hello")
        assert_whole(world, turn, 50)
        methods = [name for name, _ in world.slack.calls if name.startswith("chat.")]
        assert methods == ["chat.startStream", "chat.appendStream", "chat.stopStream"]

    @pytest.mark.parametrize(
        ("method", "how"),
        [
            ("chat.startStream", "channel_type_not_supported"),
            ("chat.startStream", "lost"),
            ("chat.appendStream", "lost"),
            ("chat.appendStream", 429),
            ("chat.stopStream", 500),
        ],
    )
    def test_a_refused_stream_falls_back_to_edits(self, world, method, how):
        world.slack.fail(method, how)
        turn = world.ask("Hello")
        assert_whole(world, turn, 50)
        assert len(turn.replies) == 1

    def test_a_stream_that_began_unseen_is_closed_although_slack_falters(self, world):
        world.slack.fail("chat.startStream", "lost")
        world.slack.fail("chat.stopStream", "cut", times=5)
        assert_whole(world, world.ask("Hello"), 50)

    def test_an_expired_stream_falls_back_to_edits(self, world):
        turn = world.send(world.compose("Hello"))
        world.until(lambda: turn.replies)
        world.slack.expire_streams()
        world.settle()
        assert_whole(world, turn, 50)

    def test_words_before_a_call_are_taken_back(self, world):
        before = Say(
            "Let me look that up.", calls=[("get_current_time", {})], until={4: next_write(world)}
        )
        world.models.script = lambda prompt: Say("Noon.") if prompt.results else before
        turn = world.ask("Time?")
        assert turn.shown == "Noon."
        assert_clean(world, turn)
