"""What Responses and Chat Completions share: the request, its events and its errors.

Requests go through the SDK's plain `post`. Its typed resources take 60 ms to import, walk every
request and build a pydantic model for each token.
"""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import Any

import httpx2
import msgspec
import openai

from src.core.model import ModelError
from src.providers.abort import drain
from src.providers.adapter import CONNECT_SECONDS, SILENCE_SECONDS
from src.providers.faults import ServiceError, lost
from src.providers.line import open_line
from src.providers.openai_client import client_for_openai
from src.runtime.deadline import Deadline

Json = dict[str, Any]
DONE: Json = {"type": "[DONE]"}
_LARGEST_EVENT = 32 * 1024 * 1024  # the last one repeats the instructions and the whole answer


class OpenAIWire:
    def __init__(self, base_url: str, api_key: str) -> None:
        self._base_url = base_url
        self._client = client_for_openai(base_url, api_key)

    def models(self, deadline: Deadline) -> list[str]:
        with _translated():
            listed = self._client.get("/models", cast_to=httpx2.Response, options=_limit(deadline))
        try:
            body = listed.json()
            return [each["id"] for each in (body["data"] or [] if "data" in body else body)]
        except (ValueError, LookupError, TypeError):
            raise ModelError("bad_request", "/models did not give a list of models.") from None

    def _events(
        self, path: str, body: Json, deadline: Deadline, is_last: Callable[[Json], bool]
    ) -> Iterator[Json]:
        # `replace`: half a surrogate pair, from a damaged document, has no UTF-8 form.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        with open_line(deadline) as line, _translated():
            response = self._client.post(
                path,
                cast_to=httpx2.Response,
                content=content,
                options=_limit(deadline),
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
                    drain(source, line.hang_up)


def _limit(deadline: Deadline) -> openai.RequestOptions:
    read, connect = deadline.remaining(SILENCE_SECONDS), deadline.remaining(CONNECT_SECONDS)
    return {"timeout": httpx2.Timeout(read, connect=connect)}


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after", "")
        raise ServiceError.of(error.status_code, error.body, wait) from error
    except openai.APIConnectionError as error:
        raise lost(error, streaming=False) from error
    except (httpx2.RequestError, msgspec.DecodeError) as error:
        raise lost(error, streaming=True) from error
