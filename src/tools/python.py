"""CPython in a sandbox, with the conversation's files in its working folder."""

import functools
from typing import Annotated

from src.core.files import FileError, Upload
from src.core.messages import Image
from src.core.text import shorten
from src.documents.pictures import read_picture
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.sandbox import service
from src.sandbox.folder import Report
from src.sandbox.protocol import MAX_CODE_CHARS, Job, Limits, SandboxError, digest
from src.tools.context import ToolContext
from src.tools.documents import whole_text
from src.tools.pictures import MAX_PER_TURN
from src.tools.registry import Output, ToolError, tool

MAX_PRINTED_CHARS = 14_000
MAX_PICTURES = 4  # shown from one call
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def _is_offered(context: ToolContext) -> bool:
    return not service.obstacle(context.settings)


# Its effect is none until the answer, so a turn that resumes may run the code again.
@tool(effect="none", in_order=True, timeout=150, offered=_is_offered)
def python_exec(
    context: ToolContext, code: Annotated[str, "Print the results, or end with an expression"]
) -> Output:
    """Run Python, for exact arithmetic, data analysis, charts and making files. It has numpy,
    pandas, matplotlib (Hangul works; set no font), openpyxl, python-docx, python-pptx and pypdf.
    60 seconds; no network, pip or subprocesses. The conversation's files are in the working
    folder under their names, and read_text(name), built in, gives any document's text.
    Files last until you answer; variables do not. What is in out/ then is sent to the person.
    You see the pictures that you save, and may overwrite them.
    Data is written as text; for a formula, set an openpyxl cell to a literal or an f-string."""
    if len(code) > MAX_CODE_CHARS:
        raise ToolError(f"The code may have up to {MAX_CODE_CHARS:,} characters.")
    limits = Limits(seconds=context.settings.timings.python_run)
    job = Job(code.encode(errors="replace").decode(), context.asker.timezone, limits)
    settings, folder = context.settings, context.folder
    sandbox = service.open_sandbox(settings, context.place.conversation)
    read_text = functools.partial(whole_text, context)
    try:
        report = folder.run(
            sandbox, job, context.files, settings.max_doc_bytes, read_text, context.deadline
        )
    except SandboxError as error:
        log.failure("sandbox.failed", error, code=error.code)
        raise ToolError(f"Python is unavailable just now: {error}.") from None
    images, notes = _pictures(context, report)
    notes += report.notes
    if "FileNotFoundError" in report.outcome.printed:
        notes.append(f"The folder had: {', '.join(report.names) or 'no files'}")
    if folder.uploads:
        names = ", ".join(upload.name for upload in folder.uploads.values())
        notes.append(f"Will be sent with your answer, so give no link or path: {names}")
    printed = shorten(report.outcome.printed, MAX_PRINTED_CHARS).rstrip()
    lines = [
        "[Printed:]" if printed.startswith(" ") else "",  # or a table's header loses its indent
        printed,
        _why_stopped(report, limits),
        shorten("\n".join(f"[{note}]" for note in notes), 4000),
    ]
    text = "\n".join(filter(None, lines)) or "The code printed nothing."
    if report.outcome.ending != "done":
        raise ToolError(text)
    return Output(text, images, left_files=bool(report.changed or report.outcome.removed))


def start_early(context: ToolContext) -> None:
    """With a table attached, code is likely: let the sandbox start while the model writes it."""
    if service.is_disabled(context.settings) or not context.preferences.agent:
        return
    has_table = any(file.name.lower().endswith(_TABLES) for file in context.files.asked_about())
    if _is_offered(context) and has_table:  # in this order: the first look takes a while
        sandbox = service.open_sandbox(context.settings, context.place.conversation)
        context.folder.starting = spawn(sandbox.start, context.deadline)


def send_files(context: ToolContext, *, is_final: bool) -> list[str]:
    """Give the asker what is in `out/`, once for the turn. Returns the names of any that failed."""
    deadline, least = context.deadline, context.settings.timings.last_uploads
    if deadline.reason == "timeout" or (not deadline.reason and deadline.remaining() < least):
        deadline = Deadline(least)

    def send(path: str, upload: Upload) -> None:
        version = "" if is_final else " unfinished"  # or a retry's finished file would be held back
        id = f"{context.turn} {digest(path.encode())[:16]}{version}"
        context.files.share(id, lambda: upload, deadline)

    sending = [
        (file.name, spawn(send, path, file)) for path, file in context.folder.uploads.items()
    ]
    failed = []
    for name, sent in sending:
        try:
            sent.result()
        except (FileError, Interrupted) as error:
            log.failure("upload.failed", error)
            failed.append(name)
    return failed


def _why_stopped(report: Report, limits: Limits) -> str:
    reasons = {
        "time": f"ran for more than {limits.seconds:g} seconds",
        "memory": f"needed more than {limits.memory >> 20:,} MB of memory",
        "disk": f"wrote more than {limits.disk >> 20} MB or {limits.entries:,} files",
        "printed": f"printed more than {limits.printed >> 20} MB",
        "kept": f"left more than {limits.kept_bytes >> 20} MB or {limits.kept_files} files",
        "crash": "crashed the interpreter",
    }
    if report.outcome.ending == "done":
        return ""
    reason = reasons.get(report.outcome.ending, "failed")
    return f"[The code {reason}, so any changes that it made to files were undone.]"


def _pictures(context: ToolContext, report: Report) -> tuple[tuple[Image, ...], list[str]]:
    """The pictures that this call has made, and a note on each."""
    images: list[Image] = []
    notes, unseen = [], []
    for name in sorted(each for each in report.changed if each.lower().endswith(_PICTURES)):
        if len(images) == MAX_PICTURES or context.counts.add("pictures shown") > MAX_PER_TURN:
            unseen.append(name)
            continue
        try:
            prepared = read_picture(name, report.changed[name], context.deadline)
        except FileError as error:
            notes.append(str(error))
            continue
        images += prepared.images
        remark = "" if name.startswith("out/") else ", which is not in out/ and will not be sent"
        notes.append(f"Picture {len(images)}: {name}{remark}")
        notes += [note.strip("[]") for note in prepared.notes]
    if unseen:
        notes.append(f"Made, but too many to show: {', '.join(unseen)}")
    return tuple(images), notes
