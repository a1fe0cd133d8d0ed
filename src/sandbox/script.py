"""In the fork: shut the door, then run the model's code as a script."""

import ast
import errno
import gc
import json
import linecache
import os
import resource
import sys
import tempfile
import time
import traceback
import types
import unicodedata
from collections.abc import Callable
from pathlib import Path

import msgspec

from src.sandbox import formulas, libraries
from src.sandbox.protocol import Job, Limits

DONE, ERROR, NO_MEMORY, NO_DISK, BROKEN = range(5)  # exit statuses
_FILENAME = "<code>"


def run(folder: Path, is_confined: bool) -> int:
    job = msgspec.json.decode((folder / "job.json").read_bytes(), type=Job)
    _move_in(folder, job.timezone)
    _limit(job.limits)
    if is_confined:
        from src.sandbox import confinement

        confinement.apply(own=[folder / "work", folder / "tmp"], readable=[folder / "texts"])
    libraries.reseed()
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    names = vars(module)
    names |= {"read_text": _text_reader(folder), "Formula": formulas.Formula, "display": print}
    status = _attempt(job.code, names)
    names.clear()  # which closes the files that the code left open
    gc.collect()
    if note := formulas.note():
        print(note)
    sys.stdout.flush()
    return status


def _move_in(folder: Path, timezone: str) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    printed = os.open(folder / "printed", os.O_WRONLY | os.O_APPEND)
    os.dup2(printed, 1)
    os.dup2(printed, 2)
    # By lines, so that what was printed before a kill is not lost.
    sys.stdout = sys.stderr = os.fdopen(1, "w", 1, "utf-8", "backslashreplace")
    os.chdir(folder / "work")
    sys.argv = [_FILENAME]
    tempfile.tempdir = str(folder / "tmp")
    os.environ.clear()
    os.environ.update(HOME=tempfile.tempdir, TMPDIR=tempfile.tempdir)
    os.environ["TZ"] = libraries.zone_file(timezone)
    time.tzset()


def _limit(limits: Limits) -> None:
    caps = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: int(limits.seconds) + 5,  # in case nobody is left to watch the clock
        resource.RLIMIT_FSIZE: limits.disk,
        resource.RLIMIT_NOFILE: 128,
    }
    if sys.platform == "linux":
        caps[resource.RLIMIT_AS] = limits.memory
    for kind, cap in caps.items():
        resource.setrlimit(kind, (cap, cap))


def _attempt(code: str, names: dict[str, object]) -> int:
    linecache.cache[_FILENAME] = (len(code), None, code.splitlines(keepends=True), _FILENAME)
    try:
        _execute(code, names)
    except SystemExit as ending:
        if ending.code:
            print(f"SystemExit: {ending.code}")
            return ERROR
    except MemoryError:
        return NO_MEMORY
    except BaseException as error:
        if isinstance(error, OSError) and error.errno in (errno.EFBIG, errno.ENOSPC):
            return NO_DISK
        print(_traceback(error))
        return ERROR
    return DONE


def _execute(code: str, names: dict[str, object]) -> None:
    """As in a notebook, a last expression is shown."""
    tree = formulas.mark_those_written(ast.parse(code, _FILENAME))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, _FILENAME, "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), _FILENAME, "eval"), names)
        if value is not None:
            print(repr(value))


def _traceback(error: BaseException) -> str:
    """The code's own lines and the error. The libraries' frames would only cost tokens."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == _FILENAME]
    lines = [*traceback.format_list(frames[-5:]), *traceback.format_exception_only(error)]
    return "".join(lines).rstrip()


def _text_reader(folder: Path) -> Callable[[str], str]:
    """The bot has read the documents beforehand, since the parsers are its own."""
    work = (folder / "work").resolve()
    given = {path: path.stat().st_mtime_ns for path in work.rglob("*")}

    def read_text(name: str) -> str:
        path = Path(unicodedata.normalize("NFC", os.fspath(name))).resolve()
        if path.stat().st_mtime_ns != given.get(path):
            raise ValueError(f"{name} was written in this call. read_text has it in the next.")
        text = folder / "texts" / path.relative_to(work)
        if not text.is_file():
            raise ValueError(f"Write out the name, as in read_text({path.name!r}).")
        found = json.loads(text.read_bytes())
        if "error" in found:
            raise ValueError(found["error"])
        return str(found["text"])

    return read_text
