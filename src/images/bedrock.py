"""Stability's models on Bedrock, in `BEDROCK_IMAGE_REGION`."""

import base64
import json

from src.config import Settings
from src.images.request import DrawingError, ImageRequest
from src.runtime import net
from src.runtime.deadline import Deadline

NAME = "Bedrock"
CREDENTIALS = "the AWS credentials, and their access to the model"
DEFAULT_MODEL = "stability.stable-image-core-v1:1"
PROMPT_STYLE = (
    "Write in English only: the subject, then short phrases for medium, style, light and "
    "composition. Put what to leave out in negative_prompt. Lettering comes out poorly."
)
EDITS = False
_RATIOS = ("1:1", "16:9", "9:16", "21:9", "9:21", "2:3", "3:2", "4:5", "5:4")


def max_references(model: str) -> int:
    return 0


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    from src.providers.bedrock_errors import translated

    body = {"prompt": request.prompt, "output_format": "png"}
    if request.shape:
        body["aspect_ratio"] = request.shape.nearest(_RATIOS)
    if request.negative:
        body["negative_prompt"] = request.negative
    with translated():
        region, timeout = settings.bedrock_image_region, settings.timings.drawing
        client = net.aws("bedrock-runtime", region, timeout=timeout)
        response = client.invoke_model(
            modelId=request.model,
            body=json.dumps(body),
            contentType="application/json",
            accept="application/json",
        )
    result = json.load(response["body"])
    if reason := next(filter(None, result.get("finish_reasons", ())), None):
        raise DrawingError.filtered(reason)
    return base64.b64decode(result["images"][0])


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    from src.providers.bedrock_errors import translated

    with translated():
        client = net.aws("bedrock", settings.bedrock_image_region, timeout=10)
        details = client.get_foundation_model(modelIdentifier=model)["modelDetails"]
    lifecycle = details.get("modelLifecycle", {})
    if lifecycle.get("status") == "LEGACY":
        end = f", and it ends on {day:%Y-%m-%d}" if (day := lifecycle.get("endOfLifeTime")) else ""
        raise DrawingError(f"The model is Legacy: only accounts that use it already can draw{end}.")
