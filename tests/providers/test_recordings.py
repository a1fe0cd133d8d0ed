"""Real providers' recorded responses, from the folder that RECORDINGS_DIR names."""

import base64
import json
import os
import re
from pathlib import Path

import pytest

from tests.providers.asking import CHAT, CHOICES, ask, failure, model_for, shown, thought

FOLDER = os.environ.get("RECORDINGS_DIR")
FILES = sorted(Path(FOLDER).resolve().glob("*.json")) if FOLDER else []
ADAPTERS = {"openai_responses": "openai", "xai_responses": "xai", "bedrock_nova": "nova"}
ADAPTERS |= {"bedrock": "claude", "gemini": "gemini"}
FAULTS = {"openai_responses_error_in_stream": "quota", "openrouter_error_in_stream": "bad_request"}

pytestmark = pytest.mark.skipif(not FOLDER, reason="RECORDINGS_DIR is not set")


def streamed_exchanges():
    for file in FILES:
        for number, exchange in enumerate(json.loads(file.read_text("utf-8"))["exchanges"], 1):
            if not (exchange["request"] or {}).get("url", "").endswith("/converse"):
                yield pytest.param(file.stem, exchange, id=f"{file.stem}-{number}")


def test_the_folder_holds_recordings():
    assert FILES


@pytest.mark.parametrize(("name", "exchange"), list(streamed_exchanges()))
def test_a_recording_gives_what_is_expected(internet, name, exchange):
    response, expected = exchange["response"], exchange["expected"]
    body = response.get("body") or base64.b64decode(response["body_base64"])
    headers = {"Content-Type": response["content_type"]}
    internet.hosts["*"] = lambda asked: asked.respond(body, response["status"], headers)
    model = model_for(next((CHOICES[a] for s, a in ADAPTERS.items() if name.startswith(s)), CHAT))

    if "error" in expected:
        error = failure(model)
        assert error.fault == FAULTS.get(name, "unknown_model")
        assert str(error) in expected["error"]["message"]
        return

    events = ask(model)
    ended = events[-1]
    aloud, text = re.match(r"(?s)(?:<thinking>(.*)</thinking>)?\s*(.*)", expected["text"]).groups(
        ""
    )
    assert shown(events) == ended.message.text == text
    assert thought(events) == expected["reasoning"] + aloud
    for call, wanted in zip(ended.message.calls, expected["tool_calls"], strict=True):
        assert (call.id, call.name) == (wanted["id"] or call.id, wanted["name"])
        assert json.loads(call.arguments) == json.loads(wanted["arguments"])
    [total] = (count for key, count in expected["usage"].items() if key.startswith("total"))
    assert ended.usage.total == total
    if ended.message.calls and expected.get("opaque_reasoning"):
        assert re.search("encrypted_content|signature", repr(ended.message.replay))
