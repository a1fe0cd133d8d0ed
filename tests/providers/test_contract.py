"""What every adapter does, against servers that refuse what the real ones refuse."""

import json
import threading

import pytest

from src.core.messages import Image, Message, Replay, Text, ToolCall, ToolResult, Usage
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from tests.providers.asking import (
    CHOICES,
    QUESTION,
    ask,
    failure,
    follow,
    in_turn,
    model_for,
    shown,
    step,
    thought,
)
from tests.stack.models import Say

CALL = Say(calls=[("weather", {"home_city": "서울"})], reasoning="I need the weather.")


def picture(number, size=8):
    return Image(bytes([number]) * size, "image/png")


def test_text_streams_and_usage_is_reported(models, choice):
    models.script = lambda _: Say("맑고 따뜻해요. ☀️", reasoning="Easy one.", usage=(90, 12, 64))
    *deltas, ended = ask(model_for(choice), show_reasoning=True)
    assert len(deltas) == 5
    assert shown(deltas) == ended.message.text == "맑고 따뜻해요. ☀️"
    assert thought(deltas) == "Easy one."
    assert (ended.usage, ended.model, ended.truncated) == (Usage(90, 12, 64), choice, False)
    [prompt] = models.prompts
    assert (prompt.system, prompt.last_user) == ("Be brief.", QUESTION.text)
    assert (prompt.model, prompt.tools) == (choice.partition(":")[2], ["weather", "clock"])
    assert '"home_city"' in json.dumps(prompt.body)


def test_parallel_calls_and_their_reasoning_go_back(models, choice):
    calls = [("weather", {"home_city": "서울"}), ("weather", {"home_city": "Oslo"}), ("clock", {})]
    models.script = in_turn(Say("Let me look.", calls, "Two cities."), CALL, Say("Sunny."))
    model = model_for(choice)
    messages = step(model, step(model, [QUESTION]))
    assert [(c.name, json.loads(c.arguments)) for c in messages[1].calls] == calls
    assert len({call.id for message in messages for call in message.calls}) == 4
    assert shown(ask(model, *messages)) == "Sunny."
    assert models.prompts[-1].fresh_results == ["sunny"] * 4
    assert "Let me look." in models.prompts[-1].text
    assert models.prompts[-1].replayed == (0 if choice in (CHOICES["nova"], CHOICES["arn"]) else 2)


def test_the_last_hop_may_call_nothing(models, choice):
    models.script = in_turn(CALL, Say("Sunny."))
    model = model_for(choice)
    messages = (*step(model, [QUESTION], "21 degrees"), Message.of("user", "Answer now."))
    assert shown(ask(model, *messages, may_call_tools=False)) == "Sunny."
    assert models.prompts[-1].tools == []
    assert "21 degrees" in models.prompts[-1].text


@pytest.mark.parametrize("tools", [{}, {"tools": ()}], ids=["tools", "no tools"])
def test_any_stored_history_is_accepted(models, choice, tools):
    odd = (ToolCall("functions.f:0", "multi.use", "{broken"), ToolCall("x" * 90, "clock", "[1]"))
    again = Message("assistant", (ToolCall("same", "clock", ""),), Replay("other:model", [{}]))
    messages = [
        Message.of("assistant", "I spoke first."),
        Message.of("user", "one"),
        Message("user", (Text(" "), Text("two"))),
        Message.of("assistant", "Wait."),
        Message("assistant", (Text("\n"), *odd)),
        Message("tool", (ToolResult("functions.f:0", "multi.use", " ", is_error=True),)),
        Message.of("user", "three"),
        again,
        Message("tool", (ToolResult("same", "clock", "noon"), ToolResult("stray", "clock", "?"))),
        again,
        Message("tool", (ToolResult("same", "clock", "midnight"),)),
    ]
    assert shown(ask(model_for(choice), *messages, **tools)) == "Hello."
    for words in ("I spoke first.", "one", "two", "three", "noon", "midnight"):
        assert words in models.prompts[0].text


def test_broken_arguments_do_not_end_the_run(models, choice):
    models.script = in_turn(Say(calls=[("weather", '{"home_city": ')]), Say("Sorry."))
    model = model_for(choice)
    assert shown(ask(model, *step(model, [QUESTION], "not JSON"))) == "Sorry."


def test_a_conversation_moves_through_every_provider(models):
    models.script = lambda _: CALL
    messages = [QUESTION]
    for choice in [*CHOICES.values(), CHOICES["xai"]]:
        messages = step(model_for(choice), messages)
    assert len(models.prompts[-1].results) == len(CHOICES)


def test_half_a_surrogate_pair_is_no_obstacle(models, choice):
    assert shown(ask(model_for(choice), Message.of("user", "cut \ud83d"))) == "Hello."


def test_pictures_reach_the_model(models, choice):
    models.script = in_turn(CALL, Say("A cat."))
    model = model_for(choice)
    messages = step(model, [Message("user", (Text("Look"), picture(1)))], images=(picture(255),))
    ask(model, *messages)
    assert models.prompts[-1].images == [picture(1).data, picture(255).data]
    assert models.prompts[-1].fresh_results == ["sunny"]


def test_the_oldest_pictures_make_room(models, choice):
    models.script = lambda _: CALL
    model, pictures = model_for(choice), tuple(map(picture, range(24)))
    messages = step(model, step(model, [QUESTION], images=pictures[:12]), images=pictures[12:])
    ask(model, *step(model, messages))
    assert models.prompts[-1].images == [each.data for each in pictures[4:]]
    assert "4 picture(s) left out" in models.prompts[-1].text


def test_thinking_tags_are_reasoning(models, choice):
    models.script = lambda _: Say(["<thin", "king>hm", "m</think", "ing>\n", "Yes", " <", "3"])
    events = ask(model_for(choice))
    assert (thought(events), shown(events), events[-1].message.text) == ("hmm", "Yes <3", "Yes <3")


def test_the_output_limit_keeps_the_text_and_drops_the_calls(models, choice):
    models.script = lambda _: Say("It is", [("weather", '{"ho')], truncated=True)
    ended = ask(model_for(choice))[-1]
    assert (ended.truncated, ended.message) == (True, Message.of("assistant", "It is"))


@pytest.mark.parametrize(
    ("say", "fault", "requests"),
    [
        (Say("one two three", cut_after=2), "cut", 1),
        (Say("one two", cut_after=2, cut_politely=True), "cut", 1),
        (Say(calls=[("clock", {})], cut_after=1, cut_politely=True), "cut", 2),
        (Say("one two", error=(500, "Oops"), error_after=1), "outage", 1),
        (Say("one two", error=(429, "Slow down"), error_after=1), "rate_limit", 1),
        (Say("one two", filtered=True), "filtered", 1),
        (Say(" \n"), "empty", 1),
        (Say(reasoning="Long thoughts", truncated=True), "output_limit", 1),
        (Say(error=(503, "Overloaded")), "outage", 2),
        (Say(error=(429, "Too many tokens")), "rate_limit", 2),
        (Say(error=(401, "Who?")), "auth", 1),
        (Say(error=(404, "Gone")), "unknown_model", 1),
        (Say(error=(400, "No")), "bad_request", 1),
        (Say(error=(400, "Input is too long")), "overflow", 1),
    ],
)
def test_each_failure_is_told_as_what_it_is(models, choice, say, fault, requests):
    models.script = lambda _: say
    error = failure(model_for(choice))
    assert (error.fault, error.model, error.setting) == (fault, choice, "LLM_MODEL")
    assert len(models.prompts) == requests


def test_a_refusal_is_no_answer(models, choice):
    models.script = lambda _: Say(refusal="I can't help with that.")
    has_refusals = not choice.startswith(("bedrock", "gemini"))
    assert failure(model_for(choice)).fault == ("refusal" if has_refusals else "filtered")


def test_overflow_trims_once_for_the_whole_run(models, choice):
    too_long = Say(error=(400, "This exceeds the context window."))
    models.script = lambda prompt: too_long if len(prompt.text) > 9000 else CALL
    old = [Message.of(role, "word " * 100) for _ in range(8) for role in ("user", "assistant")]
    model = model_for(choice)
    messages = step(model, [*old, QUESTION], "long " * 300)
    ask(model, *step(model, step(model, messages)))
    assert [len(p.text) > 9000 for p in models.prompts] == [False, True, False, False, False]
    assert QUESTION.text in models.prompts[-1].text


def test_a_stop_hangs_up_on_a_blocked_read(models, choice):
    models.script = lambda _: Say("one two", hang_after=1)
    deadline = Deadline(20)
    events = follow(model_for(choice), deadline=deadline)
    next(events)
    deadline.stop("stopped")
    with pytest.raises(Interrupted, match="stopped"):
        next(events)
    assert models.prompts[0].hung_up.wait(30)
    assert len(models.prompts) == 1


@pytest.mark.parametrize("name", ["openai", "chat", "gemini"])
def test_a_stop_hangs_up_before_the_headers_on_a_reused_connection(models, name):
    deadline = Deadline(20)
    ask(model_for(CHOICES[name]))
    models.script = lambda _: deadline.stop("stopped") or Say("late", headers_after=30)
    with pytest.raises(Interrupted):
        ask(model_for(CHOICES[name]), deadline=deadline)
    assert models.prompts[1].hung_up.wait(30)


def test_the_connection_is_reused_and_a_dropped_one_replaced(models, choice, internet):
    ask(model_for(choice))
    opened = len(internet.connections)
    ask(model_for(choice))
    assert len(internet.connections) == opened
    internet.drop_connections()
    assert shown(ask(model_for(choice))) == "Hello."


def test_a_server_that_lingers_after_its_last_event_is_left(models, choice):
    models.script = lambda _: Say("Done.", hang_at_end=True)
    assert ask(model_for(choice, timings={"drain_grace": 0.01}))[-1].message.text == "Done."
    assert models.prompts[0].hung_up.wait(30)


def test_thirty_turns_at_once_keep_apart(models):
    together = threading.Barrier(30, timeout=50)

    def script(prompt):
        together.wait()
        return Say(f"You said {prompt.last_user}")

    models.script = script
    choices = (list(CHOICES.values()) * 5)[:30]
    turns = [spawn(ask, model_for(c), Message.of("user", str(n))) for n, c in enumerate(choices)]
    assert [shown(turn.result()) for turn in turns] == [f"You said {n}" for n in range(30)]
