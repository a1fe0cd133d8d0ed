"""A ConverseStream request, within what Claude, Nova and the other families accept."""

from collections.abc import Iterable
from typing import Any

from src.core.messages import Image, Message, Part, Text, ToolCall
from src.core.quirks import Quirks
from src.providers import prompt
from src.providers.adapter import Hop

Block = dict[str, Any]
CACHE_POINT: Block = {"cachePoint": {"type": "default"}}


def build(hop: Hop) -> Block:
    request, quirks = hop.request, hop.quirks
    if not request.may_call_tools and not quirks.takes_tool_choice_none:
        request = prompt.without_tools(request)
    messages: Iterable[Message] = request.messages
    tools = request.tools
    if not quirks.takes_rich_results:
        messages = prompt.pictures_after_results(messages)

    body: Block = {
        "modelId": hop.model,
        "messages": _turns(messages, quirks),
        "inferenceConfig": {"maxTokens": request.max_tokens},
    }
    sampling = prompt.sampling(hop)
    if "temperature" in sampling:
        body["inferenceConfig"]["temperature"] = min(sampling["temperature"], 1)
    if "top_p" in sampling and (quirks.takes_temperature_with_top_p or len(sampling) == 1):
        body["inferenceConfig"]["topP"] = sampling["top_p"]
    if request.system.strip():
        body["system"] = [{"text": request.system}]
        if quirks.caches_text:
            body["system"].append(CACHE_POINT)
    if tools:
        specs = [
            {
                "toolSpec": {
                    "name": tool.name,
                    "description": tool.description or tool.name,
                    "inputSchema": {"json": _plain_root(tool.parameters)},
                }
            }
            for tool in tools
        ]
        body["toolConfig"] = {"tools": [*specs, CACHE_POINT] if quirks.caches_any_block else specs}
    last = body["messages"][-1]["content"]
    if quirks.caches_any_block or (quirks.caches_text and "text" in last[-1]):
        last.append(CACHE_POINT)

    extra: Block = {}
    if tools and not request.may_call_tools:
        extra["tool_choice"] = {"type": "none"}
    if quirks.takes_effort and (effort := _effort(hop)):
        extra["output_config"] = {"effort": effort}
        if quirks.always_thinks and request.show_reasoning:  # or only signatures are sent
            extra["thinking"] = {"type": "adaptive", "display": "summarized"}
    if extra:
        body["additionalModelRequestFields"] = extra
    return body


def tool_use(call: ToolCall) -> Block:
    name, arguments = prompt.portable_name(call.name), prompt.arguments_of(call)
    return {"toolUse": {"toolUseId": call.id, "name": name, "input": arguments}}


def _plain_root(schema: Block) -> Block:
    """Some models refuse this keyword at the root, and none here needs it to allow more."""
    return {key: value for key, value in schema.items() if key != "additionalProperties"}


def _effort(hop: Hop) -> str:
    if "reasoning" in hop.refused:
        return ""
    if hop.effort in ("auto", "none"):  # the newest models cannot stop thinking
        return "low" if hop.quirks.always_thinks else ""
    return hop.effort


def _turns(messages: Iterable[Message], quirks: Quirks) -> list[Block]:
    turns: list[Block] = []
    previous = ""
    for message in messages:
        if previous == "tool" and message.role == "user" and not quirks.takes_text_beside_results:
            # Llama, for one, allows nothing beside results, and the roles have to alternate.
            turns.append({"role": "assistant", "content": [{"text": "I have the results."}]})
        previous = message.role
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        if message.replay:
            turns[-1]["content"] += message.replay.data
        else:
            turns[-1]["content"] += [
                _block(part, quirks.takes_rich_results) for part in message.parts
            ]
    return turns


def _block(part: Part, takes_status: bool) -> Block:
    match part:
        case Text():
            return {"text": part.text}
        case Image():
            kind = part.media_type.removeprefix("image/")
            return {"image": {"format": kind, "source": {"bytes": part.data}}}
        case ToolCall():
            return tool_use(part)
    content = [{"text": part.text}, *(_block(image, takes_status) for image in part.images)]
    status = {"status": "error"} if part.is_error and takes_status else {}
    return {"toolResult": {"toolUseId": part.call_id, "content": content, **status}}
