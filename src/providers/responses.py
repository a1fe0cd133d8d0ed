"""The Responses API: OpenAI and xAI."""

from collections.abc import Iterator

from src.core.messages import Image, Message, ReasoningDelta, Text, TextDelta, ToolCall, Usage
from src.core.model import ModelError
from src.providers.adapter import Deltas, Ending, Hop
from src.providers.faults import ServiceError
from src.providers.openai_wire import Json, OpenAIWire
from src.providers.prompt import CallIds, data_url, pictures_after_results, sampling
from src.runtime.deadline import Deadline
from src.runtime.timings import Timings

_TERMINAL = ("response.completed", "response.incomplete", "response.failed")


class Responses(OpenAIWire):
    def __init__(self, base_url: str, api_key: str, timings: Timings, *, xai: bool = False) -> None:
        super().__init__(base_url, api_key, timings)
        self._xai = xai

    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        items: list[Json] = []
        last: Json = {}
        spoke = between = False
        for event in self._events("/responses", self._body(hop), deadline, _is_terminal):
            match event.get("type"):
                case "response.output_text.delta":
                    yield TextDelta("\n\n" + event["delta"] if between else event["delta"])
                    spoke, between = True, False
                case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                    yield ReasoningDelta(event["delta"])
                case "response.output_item.done":
                    items.append(event["item"])
                    between = spoke  # commentary and the answer are separate messages
                case kind if kind in _TERMINAL:
                    last = event
        if not last:
            raise ModelError("cut")
        items = items or last["response"].get("output") or []
        if not spoke:  # a gateway may send only whole items
            yield TextDelta(_content(items, "text"))
        return _ending(hop, last, items)

    def _body(self, hop: Hop) -> Json:
        request = hop.request
        body: Json = {
            "model": hop.model,
            "input": [i for m in pictures_after_results(request.messages) for i in _items(m)],
            "max_output_tokens": request.max_tokens,
            "stream": True,
            "store": False,  # or the conversation is kept for 30 days
            **sampling(hop),
        }
        if request.system:  # not as `instructions`, which GPT-6.2 and 6.3 leave out of the cache
            body["input"].insert(0, {"role": "system", "content": request.system})
        if request.tools:
            body["tool_choice"] = "auto" if request.may_call_tools else "none"
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    "strict": False,  # left open, the server makes optional arguments required
                }
                for tool in request.tools
            ]
        if request.user and not self._xai:
            body["safety_identifier"] = request.user
        if effort := _effort(hop):
            body["reasoning"] = {"effort": effort}
            if request.show_reasoning and effort != "none":
                body["reasoning"]["summary"] = "auto"
        if effort or (self._xai and "reasoning" not in hop.refused):
            body["include"] = ["reasoning.encrypted_content"]
        return body


def _is_terminal(event: Json) -> bool:
    return event.get("type") in _TERMINAL


def _effort(hop: Hop) -> str:
    if "reasoning" in hop.refused:
        return ""
    if hop.effort != "auto":
        return hop.effort
    if sampling(hop) and hop.quirks.can_skip_reasoning:
        return "none"  # the only effort at which a temperature is accepted
    return "low" if hop.quirks.reasons else ""


def _items(message: Message) -> Iterator[Json]:
    if message.replay:
        yield from message.replay.data
    elif message.role == "tool":
        for result in message.results:
            yield {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
    elif message.role == "assistant":
        if message.text:
            yield {"role": "assistant", "content": message.text}
        for call in message.calls:
            named = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            yield {"type": "function_call", **named}
    else:
        parts = [_part(part) for part in message.parts if isinstance(part, Text | Image)]
        yield {"role": "user", "content": parts}


def _part(part: Text | Image) -> Json:
    if isinstance(part, Text):
        return {"type": "input_text", "text": part.text}
    return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}


def _content(items: list[Json], field: str) -> str:
    messages = (item for item in items if item["type"] == "message")
    return "".join(part.get(field) or "" for each in messages for part in each.get("content") or [])


def _ending(hop: Hop, last: Json, items: list[Json]) -> Ending:
    response = last["response"]
    if last["type"] == "response.failed":
        raise ServiceError.of(0, response.get("error"))
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter":
        raise ModelError("filtered", code=reason)
    if refusal := _content(items, "refusal"):
        raise ModelError("refusal", refusal)
    ids, calls = CallIds(hop.request.messages), []
    for item in items:
        if item["type"] == "function_call":
            item["call_id"] = ids.claim(item.get("call_id"))
            calls.append(ToolCall(item["call_id"], item["name"], item.get("arguments") or "{}"))
    used = response.get("usage") or {}
    cached = (used.get("input_tokens_details") or {}).get("cached_tokens")
    usage = Usage(used.get("input_tokens") or 0, used.get("output_tokens") or 0, cached or 0)
    # Nothing is stored, so a reasoning item without its content would be "not found".
    native = [i for i in items if i["type"] != "reasoning" or i.get("encrypted_content")]
    if len(native) < len(items):  # and an item with an id is refused without its reasoning
        native = [i if i["type"] == "reasoning" else _without_id(i) for i in native]
    return Ending(calls, usage, native, bool(reason) or last["type"] == "response.incomplete")


def _without_id(item: Json) -> Json:
    return {name: value for name, value in item.items() if name != "id"}
