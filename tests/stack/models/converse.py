"""Bedrock's ConverseStream, with Claude's prefix binding and Nova's limits."""

import json
import struct
import zlib
from urllib.parse import unquote

from tests.stack.models.script import TOKEN, Pairing, Prompt, check_schema, halves, require, sign

_ERRORS = {
    400: "ValidationException",
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


class Converse:
    content_type = "application/vnd.amazon.eventstream"

    def __init__(self, exchange, number):
        self.exchange, self.number = exchange, number

    def listing(self, models):
        if self.exchange.route == "/inference-profiles":
            ids = [*(f"us.{model}" for model in models), "us.painter"]
            return {"inferenceProfileSummaries": [{"inferenceProfileId": each} for each in ids]}
        kinds = {"inferenceTypesSupported": ["INFERENCE_PROFILE"]}
        return {"modelSummaries": [{"modelId": model, **kinds} for model in models]}

    def fail(self, status, message, headers, param=None):
        kind = {"x-amzn-ErrorType": _ERRORS.get(status, "InternalServerException")}
        self.exchange.respond({"message": message}, status, kind | headers)

    def read(self):
        _, _, model, action = self.exchange.route.split("/")
        require(action == "converse-stream", "no such route", 404)
        require(self.exchange.headers["Authorization"], "not signed", 403)
        body = self.exchange.json()
        prompt = Prompt(unquote(model), body)
        claude, nova = "claude" in model, "nova" in model
        prompt.system = "".join(_text(block) for block in _uncached(body.get("system", [])))
        tools = body.get("toolConfig", {}).get("tools", [])
        if "mistral-7b" in model:
            require(not tools, "This model doesn't support tool use.")
            require("system" not in body, "This model doesn't support system messages.")
        points = self.exchange.body.count(b'{"cachePoint":')
        require(points <= (4 if claude or nova else 0), "too many cache points for this model")
        require(claude or tools == _uncached(tools), "extraneous key [cachePoint]")
        extra = body.get("additionalModelRequestFields", {})
        require(claude or not extra, "extraneous key in the additional fields")
        if "thinking" in extra:
            require(extra["thinking"]["type"] == "adaptive", "thinking.type is not supported")
        if extra.get("tool_choice") != {"type": "none"}:
            prompt.tools = [tool["toolSpec"]["name"] for tool in _uncached(tools)]
        for tool in _uncached(tools):
            check_schema(tool["toolSpec"]["inputSchema"]["json"])
        turns, pairing = body["messages"], Pairing()
        require(len(turns) % 2, "the conversation must end with a user message")
        for index, turn in enumerate(turns):
            require(turn["role"] == ("user", "assistant")[index % 2], "roles must alternate")
            blocks = _uncached(turn["content"])
            kinds = {kind for block in blocks for kind in block}
            require(blocks, "the content field is empty")
            require(tools or not kinds & {"toolUse", "toolResult"}, "toolConfig must be defined")
            if "toolResult" in kinds:
                require(claude or nova or len(kinds) == 1, "results must stand alone")
            if index % 2:
                _read_assistant(prompt, blocks, pairing, index)
            else:
                _read_user(prompt, blocks, pairing)
        return prompt

    def frames(self, prompt, say):
        index = 0

        def delta(**fields):
            return frame("contentBlockDelta", {"contentBlockIndex": index, "delta": fields})

        def stop():
            nonlocal index
            index += 1
            return frame("contentBlockStop", {"contentBlockIndex": index - 1})

        yield frame("messageStart", {"role": "assistant"})
        thinking = prompt.body.get("additionalModelRequestFields", {}).get("thinking", {})
        is_hidden = "claude-haiku-5" in prompt.model and thinking.get("display") != "summarized"
        for thought in say.thoughts:
            yield TOKEN
            yield delta(reasoningContent={"text": "" if is_hidden else thought})
        if "claude" in prompt.model and (say.reasoning or say.calls):
            shown = "" if is_hidden else say.reasoning
            signature = _signature(prompt, len(prompt.body["messages"]), shown)
            yield delta(reasoningContent={"signature": signature})
        if say.reasoning or ("claude" in prompt.model and say.calls):
            yield stop()
        for word in say.words:
            yield TOKEN
            yield delta(text=word)
        if say.words:
            yield stop()
        for name, arguments in say.raw_calls:
            yield TOKEN
            start = {"toolUse": {"toolUseId": f"tooluse_{self.number}_{index}", "name": name}}
            yield frame("contentBlockStart", {"contentBlockIndex": index, "start": start})
            for half in halves("" if arguments == "{}" else arguments):
                yield delta(toolUse={"input": half})
            yield stop()
        yield TOKEN
        reason = "max_tokens" if say.truncated else "tool_use" if say.calls else "end_turn"
        blocked = say.filtered or say.refusal
        yield frame("messageStop", {"stopReason": "content_filtered" if blocked else reason})
        read, written, cached = say.usage
        usage = {
            "inputTokens": read - cached,
            "cacheReadInputTokens": cached,
            "outputTokens": written,
            "totalTokens": read + written,
        }
        yield frame("metadata", {"usage": usage, "metrics": {"latencyMs": 1}})

    def error_frame(self, status, message):
        name = _ERRORS.get(status, "InternalServerException")
        return frame(name[0].lower() + name[1:], {"message": message}, "exception")


def frame(name, payload, kind="event"):
    """One message of AWS's binary event stream."""
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k.encode(), 7, len(v), v.encode())
        for k, v in fields.items()
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(headers) + len(data) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
    return message + struct.pack(">I", zlib.crc32(message))


def _read_user(prompt, blocks, pairing):
    texts = []
    for block in blocks:
        if result := block.get("toolResult"):
            pairing.result(result["toolUseId"])
            prompt.add_result("".join(_text(b) for b in result["content"] if "text" in b))
        else:
            pairing.settled()
            texts += [_text(block)] if "text" in block else []
        for each in result["content"] if result else [block]:
            if "image" in each:
                prompt.add_image(each["image"]["source"]["bytes"])
    pairing.settled()
    prompt.add_user(texts)


def _read_assistant(prompt, blocks, pairing, index):
    for block in blocks:
        if call := block.get("toolUse"):
            require(isinstance(call["input"], dict), "toolUse.input must be an object")
            pairing.call(call["toolUseId"], call["name"])
            prompt.add_said(f"{call['name']} {json.dumps(call['input'], ensure_ascii=False)}")
        elif "reasoningContent" in block:
            signed = block["reasoningContent"]["reasoningText"]
            valid = signed.get("signature") == _signature(prompt, index, signed["text"])
            require(valid, "Invalid `signature` in `thinking` block")
            prompt.replayed += 1
        else:
            prompt.add_said(_text(block))


def _signature(prompt, index, reasoning):
    before = [_uncached(turn["content"]) for turn in prompt.body["messages"][:index]]
    return sign(prompt.model, prompt.system, prompt.body.get("toolConfig"), before, reasoning)


def _uncached(blocks):
    return [block for block in blocks if "cachePoint" not in block]


def _text(block):
    require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    return block["text"]
