"""Each provider with the real tools, through the handler."""

import json

import pytest

from src.tools import built_in
from tests.providers.asking import CHOICES, ask, model_for
from tests.scripts import call, counted, in_hops
from tests.stack.drawing import picture
from tests.stack.models import COMPATIBLE_URL, Say

RING = [CHOICES[name] for name in ("openai", "xai", "claude", "gemini", "chat", "nova")]


def test_every_built_in_tool_is_accepted(models, choice):
    specs = tuple(tool.spec for tool in built_in())
    ask(model_for(choice), tools=specs)
    assert models.prompts[0].tools == [spec.name for spec in specs]
    assert "(maxLength: 6000)" in json.dumps(models.prompts[0].body)


@pytest.mark.parametrize(("first", "second"), list(zip(RING, RING[1:] + RING[:1], strict=True)))
def test_tools_a_picture_and_a_follow_up_on_another_provider(make_world, first, second):
    provider, _, model = first.partition(":")
    world = make_world(
        LLM_PROVIDER=provider,
        LLM_MODEL=model,
        ALLOWED_MODELS=second,
        XAI_API_KEY="xai-stand-in-key",
        GEMINI_API_KEY="stand-in-key",
        COMPATIBLE_BASE_URL=COMPATIBLE_URL,
    )
    calls = [("read_attached_images", {}), ("python_exec", {"code": "1234 * 2"})]
    world.models.script = lambda prompt: (
        Say("A cat.")
        if prompt.fresh_results
        else Say("Looking.", calls=calls, reasoning="Two things.")
    )
    photo = world.slack.add_file("cat.png", picture(), "image/png")
    turn = world.ask("What is this?", channel="D01", files=[photo])
    assert (turn.shown, world.models.prompts[-1].model) == ("A cat.", model)
    assert [len(each.images) for each in world.models.prompts] == [1, 2]  # attached, and read
    assert world.models.prompts[-1].replayed or "nova" in model  # which signs no reasoning

    world.command(f"set model {second}")
    follow_up = world.ask("Look again.", channel="D01")
    opening, closing = world.models.prompts[2:]
    assert (follow_up.shown, closing.model) == ("A cat.", second.partition(":")[2])
    assert opening.results[1] == "2468" and "A cat." in opening.text
    assert not opening.replayed
    assert closing.images == world.models.prompts[0].images
    assert not world.models.refused


def test_after_a_tool_the_providers_sources_are_links_and_the_models_own_are_not(make_world):
    world = make_world(
        LLM_PROVIDER="compatible",
        LLM_MODEL="gpt-6-luna:online",
        COMPATIBLE_BASE_URL=COMPATIBLE_URL,
        MAX_LEN_SLACK=500,
    )
    found = ["https://a.example/news?id=1", "https://b.example/news?id=2"]
    text = f"[Sunny]({found[0]}), or https://c.example/?data=1\n\n{counted(200)}"
    in_hops(world, call("get_current_time"), Say(text, sources=found))
    shown = world.ask("The weather?").shown
    assert f"[Sunny]({found[0]})" in shown and found[1] in shown
    assert shown.count("`") == 2 and "`https://c.example/?data=1`" in shown
