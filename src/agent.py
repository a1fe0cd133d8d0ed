"""The loop: messages in, events out. It knows neither Slack nor any vendor."""

import functools
from collections.abc import Callable, Generator, Iterator, Sequence

from msgspec.structs import replace

from src.core.history import is_narration
from src.core.messages import (
    Event,
    HopEnded,
    Kept,
    Message,
    Retracted,
    ToolsEnded,
    ToolsStarted,
)
from src.core.model import Model, ModelError, Request
from src.runtime.deadline import Deadline
from src.tools.toolbox import Toolbox

ANSWER_NOW = "No more tools can be used. Answer now from what you have, and say what is missing."


def run(
    model: Model,
    request: Request,
    turn_so_far: Callable[[], Sequence[Message]],
    toolbox: Toolbox,
    deadline: Deadline,
    max_steps: int,
) -> Generator[Event, None, None]:
    """Let the model call tools for up to `max_steps` hops of the turn; one more has to answer.

    `request` holds the conversation before the turn. The caller adds each event's message to the
    turn, and whatever the asker has written since, and is asked for it before each hop.
    """
    before_change = 0
    while True:
        turn = turn_so_far()
        if (tools := toolbox.specs_in(turn)) != request.tools:
            request, before_change = replace(request, tools=tools), len(turn)
        # Bedrock refuses signed reasoning once the tools that it was made with have changed.
        turn = [*(replace(m, replay=None) for m in turn[:before_change]), *turn[before_change:]]
        hop = replace(request, messages=(*request.messages, *turn))
        if sum(message.role == "tool" for message in turn) >= max_steps:
            break
        said = yield from _hop(model, hop, deadline)
        if not said.calls:
            return
        yield Retracted() if is_narration(said.text) else Kept()
        yield ToolsStarted(tuple(said.calls))
        results, proposals = toolbox.run(said.calls, turn)
        yield ToolsEnded(results, proposals)
        if proposals:
            return

    messages = (*hop.messages, Message.of("user", ANSWER_NOW))
    said = yield from _hop(model, replace(hop, messages=messages, may_call_tools=False), deadline)
    if not said.text.strip():  # some models cannot be kept from calling again
        raise ModelError("empty")


def _hop(model: Model, request: Request, deadline: Deadline) -> Generator[Event, None, Message]:
    deadline.check()
    events: Iterator[Event] = deadline.follow(functools.partial(model.stream, request))
    said = None
    for event in events:
        yield event
        if isinstance(event, HopEnded):
            said = event.message
    if said is None:
        raise ModelError("cut")
    return said
