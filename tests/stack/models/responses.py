"""The Responses API of OpenAI and xAI."""

import json
import re

from tests.stack.models.script import (
    TOKEN,
    Pairing,
    Prompt,
    check_schema,
    halves,
    require,
    sign,
    sse,
)

_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAIStyle:
    content_type = "text/event-stream; charset=utf-8"

    def __init__(self, exchange, number):
        self.exchange, self.number = exchange, number

    def listing(self, models):
        require(self.exchange.route == "/v1/models", "no such route", 404)
        return {"object": "list", "data": [{"id": model, "object": "model"} for model in models]}

    def fail(self, status, message, headers, param=None):
        error = self.error(status, message) | {"param": param}
        self.exchange.respond({"error": error}, status, headers)

    def error(self, status, message):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        code = "insufficient_quota" if "quota" in message else _CODES.get(status)
        return {"message": message, "type": kind, "param": None, "code": code}


class Responses(OpenAIStyle):
    def read(self):
        require(self.exchange.route == "/v1/responses", "no such route", 404)
        require(self.exchange.headers.get("Authorization", "")[7:], "no API key", 401)
        require(self.exchange.headers["Content-Type"] == "application/json", "not JSON", 415)
        body = self.exchange.json()
        require(body.get("stream") and body.get("store") is False, "expected stream, no store")
        require("max_tokens" not in body, "Unknown parameter: 'max_tokens'")
        if body["model"].startswith("gpt-6") and body.get("reasoning", {}).get("effort") != "none":
            for name in ("temperature", "top_p"):
                require(name not in body, f"Unsupported parameter: '{name}'")
        if re.match(r"gpt-6\.[23]|gpt-6.*-astra|gpt-6\.1-sol", body["model"]):
            refusal = (
                f"Unsupported value: 'none' is not supported with the '{body['model']}' model."
            )
            effort = body.get("reasoning", {}).get("effort")
            require(effort != "none", refusal, param="reasoning.effort")
        prompt = Prompt(body["model"], body, body.get("instructions", ""))
        tools = [tool["name"] for tool in body.get("tools", [])]
        require(tools or "tool_choice" not in body, "tool_choice needs tools")
        prompt.tools = [] if body.get("tool_choice") == "none" else tools
        for tool in body.get("tools", []):
            check_schema(tool["parameters"])
        pairing, reasoned = Pairing(), set()
        for item in body["input"]:
            match item.get("type", "message"):
                case "reasoning":
                    signature = sign(prompt.model, item["id"])
                    require(item.get("encrypted_content") == signature, "could not be verified")
                    reasoned.add(item["id"].split("_")[1])
                    prompt.replayed += 1
                case "function_call":
                    if "id" in item:
                        require(item["id"].split("_")[1] in reasoned, "its reasoning is missing")
                    pairing.call(item["call_id"], item["name"])
                    prompt.add_said(f"{item['name']} {item['arguments']}")
                case "function_call_output":
                    pairing.result(item["call_id"])
                    prompt.add_result(item["output"])
                case _:
                    pairing.settled()
                    _read_message(prompt, item)
        pairing.settled()
        return prompt

    def frames(self, prompt, say):
        items = []

        def done(item):
            items.append(item)
            return _event("output_item.done", output_index=len(items) - 1, item=item)

        yield _event("created", response={"id": f"resp_{self.number}", "status": "in_progress"})
        for thought in say.thoughts:
            yield TOKEN
            yield _event("reasoning_summary_text.delta", delta=thought)
        if say.reasoning or say.calls:
            item = {"type": "reasoning", "id": f"rs_{self.number}", "summary": []}
            yield done(item | {"encrypted_content": sign(prompt.model, item["id"])})
        message = {"type": "message", "id": f"msg_{self.number}", "role": "assistant"}
        for word in say.words:
            yield TOKEN
            yield _event("output_text.delta", item_id=message["id"], delta=word)
        if say.words:
            content = [{"type": "output_text", "text": "".join(say.words), "annotations": []}]
            phase = "commentary" if say.calls else "final_answer"
            yield done(message | {"content": content, "phase": phase, "status": "completed"})
        if say.refusal:
            yield _event("refusal.delta", delta=say.refusal)
            yield done(message | {"content": [{"type": "refusal", "refusal": say.refusal}]})
        for index, (name, arguments) in enumerate(say.raw_calls):
            yield TOKEN
            if self.exchange.host == "api.x.ai" and isinstance(say.calls[index][1], dict):
                schemas = {
                    tool["name"]: tool["parameters"] for tool in prompt.body.get("tools", [])
                }
                arguments = json.dumps(_within(schemas.get(name, {}), say.calls[index][1]))
            for half in halves(arguments):
                yield _event("function_call_arguments.delta", delta=half)
            ids = {"id": f"fc_{self.number}_{index}", "call_id": f"call_{self.number}_{index}"}
            yield done({"type": "function_call", **ids, "name": name, "arguments": arguments})
        yield TOKEN
        read, written, cached = say.usage
        if "instructions" in prompt.body and re.match(r"gpt-6\.[23]", prompt.model):
            cached = 0
        reason = "content_filter" if say.filtered else say.truncated and "max_output_tokens"
        response = {
            "status": "incomplete" if reason else "completed",
            "incomplete_details": {"reason": reason} if reason else None,
            "output": items,
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {"cached_tokens": cached},
                "output_tokens": written,
                "total_tokens": read + written,
            },
        }
        yield _event(response["status"], response=response)

    def error_frame(self, status, message):
        error = self.error(status, message)
        failure = {"code": error["code"] or error["type"], "message": message}
        return _event("failed", response={"status": "failed", "error": failure})


def _within(schema, value):
    """xAI keeps to the schema, and takes an object as closed unless it is said to be open."""
    if schema.get("type") != "object" or not isinstance(value, dict):
        return value
    known, is_open = schema.get("properties", {}), schema.get("additionalProperties")
    return {k: _within(known.get(k, {}), v) for k, v in value.items() if is_open or k in known}


def _read_message(prompt, item):
    content, role = item["content"], item["role"]
    kind = "output_text" if role == "assistant" else "input_text"
    texts = []
    for part in [{"type": kind, "text": content}] if isinstance(content, str) else content:
        if part["type"] == "input_image" and role == "user":
            prompt.add_image(part["image_url"])
        else:
            require(part["type"] == kind, f"Invalid value: '{part['type']}'")
            texts.append(part["text"])
    if role == "user":
        prompt.add_user(texts)
    elif role == "assistant":
        prompt.add_said("".join(texts))
    else:
        prompt.system += "".join(texts)


def _event(name, **fields):
    return sse({"type": f"response.{name}", **fields}, f"response.{name}")
