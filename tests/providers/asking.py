"""Short ways to ask a model, as the agent does."""

import functools

import pytest
from msgspec.structs import replace

from src.core.messages import Message, ReasoningDelta, Retracted, TextDelta, ToolResult, ToolSpec
from src.core.model import ModelError, Request
from src.providers import open_model
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from src.runtime.timings import Timings
from tests.stack.models import COMPATIBLE_URL

CHOICES = {
    "openai": "openai:gpt-6-luna",
    "xai": "xai:grok-4.3",
    "chat": "compatible:deepseek-flash",
    "claude": "bedrock:global.anthropic.claude-haiku-5-5",
    "nova": "bedrock:us.amazon.nova-2-lite-v1:0",
    "arn": "bedrock:arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2",
    "gemini": "gemini:gemini-3.5-flash-lite",
}
OPENAI, CHAT, CLAUDE, GEMINI = (CHOICES[name] for name in ("openai", "chat", "claude", "gemini"))
_SCHEMA = {"type": "object", "properties": {"home_city": {"type": "string"}}}
TOOLS = (ToolSpec("weather", "The weather", _SCHEMA), ToolSpec("clock", "", {"type": "object"}))
QUESTION = Message.of("user", "서울 날씨는?")


def settings_for(choice, timings={}, **more):
    provider, _, model = choice.partition(":")
    keys = {f"{name}_API_KEY": f"key-of-{name}" for name in ("OPENAI", "XAI", "GEMINI")}
    given = {"LLM_PROVIDER": provider, "LLM_MODEL": model, "COMPATIBLE_BASE_URL": COMPATIBLE_URL}
    timings = Timings(**{"model_retry_pause": 0.001, "drain_grace": 30} | timings)
    return replace(parse_settings(keys | given | more), timings=timings)


def model_for(choice, **more):
    return open_model(settings_for(choice, **more))


def follow(model, *messages, deadline=None, **fields):
    fields = {"system": "Be brief.", "max_tokens": 500, "tools": TOOLS} | fields
    request = Request(messages=messages or (QUESTION,), **fields)
    return (deadline or Deadline(60)).follow(functools.partial(model.stream, request))


def ask(model, *messages, **fields):
    return list(follow(model, *messages, **fields))


def failure(model, *messages, **fields):
    with pytest.raises(ModelError) as caught:
        ask(model, *messages, **fields)
    return caught.value


def shown(events):
    text = ""
    for event in events:
        if isinstance(event, TextDelta | Retracted):
            text = text + event.text if isinstance(event, TextDelta) else ""
    return text


def thought(events):
    return "".join(event.text for event in events if isinstance(event, ReasoningDelta))


def step(model, messages, text="sunny", images=(), **fields):
    """`messages`, the model's calls, and their results."""
    said = ask(model, *messages, **fields)[-1].message
    results = tuple(ToolResult(call.id, call.name, text, images=images) for call in said.calls)
    return (*messages, said, Message("tool", results))


def in_turn(*says):
    """A script that says these, and then the last one again."""
    left = list(says)
    return lambda prompt: left.pop(0) if len(left) > 1 else left[0]
