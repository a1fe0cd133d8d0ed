"""What a provider's error means. They agree on little but HTTP statuses and some phrases."""

import re
from typing import Any

from src.core.model import Fault, ModelError
from src.providers.adapter import Extra
from src.runtime import log

# The first match counts. A rule holds for its statuses, and for errors inside a stream.
_RULES: tuple[tuple[Fault, tuple[int, ...], str], ...] = (
    ("quota", (400, 403, 429), r"insufficient.(quota|balance|credit)|credits|spending limit"),
    ("rate_limit", (), r"rate.?limit|throttl|too many requests|resource.exhausted"),
    (
        "overflow",
        (400, 422, 500),
        r"context.(length|window|size|limit)|(prompt|input) (is )?too long|too many input tokens"
        r"|maximum (prompt|model|(allowed )?input) length|input token(s| count).{0,40}exceed"
        r"|reduce the length of the messages|exceeded model token limit",
    ),
    ("not_enabled", (400, 403, 404), r"use case details|aws.marketplace"),
    ("auth", (400,), r"(invalid|incorrect).api.key|api.key.(not valid|invalid|expired)"),
    (
        "unknown_model",
        (400, 403, 422),
        r"model.not.(found|exist)|(unknown|invalid) model|not a valid model|end of its life"
        r"|model identifier is invalid|on-demand throughput|decommissioned"
        r"|model\b.{0,120}(does not exist|been (retired|deprecated|shut down))",
    ),
    (
        "wrong_path",
        (404,),
        r"^\w* (404 )?(page |file |resource )?not found\W*$|^ \s*<(!doctype|html)"
        r"|(invalid|unknown request) url\W+(post|get)|no route matched",
    ),
    ("filtered", (400, 403), r"content.(filter|policy)|invalid_prompt|flagged|usage guidelines"),
    ("bad_request", (), r"validationexception|invalid_request|invalid_image"),
)
_STATUSES: dict[int, Fault] = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "unknown_model",
    408: "outage",
    409: "outage",
    410: "unknown_model",
    413: "overflow",
    424: "outage",  # Bedrock's ModelErrorException
    429: "rate_limit",
}
_EXTRAS: dict[Extra, str] = {
    "sampling": r"temperature|top_?p\b",
    "reasoning": r"effort|reasoning.summar|thinking.?(level|config)|encrypted content is not"
    r"|not support thinking|adaptive thinking|thinking.(adaptive.)?display",
    "usage": r"stream_options",
    "pictures": r"image.{0,40}(not |un)supported|(not|n't) support.{0,30}(image|vision)"
    r"|support image input|variant .image_url|not a multimodal",
    "tools": r"(not|n't|endpoints found that) support (tools\b|tool.(use|call)|function.call)"
    r"|(tools|tool.(use|calling)|function.call(ing)?)\W{1,2}(is|are) not (supported|enabled)"
    r"|enable-auto-tool-choice|tools param requires",
    "system": r"(not|n't) support system|system role (is )?not supported"
    r"|instruction is not enabled",
}


class ServiceError(ModelError):
    """An error that the service itself sent. `status` is 0 after HTTP 200."""

    def __init__(
        self, status: int, code: str, message: str, retry_after: str = "", param: str = ""
    ) -> None:
        safe_code = code if re.fullmatch(r"[\w.-]{1,60}", code) else str(status)
        message = log.scrub(message[:2000])
        super().__init__(_fault(status, f"{code} {message}"), message, code=safe_code)
        self.status = status
        self.retry_after = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0
        # llama.cpp refuses pictures with 500, and OpenRouter with 404.
        said = f"{param} {message}"  # OpenAI names a refused effort only in `param`
        named = (extra for extra, words in _EXTRAS.items() if re.search(words, said, re.I))
        self.refuses = next(named, None) if status in (0, 400, 404, 422, 500) else None

    @classmethod
    def of(cls, status: int, body: Any, retry_after: str = "") -> "ServiceError":
        """From an OpenAI-style body: an object, bare or under `error`, a list of one, or text."""
        if isinstance(body, list) and body:
            body = body[0]
        if isinstance(body, dict) and isinstance(body.get("error"), dict):
            body = body["error"]
        if not isinstance(body, dict):
            return cls(status, "", str(body or ""), retry_after)
        code = body.get("code") or body.get("type") or ""
        if not status and isinstance(code, int):
            status = code
        message = body.get("message") or body.get("error") or body.get("detail") or ""
        return cls(status, str(code), str(message), retry_after, str(body.get("param") or ""))


def lost(error: Exception, *, streaming: bool) -> ModelError:
    """The connection failed. Silence is an outage wherever it falls."""
    name = type(error).__name__
    return ModelError("cut" if streaming and "Timeout" not in name else "outage", name, code=name)


def unexpected(what: str) -> ModelError:
    detail = f"The stream has a shape that is not understood ({what})."
    return ModelError("outage", detail, code="unexpected_stream")


def _fault(status: int, words: str) -> Fault:
    for fault, statuses, pattern in _RULES:
        if (not status or status in statuses) and re.search(pattern, words, re.I):
            return fault
    return _STATUSES.get(status, "bad_request" if 300 <= status < 500 else "outage")
