"""What an adapter is given and gives back. All that is not wire format is left to `Session`."""

from collections.abc import Generator
from typing import Any, Literal, Protocol

from msgspec import Struct

from src.config import REQUIRED_SETTING, Provider, Settings
from src.core.messages import ReasoningDelta, TextDelta, ToolCall, Usage
from src.core.model import ModelError, Request
from src.runtime.deadline import Deadline

SILENCE_SECONDS = 90  # without a byte; then it is an outage
CONNECT_SECONDS = 5

Extra = Literal["reasoning", "sampling", "usage", "pictures"]  # a model may refuse any of these


class Hop(Struct, frozen=True):
    """One call. Its messages are repaired, and any `replay` left in them is this model's."""

    model: str
    request: Request
    effort: str  # REASONING_EFFORT
    refused: frozenset[Extra] = frozenset()


class Ending(Struct, frozen=True):
    """A stream has reached its terminal event."""

    calls: list[ToolCall]
    usage: Usage
    native: Any  # becomes `Replay.data`
    truncated: bool = False


Deltas = Generator[TextDelta | ReasoningDelta, None, Ending]


class Adapter(Protocol):
    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        """Every failure of the service or the connection is a `ModelError`."""
        ...

    def models(self, deadline: Deadline) -> list[str]: ...


def adapter_for(settings: Settings, provider: Provider) -> Adapter:
    if not settings.can_call(provider):
        missing = REQUIRED_SETTING[provider].upper()
        raise ModelError("auth", f"{missing} is not set.", code=missing)
    match provider:
        case "openai":
            from src.providers.responses import Responses

            return Responses(settings.openai_base_url, settings.openai_api_key)
        case "xai":
            from src.providers.openai_client import XAI_BASE_URL
            from src.providers.responses import Responses

            return Responses(XAI_BASE_URL, settings.xai_api_key, xai=True)
        case "compatible":
            from src.providers.chat import Chat

            return Chat(settings.compatible_base_url, settings.compatible_api_key)
        case "bedrock":
            from src.providers.converse import Converse

            return Converse(settings.bedrock_region or settings.aws_region)
        case "gemini":
            from src.providers.gemini import Gemini

            return Gemini(settings.gemini_api_key)
