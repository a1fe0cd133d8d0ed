"""The documents of a conversation."""

import functools
from typing import Annotated

from src import documents
from src.core.files import Attachment, FileError
from src.core.messages import Image
from src.runtime.tasks import spawn
from src.tools.attachments import find_files, is_picture, is_recording, label
from src.tools.context import ToolContext
from src.tools.recordings import transcript
from src.tools.registry import Output, ToolError, tool

MAX_FILES = 10  # as many as one Slack message can carry
FULL_READS = 3  # more files than this share the characters of this many ...
MAX_SHARED_CHARS = 400_000  # ... and never more than a large model takes beside the conversation


def current_documents(context: ToolContext) -> list[Attachment]:
    """Those of the question, or else the newest of the conversation."""
    listed = context.files.listed()
    found = [file for file in context.files.asked_about() if not is_picture(file)]
    found = found or [file for file in listed if not is_picture(file)][-1:]
    if not found:
        pictures = f" For {label(listed)}, use read_attached_images." if listed else ""
        raise ToolError(f"No document is attached to this conversation.{pictures}")
    return found


def download(context: ToolContext, file: Attachment) -> bytes:
    limit = context.settings.max_doc_bytes
    if file.size > limit:
        raise FileError.too_large(file.name, file.size, limit)
    documents.prepare()
    return context.files.read(file.id, limit, context.deadline)


def _chars_per_call(context: ToolContext) -> int:
    per_file = context.settings.max_doc_chars
    return max(per_file, min(FULL_READS * per_file, MAX_SHARED_CHARS))


def _longest_result(context: ToolContext) -> int:
    return _chars_per_call(context) + (MAX_FILES + 1) * documents.FRAME_CHARS


@tool(effect="none", timeout=180, max_chars=_longest_result)  # a long recording takes minutes
def read_attached_document(
    context: ToolContext,
    file: Annotated[str, "A name or id. Default: this message's documents, else the newest"] = "",
    start: Annotated[str, "Where a cut read said to go on, or a page, slide or sheet number"] = "",
    as_pictures: Annotated[bool, "Also show a PDF's pages or a document's pictures"] = False,
) -> Output:
    """Read any file that you can see in Slack: PDF (scans too), Office,
    Hangul, mail, zip, CSV, canvases, text and recordings. A long one comes in parts.
    For totals, counts or searches over a long table, use python_exec, which sees every row."""
    chosen = find_files(context, [file]) if file.strip() else current_documents(context)
    if start.strip() and len(chosen) > 1:
        raise ToolError(f"With `start`, also name the `file`: {label(chosen)}.")
    chosen, unread = chosen[:MAX_FILES], chosen[MAX_FILES:]
    texts: list[str] = []
    images: list[Image] = []
    failures = 0
    read = functools.partial(
        read_file,
        max_chars=min(context.settings.max_doc_chars, _chars_per_call(context) // len(chosen)),
        max_scans=documents.MAX_SCANS // len(chosen),
        start=start,
        as_pictures=as_pictures,
    )
    for reading in [spawn(read, context, each) for each in chosen]:
        try:
            texts.append(reading.result().text)
            images += reading.result().images
        except FileError as error:
            texts.append(str(error))
            failures += 1
    if unread:
        texts.append(f"Not read yet, so name them one by one: {label(unread)}.")
    elif not file.strip() and (
        others := [f for f in context.files.listed()[::-1] if not (is_picture(f) or f in chosen)]
    ):
        texts.append(f"Other documents in this conversation: {label(others)}.")
    if failures == len(chosen):
        raise ToolError("\n".join(texts))
    return Output("\n\n".join(texts), tuple(images))


def read_file(
    context: ToolContext,
    file: Attachment,
    *,
    max_chars: int,
    max_scans: int,
    start: str = "",
    as_pictures: bool = False,
) -> documents.Reading:
    if is_recording(file):
        data = _heard(context, file).encode(errors="replace")
    else:
        data = download(context, file)
    reading = documents.read_document(
        _format_name(file),
        data,
        max_chars=max_chars,
        max_pages=context.settings.max_doc_pages,
        max_scans=max_scans,
        start=start,
        as_pictures=as_pictures,
        deadline=context.deadline,
    )
    if not file.by_bot:
        context.links.add(reading.text)
    return reading


def whole_text(context: ToolContext, file: Attachment, data: bytes) -> str:
    if file.id and is_recording(file):
        return _heard(context, file)
    return documents.read_text(_format_name(file), data, deadline=context.deadline)


def _heard(context: ToolContext, file: Attachment) -> str:
    return f"[Transcribed by machine]\n{transcript(context, file)}"


def _format_name(file: Attachment) -> str:
    """A canvas's name is a title, and may end in anything."""
    is_canvas = file.media_type == "text/html" and not file.name.lower().endswith((".html", ".htm"))
    return f"{file.name}.html" if is_canvas else file.name
