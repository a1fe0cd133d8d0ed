"""What a plain question costs before it has been asked."""

import json

import pytest

from src.tools import built_in

MOST_TOKENS = 3500
# o200k_base makes a token of every 4.2 bytes of these requests, as docs/tools.md counts them.
BYTES_PER_TOKEN = 4


@pytest.mark.parametrize("drawing", ["openai", "novelai"])  # the default, and the longest hint
def test_a_plain_question_stays_small_with_every_tool_on(make_world, drawing):
    world = make_world(
        IMAGE_PROVIDER=drawing,
        NOVELAI_API_KEY="key",
        KNOWLEDGE_BASE_ID="KB12345678",
        MCP_SERVERS={"notion": {"url": "https://mcp.example.com/mcp", "oauth": True}},
        RESPONSE_LANGUAGE="auto",
    )
    world.ask("What is the capital of France?", channel="D01")
    mention = world.ask("What is the capital of France?")
    world.send(world.compose_plain("And of Spain?", thread=mention))
    world.settle()
    *_, follow_up = prompts = world.models.prompts
    assert set(follow_up.tools) == {"load_tools", *(tool.spec.name for tool in built_in())}
    for prompt in prompts:
        sent = json.dumps(prompt.body, ensure_ascii=False, separators=(",", ":")).encode()
        assert len(sent) / BYTES_PER_TOKEN < MOST_TOKENS
