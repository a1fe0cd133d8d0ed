"""What is known of a model from its id. What else it refuses is learnt from its errors."""

import functools
import re
from typing import Any

from msgspec import Struct


class Quirks(Struct, frozen=True, kw_only=True):
    """The defaults suit any model, such as one behind a Bedrock application profile's ARN."""

    window: int | None = None  # tokens of input
    longest_output: int | None = None  # tokens
    thinks_aloud: bool = False  # in tags, anywhere in its answer
    # Responses
    reasons: bool = False
    can_skip_reasoning: bool = False
    # Chat Completions
    needs_reasoning_field: bool = False  # on every message with calls
    # Gemini
    takes_thinking_level: bool = True
    only_on_beta: bool = False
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
    r"^gemini-.*-latest$": {"only_on_beta": True},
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
    # Only hosted models: how large an open one's window is depends on the server that runs it.
    r"(^|/)gpt-5": {"window": 272_000, "longest_output": 128_000},
    r"(^|/)gpt-(6|5\.[4-6](?!-(mini|nano|cyber)))": {"window": 922_000, "longest_output": 128_000},
    r"(^|/)gpt-5.*-chat": {"window": 128_000, "longest_output": 16_384},
    r"(^|/)grok-4\.(3|20)": {"window": 1_000_000, "longest_output": 128_000},
    r"(^|/)grok-4\.[5-7]": {"window": 500_000, "longest_output": 128_000},
    r"(^|/)gemini-([34]|.*-latest$)(?!.*image)": {"window": 1_048_576, "longest_output": 65_536},
    r"claude-[a-z]+-4": {"window": 200_000, "longest_output": 32_000},
    r"claude-[a-z]+-(5|4[.-][6-8]\b)": {"window": 1_000_000, "longest_output": 64_000},
    r"amazon\.nova-(lite|pro)": {"window": 300_000, "longest_output": 10_000},
    r"amazon\.nova-2-(lite|pro)": {"window": 1_000_000, "longest_output": 64_000},
}


@functools.cache
def quirks_of(model: str) -> Quirks:
    known: dict[str, Any] = {}
    for pattern, quirks in _MODELS.items():
        if re.search(pattern, model, re.IGNORECASE):
            known |= quirks
    return Quirks(**known)


def limits_of(model: str) -> dict[str, int]:
    """The defaults of the settings that follow the model; none for an unknown one."""
    quirks = quirks_of(model)
    if not (quirks.window and quirks.longest_output):
        return {}
    # Korean can take a token for each character, and two reads have to fit beside the history.
    return {
        "max_doc_chars": min(300_000, quirks.window // 3),
        "max_doc_pages": 10_000,
        "max_history_chars": min(100_000, max(40_000, quirks.window // 5)),
        "max_output_tokens": min(16_000, quirks.longest_output),
    }
