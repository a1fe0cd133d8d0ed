import os
import threading
import time
from pathlib import Path

import pytest

from src.cli.files import LocalFiles
from src.tools import python
from tests.fixtures import call_tool
from tests.stack import samples


@pytest.fixture
def run(tool_context):
    def run(code, files={}):
        for name, data in files.items():
            Path(name).write_bytes(data)
        return call_tool(tool_context(files=LocalFiles(map(Path, files))), "python_exec", code=code)

    return run


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("print('안녕')\n2**70", "안녕\n1180591620717411303424"),
        ("a = '가'; a, 1  # both", "('가', 1)"),
        ("(1 +\n 2)", "3"),
        ("a = 1", "The code printed nothing."),
        ("import datetime\ndatetime.datetime.now().astimezone().strftime('%z')", "'+0900'"),
    ],
)
def test_output(run, code, output):
    assert run(code).text == output


def test_output_before_an_error_comes_with_it(run):
    result = run("print('so far')\n1 / 0")
    assert result.is_error and result.text.startswith("so far\n")
    assert "line 2" in result.text and "ZeroDivisionError" in result.text


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def (", "SyntaxError"),
        ("'a' * 10**10", "MemoryError"),
        ("while True: print('a' * 1000)", "printed more than"),
        ("import time\ntime.sleep(5)", "TimeoutError"),
        ("open('own.txt').read()", "Error"),
        ("import os\nos.environ['HOME']", "Error"),
        ("import socket", "ModuleNotFoundError"),
        ("read_text('own.txt')", "has no file"),
    ],
)
def test_limits(run, code, error):
    Path("own.txt").write_text("private")
    result = run(code)
    assert result.is_error and error in result.text and len(result.text) <= 20_000


def test_the_time_limit(run, monkeypatch):
    monkeypatch.setattr(python, "MAX_SECONDS", 0.2)
    assert "TimeoutError" in run("print('began')\nwhile True: pass").text.partition("began")[2]


def test_the_modules_that_the_description_promises(run):
    promised = python.python_exec.spec.description.partition("Modules:")[2].partition(".")[0]
    assert not run("import " + " ".join(promised.split())).is_error


def test_a_stop_ends_the_worker(tool_context, monkeypatch):
    pids, kill = [], os.kill
    monkeypatch.setattr(os, "kill", lambda pid, signal: (pids.append(pid), kill(pid, signal)))
    context = tool_context()
    threading.Timer(0.4, context.deadline.stop, ["stopped"]).start()
    assert "(stopped)" in call_tool(context, "python_exec", code="while True: pass").text
    with pytest.raises(ProcessLookupError):
        for _ in range(250):
            time.sleep(0.02)
            if pids:
                kill(pids[0], 0)


def test_texts_by_name(run):
    files = {"b.csv": "지점,매출".encode("cp949"), "a.pdf": samples.pdf(["Hi"])}
    code = "read_text('B.CSV'), read_text('a.pdf')[-2:], list_files()"
    assert run(code, files).text.endswith("('지점,매출', 'Hi', ['b.csv', 'a.pdf'])")
    assert "Name the file" in run("read_text()", files).text


def test_a_file_is_opened_only_when_asked_for(run):
    assert run("1 + 1", {"bad.xlsx": b"PK\3\4"}).text == "2"
    assert "bad.xlsx is damaged" in run("read_text()", {"bad.xlsx": b"PK\3\4"}).text
