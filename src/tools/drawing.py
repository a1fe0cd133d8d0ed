"""Draws a picture and shares it, paying for it at most once."""

import zlib
from typing import Annotated

from msgspec import Meta, Struct

from src import images
from src.core.files import FileError, Upload
from src.documents.pictures import load_picture
from src.images.prepare import extension
from src.images.request import DrawingError, ImageRequest, Reference, Shape
from src.runtime.timings import Timings
from src.store.preferences import ReferenceType, SavedReference
from src.store.spending import OverBudget
from src.tools.attachments import find_files
from src.tools.context import ToolContext
from src.tools.registry import ToolError, tool

MAX_PROMPT_CHARS = 6000
MAX_ALT_CHARS = 1000
_PAID_IN_VAIN = "pictures paid for and not delivered"
_DO_NOT_RETRY = "It may have been charged, so no more drawing is possible in this turn. Say so."


class Source(Struct, frozen=True, forbid_unknown_fields=True):
    file: Annotated[str, Meta(description="The name or id of a picture in this conversation")]
    type: Annotated[ReferenceType, Meta(description="What to take from it")] = "character&style"
    fidelity: Annotated[float, Meta(ge=0, le=1, description="NovelAI only")] = 1.0
    strength: Annotated[float, Meta(ge=0, le=1, description="NovelAI only")] = 1.0


def _hint(context: ToolContext) -> str:
    service, room = images.service(context.settings), _room(context)
    lines = [f"The service is {service.NAME}. {service.PROMPT_STYLE}"]
    if not room:
        lines.append("It cannot edit pictures or use references: describe the whole picture anew.")
    else:
        use = "To edit a picture or build on it" if service.EDITS else "To borrow from a picture"
        lines.append(f"{use}, your own included, name it in `references` (up to {room}).")
        if saved := [each.label for each in context.preferences.references]:
            lines.append(f"Saved references are added by default: {', '.join(saved)}.")
    return "\n".join(lines)


@tool(
    effect="repeatable",
    timeout=Timings().drawing + 50,  # with the references' download and the upload
    offered=lambda context: context.settings.can_call(context.settings.image_provider),
    hint=_hint,
)
def generate_image(
    context: ToolContext,
    prompt: Annotated[str, Meta(max_length=MAX_PROMPT_CHARS)],
    alt_text: Annotated[str, "One sentence for screen readers, in the asker's language"] = "",
    aspect_ratio: Annotated[str, "Such as 1:1, 16:9 or 2:3. Only if the request implies one"] = "",
    negative_prompt: Annotated[str, "What to leave out"] = "",
    references: tuple[Source, ...] = (),
    use_saved_references: bool = True,
) -> str:
    """Draw one picture and post it in the conversation. Then write a short caption, no link."""
    if not prompt.strip():
        raise ToolError("The prompt is empty.")
    preferences, room = context.preferences, _room(context)
    named = _named(context, references)
    saved = preferences.references if use_saved_references else ()
    saved = tuple(each for each in saved if each.file not in {other.file for other in named})
    used, unused = (*named, *saved)[:room], (*named, *saved)[room:]
    # An edit keeps its picture's shape rather than the standing one.
    is_edit = named and images.service(context.settings).EDITS
    shape = aspect_ratio or (None if is_edit else preferences.image_size)
    drawn = False

    def make() -> Upload:
        nonlocal drawn
        request = ImageRequest(
            model=images.model(context.settings),
            prompt=_join(preferences.image_prefix, prompt),
            negative=_join(preferences.image_negative, negative_prompt),
            shape=Shape.parse(shape) if shape else None,
            steps=preferences.image_steps,
            references=tuple(_load(context, each) for each in used),
        )
        data = _draw(context, request)
        drawn = True
        name = f"image-{zlib.crc32(data):08x}.{extension(data)}"  # its own, to be edited by
        return Upload(name, data, (alt_text or prompt)[:MAX_ALT_CHARS])

    try:
        posted = context.files.share(context.call, make, context.deadline)
    except DrawingError as error:
        advice = _DO_NOT_RETRY if error.maybe_charged else ""
        raise ToolError(
            f"No picture from {images.describe(context.settings)}. {error} {advice}"
        ) from None
    except Exception as error:
        if not drawn:
            raise
        context.counts.add(_PAID_IN_VAIN)
        cause = str(error) if isinstance(error, FileError) else f"({type(error).__name__})"
        raise ToolError(f"The picture could not be posted. {cause} {_DO_NOT_RETRY}") from None
    result = f"Posted as {posted.name}. The asker sees it already."
    if unused:
        labels = ", ".join(each.label for each in unused)
        result += f" This model takes {room} references, so these saved ones went unused: {labels}."
    return result


def _room(context: ToolContext) -> int:
    return images.service(context.settings).max_references(images.model(context.settings))


def _join(standing: str | None, given: str) -> str:
    return ", ".join(part for each in (standing, given) if (part := (each or "").strip(", \n")))


def _named(context: ToolContext, sources: tuple[Source, ...]) -> list[SavedReference]:
    if len(sources) > (room := _room(context)):
        can = f"takes at most {room} references" if room else "cannot edit or use references"
        raise ToolError(f"Nothing was drawn: {images.describe(context.settings)} {can}.")
    return [
        SavedReference(file.id, file.name, source.type, source.fidelity, source.strength)
        for source in sources
        for file in find_files(context, [source.file])
    ]


def _load(context: ToolContext, source: SavedReference) -> Reference:
    limit = context.settings.max_doc_bytes
    try:
        prepared = load_picture(context.files, source.file, source.label, limit, context.deadline)
    except FileError as error:
        raise ToolError(f"Nothing was drawn: reference {source.label!r} failed. {error}") from None
    return Reference(prepared.images[0], source.type, source.fidelity, source.strength)


def _draw(context: ToolContext, request: ImageRequest) -> bytes:
    if context.counts[_PAID_IN_VAIN]:
        raise ToolError(f"Not drawn: an earlier picture did not arrive. {_DO_NOT_RETRY}")
    context.deadline.check()
    try:
        context.spending.take_image()
    except OverBudget as error:
        raise ToolError(f"Not drawn: for this person's pictures, {error}.") from None
    try:
        return images.draw(context.settings, request, context.deadline)
    except DrawingError as error:
        if error.maybe_charged:
            context.counts.add(_PAID_IN_VAIN)
        else:
            context.spending.return_image()
        raise
