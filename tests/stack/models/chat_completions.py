"""A Chat Completions server with the demands of vLLM, llama.cpp and DeepSeek together.

The start of the model's id picks a dialect: `magistral`, `groq`, `sonar` or `perplexity/`.
"""

import json

from tests.stack.models.responses import OpenAIStyle
from tests.stack.models.script import (
    TOKEN,
    Pairing,
    Prompt,
    Refused,
    check_schema,
    halves,
    require,
    sse,
)

_NO_ENDPOINT = "No endpoints found that support tool use."


class ChatCompletions(OpenAIStyle):
    def read(self):
        require(self.exchange.route == "/v1/chat/completions", "no such route", 404)
        body = self.exchange.json()
        require(body.get("stream") and body["model"], "expected a stream and a model")
        require("store" not in body, 'Unknown name "store"')
        require(body.get("tools") != [], "tools may not be empty")
        require("tools" in body or "tool_choice" not in body, "tool_choice needs tools")
        if "tools" in body:
            require(
                not body["model"].startswith("gemma"), f"{body['model']} does not support tools"
            )
            require(body["model"] != "perplexity/sonar", _NO_ENDPOINT, 404)
        prompt = Prompt(body["model"], body)
        # Like Ollama, it pays no heed to `tool_choice`.
        prompt.tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        for tool in body.get("tools", []):
            check_schema(tool["function"]["parameters"])
        pairing, previous = Pairing(), None
        for message in body["messages"]:
            role, content = message["role"], message["content"]
            require(role == "tool" or role != previous, "roles must alternate")
            if role == "tool":
                pairing.result(message["tool_call_id"])
                require(isinstance(content, str), "a tool message must be text")
                prompt.add_result(content)
            else:
                pairing.settled()
            if role == "system":
                require(previous is None, "the system message must come first")
                prompt.system = content
            elif role == "user":
                _read_user(prompt, content)
            elif role == "assistant":
                _read_assistant(prompt, message, pairing)
            previous = role
        pairing.settled()
        return prompt

    def frames(self, prompt, say):
        yield _chunk({"role": "assistant", "content": ""})
        for field, tokens in (("reasoning_content", say.thoughts), ("content", say.words)):
            for token in tokens:
                yield TOKEN
                yield _token(prompt.model, field, token, say.sources)
        if prompt.model.startswith("perplexity/") or prompt.model.endswith(":online"):  # OpenRouter
            for url in say.sources:
                note = {"type": "url_citation", "url_citation": {"url": url, "title": "A page"}}
                yield _chunk({"content": "", "annotations": [note]})
        if say.refusal:
            yield _chunk({"refusal": say.refusal})
        for index, (name, arguments) in enumerate(say.raw_calls):
            yield TOKEN
            # Ids that start again in every reply, as some servers' do.
            call = {"index": index, "id": f"call_{index}", "type": "function"}
            yield _chunk({"tool_calls": [call | {"function": {"name": name, "arguments": ""}}]})
            for half in halves(arguments):
                yield _chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
        yield TOKEN
        finish = "length" if say.truncated else "tool_calls" if say.calls else "stop"
        yield _chunk({}, "content_filter" if say.filtered else finish)
        if prompt.body.get("stream_options", {}).get("include_usage"):
            read, written, cached = say.usage
            usage = {
                "prompt_tokens": read,
                "prompt_tokens_details": {"cached_tokens": cached},
                "completion_tokens": written,
                "total_tokens": read + written,
            }
            is_groq = prompt.model.startswith("groq")
            told = {"x_groq": {"usage": usage}} if is_groq else {"usage": usage}
            yield sse({"choices": [], **told})
        yield "data: [DONE]\n\n"

    def error_frame(self, status, message):
        return sse({"error": {"code": status, "message": message}})


def _read_user(prompt, content):
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for part in parts:
        if part["type"] == "image_url":
            prompt.add_image(part["image_url"]["url"])
    prompt.add_user([part["text"] for part in parts if part["type"] == "text"])


def _read_assistant(prompt, message, pairing):
    calls = message.get("tool_calls", [])
    require(calls or message["content"], "an assistant message needs content or calls")
    if calls and "deepseek" in prompt.model:
        require("reasoning_content" in message, "reasoning_content must be passed back")
    prompt.replayed += bool(message.get("reasoning_content"))
    prompt.add_said(message["content"] or "")
    for call in calls:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        pairing.call(call["id"], name)
        try:
            require(isinstance(json.loads(arguments), dict), "arguments must be an object")
        except ValueError:
            raise Refused("failed to parse tool call arguments") from None
        prompt.add_said(f"{name} {arguments}")


def _token(model, field, token, sources):
    if model.startswith("magistral"):
        parts = [{"type": "text", "text": token}]
        thinking = [{"type": "thinking", "thinking": parts}]
        return _chunk({"content": parts if field == "content" else thinking})
    return _chunk({field: token}, **({"citations": sources} if model.startswith("sonar") else {}))


def _chunk(delta, finish=None, **more):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return sse({"object": "chat.completion.chunk", "choices": [choice], **more})
