"""Opens the connection to the model's host ahead of the first hop. It needs no SDK."""

import contextlib
from urllib.parse import urljoin

from src.config import XAI_BASE_URL, Settings
from src.runtime import net

_SECONDS = 1


def connect(settings: Settings) -> None:
    """The pool has no way to connect without a request, so this asks for `/`, with no key."""
    import httpx2

    address = {
        "openai": settings.openai_base_url,
        "xai": XAI_BASE_URL,
        "gemini": "https://generativelanguage.googleapis.com",
        "compatible": settings.compatible_base_url,
    }.get(settings.llm_provider, "")
    if address.startswith("https:"):  # without TLS, or within AWS, there is little to gain
        with contextlib.suppress(httpx2.HTTPError):
            net.http().get(urljoin(address, "/"), timeout=_SECONDS)
