"""The google-genai client."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from google import genai
from google.genai import errors, types

from src.core.quirks import quirks_of
from src.providers.faults import ServiceError
from src.runtime import net
from src.runtime.deadline import Deadline

_lock = threading.Lock()


def client_for_gemini(api_key: str) -> genai.Client:
    """Shared, without retries. Give each call its `call_options`."""
    with _lock:
        return _client(api_key)


def call_options(
    model: str, deadline: Deadline, silence: float = 3600, **body: object
) -> types.HttpOptions:
    milliseconds = int(deadline.remaining(silence) * 1000) + 1
    # Left to the SDK, the limit on silence would become the server's limit on the whole answer.
    # Gemini refuses a limit under ten seconds.
    headers = {"X-Server-Timeout": str(max(10, int(deadline.remaining(3600))))}
    version = "v1beta" if quirks_of(model).only_on_beta else None
    return types.HttpOptions(
        api_version=version, timeout=milliseconds, headers=headers, extra_body=body
    )


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.APIError as error:
        raise ServiceError(error.code or 0, error.status or "", error.message or "") from error


@functools.cache
def _client(api_key: str) -> genai.Client:
    options = types.HttpOptions(
        httpx_client=net.http(),
        # Unused, but without them the SDK loads the certificates twice more.
        client_args={"verify": net.tls()},
        async_client_args={"verify": net.tls(), "ssl": net.tls()},
    )
    return genai.Client(vertexai=False, api_key=api_key, http_options=options)
