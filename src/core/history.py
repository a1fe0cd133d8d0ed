"""Trimming and repair of a list of messages. Pure."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from src.core.messages import Image, Message, Part, Text, ToolCall, ToolResult
from src.core.text import shorten

NOT_RUN = "This call did not finish."
NOT_KEPT = "[This result is not kept, since Slack may have changed. Call again if you need it.]"
WITHHELD = "[The call was made. Its arguments and its result are no longer available.]"
_NARRATION_BYTES = 160  # a sentence or two; Hangul takes three bytes, and says as much more
_PICTURE_GONE = "[A picture was shown here. Read it again to see it.]"
_SHORTEST = 200


def size(messages: Iterable[Message]) -> int:
    return sum(_part_size(part) for message in messages for part in message.parts)


def answered_calls(turn: Sequence[Message]) -> Iterator[list[tuple[ToolCall, ToolResult]]]:
    """For each hop, its calls with their results."""
    for said, answered in itertools.pairwise(turn):
        yield list(zip(said.calls, answered.results, strict=False))


def storable(messages: Iterable[Message]) -> list[Message]:
    """Without signed reasoning, pictures and Slack's messages. Any provider accepts it."""
    return repair(_with_parts(m, map(_storable_part, m.parts)) for m in messages)


def is_narration(text: str) -> bool:
    """Whether text before a call only announces it, as "Let me look that up." does."""
    return len(text.strip().encode()) <= _NARRATION_BYTES and "\n" not in text.strip()


def without_tool_data(messages: Sequence[Message]) -> list[Message]:
    """Only what people were shown, and which tools were used. An effect yet to come stays whole."""
    results = [result for message in messages for result in message.results]
    to_come = {result.call_id for result in results if result.pending and result.has_effect}

    def blanked(part: Part) -> Part:
        match part:
            case ToolCall() if part.id not in to_come:
                return replace(part, arguments="{}")
            case ToolResult() if part.call_id not in to_come:
                settled = replace(part, transient=False, pending=False, left_files=False)
                return replace(settled, text=WITHHELD, images=())
        return part

    return [
        _with_parts(m, map(blanked, m.calls if m.calls and is_narration(m.text) else m.parts))
        for m in messages
    ]


def repair(messages: Iterable[Message]) -> list[Message]:
    """What every provider insists on: no blank text, each call answered at once, a user first."""
    mended: list[Message] = []
    for message in messages:
        if message.role == "tool":
            if mended and mended[-1].role == "tool":
                given = {result.call_id: result for result in message.results}
                parts = tuple(given.get(r.call_id, r) for r in mended[-1].results)
                mended[-1] = Message("tool", parts)
            continue
        kept = tuple(p for p in message.parts if not isinstance(p, Text) or p.text.strip())
        if kept:
            mended.append(replace(message, parts=kept))
        if message.calls:
            open_calls = (ToolResult(c.id, c.name, NOT_RUN, is_error=True) for c in message.calls)
            mended.append(Message("tool", tuple(open_calls)))
    if mended and mended[0].role != "user":
        mended.insert(0, Message.of("user", "[The conversation begins here.]"))
    return mended


def trim(messages: Sequence[Message], limit: int) -> list[Message]:
    """Fit `messages` into `limit` characters, as `trim_turns` does."""
    if size(messages) <= limit:
        return list(messages)
    turns: list[list[Message]] = []
    for message in messages:
        if message.role == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    return [message for turn in trim_turns(turns, limit) for message in turn]


def trim_turns(turns: Sequence[Sequence[Message]], limit: int) -> list[list[Message]]:
    """The newest turns that fit. The last always stays, and no call is parted from its result.

    Old tool traffic is shortened first, then old long texts; then old turns go, oldest first,
    and only then is the last turn shortened.
    """
    if not turns:
        return []
    *old, last = map(list, turns)
    excess = sum(map(size, turns)) - limit
    if excess <= 0:
        return [*old, last]
    # A huge last turn must not push out everything that came before it.
    share = max(limit * 3 // 4, limit - sum(map(size, old)))
    cap = share
    while size(last) > share and cap > _SHORTEST:
        cap = max(_SHORTEST, cap * 4 // 5)
        last = _cap(turns[-1], cap, cap)
    excess -= size(turns[-1]) - size(last)
    for text_cap, tool_cap in ((limit, limit // 40), (limit // 10, limit // 40)):
        for index, turn in enumerate(old):
            if excess > 0:
                old[index] = _cap(turn, max(text_cap, _SHORTEST), max(tool_cap, _SHORTEST))
                excess -= size(turn) - size(old[index])
    dropped = 0
    while excess > 0 and dropped < len(old):
        excess -= size(old[dropped])
        dropped += 1
    # Signed reasoning is tied to the text before it, which has just changed.
    return [[replace(m, replay=None) for m in turn] for turn in [*old[dropped:], last]]


def _cap(turn: Sequence[Message], text_cap: int, tool_cap: int) -> list[Message]:
    def cap(part: Part) -> Part:
        match part:
            case Text():
                return Text(shorten(part.text, text_cap))
            case ToolResult():
                return replace(part, text=shorten(part.text, tool_cap))
            case ToolCall() if len(part.arguments) > tool_cap:
                return replace(part, arguments='{"note": "long arguments, not kept"}')
        return part

    return [_with_parts(message, map(cap, message.parts)) for message in turn]


def _with_parts(message: Message, parts: Iterable[Part]) -> Message:
    return replace(message, parts=tuple(parts), replay=None)


def _storable_part(part: Part) -> Part:
    if isinstance(part, ToolResult) and part.transient:
        return replace(part, text=NOT_KEPT, images=(), transient=False, pending=True)
    if isinstance(part, ToolResult) and part.images:
        text = f"{part.text}\n{_PICTURE_GONE}"
        return replace(part, text=text, images=(), pending=not part.has_effect)
    if isinstance(part, ToolResult) and part.left_files:
        return replace(part, pending=True)
    return Text(_PICTURE_GONE) if isinstance(part, Image) else part


def _part_size(part: Part) -> int:
    match part:
        case Text() | ToolResult():
            return len(part.text)
        case ToolCall():
            return len(part.name) + len(part.arguments)
    return 0
