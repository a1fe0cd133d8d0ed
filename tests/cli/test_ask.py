"""`localtest.py`: in this process, behind real pipes, and on a terminal."""

import io
import os
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

from src.cli import ask
from src.runtime import log
from src.sandbox import local
from tests.stack.drawing import picture
from tests.stack.models import Models, Say

LOCALTEST = [sys.executable, str(Path(__file__).parents[2] / "localtest.py")]
# Makes the terminal the child's own, so that Ctrl+C reaches it.
ON_A_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


@pytest.fixture
def models(internet):
    os.environ.update(OPENAI_API_KEY="sk-stand-in-key", RESPONSE_LANGUAGE="en", TERM="xterm")
    models = Models(internet)
    yield models
    models.close()
    assert not models.refused


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments, piped=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        return ask.main(arguments), *capsys.readouterr()

    yield run
    log.configure("INFO", ())


def after(tool, answer="Done.", **arguments):
    call = Say("Let me look.", calls=[(tool, arguments)])
    return lambda prompt: Say(answer) if prompt.fresh_results else call


class Terminal:
    def __init__(self):
        self._screen, theirs = os.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", ON_A_TERMINAL, *LOCALTEST], stdin=theirs
        )
        os.close(theirs)

    def type(self, keys, until="\n> "):
        """What is shown from then on, without escape codes, once it includes `until`."""
        os.write(self._screen, keys.encode())
        raw, end = b"", time.monotonic() + 30
        while until not in (
            shown := re.sub(r"\x1b\[[\d;?]*\w|\r", "", raw.decode(errors="ignore"))
        ):
            assert select.select([self._screen], [], [], max(0, end - time.monotonic()))[0], shown
            raw += os.read(self._screen, 65536)
        return shown

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)


@pytest.fixture
def terminal(models):
    terminal = Terminal()
    yield terminal
    terminal.close()


def test_a_pipe_gets_the_answer_alone_and_the_steps_go_to_stderr(models):
    models.script = after("get_current_time", "It is **nine**.\x1b]0;title\x07")
    done = subprocess.run(LOCALTEST, input="회의는 3시".encode("cp949"), capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"It is **nine**.]0;title\n")
    assert "→ get_current_time" in done.stderr.decode()
    assert models.prompts[0].last_user.endswith("회의는 3시")


@pytest.mark.parametrize("flags", [[], ["--no-stream"]])
def test_a_long_answer_is_printed_once(models, run, flags):
    models.script = after("get_current_time", text := "word " * 400 + "end")
    assert run("What", *flags, "time?", "--quiet-steps") == (0, text + "\n", "")
    assert models.prompts[0].last_user.endswith("What time?")


def test_a_dash_stands_for_the_pipe_and_single_questions_are_not_remembered(models, run):
    run("Summarise", "-", piped=b"the minutes")
    run("Again")
    assert "the minutes" in models.prompts[0].last_user and "minutes" not in models.prompts[1].text


@pytest.mark.parametrize(
    ("say", "code", "said"),
    [
        (Say(error=(401, "bad key")), 1, "credentials"),
        (Say("Half", truncated=True), 3, "output limit"),
    ],
)
def test_exit_codes(models, run, say, code, said):
    models.script = lambda prompt: say
    status, _, errors = run("Hi")
    assert status == code and said in errors


def test_wrong_use(models, run, capsys):
    assert run()[0] == run(piped=b"x" * (ask.MAX_PIPED_BYTES + 1))[0] == 2
    with pytest.raises(SystemExit, match="2"):
        run("--file", "missing.txt")
    assert "missing.txt is not a file" in capsys.readouterr().err
    del os.environ["OPENAI_API_KEY"]
    code, shown, errors = run("Hi")
    assert (code, shown, errors.count("\n")) == (2, "", 2) and "OPENAI_API_KEY" in errors
    assert not models.prompts


def test_files_are_read_also_without_a_question(models, run):
    Path("회의.txt").write_bytes("회의는 3시".encode("cp949"))
    Path("cat.png").write_bytes(picture())
    calls = Say(calls=[("read_attached_document", {}), ("read_attached_images", {})])
    models.script = lambda prompt: Say("Read.") if prompt.results else calls
    assert run("--file", "회의.txt", "--file", "cat.png")[:2] == (0, "Read.\n")
    assert "회의는 3시" in models.prompts[0].text and len(models.prompts[0].images) == 1
    assert "회의는 3시" in models.prompts[-1].results[0] and len(models.prompts[-1].images) == 2


def test_a_conversation_on_a_terminal(models, terminal):
    Path("my hat.png").write_bytes(picture())
    assert "/help" in terminal.type("")
    models.script = lambda prompt: Say("It is **noted**.")
    assert "It is noted." in terminal.type("I like walnuts\n")
    terminal.type("/ai system Be Brief\n")
    terminal.type("/chat And now?\n")
    assert "walnuts" in models.prompts[-1].text and "Be Brief" in models.prompts[-1].system
    assert "1. user: I like walnuts" in terminal.type("/history\n")
    assert "1. Hat (style," in terminal.type("/ref add my\\ hat.png style Hat\n")
    assert "existing picture" in terminal.type("/ref add ~nobody-here/hat.png\n")
    assert terminal.type("/logs\n").count("answered") == 2

    models.script = lambda prompt: Say("Once upon a time", hang_after=1)
    terminal.type("/etc/hosts, as a story\n", until="Once")
    assert "Stopped." in terminal.type("\x03")
    assert models.prompts[-1].hung_up.wait(10)

    for answer, outcome, left in [
        ("\n", "Nothing was", "walnuts"),
        ("y\n", "have erased", "nothing"),
    ]:
        terminal.type("/forget\n", until="[y/N]")
        assert outcome in terminal.type(answer)
        assert left in terminal.type("/history\n")
    terminal.type("\x04", until="")
    assert terminal.process.wait(30) == 0


def test_retry_on_a_terminal(models, terminal):
    terminal.type("")
    assert "no question of yours" in terminal.type("/ai retry\n")
    models.script = lambda prompt: Say(error=(401, "bad key"))
    terminal.type("Where do okapis live?\n")
    models.script = lambda prompt: Say("In the Congo." if "okapis" in prompt.text else "What?")
    assert "In the Congo." in terminal.type("/ai retry\n")


def test_what_python_made_is_saved_in_the_current_folder(models, run):
    if obstacle := local.obstacle():
        pytest.skip(f"code cannot be confined here: {obstacle}")
    Path("n.csv").write_text("n\n20\n22\n")
    code = "import pandas as pd\nopen('out/sum.txt', 'w').write(str(pd.read_csv('n.csv').n.sum()))"
    models.script = after("python_exec", code=code)
    status, answer, asides = run("Add up", "--file", "n.csv")
    assert (status, Path("sum.txt").read_text()) == (0, "42")
    assert answer.endswith("Done.\n") and "sum.txt" in asides


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_citation_markers_are_left_out(models, run, step):
    text = "Okapis \ue200cite\ue202turn0search1\ue201 eat【4:0†source】 a[0] [cite: 1, 2].\n<b> ["
    models.script = lambda prompt: Say([text[at : at + step] for at in range(0, len(text), step)])
    assert run("Hi")[1] == "Okapis eat a[0].\n<b> [\n"


@pytest.mark.parametrize(("question", "words"), [("Hi", "Check"), ("안녕", "확인해 주세요")])
def test_a_notice_names_the_setting_in_the_questions_language(models, run, question, words):
    del os.environ["RESPONSE_LANGUAGE"]
    models.script = lambda prompt: Say(error=(401, "No"))
    said = run(question)[2]
    assert (words in said, "OPENAI_API_KEY" in said, "admin" in said) == (True, True, False)
