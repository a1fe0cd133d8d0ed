"""Runs one job at a time in a fresh folder, and holds it to its limits."""

import contextlib
import os
import re
import select
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from src.sandbox.protocol import Contents, Ending, Job, Limits, Outcome, SandboxError

_START_SECONDS = 45
_POLL_SECONDS = 0.05
_PRINTED_EDGE = 40_000  # bytes kept from each end of the output
_ENDINGS: dict[str, Ending] = {"0": "done", "1": "error", "2": "memory", "3": "disk"}


def python_for(module: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Start a module's `main` with this interpreter's packages, but none of its secrets."""
    paths = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    environment = {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"}
    for name in ("LD_LIBRARY_PATH", "TMPDIR"):
        if name in os.environ:
            environment[name] = os.environ[name]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {module} import main; main()", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,  # away from the terminal and its Ctrl-C
    )


class Executor:
    """Not for two threads at once. Its `interpreter` process is kept between jobs."""

    def __init__(self, *, confined: bool) -> None:
        self._mode = "confined" if confined else "lambda"
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = False

    def start(self) -> None:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = python_for("src.sandbox.interpreter", self._mode)

    def wait_until_ready(self, check: Callable[[], None] = lambda: None) -> None:
        self.start()
        end = time.monotonic() + _START_SECONDS
        while not self._is_ready:
            check()
            line = self._hear(_POLL_SECONDS)
            self._is_ready = line == "ready"
            if not self._is_ready and (line is not None or time.monotonic() > end):
                self.close()
                raise SandboxError(f"Python did not start ({line or 'no reason given'})")

    def run(
        self, job: Job, files: Contents, check: Callable[[], None] = lambda: None
    ) -> tuple[Outcome, dict[str, bytes]]:
        """The outcome, and the files that are new or changed. `check` may raise, to end the run."""
        self.wait_until_ready(check)
        with tempfile.TemporaryDirectory(prefix="python-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch)
            _lay_out(folder, job, files)
            ending = None
            try:
                ending = self._watch(folder, job.limits, sum(map(len, files.values())), check)
            finally:
                if ending not in ("done", "error"):
                    self.close()
            printed = _edges(folder / "printed")
            if ending != "done":  # its files may be half written
                return Outcome(ending, printed), {}
            return _collect(folder, Outcome(ending, printed), files, job.limits)

    def close(self) -> None:
        """At the end of its input, the interpreter kills a running job and exits."""
        process, self._process, self._is_ready = self._process, None, False
        if process and process.stdin and process.stdout:
            process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(2)
            process.kill()
            process.wait()
            process.stdout.close()

    def _watch(self, folder: Path, limits: Limits, given: int, check: Callable[[], None]) -> Ending:
        assert self._process and self._process.stdin
        self._process.stdin.write(os.fsencode(folder) + b"\n")
        end = time.monotonic() + limits.seconds
        if not (pid := self._hear(_START_SECONDS)):
            raise SandboxError("Python did not take the job")
        while True:
            status = self._hear(_POLL_SECONDS)
            check()
            if (folder / "printed").stat().st_size > limits.printed:
                return "printed"
            if _written(pid) > limits.disk or _is_too_full(folder, given + limits.disk, limits):
                return "disk"
            if status is not None:
                return _ENDINGS.get(status, "crash")
            if time.monotonic() > end:
                return "time"
            if sys.platform == "darwin" and _resident(pid) > limits.memory:
                return "memory"

    def _hear(self, seconds: float) -> str | None:
        """The interpreter's next line: none if it is silent, and empty if it has died."""
        assert self._process and self._process.stdout
        pipe = select.poll()
        pipe.register(self._process.stdout, select.POLLIN)
        if not pipe.poll(seconds * 1000):
            return None
        return self._process.stdout.readline().decode(errors="replace").strip()


def _lay_out(folder: Path, job: Job, files: Contents) -> None:
    for name in ("work/out", "tmp", "texts"):
        (folder / name).mkdir(parents=True)
    (folder / "printed").touch()
    (folder / "job.json").write_bytes(msgspec.json.encode(job))
    for name, data in files.items():
        if not name.startswith(("work/", "texts/")) or ".." in name.split("/"):
            raise SandboxError("a file's path leads out of the working folder")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _entries(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Everything below the folder, without following links."""
    folders = [folder]
    while folders:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):  # the code is at work
            for path in folders.pop().iterdir():
                with contextlib.suppress(FileNotFoundError):
                    status = path.lstat()
                    yield path, status
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(path)


def _is_too_full(folder: Path, room: int, limits: Limits) -> bool:
    try:
        for count, (_, status) in enumerate(_entries(folder)):
            room -= status.st_size
            if room < 0 or count > limits.entries:
                return True
    except OSError:  # a folder that cannot be read could hold any amount
        return True
    return False


def _written(pid: str) -> int:
    """Linux also counts what went into files that are open but deleted."""
    try:
        counts = Path(f"/proc/{pid}/io").read_text()
    except OSError:
        return 0
    return max(map(int, re.findall(r"(?m)^(?:wchar|write_bytes): (\d+)", counts)), default=0)


def _resident(pid: str) -> int:
    """macOS does not enforce a limit on memory, so it is watched."""
    kibibytes = subprocess.run(["/bin/ps", "-o", "rss=", "-p", pid], capture_output=True).stdout
    return int(kibibytes.strip() or 0) << 10


def _edges(path: Path) -> str:
    with path.open("rb") as file:
        text = file.read(_PRINTED_EDGE)
        if (skipped := path.stat().st_size - 2 * _PRINTED_EDGE) > 0:
            file.seek(skipped, os.SEEK_CUR)
            text += b"\n[...]\n"
        return (text + file.read(_PRINTED_EDGE)).decode(errors="replace")


def _collect(
    folder: Path, outcome: Outcome, given: Contents, limits: Limits
) -> tuple[Outcome, dict[str, bytes]]:
    changed: dict[str, bytes] = {}
    present, room = set(), limits.kept_bytes
    for path, status in _entries(folder / "work"):
        if not stat.S_ISREG(status.st_mode):
            continue
        name = os.fsencode(path.relative_to(folder)).decode(errors="replace")
        present.add(name)
        if (
            name in given
            and len(given[name]) == status.st_size
            and given[name] == path.read_bytes()
        ):
            continue
        room -= status.st_size
        if room < 0 or len(changed) >= limits.kept_files:
            return Outcome("kept", outcome.printed), {}
        changed[name] = path.read_bytes()
    removed = tuple(name for name in given if name.startswith("work/") and name not in present)
    return Outcome(outcome.ending, outcome.printed, removed), changed
