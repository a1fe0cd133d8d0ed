"""The one message type, its parts, and the events that flow from a model to a reader."""

from typing import Any, Literal

from msgspec import Struct

from src.core.forms import Preview

Role = Literal["user", "assistant", "tool"]


class Text(Struct, frozen=True, tag="text"):
    text: str


class Image(Struct, frozen=True, tag="image"):
    data: bytes
    media_type: str


class ToolCall(Struct, frozen=True, tag="call"):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly not JSON at all


class ToolResult(Struct, frozen=True, tag="result", omit_defaults=True):
    call_id: str
    name: str
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    in_doubt: bool = False  # it failed, but may have had its effect
    has_effect: bool = False  # the call is of a tool that changes something
    transient: bool = False  # never stored: Slack is the record of it, and may have changed
    pending: bool = False  # this stands in for the result; a turn that resumes makes the call
    left_files: bool = False  # which are in memory only, so it is stored as pending
    sign_in: str = ""  # the system that the asker has to sign in to before the call can run


Part = Text | Image | ToolCall | ToolResult


class Replay(Struct, frozen=True):
    """An assistant message in its provider's own form, signed reasoning included.

    Only `model` accepts it, and only behind an unchanged prefix, so it never outlives a run.
    """

    model: str
    data: Any


class Message(Struct, frozen=True, omit_defaults=True):
    """A `tool` message holds the results of all calls in the `assistant` message before it."""

    role: Role
    parts: tuple[Part, ...]
    replay: Replay | None = None
    source: str = ""  # the `ts` of the asker's message in Slack, whose edits it follows

    @classmethod
    def of(cls, role: Role, text: str) -> "Message":
        return cls(role, (Text(text),))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def results(self) -> list[ToolResult]:
        return [part for part in self.parts if isinstance(part, ToolResult)]


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema, with an object at the root


class Usage(Struct, frozen=True):
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0  # reasoning included
    cached_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class TextDelta(Struct, frozen=True):
    text: str


class ReasoningDelta(Struct, frozen=True):
    text: str


class Retracted(Struct, frozen=True):
    """This hop's text is not of the answer: it only announced a call, or another attempt begins."""


class Kept(Struct, frozen=True):
    """This hop's text stays in the answer, although calls follow it."""


class HopEnded(Struct, frozen=True):
    """The last event of a model call that ended well."""

    message: Message
    usage: Usage
    model: str
    truncated: bool = False  # by the output limit
    by_fallback: bool = False
    sources: tuple[str, ...] = ()  # addresses from the provider's own search, not from the text


class ToolsStarted(Struct, frozen=True):
    calls: tuple[ToolCall, ...]


class Proposal(Struct, frozen=True, omit_defaults=True):
    """A call that a person has to approve, and what they are shown of it."""

    call: ToolCall
    preview: Preview
    sign_in: str = ""  # it is cleared to run, and only waits for a sign-in to this system
    may_be_allowed: bool = False  # for the rest of the conversation


class ToolsEnded(Struct, frozen=True):
    """With proposals, the run has ended until somebody decides on them."""

    message: Message
    proposals: tuple[Proposal, ...] = ()


ModelEvent = TextDelta | ReasoningDelta | Retracted | HopEnded
Event = ModelEvent | Kept | ToolsStarted | ToolsEnded
