"""What is known of a model from its id. What else it refuses is learnt from its errors."""

import functools
import re
from typing import Any

from msgspec import Struct


class Quirks(Struct, frozen=True, kw_only=True):
    """The defaults suit any model, such as one behind a Bedrock application profile's ARN."""

    thinks_aloud: bool = False  # in tags, anywhere in its answer
    # Responses
    reasons: bool = False
    can_skip_reasoning: bool = False
    # Chat Completions
    needs_reasoning_field: bool = False  # on every message with calls
    # Gemini
    takes_thinking_level: bool = True
    # Converse
    takes_effort: bool = False
    always_thinks: bool = False
    takes_temperature_with_top_p: bool = True
    takes_tool_choice_none: bool = False
    takes_rich_results: bool = False  # with pictures and a status
    takes_text_beside_results: bool = False
    caches_text: bool = False
    caches_any_block: bool = False  # tools, results and pictures too


# Every pattern that is found in the id applies, and a later one wins.
_MODELS: dict[str, dict[str, Any]] = {
    r"^(gpt-([5-9]|\d\d)(?!.*-(chat|pro))|o\d|grok-(4\.[3-9]|[5-9]))": {"reasons": True},
    r"^(gpt-6-(luna|sol)|gpt-6\.1-terra)": {"can_skip_reasoning": True},
    r"deepseek": {"needs_reasoning_field": True},
    r"gemini-[12]\.|gemma": {"takes_thinking_level": False},
    r"anthropic\.claude": {
        "takes_effort": True,
        "takes_temperature_with_top_p": False,
        "takes_tool_choice_none": True,
        "takes_rich_results": True,
        "takes_text_beside_results": True,
        "caches_text": True,
        "caches_any_block": True,
    },
    r"claude-[a-z]+-[5-9]": {"always_thinks": True},
    r"amazon\.nova": {"thinks_aloud": True, "takes_rich_results": True, "caches_text": True},
}


@functools.cache
def quirks_of(model: str) -> Quirks:
    known: dict[str, Any] = {}
    for pattern, quirks in _MODELS.items():
        if re.search(pattern, model, re.IGNORECASE):
            known |= quirks
    return Quirks(**known)
