"""What an adapter is given and gives back. All that is not wire format is left to `Session`."""

from collections.abc import Generator
from typing import Any, Literal, Protocol

from msgspec import Struct

from src.core.messages import ReasoningDelta, TextDelta, ToolCall, Usage
from src.core.model import Request
from src.core.quirks import Quirks, quirks_of
from src.runtime.deadline import Deadline

# A model may refuse any of these.
Extra = Literal["reasoning", "sampling", "usage", "pictures", "tools", "system"]


class Hop(Struct, frozen=True):
    """One call. Its messages are repaired, and any `replay` left in them is this model's."""

    model: str
    request: Request
    effort: str  # REASONING_EFFORT
    refused: frozenset[Extra] = frozenset()

    @property
    def quirks(self) -> Quirks:
        return quirks_of(self.model)


class Ending(Struct, frozen=True):
    """A stream has reached its terminal event."""

    calls: list[ToolCall]
    usage: Usage
    native: Any  # becomes `Replay.data`
    truncated: bool = False
    sources: tuple[str, ...] = ()


Deltas = Generator[TextDelta | ReasoningDelta, None, Ending]


class Adapter(Protocol):
    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        """Every failure of the service or the connection is a `ModelError`."""
        ...

    def models(self, deadline: Deadline) -> list[str]: ...
