"""The five drawing services. Each refuses what the real one is documented to refuse."""

import base64
import email
import fnmatch
import io
import re
import select
import threading
import time
import zipfile
from dataclasses import dataclass, field
from urllib.parse import unquote

from PIL import Image

HOSTS = {
    "api.openai.com": "openai",
    "api.x.ai": "xai",
    "generativelanguage.googleapis.com": "gemini",
    "bedrock-runtime.*.amazonaws.com": "bedrock",
    "bedrock.*.amazonaws.com": "bedrock",
    "image.novelai.net": "novelai",
}
MODELS = {
    "openai": {"gpt-image-2.6-flare", "gpt-image-2.6-sunburst"},
    "xai": {"grok-imagine-image-2.0", "grok-imagine-image"},
    "gemini": {"gemini-3.1-flash-image"},
    "novelai": {"nai-diffusion-4-5-full", "nai-diffusion-4-5-curated", "nai-diffusion-5-full"},
}
STABILITY = (
    "stability.stable-image-core-v1:1",
    "stability.stable-image-ultra-v1:1",
    "stability.sd3-5-large-v1:0",
    "stability.stable-image-inpaint-v1:0",
)
_CLOSED = (
    "Access denied. This Model is marked by provider as Legacy and you have not been actively "
    "using the model in the last 30 days. Please upgrade to an active model on Amazon Bedrock"
)
_COMMON_RATIOS = {None, "1:1", "16:9", "9:16", "2:3", "3:2"}
_OURS = re.compile(r"/images/|/ai/generate-image|Modality=IMAGE|/invoke$|/models/[^/]*image")


def picture(size=(64, 64), color="orange", format="PNG", mode="RGB", **options):
    buffer = io.BytesIO()
    Image.new(mode, size, color).save(buffer, format, **options)
    return buffer.getvalue()


def openai_takes(size):
    short, long = sorted(map(int, size.split("x")))
    fits = long <= min(3840, 3 * short) and 655_360 <= short * long <= 8_294_400
    return fits and short % 16 == long % 16 == 0


@dataclass
class Drawn:
    service: str
    model: str
    prompt: str
    body: dict
    pictures: list = field(default_factory=list)  # the references, opened


class Refused(Exception):
    pass


def _require(condition, message, status=400):
    if not condition:
        raise Refused(status, message)


def _open(encoded):
    # Gemini's SDK uses the URL alphabet; this call takes both.
    return Image.open(io.BytesIO(base64.urlsafe_b64decode(encoded)))


class Drawing:
    """Create it after the text models' stand-ins: it passes their routes on to them."""

    def __init__(self, internet):
        self.requests = []  # a `Drawn` for each well-formed request to draw
        self.delay = 0.0
        self.error = None  # an HTTP status, "filtered", "cut" or "hang"
        self.hanging, self.hung_up = threading.Event(), threading.Event()
        # A model past its end is not here. A Legacy one serves only an account that is using it.
        self.bedrock = dict.fromkeys(STABILITY, "ACTIVE")
        self.in_use = set()
        self.listing_error = None  # an HTTP status
        self.keys = {}  # by service; any key will do for one that is not here
        ours = {host: self._wrap(host, internet.hosts) for host in HOSTS}
        # First, since the first pattern that matches serves a request.
        internet.hosts = ours | {k: v for k, v in internet.hosts.items() if k not in ours}

    def _wrap(self, host, hosts):
        others = dict(hosts)

        def serve(exchange):
            matches = [v for k, v in others.items() if fnmatch.fnmatch(exchange.host, k)]
            if matches and not _OURS.search(exchange.path):
                return matches[0](exchange)
            try:
                return self._serve(HOSTS[host], exchange)
            except Refused as refusal:
                return _refuse(HOSTS[host], exchange, *refusal.args)

        return serve

    def _serve(self, service, exchange):
        headers = exchange.headers
        key = (headers["x-goog-api-key"] or headers["Authorization"] or "").removeprefix("Bearer ")
        _require(key and key == self.keys.get(service, key), f"API key not valid: {key}", 401)
        _require(int(headers["X-Server-Timeout"] or 10) >= 10, "Minimum allowed deadline is 10s.")
        if exchange.command == "GET" and service == "bedrock":
            return exchange.respond({"modelSummaries": self._summaries(exchange)})
        if exchange.command == "GET":
            model = unquote(exchange.route.rsplit("/", 1)[1])
            _require(model in MODELS[service], "model_not_found", 404)
            return exchange.respond({"id": model, "name": model})
        drawn = _READERS[service](exchange)
        if service == "bedrock":
            status = self.bedrock.get(drawn.model)
            _require(status, "This model version has reached the end of its life.", 404)
            _require(status == "ACTIVE" or drawn.model in self.in_use, _CLOSED, 404)
            _require("inpaint" not in drawn.model, "image: field required")
        else:
            _require(drawn.model in MODELS[service], "model_not_found", 404)
        _require(drawn.prompt.strip(), "the prompt is empty")
        self.requests.append(drawn)
        color = (len(self.requests), 120, 200)
        time.sleep(self.delay)
        if self.error == "hang":
            self.hanging.set()
            if select.select([exchange.connection], [], [], 60)[0]:
                self.hung_up.set()
        if self.error in ("cut", "hang"):
            return exchange.cut()
        _require(self.error in (None, "filtered"), "refused", self.error)
        data = picture(color=color, format="JPEG" if service == "xai" else "PNG")
        return exchange.respond(_filtered(service) if self.error else _reply(service, data))

    def _summaries(self, exchange):
        _require(not self.listing_error, "refused", self.listing_error)
        ends = {"LEGACY": {"endOfLifeTime": "2027-05-09T12:00:00Z"}, "ACTIVE": {}}
        return [
            {
                "modelId": model,
                "inputModalities": ["TEXT", "IMAGE"],
                "outputModalities": ["IMAGE"],
                "inferenceTypesSupported": ["ON_DEMAND"],
                "modelLifecycle": {"status": status, **ends[status]},
            }
            for model, status in self.bedrock.items()
            if ".us-west-2." in exchange.host
        ]


def _refuse(service, exchange, status, message):
    if service == "gemini" and status == 401:
        status = 400
    body = {
        "openai": {"error": {"message": message, "type": "invalid_request_error", "code": None}},
        "xai": {"code": "error", "error": message},
        "gemini": {"error": {"code": status, "message": message, "status": "ERROR"}},
    }.get(service, {"message": message})
    exchange.respond(body, status)


def _reply(service, data):
    encoded = base64.b64encode(data).decode()
    if service == "novelai":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("image_0.png", data)
        return buffer.getvalue()
    parts = [{"text": "Here."}, {"inlineData": {"mimeType": "image/png", "data": encoded}}]
    return {
        "gemini": {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]},
        "bedrock": {"images": [encoded], "seeds": [1], "finish_reasons": [None]},
    }.get(service, {"created": 1, "data": [{"b64_json": encoded}]})


def _filtered(service):
    _require(service not in ("openai", "novelai"), "rejected by the safety system")
    return {
        "xai": {"data": [{"respect_moderation": False}]},
        "gemini": {"candidates": [{"finishReason": "IMAGE_SAFETY"}]},
        "bedrock": {"seeds": [1], "finish_reasons": ["Filter reason: prompt"]},
    }[service]


def _read_openai(exchange):
    pictures = []
    if exchange.route == "/v1/images/edits":
        head = f"Content-Type: {exchange.headers['Content-Type']}\r\n\r\n".encode()
        body = {}
        for part in email.message_from_bytes(head + exchange.body).get_payload():
            data = part.get_payload(decode=True)
            if part.get_filename():
                pictures.append(Image.open(io.BytesIO(data)))
                _require(part.get_content_type() == pictures[-1].get_format_mimetype(), "bad type")
            else:
                body[part.get_param("name", header="content-disposition")] = data.decode()
        _require(1 <= len(pictures) <= 16, "1 to 16 images")
    else:
        _require(exchange.route == "/v1/images/generations", "no such route", 404)
        body = exchange.json()
    _require(not {"response_format", "style", "input_fidelity"} & set(body), "unknown parameter")
    _require("size" not in body or openai_takes(body["size"]), "invalid size")
    return Drawn("openai", body.get("model"), body["prompt"], body, pictures)


def _read_xai(exchange):
    _require(exchange.headers["Content-Type"] == "application/json", "expected JSON", 415)
    body = exchange.json()
    sources = [body["image"]] if "image" in body else body.get("images", [])
    _require(exchange.route == f"/v1/images/{'edits' if sources else 'generations'}", "bad route")
    _require(not {"size", "seed", "mask"} & set(body), "unknown parameter")
    _require(body.get("response_format") == "b64_json", "this stand-in serves no links")
    _require(body.get("aspect_ratio") in _COMMON_RATIOS | {"4:3", "3:4", "2:1", "1:2"}, "bad ratio")
    _require(all(each["type"] == "image_url" for each in sources), "bad image")
    pictures = [_open(each["url"].split(";base64,")[1]) for each in sources]
    return Drawn("xai", body["model"], body["prompt"], body, pictures)


def _read_gemini(exchange):
    model, _, method = exchange.route.rsplit("/", 1)[1].partition(":")
    _require(method == "generateContent", "no such method", 404)
    body = exchange.json()
    ratio = body["generationConfig"].get("imageConfig", {}).get("aspectRatio")
    _require(ratio in _COMMON_RATIOS | {"3:4", "4:3", "4:5", "5:4", "21:9"}, "bad ratio")
    parts = body["contents"][0]["parts"]
    pictures = [_open(part["inlineData"]["data"]) for part in parts if "inlineData" in part]
    return Drawn("gemini", model, "".join(part.get("text", "") for part in parts), body, pictures)


def _read_bedrock(exchange):
    _require(".us-west-2." in exchange.host, "The provided model identifier is invalid.")
    body = exchange.json()
    known = {"prompt", "negative_prompt", "aspect_ratio", "seed", "output_format"}
    _require(set(body) <= known and len(body["prompt"]) <= 10_000, "malformed input")
    _require(body.get("aspect_ratio") in _COMMON_RATIOS | {"21:9", "9:21", "4:5", "5:4"}, "ratio")
    return Drawn("bedrock", unquote(exchange.route.split("/")[2]), body["prompt"], body)


def _read_novelai(exchange):
    body = exchange.json()
    given = body["parameters"]
    _require(body["action"] == "generate", "bad action")
    _require(all(given[e] % 64 == 0 < given[e] <= 1600 for e in ("width", "height")), "bad size")
    _require(given["v4_prompt"]["caption"]["base_caption"] == body["input"], "bad v4_prompt")
    lists = [value for name, value in given.items() if name.startswith("director_reference_")]
    pictures = [_open(each) for each in given.get("director_reference_images", ())]
    if lists:
        _require("4-5" in body["model"], "Precise Reference needs V4.5")
        _require([len(each) for each in lists] == [len(pictures)] * 5, "five parallel lists")
        shapes = {(each.format, each.mode, each.size) for each in pictures}
        _require(shapes == {("PNG", "RGB", (1024, 1536))}, "bad reference")
    return Drawn("novelai", body["model"], body["input"], body, pictures)


_READERS = {
    "openai": _read_openai,
    "xai": _read_xai,
    "gemini": _read_gemini,
    "bedrock": _read_bedrock,
    "novelai": _read_novelai,
}
