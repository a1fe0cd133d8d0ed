"""Gemini's streamGenerateContent."""

import json

from tests.stack.models.script import TOKEN, Prompt, check_schema, require, sign, sse

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


class Gemini:
    content_type = "text/event-stream"

    def __init__(self, exchange, number):
        self.exchange = exchange

    def listing(self, models):
        methods = dict.fromkeys(models, "generateContent") | {"embedder": "embedContent"}
        return {
            "models": [
                {"name": f"models/{model}", "supportedGenerationMethods": [method]}
                for model, method in methods.items()
            ]
        }

    def fail(self, status, message, headers, param=None):
        self.exchange.respond(_error(status, message), status, headers)

    def read(self):
        model, _, action = self.exchange.route.rpartition("/")[2].partition(":")
        require(action == "streamGenerateContent", "no such route", 404)
        require(self.exchange.headers["x-goog-api-key"], "no API key", 403)
        body = self.exchange.json()
        on_beta = self.exchange.route.startswith("/v1beta/")
        require(on_beta or not model.endswith("-latest"), f"{model} is not found for v1", 404)
        if model.startswith("gemma"):
            require("systemInstruction" not in body, "Developer instruction is not enabled")
            require("tools" not in body, f"Function calling is not enabled for models/{model}")
        system = body.get("systemInstruction", {}).get("parts", [])
        prompt = Prompt(model, body, "".join(part["text"] for part in system))
        if body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode") != "NONE":
            tools = body.get("tools", [])
            prompt.tools = [each["name"] for tool in tools for each in tool["functionDeclarations"]]
        for tool in body.get("tools", []):
            for each in tool["functionDeclarations"]:
                check_schema(each.get("parametersJsonSchema") or each["parameters_json_schema"])
        calls, previous = [], "model"
        for content in body["contents"]:
            parts = content["parts"]
            require(parts and all(p != {"text": ""} for p in parts), "parts must not be empty")
            results = [part["functionResponse"] for part in parts if "functionResponse" in part]
            require(_names(results) == _names(calls), "each function call needs its response")
            calls = [part["functionCall"] for part in parts if "functionCall" in part]
            require(not calls or previous == "user", "a call must follow a user turn")
            previous = content["role"]
            for result in results:
                prompt.add_result("".join(result["response"].values()))
            (_read_user if previous == "user" else _read_model)(prompt, parts)
        require(previous == "user", "the conversation must end with a user turn")
        return prompt

    def frames(self, prompt, say):
        for thought in say.thoughts:
            yield TOKEN
            yield _chunk({"text": thought, "thought": True})
        for word in say.words:
            yield TOKEN
            yield _chunk({"text": word})
        for index, (name, arguments) in enumerate(say.calls):
            yield TOKEN
            # Gemini sends objects, so it has no way to send broken JSON.
            call = {"name": name, "args": arguments if isinstance(arguments, dict) else {}}
            signed = {} if index else {"thoughtSignature": sign(prompt.model, name)}
            yield _chunk({"functionCall": call, **signed})
        yield TOKEN
        read, written, cached = say.usage
        usage = {
            "promptTokenCount": read,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": written - written // 2,
            "thoughtsTokenCount": written // 2,
        }
        finish = "MAX_TOKENS" if say.truncated else "STOP"
        yield _chunk({"text": ""}, usage, "SAFETY" if say.filtered or say.refusal else finish)

    def error_frame(self, status, message):
        return json.dumps(_error(status, message), indent=2) + "\n"


def _read_user(prompt, parts):
    for part in parts:
        if "inlineData" in part:
            prompt.add_image(part["inlineData"]["data"])
    prompt.add_user([part["text"] for part in parts if "text" in part])


def _read_model(prompt, parts):
    calls = [part for part in parts if "functionCall" in part]
    if calls:
        given = calls[0].get("thoughtSignature")
        own = given == sign(prompt.model, calls[0]["functionCall"]["name"])
        require(own or given == "skip_thought_signature_validator", "missing a thought_signature")
        prompt.replayed += own
    prompt.add_said("".join(part.get("text", "") for part in parts if not part.get("thought")))
    for call in (part["functionCall"] for part in calls):
        prompt.add_said(f"{call['name']} {json.dumps(call['args'], ensure_ascii=False)}")


def _names(calls):
    return [(call["name"], call.get("id")) for call in calls]


def _error(status, message):
    name = _STATUSES.get(status, "INTERNAL")
    return {"error": {"code": status, "message": message, "status": name}}


def _chunk(part, usage=None, finish=None):
    candidate = {"content": {"role": "model", "parts": [part]}, "index": 0}
    if finish:
        return sse({"candidates": [candidate | {"finishReason": finish}], "usageMetadata": usage})
    return sse({"candidates": [candidate]})
