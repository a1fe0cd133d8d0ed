"""Gemini's image models, which answer `generate_content` with a picture."""

from src.config import Settings
from src.images.request import DrawingError, ImageRequest
from src.runtime.deadline import Deadline

NAME = "Gemini"
CREDENTIALS = "GEMINI_API_KEY"
DEFAULT_MODEL = "gemini-3.1-flash-image"
PROMPT_STYLE = (
    "Describe the scene as a short paragraph, not as keywords; camera and lighting terms help. "
    "Quote any lettering exactly. For an edit, say what changes and what must stay."
)
EDITS = True
_RATIOS = ("1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9")


def max_references(model: str) -> int:
    return 4  # they travel inside the request


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    from google.genai import types

    from src.providers.gemini_client import call_options, client_for_gemini, translated

    parts = [
        types.Part.from_bytes(data=each.image.data, mime_type=each.image.media_type)
        for each in request.references
    ]
    config = types.GenerateContentConfig(
        response_modalities=["TEXT", "IMAGE"],
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        http_options=call_options(request.model, deadline),
    )
    if request.shape:
        config.image_config = types.ImageConfig(aspect_ratio=request.shape.nearest(_RATIOS))
    content = types.Content(role="user", parts=[*parts, types.Part(text=request.prose)])
    models = client_for_gemini(settings.gemini_api_key).models
    with translated():
        response = models.generate_content(model=request.model, contents=content, config=config)
    final = [part for part in response.parts or () if not part.thought]  # thoughts hold drafts
    for part in reversed(final):
        if part.inline_data and part.inline_data.data:
            return part.inline_data.data
    reasons = [each.finish_reason for each in response.candidates or ()]
    blocked = response.prompt_feedback.block_reason if response.prompt_feedback else None
    said = [each.name for each in (blocked, *reasons) if each] + [p.text for p in final if p.text]
    raise DrawingError.filtered(": ".join(said) or "no reason given")


def check(settings: Settings, model: str, deadline: Deadline) -> None:
    from google.genai import types

    from src.providers.gemini_client import call_options, client_for_gemini, translated

    models = client_for_gemini(settings.gemini_api_key).models
    with translated():
        models.get(
            model=model, config=types.GetModelConfig(http_options=call_options(model, deadline))
        )
