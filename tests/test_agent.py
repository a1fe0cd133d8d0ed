"""The loop, through the handler."""

import threading

import pytest
from msgspec.structs import replace

from src.core.messages import ToolCall
from src.tools.registry import tool
from src.tools.toolbox import Toolbox
from tests.scripts import assert_clean, next_write, result_of, uses
from tests.stack.models import Say


def test_the_calls_of_one_hop_run_together(world):
    together = threading.Barrier(5)
    world.tavily.before_answering = lambda: together.wait(60)
    calls = [("search_web", {"query": f"topic {n}"}) for n in range(5)]
    world.models.script = lambda prompt: Say("Done.") if prompt.results else Say(calls=calls)
    world.ask("Compare")
    results = world.models.prompts[-1].results
    assert [f"Found: topic {n}" in result for n, result in enumerate(results)] == [True] * 5


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([("no_such_tool", {})], "There is no tool"),
        ([("search_web", "{not json")], "not JSON"),
        ([("search_web", "[1]")], "JSON object"),
        ([("search_web", {})], "missing required field `query`"),
        ([("search_web", {"query": "a", "colour": 1})], "unknown field `colour`"),
        ([("get_current_time", {"timezone": "Mars/Olympus"})], "Unknown time zone"),
        ([("get_current_time", {"timezone": None})], "Asia/Seoul"),
        ([("get_current_time", "")], "Asia/Seoul"),
        ([("get_current_time", {})] * 2, "you have made this very call"),
    ],
)
def test_whatever_a_call_comes_to_goes_back_to_the_model(world, calls, words):
    world.models.script = lambda prompt: Say("Done.") if prompt.results else Say(calls=calls)
    assert world.ask("Go").shown == "Done."
    assert words in world.models.prompts[-1].results[-1]


def test_after_the_last_step_one_more_hop_has_to_answer(make_world):
    world = make_world(AGENT_MAX_STEPS=2)
    world.models.script = lambda prompt: (
        Say(calls=[("search_web", {"query": str(len(prompt.results))})])
        if prompt.tools
        else Say("So far.")
    )
    assert world.ask("Dig").shown == "So far."
    assert [bool(prompt.tools) for prompt in world.models.prompts] == [True, True, False]


def test_words_before_a_call_are_not_left_in_the_answer(world):
    world.tavily.before_answering = lambda: world.until(
        lambda: "Search" in world.slack.messages[-1].shown
    )
    before = Say(
        "Let me look that up.", calls=[("search_web", {"query": "x"})], until={4: next_write(world)}
    )
    world.models.script = lambda prompt: Say("Found it.") if prompt.results else before
    turn = world.ask("Look")
    (reply,) = turn.replies
    assert reply.versions[0].shown.startswith("Let")
    assert any("Searching the web" in version.shown for version in reply.versions)
    assert reply.shown == "Found it."
    assert_clean(world, turn)


def test_disabled_tools_are_neither_offered_nor_run(make_world):
    world = make_world(DISABLED_TOOLS="Search_Web, python_exec")
    assert "There is no tool" in result_of(world, "search_web", query="x")
    assert {"search_web", "python_exec"}.isdisjoint(world.models.prompts[0].tools)


def test_the_prefix_is_the_same_for_everyone(world):
    uses(world, "get_current_time")
    world.ask("One")
    world.ask("Two", user="U02", channel="D02")
    assert len({(each.system, str(each.body["tools"])) for each in world.models.prompts}) == 1


@tool(timeout=0.05)
def dawdle(context) -> str:
    """Takes too long."""
    threading.Event().wait(context.deadline.remaining() + 60)
    return "late"


@tool()
def crash(context) -> str:
    """Has a bug."""
    raise KeyError("/var/task/private")


def test_a_slow_a_broken_and_a_wordy_tool(tool_context):
    wordy = replace(crash, spec=replace(crash.spec, name="wordy"), run=lambda *_: "가" * 99_999)
    toolbox = Toolbox([dawdle, crash, wordy], tool_context())
    message, _ = toolbox.run([ToolCall(name, name, "{}") for name in ("dawdle", "crash", "wordy")])
    slow, broken, long = message.results
    assert (slow.is_error, "timeout" in slow.text) == (True, True)
    assert broken.text == "The tool failed unexpectedly (KeyError)."
    assert len(long.text) <= 20_000
    assert "characters cut" in long.text
