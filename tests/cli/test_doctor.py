import json
import os
import re
import subprocess
import sys
import threading

import pytest
from msgspec.structs import replace

from src import cli
from src.cli import doctor as command
from src.runtime.environment import load_settings
from src.runtime.timings import Timings
from src.sandbox import local
from tests.deploy.account import Account
from tests.stack import aws
from tests.stack.fleet import ROOT
from tests.stack.mcp_server import Wiki
from tests.stack.models import Say
from tests.stack.socket_mode import SocketMode
from tests.stack.world import World


@pytest.fixture
def world(internet):
    settings = {"AWS_LAMBDA_FUNCTION_NAME": "", "DYNAMODB_TABLE_NAME": aws.NAME}
    with World(internet, **settings) as world:
        SocketMode(internet)
        Account(internet)
        world.models.script = lambda prompt: Say(calls=[("ping", {})])
        yield world


@pytest.fixture
def doctor(world, capsys):
    """The exit code, and each check's verdict and words."""

    def run(**settings):
        os.environ.update(settings)
        code = cli.main(["doctor"], None)
        lines = [re.split(r" {2,}", line) for line in capsys.readouterr().out.splitlines()]
        return code, {name: f"{verdict} {words}" for verdict, name, words in lines}

    return run


def with_verdict(verdict, lines):
    return {name for name, line in lines.items() if line.startswith(verdict)}


def test_a_sound_installation_passes_and_leaves_nothing(world, doctor):
    code, lines = doctor(SLACK_APP_TOKEN=SocketMode.TOKEN)
    assert code == 0, lines
    assert with_verdict("skip", lines) == {"fallback", "knowledge", "mcp", "aws"}
    assert len(with_verdict("ok", lines)) == 9
    assert len(world.models.prompts) == len(world.tavily.queries) == 1
    assert lines["speech"].startswith("ok openai")
    assert not world.table.items()


# The search check stops in the middle of importing httpx. Only then is OpenAI's SDK loaded, which
# looks into it, and the import goes on once another thread waits for it.
DOCTOR_IN_A_RACE = """
import sys, threading
half_loaded, go_on, importer = threading.Event(), threading.Event(), []

def pause(event, arguments):
    if event == "import" and arguments[0] == "openai":
        assert half_loaded.wait(20)
    elif event == "import" and arguments[0].startswith("httpx.") and not importer:
        importer.append(threading.get_ident())
        half_loaded.set()
        go_on.wait(20)

def release(frame, event, _):
    if half_loaded.is_set() and threading.get_ident() not in importer:
        if frame.f_code.co_name == "import_module" and frame.f_locals.get("name") == "httpx":
            go_on.set()

sys.addaudithook(pause)
threading.settrace(release)
from app import main
main()
"""


def test_it_passes_in_a_fresh_process_whose_threads_race_to_import(world):
    command = [sys.executable, "-c", DOCTOR_IN_A_RACE, "doctor"]
    variables = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    passed = re.findall(r"(?m)^ok +(\w+)", done.stdout)
    assert {"model", "pictures", "speech", "search"} <= set(passed)


def test_it_says_why_python_is_not_offered(doctor, monkeypatch):
    monkeypatch.setattr(local, "obstacle", lambda: "Landlock is not available")
    code, lines = doctor(SANDBOX_FUNCTION_NAME="")
    assert code == 1 and "Landlock is not available" in lines["python"]
    assert doctor(DISABLED_TOOLS="python_exec")[0] == 0


def test_one_key_is_enough(doctor):
    unset = dict.fromkeys(["SLACK_BOT_TOKEN", "OPENAI_API_KEY", "DYNAMODB_TABLE_NAME"], "")
    code, lines = doctor(**unset, XAI_API_KEY="xai-stand-in-key", DISABLED_TOOLS="Search_Web")
    assert code == 0, lines
    assert with_verdict("ok", lines) == {"settings", "model", "speech", "python", "table"}
    assert "SQLite" in lines["table"]


def test_each_fault_gets_its_line_and_its_fix(world, doctor):
    world.slack.scopes -= {"files:read"}
    world.models.script = lambda prompt: Say(error=(401, "Bad key sk-stand-in-key\n\x1b[2J"))
    code, lines = doctor(
        DISABLED_TOOLS="python",
        SLACK_APP_TOKEN="xapp-wrong",
        TAVILY_API_KEY="tvly-wrong",
        IMAGE_PROVIDER="novelai",
        SPEECH_MODEL="retired",
        DYNAMODB_TABLE_NAME="missing",
    )
    assert code == 1
    expected = {
        "settings": "no tool: python.",
        "slack": "lacks files:read. Update the app",
        "socket mode": "connections:write",
        "model": "Check OPENAI_API_KEY.",
        "pictures": "Set NOVELAI_API_KEY",
        "speech": "set SPEECH_MODEL",
        "search": "Check TAVILY_API_KEY",
        "table": "correct DYNAMODB_TABLE_NAME",
    }
    assert with_verdict("FAIL", lines) == set(expected)
    assert all(words in lines[name] for name, words in expected.items()), lines
    assert "Bad key [hidden]" in lines["model"] and "\x1b" not in lines["model"]


def test_the_fallback_hides_no_fault_and_the_checks_run_together(world, doctor):
    both = threading.Barrier(2, timeout=20)

    def script(prompt):
        both.wait()
        return Say(calls=[("ping", {})]) if prompt.model == "spare" else Say("I would rather not.")

    world.models.script = script
    _, lines = doctor(LLM_FALLBACK="openai:spare", SLACK_BOT_TOKEN="xoxb-wrong")
    assert "called no tool" in lines["model"] and lines["fallback"].startswith("ok")
    assert "refused SLACK_BOT_TOKEN (invalid_auth)" in lines["slack"]


def test_a_missing_index_is_found(world, doctor):
    world.table.call(
        "UpdateTable", GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "due-index"}}]
    )
    assert with_verdict("FAIL", doctor()[1]) == {"table"}


def test_a_service_that_hangs_is_a_fault(world, capsys):
    world.models.script = lambda prompt: Say("Never.", hang_after=0)
    assert command.report(replace(load_settings(), timings=Timings(doctor_check=0.5))) == 1
    assert re.search(r"FAIL +model", capsys.readouterr().out)


def test_each_mcp_server_is_checked(doctor):
    with Wiki() as wiki:
        servers = {
            "good": wiki.config(no_approval=["search"]),
            "locked": wiki.config(headers={}),
            "typo": wiki.config(tools=["serach"]),
        }
        code, lines = doctor(MCP_SERVERS=json.dumps(servers), DISABLED_TOOLS="good__search")
    assert code == 1 and with_verdict("FAIL", lines) == {"mcp locked", "mcp typo"}
    assert lines["mcp good"] == "ok 2 tools, 1 of them behind approval."
    assert "HTTP 401" in lines["mcp locked"] and "serach" in lines["mcp typo"]


def test_an_app_from_the_old_manifest_is_told_of_the_home_tab(world, doctor):
    world.slack.has_home_tab = False
    assert doctor()[1]["slack"].startswith("FAIL The app lacks the Home tab")
