"""The question's own attachments, read before the first hop so that it needs no tool for them."""

from msgspec.structs import replace

from src.core.files import Attachment, FileError
from src.core.messages import Image
from src.core.quoting import in_quotes
from src.core.text import shorten
from src.runtime import log
from src.runtime.deadline import Interrupted
from src.runtime.tasks import spawn
from src.tools import pictures
from src.tools.attachments import is_picture, is_recording, label
from src.tools.context import ToolContext
from src.tools.documents import MAX_FILES, read_file
from src.tools.recordings import transcript
from src.tools.registry import Output

MAX_CHARS = 30_000  # for all documents together
MIN_CHARS = 4000  # for each
MAX_PICTURES = 10
MAX_RECORDING_BYTES = 2_000_000  # a few minutes; a longer one waits until the model asks for it


def read_attachments(context: ToolContext, asked: list[Attachment] | None = None) -> Output:
    """Text and pictures to follow a message with the files `asked`, by default the question's.

    A file that fails or is slow costs only itself. Raises `Interrupted` if the turn has to end.
    """
    asked = context.files.asked_about() if asked is None else asked
    files, further = asked[:MAX_FILES], asked[MAX_FILES:]
    timings = context.settings.timings
    limits = [
        context.deadline.within(timings.voice_clip if file.is_voice_clip else timings.attachments)
        for file in files
    ]
    readings = [
        spawn(_read, replace(context, deadline=limit), file, files)
        for file, limit in zip(files, limits, strict=True)
    ]
    outputs: dict[Attachment, Output] = {}
    failures: dict[Attachment, str] = {}
    try:
        for file, limit, reading in zip(files, limits, readings, strict=True):
            try:
                outputs[file] = limit.wait(reading)
            except Exception as error:
                context.deadline.check()
                failures[file] = _failure(file, error)
    finally:
        for limit in limits:
            limit.stop("abandoned")
    room = MAX_PICTURES
    for file in sorted(outputs, key=is_picture, reverse=True):  # scans get what pictures leave
        if len(outputs[file].images) > room:
            failures[file] = f"[Not read yet: no room for its pictures. Try {_tool_for(file)}.]"
        else:
            room -= len(outputs[file].images)
    texts: list[str] = []
    images: list[Image] = []
    for file in files:
        if file in failures:
            texts.append(in_quotes(failures[file], {"file": file.name}))
        else:
            texts.append(_shown(file, outputs[file], len(images)))
            images += outputs[file].images
    if further:
        texts.append(f"Not read yet: {label(further)}.")
    # Half a surrogate pair, as PDFs can hold, could not be sent.
    return Output("\n".join(texts).encode(errors="replace").decode(), tuple(images))


def _read(context: ToolContext, file: Attachment, among: list[Attachment]) -> Output:
    if _tool_for(file) in {name.lower() for name in context.settings.disabled_tools}:
        raise FileError("an admin has turned off the reading of such files.")
    if file.is_voice_clip:
        return Output(shorten(transcript(context, file), MAX_CHARS))
    if is_recording(file) and file.size > MAX_RECORDING_BYTES:
        return Output(
            f"[A recording of {file.size / 1e6:.0f} MB. read_attached_document hears it.]"
        )
    if is_picture(file):
        return pictures.load(context, file, MAX_PICTURES // sum(map(is_picture, among)))
    documents = sum(not (is_picture(each) or each.is_voice_clip) for each in among)
    chars = min(context.settings.max_doc_chars, max(MIN_CHARS, MAX_CHARS // documents))
    reading = read_file(context, file, max_chars=chars, max_scans=MAX_PICTURES // len(among))
    return Output(reading.text, reading.images)


def _shown(file: Attachment, output: Output, pictures_before: int) -> str:
    if file.is_voice_clip:
        return f"(The asker says this in a voice clip, so it is the request:)\n{output.text}"
    lines = [output.text]
    if count := len(output.images):
        lines.append(f"[{pictures.numbered(pictures_before, count)} below.]")
    return in_quotes("\n".join(filter(None, lines)), {"file": file.name})


def _failure(file: Attachment, error: Exception) -> str:
    if isinstance(error, FileError):
        return f"[Not read: {error}]"
    if not isinstance(error, Interrupted):
        log.failure("attachment.crashed", error)
    cause = "is slow to read" if isinstance(error, Interrupted) else "failed unexpectedly"
    return f"[Not read yet: it {cause}. Try {_tool_for(file)}.]"


def _tool_for(file: Attachment) -> str:
    return "read_attached_images" if is_picture(file) else "read_attached_document"
