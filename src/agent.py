"""The loop: messages in, events out. It knows neither Slack nor any vendor."""

import functools
from collections.abc import Generator, Iterator

from msgspec.structs import replace

from src.core.messages import Event, HopEnded, Message, Paused, Retracted, ToolsEnded, ToolsStarted
from src.core.model import Model, ModelError, Request
from src.runtime.deadline import Deadline
from src.tools.toolbox import Toolbox

ANSWER_NOW = "No more tools can be used. Answer now from what you have, and say what is missing."


def run(
    model: Model, request: Request, toolbox: Toolbox, deadline: Deadline, max_steps: int
) -> Generator[Event, None, None]:
    """Let the model call tools for up to `max_steps` hops; one more hop then has to answer.

    The request only ever grows at its end, which keeps caches warm and signed reasoning valid.
    """
    request = replace(request, tools=toolbox.specs)
    for _ in range(max_steps):
        said = yield from _hop(model, request, deadline)
        if not said.calls:
            return
        yield Retracted()
        yield ToolsStarted(tuple(said.calls))
        results, proposals = toolbox.run(said.calls)
        yield ToolsEnded(results)
        if proposals:
            yield Paused(proposals)
            return
        request = replace(request, messages=(*request.messages, said, results))

    messages = (*request.messages, Message.of("user", ANSWER_NOW))
    said = yield from _hop(
        model, replace(request, messages=messages, may_call_tools=False), deadline
    )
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
