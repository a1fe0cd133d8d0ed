"""A process that loads the libraries once, and forks for each job.

It learns only where a job's folder is, so no fork inherits the code or the data of another.
It says `ready`; then for each path on its input it says the fork's id, and later its exit status.
"""

import contextlib
import gc
import os
import select
import signal
import sys
from pathlib import Path

from src.sandbox import libraries, script


def main() -> None:
    is_confined = sys.argv[1] != "lambda"
    try:
        gc.disable()  # collecting what is loaded for good would only slow the start
        libraries.load()
        if is_confined:
            from src.sandbox import confinement

            confinement.load()
        gc.freeze()
        gc.enable()
    except Exception as error:
        _say(f"{type(error).__name__}: {error}")
        return
    _say("ready")
    while line := sys.stdin.buffer.readline():
        if not (pid := os.fork()):
            try:
                os.setpgid(0, 0)
                os._exit(script.run(Path(os.fsdecode(line[:-1])), is_confined))
            finally:
                os._exit(script.BROKEN)
        _say(pid)
        _say(_wait(pid))
    os._exit(0)  # unloading the libraries takes longer than most jobs


def _wait(pid: int) -> int:
    """The fork's exit status. If the input ends first, nobody wants the result any more."""
    try:
        while not select.select([sys.stdin], [], [], 0.004)[0]:
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    finally:
        with contextlib.suppress(OSError):  # on Lambda, the code can start other processes
            os.killpg(pid, signal.SIGKILL)


def _say(words: object) -> None:
    print(" ".join(str(words).split()), flush=True)
