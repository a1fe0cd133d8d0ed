"""The google-genai client."""

import functools
import threading

from google import genai
from google.genai import types

from src import net

_lock = threading.Lock()


def client_for_gemini(api_key: str) -> genai.Client:
    """Shared, without retries. Give each call its timeout, in milliseconds."""
    with _lock:
        return _client(api_key)


@functools.cache
def _client(api_key: str) -> genai.Client:
    options = types.HttpOptions(
        httpx_client=net.http(),
        # Unused, but without them the SDK loads the certificates twice more.
        client_args={"verify": net.tls()},
        async_client_args={"verify": net.tls(), "ssl": net.tls()},
    )
    return genai.Client(vertexai=False, api_key=api_key, http_options=options)
