"""OpenAI's GPT Image models."""

import base64
import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from src.config import Settings
from src.images.request import ImageRequest, Shape
from src.runtime.deadline import Deadline

if TYPE_CHECKING:
    from openai import OpenAI

NAME = "OpenAI"
CREDENTIALS = "OPENAI_API_KEY"
DEFAULT_MODEL = "gpt-image-2.6-flare"
PROMPT_STYLE = (
    "Write full sentences: subject, setting, style, light, composition. Quote any lettering "
    "exactly. For an edit, say what changes and what must stay."
)
EDITS = True
# A little inside the service's 655,360 to 8,294,400, since edges are rounded to 16.
_MIN_PIXELS, _MAX_PIXELS, _MAX_EDGE = 690_000, 8_294_400, 3840


def max_references(model: str) -> int:
    return 16


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    body: dict[str, Any] = {"model": request.model, "prompt": request.prose}
    if request.shape:
        body["size"] = size(request.shape)
    files = [
        (f"{number}.{each.image.media_type.split('/')[1]}", each.image.data, each.image.media_type)
        for number, each in enumerate(request.references, 1)
    ]
    if files and "sunburst" in request.model:
        body["store"] = False  # the one model whose edits may be kept by default
    with connect(settings.openai_base_url, settings.openai_api_key, deadline) as client:
        images = client.images
        response = images.edit(image=files, **body) if files else images.generate(**body)
    return base64.b64decode(response.data[0].b64_json)


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    with connect(settings.openai_base_url, settings.openai_api_key, deadline) as client:
        client.models.retrieve(model)


def size(shape: Shape) -> str:
    """The nearest size that the service takes."""
    stretch = min(3, max(shape.ratio, 1 / shape.ratio))
    pixels = shape.pixels or (1024**2 if stretch == 1 else 1536**2 / stretch)
    pixels = min(max(pixels, _MIN_PIXELS), _MAX_PIXELS, _MAX_EDGE**2 / stretch)
    short = int(math.sqrt(pixels / stretch) + 0.01) // 16 * 16
    long = min(int(math.sqrt(pixels * stretch) + 0.01) // 16 * 16, 3 * short)
    if long * short < 655_360:
        short += 16
    return f"{long}x{short}" if shape.ratio >= 1 else f"{short}x{long}"


@contextlib.contextmanager
def connect(base_url: str, key: str, deadline: Deadline) -> Iterator["OpenAI"]:
    from src.providers.openai_client import client_for_openai, translated

    with translated():
        yield client_for_openai(base_url, key).with_options(timeout=deadline.remaining())
