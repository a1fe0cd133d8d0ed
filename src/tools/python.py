"""Python in a sandbox, with the conversation's files as data."""

import ast
import contextlib
import functools
import io
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from src import documents
from src.core.files import FileError
from src.core.text import shorten
from src.tools.context import ToolContext
from src.tools.documents import current_documents, download, find_file
from src.tools.registry import ToolError, tool

MAX_SECONDS = 10
MAX_MEMORY = 512 << 20
MAX_PRINTED_CHARS = 1_000_000  # the run ends here; the model sees the start and the end
MAX_OUTPUT_CHARS = 14_000

_PRELUDE = """
def display(value):
    if value is not None:
        print(repr(value))
"""


@tool(effect="none", timeout=60)
def python_exec(
    context: ToolContext, code: Annotated[str, "Print the results, or end with an expression"]
) -> str:
    """Run Python, for exact arithmetic, dates and data analysis. 10 seconds; nothing is kept
    between calls. There is no disk, network or environment. These functions need no import and
    give this conversation's files whole (without a name, the current document):
    - read_text(file) -> str, for any document. list_files() -> list[str].
    Modules: math, statistics, decimal, random, datetime, time, json, csv, re, collections,
    itertools, functools, bisect, dataclasses, base64, hashlib, unicodedata. No others: no pandas,
    numpy, matplotlib, io, operator, string, heapq, fractions, calendar or zoneinfo.
    Not supported: yield, del, @property, @staticmethod, @classmethod, custom exceptions."""
    import pydantic_monty as monty

    library = _Library(context)
    run = context.deadline.within(context.deadline.remaining())
    printed = io.StringIO()

    def collect(_stream: str, text: str) -> None:
        printed.write(text)
        if printed.tell() > MAX_PRINTED_CHARS:  # the library's own cap lets the code run on
            run.stop("abandoned")

    clock: monty.OSPolicy = {"timezone": context.asker.timezone}
    limits: monty.ResourceLimits = {
        "max_feed_duration_secs": MAX_SECONDS,
        "max_total_sleep_secs": 1,
        "max_memory": MAX_MEMORY,
    }
    # An install with `--target`, as in the Lambda bundle, is not where the library looks.
    bundled = Path(monty.__file__).parents[1] / "bin" / "monty"
    pool = monty.Monty(
        binary_path=bundled if bundled.is_file() else None,
        max_processes=1,
        request_timeout=context.deadline.remaining(MAX_SECONDS + 2),
    )
    failure = ""
    try:
        with pool, pool.checkout(limits=limits, os_policy=clock) as session:
            kill = functools.partial(_kill, session.worker_pid)
            with run.on_stop(kill):
                session.feed_run(_PRELUDE)
                session.feed_run(
                    _displaying(code), external_lookup=library.functions(), print_callback=collect
                )
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        failure = error.display()
    except monty.MontyCrashedError as error:
        context.deadline.check()
        failure = (
            f"TimeoutError: the code ran for more than {MAX_SECONDS} seconds."
            if error.timed_out
            else "The sandbox crashed, probably for lack of memory."
        )
    except monty.MontyError as error:
        failure = str(error)
    if printed.tell() > MAX_PRINTED_CHARS:
        failure = f"Stopped: the code printed more than {MAX_PRINTED_CHARS:,} characters."
    parts = [shorten(printed.getvalue(), MAX_OUTPUT_CHARS).rstrip(), shorten(failure, 2500)]
    result = "\n".join(filter(None, parts))
    if failure:
        raise ToolError(result)
    return result or "The code printed nothing."


def _kill(pid: int | None) -> None:
    if pid:
        os.kill(pid, signal.SIGTERM)


def _displaying(code: str) -> str:
    """Have the sandbox print a last expression: out here, no limit would hold for its `repr`."""
    source = code.encode(errors="replace")
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        match ast.parse(source).body:
            case [*_, ast.Expr(value=ast.Call(func=ast.Name(id="print")))]:
                pass
            case [*_, ast.Expr(end_lineno=int(last_line), end_col_offset=int(end)) as last]:
                lines = source.splitlines(keepends=True)
                begin = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
                end += sum(map(len, lines[: last_line - 1]))
                source = b"%sdisplay((%s))%s" % (source[:begin], source[begin:end], source[end:])
    return source.decode() + "\nNone"


class _Library:
    """What the code can ask the host for. A file is fetched only then, and parsed only once."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._download = functools.cache(functools.partial(download, context))

    def functions(self) -> dict[str, Callable[..., object]]:
        return {
            "read_text": functools.lru_cache(4)(self._text),
            "list_files": lambda: [file.name for file in self._context.files.listed()],
        }

    def _text(self, file: object = "") -> str:
        return str(self._read(documents.read_text, file))

    def _read(self, read: Callable[..., Any], name: object, **options: object) -> Any:
        context = self._context
        try:
            found = [find_file(context, _name(name))] if name else current_documents(context)
            if len(found) > 1:
                raise ToolError(f"Name the file: {[file.name for file in found]}")
            data = self._download(found[0])
            return read(found[0].name, data, deadline=context.deadline, **options)
        except (FileError, ToolError) as error:
            raise ValueError(str(error)) from None  # a type that the sandbox knows


def _name(value: object) -> str:
    if not isinstance(value, str | int | None):
        raise TypeError("a file or a sheet is given by its name")
    return str(value or "")
