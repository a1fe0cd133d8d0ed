"""The ways in which Chat Completions servers differ."""

import pytest

from src.core.messages import Usage
from tests.providers.asking import CHAT, QUESTION, ask, failure, model_for, step
from tests.stack.models.script import sse


@pytest.fixture
def serve(internet):
    """Answer with these deltas and no finish reason. Returns the list of request bodies."""

    def start(*deltas, **more):
        bodies = []
        chunks = "".join(sse({"choices": [{"delta": delta}], **more}) for delta in deltas)

        def respond(exchange):
            bodies.append(exchange.json())
            headers = {"Content-Type": "text/event-stream"}
            exchange.respond(f": waiting\n\n{chunks}data: [DONE]\n\n", 200, headers)

        internet.hosts["*"] = respond
        return bodies

    return start


def part(name=None, arguments="", **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


A, B = '{"a": 1}', '{"b": 2}'
STREAMS = {
    "no index": [part("f", A[:3], id="1"), part(None, A[3:]), part("f", B, id="2")],
    "index 0": [part("f", A, id="1", index=0), part("f", B, id="2", index=0)],
    "from 1": [part("f", A, id="1", index=1), part("f", B, id="2", index=2)],
    "no id": [part("f", A, index=0), part("f", B, index=0)],
    "one id": [part("f", A, id="1", index=0), part("f", B, id="1", index=1)],
    "objects": [part("f", {"a": 1}), part("f", {"b": 2})],
    "interleaved": [part("f", index=0), part("f", B, index=1), part(None, A, index=0)],
    "repeated name": [part("f", A[:3], id="1"), part("f", A[3:], id="1"), part("f", B, id="2")],
}


@pytest.mark.parametrize("stream", STREAMS)
def test_calls_are_told_apart(serve, stream):
    serve(*STREAMS[stream])
    calls = ask(model_for(CHAT))[-1].message.calls
    assert [(call.name, call.arguments) for call in calls] == [("f", A), ("f", B)]
    assert calls[0].id != calls[1].id


def test_signatures_go_back_whole(serve):
    block, extra = {"type": "reasoning.text", "index": 0}, {"google": {"thought_signature": "g"}}
    bodies = serve(
        {"reasoning": "one ", "reasoning_details": [block | {"text": "one ", "signature": ""}]},
        {"reasoning": "two", "reasoning_details": [block | {"text": "two"}]},
        {"reasoning_details": [block | {"signature": "signed"}]},
        part("f", A, id="1", extra_content=extra),
    )
    model = model_for("compatible:any")
    ask(model, *step(model, [QUESTION]))
    said = bodies[1]["messages"][2]
    assert said["reasoning_details"] == [block | {"text": "one two", "signature": "signed"}]
    assert (said["reasoning"], said["tool_calls"][0]["extra_content"]) == ("one two", extra)


def test_running_totals_are_not_summed(serve):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 17}
    serve({"content": "a"}, {"content": "b"}, usage=usage)
    assert ask(model_for(CHAT))[-1].usage == Usage(10, 7)


def test_missing_usage_is_estimated(serve):
    serve({"content": "word " * 60})
    assert 60 < ask(model_for(CHAT))[-1].usage.output_tokens < 150


def test_a_page_instead_of_a_stream_is_reported(internet):
    internet.hosts["*"] = lambda exchange: exchange.respond("<html>Sign in</html>")
    error = failure(model_for(CHAT))
    assert error.code == "no_stream"
    assert "Sign in" in str(error)
