"""What Responses and Chat Completions share: the request, its events and its errors.

Requests go through the SDK's plain `post`. Its typed resources take 60 ms to import, walk every
request and build a pydantic model for each token.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

import httpx2
import msgspec
import openai

from src.core.model import ModelError
from src.providers.faults import ServiceError
from src.providers.openai_client import client_for_openai, translated
from src.runtime.abort import abortable, drain
from src.runtime.deadline import Deadline
from src.runtime.timings import Timings

Json = dict[str, Any]
DONE: Json = {"type": "[DONE]"}
_CONNECT_SECONDS = 5
_LARGEST_EVENT = 32 * 1024 * 1024  # the last one repeats the tools and the whole answer


class OpenAIWire:
    def __init__(self, base_url: str, api_key: str, timings: Timings) -> None:
        self._base_url, self._timings = base_url, timings
        self._client = client_for_openai(base_url, api_key)

    def models(self, deadline: Deadline) -> list[str]:
        with translated():
            listed = self._client.get(
                "/models", cast_to=httpx2.Response, options=self._limit(deadline)
            )
        try:
            body = listed.json()
            return [each["id"] for each in (body["data"] or [] if "data" in body else body)]
        except (ValueError, LookupError, TypeError):
            raise ModelError("bad_request", "/models did not give a list of models.") from None

    def _events(
        self, path: str, body: Json, deadline: Deadline, is_last: Callable[[Json], bool]
    ) -> Iterator[Json]:
        # `replace`: half a surrogate pair, from a damaged document, has no UTF-8 form.
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(
            errors="replace"
        )
        with abortable(deadline) as connection, translated():
            response = self._client.post(
                path,
                cast_to=httpx2.Response,
                content=content,
                options=self._limit(deadline),
                stream=True,
            )
            if "text/event-stream" not in response.headers.get("content-type", "").lower():
                raise ServiceError(0, "no_stream", f"Not a stream: {response.read()[:500]!r}")
            source = iter(httpx2.EventSource(response, _LARGEST_EVENT))
            for sent in source:
                if not sent.data:
                    continue
                event = DONE if sent.data.startswith("[DONE]") else msgspec.json.decode(sent.data)
                if not isinstance(event, dict):
                    continue
                if event.get("error") or event.get("type") == "error" or sent.event == "error":
                    raise ServiceError.of(0, event)
                yield event
                if is_last(event):
                    drain(source, connection.abort, self._timings.drain_grace)

    def _limit(self, deadline: Deadline) -> openai.RequestOptions:
        read = deadline.remaining(self._timings.model_silence)
        return {"timeout": httpx2.Timeout(read, connect=deadline.remaining(_CONNECT_SECONDS))}
