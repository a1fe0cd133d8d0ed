import sys
import threading
import zlib

import pytest

from src.core.files import FileError
from src.documents import read_document, worker
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from tests.stack import samples


def read(data, **options):
    return read_document("f", data, max_chars=1000, max_pages=5, **options).text


def test_pdfs_at_the_same_time():
    readings = [spawn(read, samples.pdf([f"number {n}"])) for n in range(6)]
    assert [each.result()[-8:] for each in readings] == [f"number {n}" for n in range(6)]


@pytest.mark.parametrize("data", [b"%PDF-1.7\nrubbish", samples.hwpx(["a"])[:-40]], ids=len)
def test_a_damaged_file(data):
    with pytest.raises(FileError, match="f is damaged"):
        read(data)


def run(source, deadline=None):
    """`exec` is a job that the child can import; its first argument stands in for the name."""
    return worker.run(deadline, exec, source, {})


def test_a_job_that_overruns_is_ended(monkeypatch):
    monkeypatch.setattr(worker, "MAX_SECONDS", 0.2)
    with pytest.raises(FileError, match="seconds to read"):
        run("import time; time.sleep(60)")
    monkeypatch.undo()
    assert read(b"still works").endswith("still works")


def test_a_stop_ends_the_job():
    threading.Timer(0.2, (deadline := Deadline(60)).stop, ["stopped"]).start()
    with pytest.raises(Interrupted, match="stopped"):
        run("import time; time.sleep(60)", deadline)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_job_that_wants_too_much_memory():
    with pytest.raises(FileError, match="held in memory"):
        run(f"bytes({2 * worker.MAX_MEMORY})")


def test_a_child_that_died_while_idle_is_replaced():
    worker.prepare()
    for child in worker._idle:
        child.kill()
        child.wait()
    assert read(samples.pdf_of_streams([zlib.compress(b"")], "/FlateDecode")).startswith("[f: PDF")
