"""Limits that follow the model, and what a hop counts against the daily budget."""

import pytest

from src.config import DEFAULT_MODELS, MODEL_LIMITS
from src.core.messages import Message, Usage
from src.core.model import budget_tokens
from tests.providers.asking import CHOICES, OPENAI, QUESTION, ask, model_for, settings_for, step
from tests.stack.models import Say

LARGE, UNKNOWN = (300_000, 10_000, 100_000, 16_000), (20_000, 50, 40_000, 4096)
LOCAL = "compatible:small-model"


def limits(settings):
    return tuple(getattr(settings, name) for name in MODEL_LIMITS)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        *(
            (f"{name}:{model}", LARGE if model else UNKNOWN)
            for name, model in DEFAULT_MODELS.items()
        ),
        ("compatible:anthropic/claude-sonnet-5.5", LARGE),
        (
            "bedrock:global.anthropic.claude-haiku-4-5-20251001-v1:0",
            (66_666, 10_000, 40_000, 16_000),
        ),
        ("bedrock:us.amazon.nova-pro-v1:0", (100_000, 10_000, 60_000, 10_000)),
        ("compatible:gpt-oss-20b", UNKNOWN),
        (CHOICES["arn"], UNKNOWN),
    ],
)
def test_limits_follow_the_model(model, expected):
    assert limits(settings_for(model)) == expected


def test_a_persons_pick_has_its_own_limits_and_the_operators_value_wins():
    settings = settings_for(OPENAI, ALLOWED_MODELS=LOCAL, MAX_DOC_CHARS="20000", MAX_DOC_PAGES="7")
    assert limits(settings) == (20_000, 7, 100_000, 16_000)
    assert limits(settings.for_picked(LOCAL)) == (20_000, 7, 40_000, 4096)
    assert settings.for_picked("compatible:no-longer-allowed") == settings
    assert limits(settings_for(LOCAL, ALLOWED_MODELS=OPENAI).for_picked(OPENAI)) == LARGE


@pytest.mark.parametrize(
    ("fallback", "is_whole", "max_tokens"), [(LOCAL, False, 4096), (CHOICES["xai"], True, 16_000)]
)
def test_a_fallback_gets_as_much_as_it_can_take(models, fallback, is_whole, max_tokens):
    model, contract = model_for(OPENAI, LLM_FALLBACK=fallback), "계약 조항 " * 50_000
    models.script = lambda _: Say(calls=[("clock", {})])
    earlier = [Message.of("user", "Hello"), Message.of("assistant", "Hi")]
    messages = step(model, [*earlier, QUESTION], contract, max_tokens=16_000)
    down = Say(error=(503, "Down"))
    models.script = lambda prompt: down if prompt.model == "gpt-6-luna" else Say("Read.")
    assert ask(model, *messages, max_tokens=16_000)[-1].by_fallback
    first, *_, last = models.prompts[1:]
    assert contract in first.text and QUESTION.text in last.text
    assert (contract in last.text, len(last.text) > 90_000) == (is_whole, is_whole)
    assert last.body.get("max_tokens", last.body.get("max_output_tokens")) == max_tokens


def test_no_more_output_is_asked_for_than_the_model_allows(models):
    ask(model_for("bedrock:us.amazon.nova-pro-v1:0"), max_tokens=32_000)
    assert models.prompts[0].body["inferenceConfig"]["maxTokens"] == 10_000


def test_cached_input_counts_a_tenth():
    assert budget_tokens(Usage(10_000, 50, 9000)) == 1000 + 900 + 50


def test_the_daily_budget_is_not_spent_by_the_cache(make_world):
    world = make_world(DAILY_TOKEN_LIMIT=5000)
    world.models.script = lambda _: Say("Hi.", usage=(10_000, 50, 9000))
    assert [world.ask("Hello").shown == "Hi." for _ in range(4)] == [True, True, True, False]
