"""NovelAI Diffusion, with Precise Reference."""

import base64
import io
import math
import random
import re
from typing import Any

from msgspec.structs import replace

from src.config import Settings
from src.images.prepare import letterbox
from src.images.request import ImageRequest, Reference, Shape
from src.providers.faults import ServiceError
from src.runtime import net
from src.runtime.deadline import Deadline

NAME = "NovelAI"
CREDENTIALS = "NOVELAI_API_KEY"
DEFAULT_MODEL = "nai-diffusion-4-5-full"
PROMPT_STYLE = (
    "Write English Danbooru tags with commas, not sentences: the count (1girl, 2boys, no humans), "
    "then each known character as `name (series)`, hair and eyes, every piece of the outfit, "
    "pose, expression, background and style. A character's name alone does not fix the outfit, so "
    "always tag it. {tag} strengthens and [tag] weakens. A reference lends its character, its "
    "style or both to a new picture; nothing is edited in place, so tag the whole scene again."
)
EDITS = False
_MAX_EDGE, _MAX_STEPS = 1600, 50
_REFERENCE_SIZE = (1024, 1536)
# `qualityToggle` and `ucPreset` only record the choice: the client has to add these words.
_QUALITY = "very aesthetic, masterpiece, no text"
_UNDESIRED = (
    "lowres, artistic error, scan artifacts, worst quality, bad quality, jpeg artifacts, "
    "multiple views, very displeasing, too many watermarks, negative space, blank page"
)


def max_references(model: str) -> int:
    return 3 if model.startswith("nai-diffusion-4-5") else 0


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    import zipfile

    request = _with_presets(request)
    body = {
        "action": "generate",
        "input": request.prompt,
        "model": request.model,
        "parameters": _parameters(request),
    }
    response = net.http().post(
        f"{settings.novelai_base_url.rstrip('/')}/ai/generate-image",
        json=body,
        headers={"Authorization": f"Bearer {settings.novelai_api_key}"},
        timeout=deadline.remaining(),
    )
    if not response.is_success:
        raise ServiceError(response.status_code, "", response.text)
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return archive.read(archive.namelist()[0])


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    """Nothing to try: the one call that is known here costs credit."""


def size(shape: Shape) -> tuple[int, int]:
    """The nearest size that the service takes; for a bare ratio, within a megapixel."""
    pixels = min(shape.pixels or 1024**2, _MAX_EDGE**2 / max(shape.ratio, 1 / shape.ratio))
    width, height = math.sqrt(pixels * shape.ratio), math.sqrt(pixels / shape.ratio)
    return max(64, int(width + 0.01) // 64 * 64), max(64, int(height + 0.01) // 64 * 64)


def _with_presets(request: ImageRequest) -> ImageRequest:
    """Without any tag that the request already has or that would contradict it."""
    said = f"{request.prompt}, {request.negative}".lower()
    quality, undesired = (
        [tag for tag in preset.split(", ") if tag not in said] for preset in (_QUALITY, _UNDESIRED)
    )
    if re.search(r"\btext\b", request.prompt, re.IGNORECASE):  # lettering comes last in a prompt
        tags = [*(tag for tag in quality if tag != "no text"), request.prompt]
    else:
        tags = [request.prompt, *quality]
    negative = ", ".join(filter(None, [request.negative, *undesired]))
    return replace(request, prompt=", ".join(tags), negative=negative)


def _parameters(request: ImageRequest) -> dict[str, Any]:
    width, height = size(request.shape) if request.shape else (832, 1216)
    parameters: dict[str, Any] = {
        "params_version": 3,
        "width": width,
        "height": height,
        "steps": min(request.steps or 23, _MAX_STEPS),
        "scale": 5.0,
        "sampler": "k_euler_ancestral",
        "noise_schedule": "karras",
        "n_samples": 1,
        "ucPreset": 1,
        "qualityToggle": True,
        "seed": random.randrange(10**9),
        "negative_prompt": request.negative,
    }
    if not request.model.endswith("-3"):
        parameters["v4_prompt"] = _caption(request.prompt, use_coords=False, use_order=True)
        parameters["v4_negative_prompt"] = _caption(request.negative, legacy_uc=False)
    rows = [_precise(reference) for reference in request.references]
    for name in rows[0] if rows else ():
        parameters[f"director_reference_{name}"] = [row[name] for row in rows]
    return parameters


def _precise(reference: Reference) -> dict[str, object]:
    return {
        "images": base64.b64encode(letterbox(reference.image, _REFERENCE_SIZE)).decode(),
        "descriptions": _caption(reference.type, legacy_uc=False),
        "strength_values": reference.strength,
        "secondary_strength_values": round(1 - reference.fidelity, 2),
        "information_extracted": 1.0,
    }


def _caption(text: str, **flags: bool) -> dict[str, object]:
    return {"caption": {"base_caption": text, "char_captions": []}, **flags}
