"""The sandbox off Lambda: child processes that the operating system confines."""

import atexit
import functools
import subprocess
import sys
import tempfile
import threading

from src.runtime.deadline import Deadline
from src.runtime.pool import Pool
from src.sandbox.executor import Executor, python_for
from src.sandbox.protocol import Contents, Job, Outcome

MAX_RUNS = 2  # at once, since each may take all the memory that it is allowed
_trying = threading.Lock()


class LocalSandbox:
    def __init__(self) -> None:
        self._executors = Pool(Executor(confined=True) for _ in range(MAX_RUNS))
        atexit.register(self.close)

    def start(self, deadline: Deadline) -> None:
        self._executors.warm(Executor.start)

    def run(self, job: Job, files: Contents, deadline: Deadline) -> tuple[Outcome, Contents]:
        with self._executors.take(deadline) as executor:
            return executor.run(job, files, deadline.check)

    def close(self) -> None:
        for executor in self._executors.idle():
            executor.close()


shared = functools.cache(LocalSandbox)


def obstacle() -> str:
    """Why code cannot be confined on this machine. Empty if it can."""
    with _trying:
        return _tried_once()


def try_confinement() -> str:
    if sys.platform not in ("linux", "darwin"):
        return "only Linux and macOS can confine it"
    try:
        with (
            tempfile.TemporaryDirectory(prefix="python-") as folder,
            python_for("src.sandbox.confinement", folder) as trial,
        ):
            said = trial.communicate()[0].decode(errors="replace").strip()
    except (OSError, subprocess.SubprocessError) as error:
        return str(error)
    return "" if said == "ready" else said or f"its trial ended with status {trial.returncode}"


_tried_once = functools.cache(try_confinement)
