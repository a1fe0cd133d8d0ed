"""Gemini's generateContent, through google-genai."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import httpx2
from google.genai import errors, types

from src.core.messages import Image, Message, Part, ReasoningDelta, TextDelta, ToolCall, Usage
from src.core.model import Fault, ModelError
from src.providers import prompt
from src.providers.adapter import Deltas, Ending, Hop
from src.providers.faults import lost
from src.providers.gemini_client import call_options, client_for_gemini, translated
from src.runtime.abort import abortable, drain
from src.runtime.deadline import Deadline
from src.runtime.timings import Timings

Json = dict[str, Any]
_LIMITS = ("MAX_TOKENS", "CONTINUATION")
_BAD_FINISHES: dict[str, Fault] = {  # any other that is not STOP is one of many filters
    "MALFORMED_FUNCTION_CALL": "outage",  # chance, so worth another try
    "MALFORMED_RESPONSE": "outage",
    "UNEXPECTED_TOOL_CALL": "outage",
    "TOO_MANY_TOOL_CALLS": "outage",
    "OTHER": "outage",
    "MISSING_THOUGHT_SIGNATURE": "bad_request",
}


class Gemini:
    def __init__(self, api_key: str, timings: Timings) -> None:
        self._timings = timings
        self._models = client_for_gemini(api_key).models

    def models(self, deadline: Deadline) -> list[str]:
        config = types.ListModelsConfig(page_size=1000, http_options=call_options("", deadline))
        try:
            with translated():
                listed = list(self._models.list(config=config))
        except httpx2.RequestError as error:
            raise lost(error, streaming=False) from error
        writers = (m for m in listed if "generateContent" in (m.supported_actions or ()))
        return [(model.name or "").removeprefix("models/") for model in writers]

    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        parts: list[types.Part] = []
        finish, used = "", None
        config = _config(hop, deadline, self._timings.model_silence)
        with abortable(deadline) as connection, translated():
            chunks = self._models.generate_content_stream(
                model=hop.model, contents="see extra_body", config=config
            )
            try:
                for chunk in chunks:
                    used = chunk.usage_metadata or used
                    if chunk.prompt_feedback and (blocked := chunk.prompt_feedback.block_reason):
                        raise ModelError("filtered", code=blocked.value)
                    for candidate in chunk.candidates or ():
                        for part in (candidate.content and candidate.content.parts) or ():
                            parts.append(part)
                            if part.text:
                                yield (ReasoningDelta if part.thought else TextDelta)(part.text)
                        if candidate.finish_reason:
                            finish = candidate.finish_reason.value
                    if finish and chunk.usage_metadata:
                        drain(chunks, connection.abort, self._timings.drain_grace)
            except (httpx2.RequestError, errors.UnknownApiResponseError) as error:
                if not finish:
                    raise lost(error, streaming=connection.response is not None) from error
        return _ending(hop, finish, parts, used)


def _config(hop: Hop, deadline: Deadline, silence: float) -> types.GenerateContentConfig:
    request, sampling = hop.request, prompt.sampling(hop)
    config = types.GenerateContentConfig(
        system_instruction=request.system or None,
        max_output_tokens=request.max_tokens,
        temperature=sampling.get("temperature"),
        top_p=sampling.get("top_p"),
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        # These replace the `contents` argument, which takes 0.3 ms a message to convert.
        http_options=call_options(hop.model, deadline, silence, contents=list(_contents(hop))),
    )
    if request.tools:
        declared = [
            types.FunctionDeclaration(
                name=tool.name, description=tool.description, parameters_json_schema=tool.parameters
            )
            for tool in request.tools
        ]
        config.tools = [types.Tool(function_declarations=declared)]
        if not request.may_call_tools:
            never = types.FunctionCallingConfig(mode=types.FunctionCallingConfigMode.NONE)
            config.tool_config = types.ToolConfig(function_calling_config=never)
    if "reasoning" not in hop.refused and hop.quirks.takes_thinking_level:
        level = "low" if hop.effort in ("auto", "none") else hop.effort  # not all take `minimal`
        config.thinking_config = types.ThinkingConfig(
            thinking_level=types.ThinkingLevel(level.upper()),
            include_thoughts=request.show_reasoning or None,
        )
    return config


def _contents(hop: Hop) -> Iterator[Json]:
    calls: list[Json] = []
    for message in prompt.merged(prompt.pictures_after_results(hop.request.messages)):
        parts = list(_results(message, calls)) if message.role == "tool" else _said(message)
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        yield {"role": "model" if message.role == "assistant" else "user", "parts": parts}


def _results(message: Message, calls: list[Json]) -> Iterator[Json]:
    for call, result in zip(calls, message.results, strict=True):
        named = {key: call[key] for key in ("id", "name") if key in call}
        response = {"error" if result.is_error else "output": result.text}
        yield {"functionResponse": {**named, "response": response}}


def _said(message: Message) -> list[Json]:
    if message.replay:
        parts: list[types.Part] = message.replay.data
        return [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in parts]
    plain = [_part(part) for part in message.parts]
    if first_call := next((part for part in plain if "functionCall" in part), None):
        first_call["thoughtSignature"] = prompt.UNSIGNED
    return plain


def _part(part: Part) -> Json:
    if isinstance(part, Image):
        data = base64.b64encode(part.data).decode()
        return {"inlineData": {"mimeType": part.media_type, "data": data}}
    if isinstance(part, ToolCall):
        return {"functionCall": {"name": part.name, "args": prompt.arguments_of(part)}}
    return {"text": part.text}


def _ending(
    hop: Hop,
    finish: str,
    parts: list[types.Part],
    used: types.GenerateContentResponseUsageMetadata | None,
) -> Ending:
    if not finish:
        raise ModelError("cut")
    if finish not in ("STOP", *_LIMITS):
        raise ModelError(_BAD_FINISHES.get(finish, "filtered"), code=finish)
    ids = prompt.CallIds(hop.request.messages)
    calls = [
        ToolCall(ids.claim(c.id), c.name or "", json.dumps(c.args or {}, ensure_ascii=False))
        for part in parts
        if (c := part.function_call)
    ]
    usage = Usage()
    if used:
        written = (used.candidates_token_count or 0) + (used.thoughts_token_count or 0)
        usage = Usage(used.prompt_token_count or 0, written, used.cached_content_token_count or 0)
    native = [part for part in parts if part.text != "" or part.thought_signature]
    return Ending(calls, usage, native, finish in _LIMITS)
