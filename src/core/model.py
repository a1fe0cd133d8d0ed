"""What the agent asks of a model, whoever provides it."""

import math
from collections.abc import Iterator
from typing import Literal, Protocol

from msgspec import Struct

from src.core.messages import Message, ModelEvent, ToolSpec, Usage
from src.runtime.deadline import Deadline


class Request(Struct, frozen=True, kw_only=True):
    system: str
    messages: tuple[Message, ...]
    max_tokens: int
    tools: tuple[ToolSpec, ...] = ()
    may_call_tools: bool = True  # false on the last hop; `tools` stays, to keep the prefix
    temperature: float | None = None
    top_p: float | None = None
    show_reasoning: bool = False  # ask for a summary where the provider has one
    user: str = ""  # a hash, for the provider's abuse monitoring


class Model(Protocol):
    def stream(self, request: Request, deadline: Deadline) -> Iterator[ModelEvent]:
        """Yield deltas and then one `HopEnded`, or raise `ModelError` or `Interrupted`."""
        ...


Fault = Literal[
    "auth",  # the key or the role is refused
    "quota",  # no credit left
    "rate_limit",
    "outage",  # 5xx, no connection, no word in time, or a stream that makes no sense
    "unknown_model",  # or retired
    "wrong_path",  # the server is there, and has no such route
    "not_enabled",  # the account has yet to be given the model
    "overflow",  # the prompt is too long
    "bad_request",
    "cut",  # the stream ended without a terminal event
    "refusal",
    "filtered",
    "empty",
    "output_limit",  # reached before any visible text
]


class ModelError(Exception):
    """A model call failed. People get the notice `model.<fault>`; `detail` is for operators."""

    def __init__(self, fault: Fault, detail: str = "", *, code: str = "") -> None:
        super().__init__(detail or fault)
        self.fault = fault
        self.code = code  # the provider's error code or HTTP status: safe to log
        self.model = ""  # which model failed ...
        self.setting = "LLM_MODEL"  # ... and where it was chosen

    @property
    def retryable(self) -> bool:
        return self.fault in ("outage", "rate_limit", "cut")


def estimate_tokens(characters: int) -> int:
    """For a hop that reports no usage. English has about four to a token, and Korean under two."""
    return math.ceil(characters / 3)


def budget_tokens(usage: Usage) -> int:
    """Cached input counts a tenth, which is about what it costs."""
    cached = min(usage.cached_tokens, usage.input_tokens)
    return usage.total - cached + math.ceil(cached / 10)
