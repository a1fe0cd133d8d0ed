"""Chat Completions, as Ollama, vLLM, llama.cpp, DeepSeek, OpenRouter and others speak it."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from src.core.messages import Image, Message, ReasoningDelta, Text, TextDelta, ToolCall, Usage
from src.core.model import ModelError
from src.providers.adapter import Deltas, Ending, Hop
from src.providers.faults import unexpected
from src.providers.openai_client import is_openai
from src.providers.openai_wire import DONE, Json, OpenAIWire
from src.providers.prompt import (
    UNSIGNED,
    CallIds,
    arguments_of,
    data_url,
    merged,
    pictures_after_results,
    sampling,
    without_tools,
)
from src.runtime.deadline import Deadline


class ChatCompletions(OpenAIWire):
    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        received = _Received()
        chunks = self._events("/chat/completions", self._body(hop), deadline, lambda c: c is DONE)
        try:
            for chunk in chunks:
                yield from received.take(chunk)
        except ModelError as error:
            if error.fault != "cut" or not received.finish:  # else only the usage is missing
                raise
        ending = received.ending(hop)
        if not ending.calls and (listed := received.source_list()):
            yield TextDelta(listed)
        return ending

    def _body(self, hop: Hop) -> Json:
        # Not `tool_choice: none`: Ollama ignores it, and llama.cpp then shows calls as text.
        request = hop.request if hop.request.may_call_tools else without_tools(hop.request)
        messages = [{"role": "system", "content": request.system}] if request.system else []
        for message in merged(pictures_after_results(request.messages)):
            messages += self._messages(message, hop)
        body: Json = {"model": hop.model, "messages": messages, "stream": True, **sampling(hop)}
        # OpenAI's reasoning models refuse the old name; DeepSeek and Ollama ignore the new one.
        openai = is_openai(self._base_url)
        modern = openai or self._host.endswith(".azure.com")
        body["max_completion_tokens" if modern else "max_tokens"] = request.max_tokens
        if openai:
            body["store"] = False  # Gemini refuses the field
        if "usage" not in hop.refused:
            body["stream_options"] = {"include_usage": True}
        if hop.effort != "auto" and "reasoning" not in hop.refused:
            body["reasoning_effort"] = hop.effort
        if request.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.parameters,
                    },
                }
                for tool in request.tools
            ]
        return body

    @property
    def _host(self) -> str:
        return urlsplit(self._base_url).hostname or ""

    def _messages(self, message: Message, hop: Hop) -> Iterator[Json]:
        if message.role == "tool":
            for result in message.results:
                yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
        elif message.role == "user":
            yield {"role": "user", "content": _content(message)}
        else:
            said: Json = {"role": "assistant", "content": _content(message)}
            if calls := [_call(call) for call in message.calls]:
                said["tool_calls"] = calls
                if hop.quirks.needs_reasoning_field:
                    said["reasoning_content"] = ""  # 400 without the field
                if not message.replay and self._host.endswith(".googleapis.com"):
                    calls[0]["extra_content"] = {"google": {"thought_signature": UNSIGNED}}
            if message.replay:
                reasoning, extras = message.replay.data
                said |= reasoning
                for call, extra in zip(calls, extras, strict=True):
                    call |= extra
            yield said


def _content(message: Message) -> str | list[Json]:
    """Plain text where possible: not every server takes a list."""
    parts = [part for part in message.parts if isinstance(part, Text | Image)]
    texts = [part.text for part in parts if isinstance(part, Text)]
    if len(texts) == len(parts):
        return "\n\n".join(texts)
    return [
        {"type": "text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in parts
    ]


def _call(call: ToolCall) -> Json:
    # Servers parse the arguments for their chat template, and fail on what is not an object.
    arguments = json.dumps(arguments_of(call), ensure_ascii=False)
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _pieces(content: str | Iterable[Json]) -> Iterator[TextDelta | ReasoningDelta]:
    """Mistral sends a list of parts, and the same again inside a thinking part."""
    if isinstance(content, str):
        yield TextDelta(content)
        return
    for part in content:
        if part["type"] == "text":
            yield TextDelta(part["text"])
        elif part["type"] == "thinking":
            yield from (ReasoningDelta(piece.text) for piece in _pieces(part["thinking"]))


class _PartialCall:
    """A call whose fragments are still arriving."""

    def __init__(self, call_id: str | None) -> None:
        self.id = call_id
        self.name = ""
        self.arguments: list[str] = []
        self.extra: Json = {}

    def is_continued_by(self, call_id: str | None, name: str | None, arguments: str) -> bool:
        if call_id and self.id and call_id != self.id:
            return not name
        if not (name and self.name):
            return True
        # Some servers repeat the name in every fragment; others send whole calls with no id.
        return name == self.name and not (arguments.startswith("{") and self._is_whole())

    def _is_whole(self) -> bool:
        try:
            json.loads("".join(self.arguments))
        except ValueError:
            return False
        return True


class _Received:
    def __init__(self) -> None:
        self.finish = ""
        self._usage: Json = {}
        self._has_delta = False
        self._text: list[str] = []
        self._cited: list[str] = []  # addresses, in the order by which the text numbers them
        self._refusal: list[str] = []
        self._reasoning: dict[str, list[str]] = {}  # by field, to go back under the same name
        self._details: list[Json] = []
        self._calls: list[_PartialCall] = []
        self._open: dict[int | None, _PartialCall] = {}

    def take(self, chunk: Json) -> Iterator[TextDelta | ReasoningDelta]:
        if chunk is DONE:
            self.finish = self.finish or "stop"  # some proxies give no finish_reason
        # Running totals, never to be summed. Groq may give its own only under `x_groq`.
        self._usage = (chunk.get("x_groq") or {}).get("usage") or chunk.get("usage") or self._usage
        self._cited = chunk.get("citations") or self._cited  # Perplexity repeats the whole list
        for choice in chunk.get("choices") or ():
            self.finish = choice.get("finish_reason") or self.finish
            delta = choice.get("delta") or {}
            self._has_delta = self._has_delta or "delta" in choice
            for field in ("reasoning_content", "reasoning"):
                if thought := delta.get(field):
                    self._reasoning.setdefault(field, []).append(thought)
                    yield ReasoningDelta(thought)
                    break
            for piece in _pieces(delta.get("content") or ()):
                if isinstance(piece, TextDelta):
                    self._text.append(piece.text)
                yield piece
            for note in delta.get("annotations") or ():  # OpenRouter
                url = (note.get("url_citation") or {}).get("url")
                if url and url not in self._cited:
                    self._cited.append(url)
            if refusal := delta.get("refusal"):
                self._refusal.append(refusal)
            for detail in delta.get("reasoning_details") or ():
                self._take_detail(detail)
            for fragment in delta.get("tool_calls") or ():
                self._take_fragment(fragment)

    def ending(self, hop: Hop) -> Ending:
        if not self.finish:
            raise ModelError("cut")
        if self.finish == "content_filter":
            raise ModelError("filtered", code=self.finish)
        if self.finish in ("error", "abort", "insufficient_system_resource"):
            raise ModelError("outage", code=self.finish)
        if not self._has_delta:
            raise unexpected("no delta")
        if self._refusal:
            raise ModelError("refusal", "".join(self._refusal))
        ids = CallIds(hop.request.messages)
        calls = [
            ToolCall(ids.claim(call.id), call.name, "".join(call.arguments) or "{}")
            for call in self._calls
        ]
        read = self._usage.get("prompt_tokens") or 0
        # xAI and Gemini count reasoning only in the total.
        total = self._usage.get("total_tokens") or 0
        written = max(self._usage.get("completion_tokens") or 0, total - read)
        cached = (self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        reasoning: Json = {field: "".join(parts) for field, parts in self._reasoning.items()}
        if self._details:
            reasoning["reasoning_details"] = self._details
        native = reasoning, [call.extra for call in self._calls]
        sources = tuple(url for url in self._cited if isinstance(url, str))
        return Ending(calls, Usage(read, written, cached), native, self.finish == "length", sources)

    def source_list(self) -> str:
        """A list of what `[2]` in the text stands for; without such marks, of all that is cited."""
        text = "".join(self._text)
        cited = {str(n): url for n, url in enumerate(self._cited, 1) if isinstance(url, str)}
        marked = cited.keys() & re.findall(r"\[(\d+)\]", text)
        lines = [
            f"- [{number}] {url}"
            for number, url in cited.items()
            if number in marked or not (marked or url in text)
        ]
        return "\n\n" + "\n".join(lines) if lines and text.strip() else ""

    def _take_fragment(self, fragment: Json) -> None:
        """`index` may be missing, always 0 or start at 1, so it is only a hint."""
        function = fragment.get("function") or {}
        call_id, name = fragment.get("id"), function.get("name")
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        call = self._open.get(fragment.get("index"))
        if call is None or not call.is_continued_by(call_id, name, arguments):
            call = self._open[fragment.get("index")] = _PartialCall(call_id)
            self._calls.append(call)
        call.name = name or call.name
        call.arguments.append(arguments)
        if extra := fragment.get("extra_content"):
            call.extra = {"extra_content": extra}

    def _take_detail(self, detail: Json) -> None:
        """OpenRouter streams a signed block in pieces and wants it back whole."""
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        last = self._details[-1] if self._details else {}
        if field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            whole = (last.get(field) or "") + (detail.get(field) or "")
            last |= {key: value for key, value in detail.items() if value} | {field: whole}
        else:
            self._details.append(detail)
