"""A ConverseStream request, within what Claude, Nova and the other families accept."""

import re
from collections.abc import Iterable
from typing import Any

from src.core.messages import Image, Message, Part, Text, ToolCall
from src.providers import prompt
from src.providers.adapter import Hop

Block = dict[str, Any]
CACHE_POINT: Block = {"cachePoint": {"type": "default"}}
_THINKS_BY_DEFAULT = r"claude-[a-z]+-[5-9]"


def build(hop: Hop) -> Block:
    request = hop.request
    # An application profile's ARN hides the family. It then gets only what all of them accept.
    claude, nova = "anthropic.claude" in hop.model, "amazon.nova" in hop.model
    if not request.may_call_tools and not claude:  # only Claude can be told not to call
        request = prompt.without_tools(request)
    messages: Iterable[Message] = request.messages
    tools = request.tools
    if not (claude or nova):
        messages = prompt.pictures_after_results(messages)

    body: Block = {
        "modelId": hop.model,
        "messages": _turns(messages, claude=claude, nova=nova),
        "inferenceConfig": {"maxTokens": request.max_tokens},
    }
    sampling = prompt.sampling(hop)
    if "temperature" in sampling:
        body["inferenceConfig"]["temperature"] = min(sampling["temperature"], 1)
    if "top_p" in sampling and not (claude and "temperature" in sampling):  # Claude takes one
        body["inferenceConfig"]["topP"] = sampling["top_p"]
    if request.system.strip():
        body["system"] = [{"text": request.system}, *[CACHE_POINT] * (claude or nova)]
    if tools:
        specs = [
            {
                "toolSpec": {
                    "name": tool.name,
                    "description": tool.description or tool.name,
                    "inputSchema": {"json": tool.parameters},
                }
            }
            for tool in tools
        ]
        body["toolConfig"] = {"tools": [*specs, *[CACHE_POINT] * claude]}
    last = body["messages"][-1]["content"]
    if claude or (nova and "text" in last[-1]):
        last.append(CACHE_POINT)

    extra: Block = {}
    if tools and not request.may_call_tools:
        extra["tool_choice"] = {"type": "none"}
    if claude and (effort := _effort(hop)):
        extra["output_config"] = {"effort": effort}
    if extra:
        body["additionalModelRequestFields"] = extra
    return body


def tool_use(call: ToolCall) -> Block:
    name, arguments = prompt.portable_name(call.name), prompt.arguments_of(call)
    return {"toolUse": {"toolUseId": call.id, "name": name, "input": arguments}}


def _effort(hop: Hop) -> str:
    if "reasoning" in hop.refused:
        return ""
    if hop.effort in ("auto", "none"):  # the newest models cannot stop thinking
        return "low" if re.search(_THINKS_BY_DEFAULT, hop.model) else ""
    return hop.effort


def _turns(messages: Iterable[Message], *, claude: bool, nova: bool) -> list[Block]:
    turns: list[Block] = []
    previous = ""
    for message in messages:
        if previous == "tool" and message.role == "user" and not claude:
            # Llama, for one, allows nothing beside results, and the roles have to alternate.
            turns.append({"role": "assistant", "content": [{"text": "I have the results."}]})
        previous = message.role
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        if message.replay:
            turns[-1]["content"] += message.replay.data
        else:
            turns[-1]["content"] += [_block(part, claude or nova) for part in message.parts]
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
