"""xAI's Grok Imagine: OpenAI's routes, but ratios instead of sizes, and edits as JSON."""

import base64
from typing import Any

from src.config import XAI_BASE_URL, Settings
from src.images.openai import connect
from src.images.request import DrawingError, ImageRequest
from src.providers.prompt import data_url
from src.runtime.deadline import Deadline

NAME = "xAI"
CREDENTIALS = "XAI_API_KEY"
DEFAULT_MODEL = "grok-imagine-image-2.0"
PROMPT_STYLE = (
    "Write a few plain sentences, the subject first, then setting, style and mood. "
    "For an edit, say only what changes."
)
EDITS = True
_RATIOS = ("1:1", "16:9", "9:16", "4:3", "3:4", "3:2", "2:3", "2:1", "1:2")


def max_references(model: str) -> int:
    return 3


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    body: dict[str, Any] = {
        "model": request.model,
        "prompt": request.prose,
        "response_format": "b64_json",
    }
    if request.shape:
        body["aspect_ratio"] = request.shape.nearest(_RATIOS)
    sources = [{"type": "image_url", "url": data_url(each.image)} for each in request.references]
    if sources:
        body |= {"image": sources[0]} if len(sources) == 1 else {"images": sources}
    with connect(XAI_BASE_URL, settings.xai_api_key, deadline) as client:
        response: Any = client.post(
            "/images/edits" if sources else "/images/generations", body=body, cast_to=object
        )
    picture = response["data"][0]
    if picture.get("respect_moderation") is False:
        raise DrawingError.filtered("moderation")
    return base64.b64decode(picture["b64_json"])


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    with connect(XAI_BASE_URL, settings.xai_api_key, deadline) as client:
        client.models.retrieve(model)
