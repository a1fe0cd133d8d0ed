"""Retries, the fallback, and what a model turns out not to accept."""

import pytest

from src.config import ModelChoice
from src.core.messages import Image, Message, Retracted, Text
from src.providers import open_model
from src.providers.faults import ServiceError
from src.runtime.deadline import Deadline, Interrupted
from tests.providers.asking import (
    CHAT,
    CLAUDE,
    GEMINI,
    OPENAI,
    QUESTION,
    ask,
    failure,
    follow,
    in_turn,
    model_for,
    settings_for,
    shown,
    step,
)
from tests.stack.models import Say

CALL = Say(calls=[("clock", {})])


def test_a_retryable_failure_is_retried(models):
    models.script = in_turn(Say(error=(500, "Oops")), Say("Fine."))
    assert shown(ask(model_for(OPENAI))) == "Fine."


@pytest.mark.parametrize(("wait", "seconds"), [("30", 60), ("3", 4.9)])
def test_a_retry_that_does_not_fit_is_not_made(models, wait, seconds):
    ask(model_for(OPENAI))
    models.script = lambda _: Say(error=(429, "Later"), headers={"Retry-After": wait})
    error = failure(model_for(OPENAI), deadline=Deadline(seconds))
    assert (error.fault, error.code) == ("rate_limit", "rate_limit_exceeded")
    assert len(models.prompts) == 2


def test_silence_is_an_outage_and_not_waited_for_twice(models):
    models.script = lambda _: Say("never", hang_after=0)
    error = failure(model_for(OPENAI, timings={"model_silence": 0.2}))
    assert error.fault == "outage" and "Timeout" in error.code
    assert len(models.prompts) <= 1


def test_the_deadline_ends_a_hang_and_the_fallback_is_not_tried(models):
    deadline = Deadline(60)
    models.script = lambda _: Say("one two", hang_after=1)
    events = follow(model_for(CLAUDE, LLM_FALLBACK=OPENAI), deadline=deadline)
    next(events)
    deadline.stop("timeout")
    with pytest.raises(Interrupted, match="timeout"):
        next(events)
    assert models.prompts[0].hung_up.wait(30)
    assert len(models.prompts) == 1


def test_a_server_that_drops_the_request_is_an_outage(models, internet, choice):
    for host in internet.hosts:
        internet.hosts[host] = lambda exchange: exchange.cut()
    assert failure(model_for(choice)).fault == "outage"


@pytest.mark.parametrize(
    "say",
    [
        Say(error=(503, "Down")),
        Say(error=(429, "Slow down")),
        Say(error=(429, "You exceeded your quota")),
        Say(error=(404, "Retired")),
        Say("Half an answer", cut_after=2),
    ],
)
def test_the_fallback_takes_over_in_mid_run_and_stays(models, say):
    model = model_for(OPENAI, LLM_FALLBACK=CLAUDE)
    models.script = lambda _: CALL
    messages = step(model, [QUESTION])
    models.script = lambda prompt: Say("Noon.") if "claude" in prompt.model else say
    events = ask(model, *messages)
    assert (shown(events), events[-1].model, events[-1].by_fallback) == ("Noon.", CLAUDE, True)
    assert (Retracted() in events) == bool(say.text)
    models.prompts.clear()
    assert ask(model, *messages)[-1].by_fallback
    assert len(models.prompts) == 1


@pytest.mark.parametrize("say", [Say(refusal="No."), Say(filtered=True), Say(error=(401, "Who?"))])
def test_the_fallback_does_not_get_round_a_refusal(models, say):
    models.script = lambda _: say
    assert failure(model_for(OPENAI, LLM_FALLBACK=CLAUDE)).model == OPENAI


def test_an_error_names_where_the_model_was_chosen(models):
    models.script = lambda _: Say(error=(404, "Retired"))
    error = failure(model_for(OPENAI, LLM_FALLBACK=GEMINI))
    assert (error.model, error.setting) == (GEMINI, "LLM_FALLBACK")
    error = failure(open_model(settings_for(OPENAI), ModelChoice("xai", "grok-0")))
    assert (error.model, error.setting) == ("xai:grok-0", "/ai set model")


def test_overflow_goes_by_the_counts_in_the_error_and_is_tried_only_once(models):
    models.script = lambda _: Say(error=(400, "prompt is too long: 40000 tokens > 4000 maximum"))
    assert failure(model_for(CLAUDE), Message.of("user", "word " * 9000)).fault == "overflow"
    first, second = models.prompts
    assert len(second.text) < len(first.text) / 10


def test_overflow_on_the_last_hop_keeps_the_question(models):
    model = model_for(OPENAI)
    models.script = in_turn(CALL, Say(error=(400, "context_length_exceeded")), Say("Noon."))
    messages = (*step(model, [QUESTION], "x" * 400), Message.of("user", "Answer now. " * 9))
    ask(model, *messages, may_call_tools=False)
    assert QUESTION.text in models.prompts[-1].text


def test_a_refused_temperature_is_left_out_from_then_on(models):
    model = model_for("openai:gpt-6.2-sol")
    for _ in range(2):
        assert shown(ask(model, temperature=0.2)) == "Hello."
    assert models.refused == ["Unsupported parameter: 'temperature'"]


def test_a_refused_effort_is_left_out(models):
    models.script = in_turn(Say(error=(400, "This model does not support effort")), Say("Fine."))
    assert shown(ask(model_for(CLAUDE))) == "Fine."
    assert ["additionalModelRequestFields" in p.body for p in models.prompts] == [True, False]


def test_a_local_model_that_cannot_think_is_not_asked_to(models):
    models.script = in_turn(Say(error=(400, '"small" does not support thinking')), Say("Fine."))
    assert shown(ask(model_for(CHAT, REASONING_EFFORT="low"))) == "Fine."
    assert ["reasoning_effort" in prompt.body for prompt in models.prompts] == [True, False]


def test_a_model_without_eyes_is_told_of_the_picture(models):
    blind = Say(error=(500, "image input is not supported"))
    models.script = lambda prompt: blind if prompt.images else Say("I cannot see it.")
    ask(model_for(CHAT), Message("user", (Text("Look"), Image(b"png", "image/png"))))
    assert "cannot see pictures" in models.prompts[-1].last_user


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (400, {"code": "Client error", "error": "Incorrect API key provided"}, "auth"),
        (400, [{"error": {"code": 400, "message": "API key not valid."}}], "auth"),
        (402, {"message": "Insufficient Balance"}, "quota"),
        (429, {"error": "Your team has used all available credits"}, "quota"),
        (429, {"message": "Request too large for the context window per minute"}, "rate_limit"),
        (400, {"message": "Invocation with on-demand throughput is not possible"}, "unknown_model"),
        (400, {"type": "exceed_context_size_error", "message": "Too much"}, "overflow"),
        (400, {"message": "The input token count (9) exceeds the maximum"}, "overflow"),
        (0, {"message": "Number of input tokens exceeds maximum length."}, "overflow"),
        (400, {"message": "Please reduce the length of the messages."}, "overflow"),
        (400, {"message": "Input is too long for requested model."}, "overflow"),
        (400, {"error": "This model's maximum prompt length is 131072"}, "overflow"),
        (400, {"code": "content_filter"}, "filtered"),
        (502, "<html>Bad Gateway</html>", "outage"),
        (0, None, "outage"),
    ],
)
def test_errors_are_read_in_every_dialect(status, body, fault):
    error = ServiceError.of(status, body)
    assert error.fault == fault
    assert " " not in error.code
