import math
import os
import signal
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest

from src.core.files import FileError
from src.documents import read_document, worker
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from tests.stack import samples

PID = "__import__('os').getpid()"
FOREVER = "__import__('threading').Event().wait()"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")


def read(data, **options):
    return read_document("f", data, max_chars=1000, max_pages=5, **options).text


def test_pdfs_at_the_same_time():
    readings = [spawn(read, samples.pdf([f"number {n}"])) for n in range(6)]
    assert [each.result()[-8:] for each in readings] == [f"number {n}" for n in range(6)]


@pytest.mark.parametrize("data", [b"%PDF-1.7\nrubbish", samples.hwpx(["a"])[:-40]], ids=len)
def test_a_damaged_file(data):
    with pytest.raises(FileError, match="f is damaged"):
        read(data)


@pytest.fixture
def readers():
    with closing(worker.Readers(keep_seconds=math.inf)) as readers:
        yield readers


def run(readers, source, deadline=None):
    """`eval` is a job that the child can import; its first argument stands in for the name."""
    return readers.run(deadline, eval, source, {})


def children():
    found = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # a process that has ended since
            if f"\nPPid:\t{os.getpid()}\n" in status.read_text():
                found.add(status.parent.name)
    return found


@linux
def test_ten_attachments_start_two_readers(readers):
    before, together = children(), threading.Barrier(10)

    def attachment():
        together.wait()
        readers.prepare()
        return run(readers, PID)

    used = {job.result() for job in [spawn(attachment) for _ in range(10)]}
    assert len(used) <= len(children() - before) <= 2


@linux
def test_no_third_reader_starts_while_two_are_busy(readers, tmp_path):
    before, pipes = children(), [tmp_path / "a", tmp_path / "b"]
    for pipe in pipes:
        os.mkfifo(pipe)
    jobs = [spawn(run, readers, f"open({str(pipe)!r}).read()") for pipe in pipes]
    with pipes[0].open("w"), pipes[1].open("w"):  # each opens once its job has begun
        readers.prepare()
        assert len(children() - before) == 2
    assert [job.result() for job in jobs] == ["", ""]


def test_a_job_that_overruns_is_ended():
    readers = worker.Readers(max_seconds=0.01)
    with closing(readers), pytest.raises(FileError, match="seconds to read"):
        run(readers, FOREVER)


def test_a_stop_ends_the_job_and_the_next_one_runs(readers, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    job = spawn(run, readers, f"open({str(pipe)!r}).read()", deadline := Deadline(60))
    with pipe.open("w"):  # opens once the job has begun
        deadline.stop("stopped")
        with pytest.raises(Interrupted, match="stopped"):
            job.result()
    assert run(readers, "1 + 1") == 2


@linux
def test_a_job_that_wants_too_much_memory(readers):
    with pytest.raises(FileError, match="held in memory"):
        run(readers, f"bytes({2 * worker.MAX_MEMORY})")


@linux
def test_a_child_is_kept_and_one_that_died_while_idle_is_replaced(readers):
    first = run(readers, PID)
    assert run(readers, PID) == first
    os.kill(first, signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert run(readers, PID) != first
