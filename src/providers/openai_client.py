"""The OpenAI SDK's client, for OpenAI and for every service that speaks like it."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec
import openai

from src.providers.faults import ServiceError, lost
from src.runtime import net

_lock = threading.Lock()


def client_for_openai(base_url: str, api_key: str) -> openai.OpenAI:
    """Shared, without retries. Give each call its timeout."""
    with _lock:
        return _client(base_url, api_key or "none")  # or the SDK would look for OpenAI's key


def is_openai(base_url: str) -> bool:
    return f".{urlsplit(base_url).hostname}".endswith(".api.openai.com")


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        wait = error.response.headers.get("retry-after", "")
        raise ServiceError.of(error.status_code, error.body, wait) from error
    except openai.APIConnectionError as error:
        raise lost(error, streaming=False) from error
    except (httpx2.RequestError, msgspec.DecodeError) as error:
        raise lost(error, streaming=True) from error


@functools.cache
def _client(base_url: str, api_key: str) -> openai.OpenAI:
    headers: dict[str, Any] = {}
    if not is_openai(base_url):
        # The SDK takes these from the environment and would send them to any host.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        names = ["OpenAI-Organization", "OpenAI-Project", *(c.split(":")[0] for c in custom)]
        headers = {
            name: openai.omit
            for name in map(str.strip, names)
            if name.lower() not in ("", "authorization")
        }
    return openai.OpenAI(
        base_url=base_url,
        api_key=api_key,
        admin_api_key="",
        default_headers={**headers, "Authorization": f"Bearer {api_key}"},
        max_retries=0,
        http_client=net.http(),
    )
