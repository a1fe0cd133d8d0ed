"""Where a service differs from the others, and streams that no adapter expects."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from src.core.messages import ToolSpec, Usage
from src.core.model import ModelError
from src.core.schemas import portable
from tests.providers.asking import (
    CHAT,
    CHOICES,
    CLAUDE,
    GEMINI,
    OPENAI,
    QUESTION,
    ask,
    failure,
    in_turn,
    model_for,
    shown,
    step,
    thought,
)
from tests.stack.models import Say
from tests.stack.models.converse import Converse, frame
from tests.stack.models.script import sse

HOSTS = {CHAT: "llm.example.com", OPENAI: "api.openai.com", GEMINI: "generativelanguage.*"}
_CALL = {"index": 0, "id": "1", "function": {"name": "clock", "arguments": "{}"}}
_ITEM = {"type": "function_call", "call_id": "1", "name": "clock", "arguments": "{}"}
_PARTS = [{"text": "Hi"}, {"functionCall": {"name": "clock", "args": {}}}]
SOUND = {
    CHAT: [
        {"choices": [{"delta": {"content": "Hi", "reasoning": "Hm", "tool_calls": [_CALL]}}]},
        {"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 5}},
    ],
    OPENAI: [
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.output_item.done", "item": _ITEM},
        {"type": "response.completed", "response": {"usage": {"input_tokens": 5}}},
    ],
    GEMINI: [
        {
            "candidates": [{"content": {"parts": _PARTS}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 5},
        }
    ],
}


def serve(internet, choice, events):
    body = "".join(map(sse, events)) + ("data: [DONE]\n\n" if choice == CHAT else "")
    headers = {"Content-Type": "text/event-stream"}
    internet.hosts = {
        HOSTS[choice]: lambda e: e.respond(body, 200, headers),
        **{host: each for host, each in internet.hosts.items() if host != HOSTS[choice]},
    }


def damaged(value, draw):
    """`value` with something else in one place."""
    if isinstance(value, list | dict) and value and draw(st.integers(0, 5)):
        copy = value.copy()
        key = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
        copy[key] = damaged(value[key], draw)
        return copy
    return draw(st.sampled_from([None, 7, 1.5, True, "x", [], [1], ["x"], [{}], {}, {"a": 1}]))


@pytest.mark.parametrize("wire", SOUND)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_stream_ends_in_a_sound_hop_or_a_model_error(internet, wire, data):
    events = list(SOUND[wire])
    at = data.draw(st.integers(0, len(events) - 1))
    events[at] = damaged(events[at], data.draw)
    serve(internet, wire, events)
    try:
        *deltas, ended = ask(model_for(wire))
    except ModelError as error:
        assert error.model == wire
        return
    texts = [delta.text for delta in deltas]
    texts += [text for call in ended.message.calls for text in (call.id, call.name, call.arguments)]
    assert all(isinstance(text, str) for text in texts) and type(ended.usage.total) is int


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        (CHAT, [{"choices": [{"delta": {"content": {"text": "Hi"}}}]}]),
        (CHAT, [{"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}]),
        (CHAT, [SOUND[CHAT][0], {"choices": "none"}]),
        (OPENAI, [{"type": "response.output_text.delta", "delta": ["Hi"]}]),
        (OPENAI, [{"type": "response.completed"}]),
        (GEMINI, [{"candidates": 7}]),
    ],
)
def test_the_fallback_takes_over_from_a_stream_that_makes_no_sense(models, internet, wire, events):
    serve(internet, wire, events)
    assert failure(model_for(wire)).code == "unexpected_stream"
    assert shown(ask(model_for(wire, LLM_FALLBACK=CLAUDE))) == "Hello."


def test_the_fallback_takes_over_from_a_bedrock_event_without_its_index(models, internet):
    body = frame("contentBlockDelta", {"delta": {"text": "Hi"}})
    headers = {"Content-Type": Converse.content_type}
    internet.hosts["bedrock-runtime.*.amazonaws.com"] = lambda e: e.respond(body, 200, headers)
    assert failure(model_for(CLAUDE)).code == "unexpected_stream"
    assert shown(ask(model_for(CLAUDE, LLM_FALLBACK=OPENAI))) == "Hello."


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("404 page not found", "wrong_path"),
        ({"detail": "Not Found"}, "wrong_path"),
        ({"error": {"code": 404, "message": "File Not Found"}}, "wrong_path"),
        ({"error": {"message": "Invalid URL (POST /chat/completions)"}}, "wrong_path"),
        ("<html><title>404</title></html>", "wrong_path"),
        ({"error": {"message": "model 'llama9' not found"}}, "unknown_model"),
    ],
)
def test_a_wrong_path_is_told_from_an_unknown_model(models, internet, body, fault):
    internet.hosts[HOSTS[CHAT]] = lambda exchange: exchange.respond(body, 404)
    assert failure(model_for(CHAT)).fault == fault
    assert shown(ask(model_for(CHAT, LLM_FALLBACK=OPENAI))) == "Hello."


def test_content_may_be_a_list_of_parts(models):
    models.script = lambda _: Say("It is sunny.", reasoning="Easy one.")
    events = ask(model_for("compatible:magistral-medium"))
    assert (thought(events), shown(events)) == ("Easy one.", "It is sunny.")


def test_groqs_usage_is_read(models):
    assert ask(model_for("compatible:groq/compound"))[-1].usage == Usage(100, 20)


@pytest.mark.parametrize("model", ["sonar", "perplexity/sonar"])
@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("Sunny[2][3].", "- [2] https://b.example/\n- [3] https://c.example/"),
        ("See https://a.example/", "- [2] https://b.example/\n- [3] https://c.example/"),
    ],
)
def test_sources_sent_beside_the_text_follow_it(models, model, text, listed):
    models.script = lambda _: Say(text, sources=[f"https://{name}.example/" for name in "abc"])
    events = ask(model_for(f"compatible:{model}"))
    assert shown(events) == events[-1].message.text == f"{text}\n\n{listed}"


@pytest.mark.parametrize(
    "model",
    [
        "compatible:gemma3",
        "compatible:perplexity/sonar",
        "gemini:gemma-3-27b-it",
        "bedrock:mistral.mistral-7b-instruct-v0:2",
    ],
)
def test_a_model_without_tools_answers_and_is_told_so(models, model):
    models.script = in_turn(Say(calls=[("clock", {})]), Say("Noon."))
    earlier = step(model_for(OPENAI), [QUESTION], "12:00")
    assert shown(ask(model_for(model), *earlier)) == "Noon."
    prompt = models.prompts[-1]
    assert prompt.tools == []
    assert all(words in prompt.text for words in ("Be brief.", "No tool can", "12:00"))


def test_a_fault_in_one_tool_does_not_take_all_tools_away(models):
    models.script = lambda _: Say(error=(400, "Invalid schema for tools[0]: 'x' is not supported"))
    assert (failure(model_for(OPENAI)).fault, len(models.prompts)) == ("bad_request", 1)


def test_a_model_that_always_reasons_is_asked_for_little(models):
    assert shown(ask(model_for("openai:gpt-6.2-sol", REASONING_EFFORT="none"))) == "Hello."
    assert models.prompts[0].body["reasoning"] == {"effort": "low"}


def test_the_system_prompt_is_cached_by_the_newest_gpt(models):
    models.script = lambda _: Say("Hi.", usage=(2000, 5, 1500))
    assert ask(model_for("openai:gpt-6.2-sol"))[-1].usage.cached_tokens == 1500


def test_a_missing_use_case_form_is_not_a_retired_model(models):
    refusal = Say(error=(404, "Model use case details have not been submitted for this account."))
    models.script = lambda prompt: refusal if "claude" in prompt.model else Say("Hi.")
    assert failure(model_for(CLAUDE)).fault == "not_enabled"
    assert shown(ask(model_for(CLAUDE, LLM_FALLBACK=OPENAI))) == "Hi."


@pytest.mark.parametrize(("wanted", "summary"), [(True, "Easy one."), (False, "")])
def test_claude_sums_up_its_reasoning_only_if_asked(models, wanted, summary):
    models.script = lambda _: Say("Hi.", reasoning="Easy one.")
    assert thought(ask(model_for(CLAUDE), show_reasoning=wanted)) == summary


def test_geminis_aliases_are_called_where_they_exist(models, internet):
    for model in ("gemini:gemini-flash-latest", GEMINI):
        ask(model_for(model))
    assert [route.split("/")[1] for _, route, _ in internet.requests] == ["v1beta", "v1"]


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "object"},
        {"type": "object", "properties": {"id": {}}, "additionalProperties": True},
        {"type": "object", "properties": {}, "additionalProperties": {}},
        {"type": "object", "additionalProperties": {"type": "string"}},
    ],
)
def test_an_open_object_stays_open_on_xai(models, fields):
    arguments = {"fields": {"Status": "Done"}}
    models.script = lambda _: Say(calls=[("update", arguments)])
    tool = ToolSpec("update", "", portable({"type": "object", "properties": {"fields": fields}}))
    [call] = ask(model_for(CHOICES["xai"]), tools=(tool,))[-1].message.calls
    assert json.loads(call.arguments) == arguments


def test_azure_is_reached_as_a_gateway(models, internet):
    def azure(exchange):
        exchange.route = exchange.route.removeprefix("/openai")
        return internet.hosts["api.openai.com"](exchange)

    internet.hosts["team.openai.azure.com"] = azure
    model = model_for(OPENAI, OPENAI_BASE_URL="https://team.openai.azure.com/openai/v1")
    assert shown(ask(model)) == "Hello."
    assert internet.requests[0][:2] == ("team.openai.azure.com", "/openai/v1/responses")
