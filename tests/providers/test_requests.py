"""What is sent to whom, and what is loaded for it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from src.core.messages import Image, Message
from src.providers import offered_models
from src.runtime.deadline import Deadline
from tests.providers.asking import (
    CHAT,
    CHOICES,
    CLAUDE,
    GEMINI,
    OPENAI,
    QUESTION,
    ask,
    failure,
    model_for,
    settings_for,
    step,
)
from tests.stack.models import Say


def test_an_sdk_is_imported_only_for_its_provider():
    program = """
import sys
from src.config import Settings
from src.providers import open_model
from src.providers import warm_up
def sdks(): print([name for name in ("openai", "botocore", "google.genai") if name in sys.modules])
settings = Settings(llm_provider="bedrock", llm_fallback="openai", openai_api_key="key")
open_model(settings); sdks(); warm_up(settings); sdks()
"""
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True)
    assert printed.splitlines() == ["[]", "['botocore']"]


def test_openais_variables_reach_no_other_host(models, internet, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: Bearer private")
    # A new key and a new address, because clients are kept.
    ask(model_for(CHOICES["xai"], XAI_API_KEY="another"))
    ask(model_for(CHAT, COMPATIBLE_BASE_URL="https://llm.example.com/v1/"))
    assert "private" not in str(internet.requests)
    assert "Bearer another" in internet.requests[0][2].values()


def test_a_missing_key_is_named(models):
    error = failure(model_for(GEMINI, GEMINI_API_KEY=""))
    assert (error.fault, error.code, models.prompts) == ("auth", "GEMINI_API_KEY", [])


@pytest.mark.parametrize("provider", ["openai", "xai", "gemini", "compatible", "bedrock"])
def test_text_models_are_listed(models, provider):
    prefix = "us." if provider == "bedrock" else ""
    listed = offered_models(settings_for(OPENAI), provider, Deadline(20))
    assert listed == [prefix + model for model in models.offered]


def test_a_compatible_server_is_asked_what_it_serves(models):
    assert ask(model_for("compatible:"))[-1].model == "compatible:small-model"
    models.offered = []
    assert failure(model_for("compatible:")).fault == "unknown_model"


def test_each_hop_begins_with_the_one_before(models, choice):
    models.script = lambda _: Say(calls=[("clock", {})])
    model = model_for(choice)
    ask(model, *step(model, step(model, [QUESTION])))
    point = ', {"cachePoint": {"type": "default"}}'
    before, after = (json.loads(json.dumps(p.body).replace(point, "")) for p in models.prompts[1:])
    [turns] = {"input", "messages", "contents"} & before.keys()
    assert after | {turns: after[turns][: len(before[turns])]} == before


@pytest.mark.parametrize(("name", "points"), [("claude", 3), ("nova", 2), ("arn", 0)])
def test_bedrock_gets_cache_points(models, name, points):
    ask(model_for(CHOICES[name]))
    assert json.dumps(models.prompts[0].body).count("cachePoint") == points


def test_bedrock_may_have_a_region_of_its_own(models, internet):
    ask(model_for(CLAUDE, BEDROCK_REGION="ap-northeast-2"))
    assert internet.requests[0][0] == "bedrock-runtime.ap-northeast-2.amazonaws.com"


@pytest.mark.parametrize(
    ("model", "effort", "fields", "sent"),
    [
        ("gpt-6-luna", "auto", {}, {"effort": "low"}),
        ("gpt-6-luna", "auto", {"temperature": 0.5}, {"effort": "none"}),
        ("gpt-6-luna", "high", {"show_reasoning": True}, {"effort": "high", "summary": "auto"}),
        ("gpt-4.1", "auto", {}, None),
    ],
)
def test_the_effort_suits_the_model(models, model, effort, fields, sent):
    ask(model_for(f"openai:{model}", REASONING_EFFORT=effort), **fields)
    assert models.prompts[0].body.get("reasoning") == sent
    assert models.prompts[0].body.get("temperature") == fields.get("temperature")


def test_pictures_stay_under_the_size_of_a_request(models):
    pictures = tuple(Image(bytes([number]) * 3_400_000, "image/jpeg") for number in range(5))
    ask(model_for(OPENAI), Message("user", pictures))
    assert [data[0] for data in models.prompts[0].images] == [2, 3, 4]


@pytest.mark.parametrize(("seconds", "low", "high"), [(600, 500, 600), (8, 10, 10)])
def test_gemini_may_write_until_the_deadline(models, internet, seconds, low, high):
    ask(model_for(GEMINI), deadline=Deadline(seconds))
    assert low <= int(internet.requests[0][2]["X-Server-Timeout"]) <= high
