"""Bedrock's ConverseStream: its events and its errors."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import botocore.exceptions as aws_errors
import urllib3
from botocore.eventstream import ParserError

from src.core.messages import ReasoningDelta, TextDelta, ToolCall, Usage
from src.core.model import Fault, ModelError
from src.providers.abort import drain
from src.providers.adapter import SILENCE_SECONDS, Deltas, Ending, Hop
from src.providers.converse_request import Block, build, tool_use
from src.providers.faults import ServiceError, lost
from src.providers.prompt import CallIds
from src.runtime import net
from src.runtime.deadline import Deadline

_BAD_STOPS: dict[str, Fault] = {
    "guardrail_intervened": "filtered",
    "content_filtered": "filtered",
    "refusal": "refusal",
    "malformed_model_output": "outage",  # chance, so worth another try
    "malformed_tool_use": "outage",
}
_lock = threading.Lock()


class Converse:
    def __init__(self, region: str) -> None:
        self._region = region
        with _lock, _translated(streaming=False):
            self._client = _client(region)

    def models(self, deadline: Deadline) -> list[str]:
        with _translated(streaming=False):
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
        with _translated(streaming=False):
            response = self._client.converse_stream(**build(hop))

        def hang_up() -> None:
            with contextlib.suppress(OSError, RuntimeError, ValueError):  # it has ended by itself
                response["raw"].shutdown()

        reply = _Reply()
        try:
            with (
                contextlib.closing(response["stream"]) as stream,
                deadline.on_stop(hang_up),
                _translated(streaming=True),
            ):
                events = iter(stream)
                for event in events:
                    yield from reply.take(event)
                    if reply.stop and reply.usage:
                        drain(events, hang_up)
        except ModelError as error:
            if error.fault != "cut" or not reply.stop:  # else only the usage is missing
                raise
        return reply.ending(hop)


@functools.cache
def _client(region: str) -> Any:
    def expose_connection(http_response: Any, parsed: dict[str, Any], **_: object) -> None:
        parsed["raw"] = http_response.raw

    client = net.aws("bedrock-runtime", region, timeout=SILENCE_SECONDS)
    client.meta.events.register("after-call.bedrock-runtime.ConverseStream", expose_connection)
    return client


@contextlib.contextmanager
def _translated(*, streaming: bool) -> Iterator[None]:
    try:
        yield
    except aws_errors.ClientError as error:
        told = error.response.get("Error", {})
        status = 0 if streaming else error.response["ResponseMetadata"]["HTTPStatusCode"]
        raise ServiceError(status, told.get("Code") or "", told.get("Message") or "") from error
    except (
        aws_errors.ConnectionError,
        aws_errors.HTTPClientError,
        urllib3.exceptions.HTTPError,
        ParserError,
    ) as error:
        raise lost(error, streaming=streaming) from error
    except (aws_errors.ParamValidationError, aws_errors.InvalidRegionError) as error:
        raise ModelError("bad_request", str(error), code=type(error).__name__) from error
    except aws_errors.BotoCoreError as error:  # the many ways of having no credentials
        raise ModelError("auth", str(error), code=type(error).__name__) from error


class _Reply:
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
