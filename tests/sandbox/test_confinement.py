"""What confined code cannot do, tried only on files and servers that each test sets up."""

import os
import select
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from src.runtime.deadline import Deadline, Interrupted
from src.sandbox import local
from src.sandbox.executor import Executor
from src.sandbox.protocol import Job, SandboxError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="tries what only Linux has")


def refused(outcome):
    last = outcome.printed.splitlines()[-1]
    return outcome.ending == "error" and last.startswith(("PermissionError", "OSError"))


@on_linux
def test_this_machine_can_confine_if_it_has_landlock():
    """The other tests are skipped where it cannot, which must not hide a fault of ours."""
    assert (local.obstacle() == "") == pytest.importorskip("nono_py").is_supported()


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "open(path, 'a').write('more')",
        "open(path + '.new', 'w')",
        "os.listdir(os.path.dirname(path))",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'out/mine'); open('out/mine').read()",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chown(path, os.getuid(), os.getgid())",
        "os.chmod(path, 0o777); os.utime(path, (0, 0)); open(path)",
    ],
)
def test_a_file_outside_is_out_of_reach(confined, tmp_path, attempt):
    private = tmp_path / "private.txt"
    private.write_text("heron")
    before = private.stat()
    outcome, changed = confined(f"import os\npath = {str(private)!r}\n{attempt}")
    after = private.stat()
    assert refused(outcome) and not changed, outcome
    assert (after.st_mode, after.st_mtime_ns) == (before.st_mode, before.st_mtime_ns)
    assert private.read_text() == "heron" and list(tmp_path.iterdir()) == [private]


def test_a_folder_on_the_bots_path_is_no_library(confined, tmp_path, monkeypatch):
    """As the checkout is, with `.env.local` in it."""
    (tmp_path / ".env.local").write_text("KEY=heron")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-heron")
    code = f"import os\nprint(sorted(os.environ))\nopen({str(tmp_path / '.env.local')!r})"
    executor = Executor(confined=True)
    outcome, _ = executor.run(Job(code), {})
    executor.close()
    assert outcome.printed.startswith("['HOME', 'TMPDIR', 'TZ']\n") and refused(outcome)


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        (socket.AF_INET, socket.SOCK_STREAM),
        (socket.AF_INET, socket.SOCK_DGRAM),
        (socket.AF_UNIX, socket.SOCK_STREAM),
        (socket.AF_UNIX, socket.SOCK_DGRAM),
    ],
)
def test_no_kind_of_socket_reaches_a_server(confined, family, kind):
    with tempfile.TemporaryDirectory() as short, socket.socket(family, kind) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"{short}/server")
        if kind == socket.SOCK_STREAM:
            server.listen()
        code = (
            f"import socket\nclient = socket.socket({int(family)}, {int(kind)})\n"
            f"client.connect({server.getsockname()!r})\nclient.send(b'hello')"
        )
        assert refused(confined(code)[0])
        assert not select.select([server], [], [], 0)[0]
        subprocess.run([sys.executable, "-c", code], check=True)  # unconfined, it gets through
        assert select.select([server], [], [], 0)[0]


def test_another_process_is_out_of_reach(confined):
    waiting = [sys.executable, "-c", "input()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, env={"KEY": "heron"}) as other:
        assert refused(confined(f"import os\nos.kill({other.pid}, 15)")[0])
        if sys.platform == "linux":
            assert refused(confined(f"open('/proc/{other.pid}/environ').read()")[0])
        other.communicate(b"\n")
    assert other.returncode == 0


@pytest.mark.parametrize(
    "attempt", ["os.fork() or os._exit(0)", "subprocess.run([sys.executable, '-V'])"]
)
def test_it_starts_no_process(confined, attempt):
    assert refused(confined(f"import os, subprocess, sys\n{attempt}")[0])


@on_linux
def test_it_cannot_lift_its_limits(confined):
    code = "import resource as r\nr.setrlimit(r.RLIMIT_AS, (-1, -1))"
    assert confined(code)[0].ending == "error"


@pytest.mark.parametrize(
    ("code", "limits", "ending"),
    [
        ("while True: pass", {"seconds": 0.5}, "time"),
        ("import time\ntime.sleep(1000)", {"seconds": 0.5}, "time"),
        ("a = [b'x' * 2**26 + bytes(n) for n in range(20)]", {"memory": 600 << 20}, "memory"),
        ("while True: print('a' * 1000)", {"printed": 50_000}, "printed"),
        ("open('a', 'wb').write(bytes(3_000_000))", {"disk": 1 << 20}, "disk"),
        ("for n in range(9): open(f'{n}', 'wb').write(bytes(900_000))", {"disk": 1 << 20}, "disk"),
        ("for n in range(500): open(f'{n}', 'w').close()", {"entries": 100}, "disk"),
        ("open('a', 'wb').write(bytes(2000))", {"kept_bytes": 1000}, "kept"),
        ("import ctypes\nctypes.string_at(0)", {}, "crash"),
        pytest.param(
            "import tempfile\nfiles = [tempfile.TemporaryFile(buffering=0) for _ in range(9)]\n"
            "for each in files: each.write(bytes(900_000))\nimport time\ntime.sleep(1000)",
            {"disk": 1 << 20},
            "disk",
            marks=on_linux,
        ),
    ],
)
def test_past_a_limit_the_run_ends_and_leaves_no_file(confined, code, limits, ending):
    outcome, changed = confined(f"open('out/half.txt', 'w').write('x')\n{code}", **limits)
    assert (outcome.ending, changed) == (ending, {})


def test_a_stop_ends_the_process_and_removes_its_folder(confined, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pids = []

    class StoppedOnceRunning(Deadline):
        def check(self):
            pids.extend(int(path.name) for path in tmp_path.glob("*/work/out/*"))
            if pids:
                raise Interrupted("stopped")

    code = "import os\nopen(f'out/{os.getpid()}', 'w')\nwhile True: pass"
    with pytest.raises(Interrupted):
        confined(code, deadline=StoppedOnceRunning(100))
    with pytest.raises(ProcessLookupError):
        os.kill(pids[0], 0)
    assert not list(tmp_path.iterdir())


def test_nothing_of_one_run_is_left_for_the_next(confined):
    first, _ = confined("import numpy as np\nnp.kept = 1\nnp.random.rand()", {"a.txt": b"1"})
    second, _ = confined("import numpy as np\nassert not hasattr(np, 'kept')\nnp.random.rand()")
    assert second.ending == "done" and first.printed != second.printed
    assert confined("import os\nos.listdir()")[0].printed == "['out']\n"


def test_where_the_library_fails_no_code_runs(tmp_path, monkeypatch):
    broken = "def __getattr__(name):\n    raise RuntimeError('no Landlock here')"
    (tmp_path / "nono_py.py").write_text(broken)
    monkeypatch.syspath_prepend(tmp_path)
    executor = Executor(confined=True)
    try:
        ending = executor.run(Job(f"open({str(tmp_path / 'ran')!r}, 'w')"), {})[0].ending
    except SandboxError:
        ending = "crash"
    executor.close()
    assert ending == "crash" and not Path("ran").exists()
    assert local.try_confinement() == "no Landlock here"
