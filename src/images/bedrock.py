"""Stability's models on Bedrock, in `BEDROCK_IMAGE_REGION`."""

import base64
import json
import re
from fnmatch import fnmatchcase
from typing import Any

from src.config import Settings
from src.core.model import ModelError
from src.images.request import DrawingError, ImageRequest, Retiring
from src.runtime import log, net
from src.runtime.deadline import Deadline

NAME = "Bedrock"
CREDENTIALS = "the AWS credentials, and their access to the model"
DEFAULT_MODEL = "stability.stable-image-core-v1:1"
# What may replace it, the cheapest first. They all take the same request.
FAMILIES = ("stability.stable-image-core-*", "stability.sd3*", "stability.stable-image-ultra-*")
PROMPT_STYLE = (
    "Write in English only: the subject, then short phrases for medium, style, light and "
    "composition. Put what to leave out in negative_prompt. Lettering comes out poorly."
)
EDITS = False
_RATIOS = ("1:1", "16:9", "9:16", "21:9", "9:21", "2:3", "3:2", "4:5", "5:4")


def max_references(model: str) -> int:
    return 0


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    """Only a call tells whether an account may still use a Legacy model. A refusal is free."""
    try:
        return _invoke(settings, request.model, request)
    except ModelError as error:
        if settings.image_model or error.fault != "unknown_model":
            raise
        refused = f"The account cannot use this model ({str(error)[:300]})."
    if not (successor := _successor(_listed(settings))):
        raise DrawingError(f"{refused} {_no_successor(settings)}")
    log.info("image.successor", model=successor)
    deadline.check()
    return _invoke(settings, successor, request)


def check(settings: Settings, model: str, deadline: Deadline) -> str | None:
    listed = _listed(settings)
    # An inference profile or an ARN ends with its model's id.
    own = next((each for each in listed if model.endswith(each["modelId"])), None)
    if own and _is_active(own):
        return None
    if not settings.image_model and (successor := _successor(listed)):
        return f"{successor} draws if the account cannot use that"
    advice = (
        "Set IMAGE_MODEL to an active one." if settings.image_model else _no_successor(settings)
    )
    if not own:
        raise DrawingError(f"The model is unknown or retired in BEDROCK_IMAGE_REGION. {advice}")
    day = own["modelLifecycle"].get("endOfLifeTime")
    end = f", until {day:%Y-%m-%d}" if day else ""
    raise Retiring(f"It is Legacy: only an account that has used it lately can draw{end}. {advice}")


def _invoke(settings: Settings, model: str, request: ImageRequest) -> bytes:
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
            modelId=model,
            body=json.dumps(body),
            contentType="application/json",
            accept="application/json",
        )
    result = json.load(response["body"])
    if reason := next(filter(None, result.get("finish_reasons", ())), None):
        raise DrawingError.filtered(reason)
    return base64.b64decode(result["images"][0])


def _listed(settings: Settings) -> list[dict[str, Any]]:
    """The region's picture models. Nothing has been drawn, so no failure here costs anything."""
    from src.providers.bedrock_errors import translated

    try:
        with translated():
            client = net.aws("bedrock", settings.bedrock_image_region, timeout=10)
            return list(client.list_foundation_models(byOutputModality="IMAGE")["modelSummaries"])
    except ModelError as error:
        raise DrawingError(
            f"Bedrock did not list its models ({error.code}). Check the AWS credentials and "
            "their right to bedrock:ListFoundationModels."
        ) from None


def _successor(listed: list[dict[str, Any]]) -> str | None:
    """The newest active model of the first family that has one."""
    usable: list[str] = [
        each["modelId"]
        for each in listed
        if _is_active(each)
        and each["modelId"] != DEFAULT_MODEL
        and "TEXT" in each.get("inputModalities", ())
        and "ON_DEMAND" in each.get("inferenceTypesSupported", ())
    ]
    usable.sort(key=_version, reverse=True)
    return next((id for family in FAMILIES for id in usable if fnmatchcase(id, family)), None)


def _version(model: str) -> tuple[list[int], ...]:
    """`sd3-5-large-v1:0` is 3.5, and then 1.0."""
    return tuple(list(map(int, re.findall(r"\d+", part))) for part in model.split("-v"))


def _is_active(model: dict[str, Any]) -> bool:
    return bool(model.get("modelLifecycle", {}).get("status") != "LEGACY")


def _no_successor(settings: Settings) -> str:
    return (
        f"Bedrock lists no active Stable Image or SD3 model in {settings.bedrock_image_region}. "
        "Set IMAGE_PROVIDER to another service, or BEDROCK_IMAGE_REGION to a region that has one."
    )
