"""The documents of a conversation."""

from typing import Annotated

from src import documents
from src.core.files import Attachment, FileError
from src.core.messages import Image
from src.runtime.tasks import spawn
from src.tools.attachments import is_picture, label, pick
from src.tools.context import ToolContext
from src.tools.registry import Output, ToolError, tool

MAX_FILES = 10  # as many as one Slack message can carry
FULL_READS = 3  # more files than this share the characters of this many


def find_file(context: ToolContext, wanted: str) -> Attachment:
    return pick(context.files.listed(), [wanted])[0]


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


def _longest_result(context: ToolContext) -> int:
    return FULL_READS * context.settings.max_doc_chars + (MAX_FILES + 1) * documents.FRAME_CHARS


@tool(effect="none", timeout=60, max_chars=_longest_result)
def read_attached_document(
    context: ToolContext,
    file: Annotated[str, "A name or id. Default: this message's documents, else the newest"] = "",
    start: Annotated[str, "Where a cut read said to go on, or a page, slide or sheet number"] = "",
) -> Output:
    """Read documents attached to this message or earlier in the thread: PDF (scans too), Word,
    Excel, PowerPoint, HWPX, CSV, HTML, canvases, code and text. A long one comes in parts.
    For totals, counts or searches over a table, use python_exec, which sees every row."""
    chosen = [find_file(context, file)] if file.strip() else current_documents(context)
    if start.strip() and len(chosen) > 1:
        raise ToolError(f"With `start`, also name the `file`: {label(chosen)}.")
    chosen, unread = chosen[:MAX_FILES], chosen[MAX_FILES:]
    texts: list[str] = []
    images: list[Image] = []
    failures = 0
    for reading in [spawn(_read, context, each, start, len(chosen)) for each in chosen]:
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


def _read(context: ToolContext, file: Attachment, start: str, among: int) -> documents.Reading:
    is_canvas = file.media_type == "text/html" and not file.name.lower().endswith((".html", ".htm"))
    reading = documents.read_document(
        file.name + ".html" * is_canvas,  # a canvas's name is a title, and may end in anything
        download(context, file),
        max_chars=context.settings.max_doc_chars * FULL_READS // max(among, FULL_READS),
        max_pages=context.settings.max_doc_pages,
        max_scans=min(documents.MAX_SCANS, MAX_FILES // among),
        start=start,
        deadline=context.deadline,
    )
    if not file.by_bot:
        context.links.add(reading.text)
    return reading
