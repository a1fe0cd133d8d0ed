"""Changes that make one conversation valid for any provider. Pure, but for new call ids."""

import base64
import hashlib
import itertools
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from src.core.messages import Image, Message, Part, Text, ToolCall, ToolResult
from src.core.model import Request
from src.providers.adapter import Hop

# Bedrock takes 20 pictures, and Gemini 20 MB a request, of which base64 wastes a quarter.
MOST_PICTURES = 20
MOST_PICTURE_BYTES = 13_000_000
UNSIGNED = "skip_thought_signature_validator"  # Gemini's word for a call that it did not make
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class CallIds:
    """Some servers give no id, and some count from zero in every response."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._taken = {call.id for message in messages for call in message.calls}

    def claim(self, given: str | None) -> str:
        claimed = given if given and given not in self._taken else f"call_{secrets.token_hex(8)}"
        self._taken.add(claimed)
        return claimed


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """An object, whatever the model wrote. The call's result has told it what was wrong."""
    try:
        return msgspec.json.decode(call.arguments, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"


def portable_name(name: str) -> str:
    """A model may make up a name that its provider then refuses in the history."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"


def sampling(hop: Hop) -> dict[str, float]:
    given = {"temperature": hop.request.temperature, "top_p": hop.request.top_p}
    return {} if "sampling" in hop.refused else {k: v for k, v in given.items() if v is not None}


def portable(messages: Sequence[Message], model: str) -> list[Message]:
    """Repaired `messages` with no other model's replay, ids or names, and no blank result."""
    taken: set[str] = set()
    calls: list[ToolCall] = []
    changed: list[Message] = []
    for message in messages:
        if message.role == "tool":
            results = (
                replace(r, call_id=c.id, name=c.name, text=r.text if r.text.strip() else "(empty)")
                for c, r in zip(calls, message.results, strict=True)
            )
            message = Message("tool", tuple(results))
        elif message.replay and message.replay.model == model:
            taken.update(call.id for call in message.calls)
        elif message.role == "assistant":
            message = Message("assistant", tuple(_renamed(part, taken) for part in message.parts))
        calls = message.calls
        changed.append(message)
    if not changed or changed[-1].role == "assistant":  # Claude refuses to continue its own words
        changed.append(Message.of("user", "[Go on.]"))
    return changed


def without_tools(request: Request) -> Request:
    """Earlier calls become text: without tools, Bedrock and its proxies would refuse them."""

    def told(part: Part) -> tuple[Part, ...]:
        match part:
            case ToolCall():
                return (Text(f"\n[Earlier I used {part.name} with {part.arguments}]"),)
            case ToolResult():
                return (Text(f"[{part.name} returned]\n{part.text}"), *part.images)
        return (part,)

    messages = (
        Message("user" if m.role == "tool" else m.role, tuple(t for p in m.parts for t in told(p)))
        for m in request.messages
    )
    return replace(request, messages=tuple(messages), tools=())


def without_system(request: Request) -> Request:
    """The instructions open the first message instead."""
    first, *rest = request.messages
    opening = Message("user", (Text(request.system), *first.parts))
    return replace(request, system="", messages=(opening, *rest)) if request.system else request


def pictures_after_results(messages: Iterable[Message]) -> Iterator[Message]:
    """Most APIs take pictures only from the user."""
    for message in messages:
        shown: list[Part] = []
        for result in message.results:
            if result.images:
                shown += [Text(f"[The pictures that {result.name} returned]"), *result.images]
        if shown:
            yield Message("tool", tuple(replace(result, images=()) for result in message.results))
            yield Message("user", tuple(shown))
        else:
            yield message


def merged(messages: Iterable[Message]) -> Iterator[Message]:
    """For APIs and chat templates in which the roles have to alternate."""
    for role, group in itertools.groupby(messages, lambda message: message.role):
        neighbours = list(group)
        parts = tuple(part for message in neighbours for part in message.parts)
        yield Message(role, parts, neighbours[0].replay if len(neighbours) == 1 else None)


def pictures_in(messages: Iterable[Message]) -> list[Image]:
    return [image for m in messages for part in m.parts for image in _pictures(part)]


def pictures_that_fit(pictures: Sequence[Image]) -> int:
    sizes = itertools.accumulate(len(image.data) for image in reversed(pictures))
    return min(MOST_PICTURES, sum(size <= MOST_PICTURE_BYTES for size in sizes))


def without_oldest_pictures(messages: Iterable[Message], count: int, why: str) -> list[Message]:
    """Also without replays, which are tied to what came before them."""

    def lighter(part: Part) -> Part:
        nonlocal count
        dropped = min(count, len(_pictures(part)))
        if not dropped:
            return part
        count -= dropped
        note = f"[{dropped} picture(s) left out here: {why}]"
        if isinstance(part, ToolResult):
            return replace(part, text=f"{part.text}\n{note}", images=part.images[dropped:])
        return Text(note)

    return [Message(message.role, tuple(map(lighter, message.parts))) for message in messages]


def _pictures(part: Part) -> tuple[Image, ...]:
    if isinstance(part, ToolResult):
        return part.images
    return (part,) if isinstance(part, Image) else ()


def _renamed(part: Part, taken: set[str]) -> Part:
    """The same on every hop, or the prefix would change."""
    if not isinstance(part, ToolCall):
        return part
    call_id = part.id
    if call_id in taken or not _PORTABLE_ID.fullmatch(call_id):
        call_id = "call_" + hashlib.sha256(f"{len(taken)}:{call_id}".encode()).hexdigest()[:16]
    taken.add(call_id)
    return ToolCall(
        call_id, portable_name(part.name), part.arguments if arguments_of(part) else "{}"
    )
