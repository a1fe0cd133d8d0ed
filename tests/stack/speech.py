"""The four speech services. Each refuses what the real one is documented to refuse."""

import base64
import email
from dataclasses import dataclass

CLIP = b"\0\0\0\x1cftypisom" + bytes(100)  # as a voice clip begins
HOSTS = {
    "api.openai.com": "openai",
    "api.x.ai": "xai",
    "generativelanguage.googleapis.com": "gemini",
    "llm.example.com": "compatible",
}
MODELS = {
    "openai": "gpt-transcribe",
    "xai": "grok-voice-transcribe-2.0",
    "gemini": "gemini-3.5-flash-lite",
    "compatible": "whisper-large-v3-turbo",
}
_SIGNATURES = {"m4a": b"ftyp", "mp4": b"ftyp", "webm": b"\x1aE\xdf\xa3", "mp3": b"ID3"}
_SIGNATURES |= {"ogg": b"OggS", "wav": b"WAVE", "flac": b"fLaC"}


@dataclass
class Heard:
    service: str
    model: str
    container: str
    data: bytes


class Refused(Exception):
    pass


def _require(condition, message, status=400):
    if not condition:
        raise Refused(status, message)


class Speech:
    """Create it after the other stand-ins of these hosts: it passes their requests on to them."""

    def __init__(self, internet):
        self.said = "내일 회의는 몇 시야?"
        self.requests = []  # a `Heard` for each well-formed request
        self.error = None  # an HTTP status, or "cut"
        self.finish_reason = "STOP"  # Gemini's
        self.key = None  # any will do unless this is set
        for host in HOSTS:
            internet.hosts[host] = self._wrap(HOSTS[host], internet.hosts.get(host))

    def _wrap(self, service, other):
        def serve(exchange):
            if other and not _is_speech(exchange):
                return other(exchange)
            try:
                return self._serve(service, exchange)
            except Refused as refusal:
                status, message = refusal.args
                status = 400 if (service, status) == ("gemini", 401) else status
                return exchange.respond({"error": {"code": status, "message": message}}, status)

        return serve

    def _serve(self, service, exchange):
        headers = exchange.headers
        key = (headers["x-goog-api-key"] or headers["Authorization"] or "").removeprefix("Bearer ")
        _require(key and key == (self.key or key), f"API key not valid: {key}", 401)
        heard = _read_gemini(exchange) if service == "gemini" else _read_form(service, exchange)
        _require(heard.model == MODELS[service], "model_not_found", 404)
        signature = _SIGNATURES.get(heard.container)
        _require(signature and signature in heard.data[:12], "Unsupported file format")
        _require((service, heard.container) != ("xai", "webm"), "Unsupported file format")
        self.requests.append(heard)
        if self.error == "cut":
            return exchange.cut()
        _require(not self.error, "refused", self.error)
        if service != "gemini":
            return exchange.respond({"text": self.said})
        content = {"role": "model", "parts": [{"text": self.said}]}
        return exchange.respond(
            {"candidates": [{"content": content, "finishReason": self.finish_reason}]}
        )


def _is_speech(exchange):
    if exchange.route.endswith(":generateContent"):
        return b'"audio/' in exchange.body or b'"video/' in exchange.body
    return exchange.route.endswith(("/audio/transcriptions", "/stt"))


def _read_form(service, exchange):
    route = "/v1/stt" if service == "xai" else "/v1/audio/transcriptions"
    _require(exchange.route == route, "no such route", 404)
    _require(service == "xai" or len(exchange.body) <= 25 << 20, "too large", 413)
    head = f"Content-Type: {exchange.headers['Content-Type']}\r\n\r\n".encode()
    form = email.message_from_bytes(head + exchange.body)
    _require(form.is_multipart(), "expected multipart/form-data")
    parts = {p.get_param("name", header="content-disposition"): p for p in form.get_payload()}
    _require(set(parts) == {"model", "file"}, "unknown or missing parameter")
    _require(service != "xai" or list(parts)[-1] == "file", "the file must be the last field")
    suffix = parts["file"].get_filename().rpartition(".")[2]
    return Heard(
        service, parts["model"].get_payload(), suffix, parts["file"].get_payload(decode=True)
    )


def _read_gemini(exchange):
    model, _, method = exchange.route.rsplit("/", 1)[1].partition(":")
    _require(method == "generateContent", "no such method", 404)
    _require(len(exchange.body) <= 20_000_000, "Request payload size exceeds the limit")
    _require(int(exchange.headers["X-Server-Timeout"] or 10) >= 10, "Minimum deadline is 10s.")
    (inline,) = [
        p["inlineData"] for p in exchange.json()["contents"][0]["parts"] if "inlineData" in p
    ]
    media_type = inline.get("mimeType") or inline["mime_type"]
    return Heard(
        "gemini", model, media_type.split("/")[1], base64.urlsafe_b64decode(inline["data"])
    )
