"""Stability's models on Bedrock, in `BEDROCK_IMAGE_REGION`."""

import base64
import contextlib
import json
from collections.abc import Iterator

from src.config import Settings
from src.images.request import DRAW_SECONDS, DrawingError, ImageRequest
from src.runtime import net
from src.runtime.deadline import Deadline

NAME = "Bedrock"
DEFAULT_MODEL = "stability.stable-image-core-v1:1"
PROMPT_STYLE = (
    "Write in English only: the subject, then short phrases for medium, style, light and "
    "composition. Put what to leave out in negative_prompt. Lettering comes out poorly."
)
EDITS = False
_RATIOS = ("1:1", "16:9", "9:16", "21:9", "9:21", "2:3", "3:2", "4:5", "5:4")


def max_references(model: str) -> int:
    return 0


def draw(settings: Settings, order: ImageRequest, deadline: Deadline) -> bytes:
    body = {"prompt": order.prompt, "output_format": "png"}
    if order.shape:
        body["aspect_ratio"] = order.shape.nearest(_RATIOS)
    if order.negative:
        body["negative_prompt"] = order.negative
    with _refusals():
        client = net.aws("bedrock-runtime", settings.bedrock_image_region, timeout=DRAW_SECONDS)
        response = client.invoke_model(
            modelId=order.model,
            body=json.dumps(body),
            contentType="application/json",
            accept="application/json",
        )
    reply = json.load(response["body"])
    if reason := next(filter(None, reply.get("finish_reasons", ())), None):
        raise DrawingError.filtered(reason)
    return base64.b64decode(reply["images"][0])


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    with _refusals():
        client = net.aws("bedrock", settings.bedrock_image_region, timeout=10)
        client.get_foundation_model(modelIdentifier=model)


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    from botocore.exceptions import ClientError, CredentialRetrievalError, NoCredentialsError

    try:
        yield
    except (NoCredentialsError, CredentialRetrievalError):
        raise DrawingError("No AWS credentials were found: sign in to AWS.") from None
    except ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        detail = error.response["Error"].get("Message", "")
        if status == 404 or "model identifier is invalid" in detail:
            raise DrawingError(
                "The model is unknown or retired: check IMAGE_MODEL and BEDROCK_IMAGE_REGION."
            ) from None
        # A 403 spells out the account and the role.
        detail = error.response["Error"].get("Code", "") if status == 403 else detail
        raise DrawingError.refused(status, detail, "the AWS role's access to the model") from None
