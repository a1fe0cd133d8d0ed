"""Bedrock's ConverseStream, and its events."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from src.core.messages import ReasoningDelta, TextDelta, ToolCall, Usage
from src.core.model import Fault, ModelError
from src.providers.adapter import Deltas, Ending, Hop
from src.providers.bedrock_errors import translated
from src.providers.converse_request import Block, build, tool_use
from src.providers.prompt import CallIds
from src.runtime import net
from src.runtime.abort import drain
from src.runtime.deadline import Deadline
from src.runtime.timings import Timings

_BAD_STOPS: dict[str, Fault] = {
    "guardrail_intervened": "filtered",
    "content_filtered": "filtered",
    "refusal": "refusal",
    "malformed_model_output": "outage",  # chance, so worth another try
    "malformed_tool_use": "outage",
}
_lock = threading.Lock()


class Converse:
    def __init__(self, region: str, timings: Timings) -> None:
        self._region, self._timings = region, timings
        with _lock, translated():
            self._client = _client(region, timings.model_silence)

    def models(self, deadline: Deadline) -> list[str]:
        with translated():
            catalogue = net.aws("bedrock", self._region, timeout=10)
            writers = catalogue.list_foundation_models(byOutputModality="TEXT")["modelSummaries"]
            pages = catalogue.get_paginator("list_inference_profiles").paginate()
            profiles = list(pages.search("inferenceProfileSummaries[].inferenceProfileId"))
        known = {model["modelId"] for model in writers}
        direct = (m for m in writers if "ON_DEMAND" in m.get("inferenceTypesSupported", ()))
        return [p for p in profiles if p.partition(".")[2] in known] + [
            model["modelId"] for model in direct
        ]

    def stream(self, hop: Hop, deadline: Deadline) -> Deltas:
        with translated():
            response = self._client.converse_stream(**build(hop))

        def abort() -> None:
            with contextlib.suppress(OSError, RuntimeError, ValueError):  # it has ended by itself
                response["raw"].shutdown()

        received = _Received()
        try:
            with (
                contextlib.closing(response["stream"]) as stream,
                deadline.on_stop(abort),
                translated(streaming=True),
            ):
                events = iter(stream)
                for event in events:
                    yield from received.take(event)
                    if received.stop and received.usage:
                        drain(events, abort, self._timings.drain_grace)
        except ModelError as error:
            if error.fault != "cut" or not received.stop:  # else only the usage is missing
                raise
        return received.ending(hop)


@functools.cache
def _client(region: str, silence: float) -> Any:
    def expose_connection(http_response: Any, parsed: dict[str, Any], **_: object) -> None:
        parsed["raw"] = http_response.raw

    client = net.aws("bedrock-runtime", region, timeout=silence)
    client.meta.events.register("after-call.bedrock-runtime.ConverseStream", expose_connection)
    return client


class _Received:
    def __init__(self) -> None:
        self.stop = ""
        self.usage: dict[str, int] = {}
        self._blocks: dict[int, dict[str, list[Any]]] = {}  # each field's fragments

    def take(self, event: Block) -> Iterator[TextDelta | ReasoningDelta]:
        fields: Block = {}
        if piece := event.get("contentBlockDelta"):
            delta = piece["delta"]
            if "text" in delta:
                fields = {"said": delta["text"]}
                yield TextDelta(delta["text"])
            else:
                fields = delta.get("toolUse") or delta.get("reasoningContent") or {}
                if fields.get("text"):
                    yield ReasoningDelta(fields["text"])
        elif piece := event.get("contentBlockStart"):
            fields = piece["start"].get("toolUse", {})
        elif "messageStop" in event:
            self.stop = event["messageStop"]["stopReason"]
        elif "metadata" in event:
            self.usage = event["metadata"].get("usage", {})
        if piece:
            block = self._blocks.setdefault(piece["contentBlockIndex"], {})
            for name, fragment in fields.items():
                block.setdefault(name, []).append(fragment)

    def ending(self, hop: Hop) -> Ending:
        if not self.stop:
            raise ModelError("cut")
        if self.stop in _BAD_STOPS:
            raise ModelError(_BAD_STOPS[self.stop], code=self.stop)
        ids, calls = CallIds(hop.request.messages), []
        native: list[Block] = []
        for block in self._blocks.values():
            if "redactedContent" in block:
                hidden = b"".join(block["redactedContent"])
                native.append({"reasoningContent": {"redactedContent": hidden}})
            elif "signature" in block:  # models that do not sign their reasoning refuse it back
                signed = {name: "".join(block.get(name, ())) for name in ("text", "signature")}
                native.append({"reasoningContent": {"reasoningText": signed}})
            elif "name" in block:
                arguments = "".join(block.get("input", ())) or "{}"
                calls.append(ToolCall(ids.claim(*block["toolUseId"]), block["name"][0], arguments))
                native.append(tool_use(calls[-1]))
            elif (text := "".join(block.get("said", ()))).strip():
                native.append({"text": text})
        full = self.stop == "model_context_window_exceeded"
        if full and not any("text" in block for block in native):
            raise ModelError("overflow", code=self.stop)
        # Unlike the others, Bedrock leaves cached tokens out of the input count.
        cached = self.usage.get("cacheReadInputTokens", 0)
        read = self.usage.get("inputTokens", 0) + self.usage.get("cacheWriteInputTokens", 0)
        usage = Usage(read + cached, self.usage.get("outputTokens", 0), cached)
        return Ending(calls, usage, native, full or self.stop == "max_tokens")
