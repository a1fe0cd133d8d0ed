"""The bot's client against the real runner, under AWS's runtime client."""

import base64
import random

import pytest

from src.runtime.deadline import Deadline
from src.sandbox.protocol import Job, Limits, SandboxError, digest
from src.sandbox.remote import RemoteSandbox
from tests.stack.aws import REGION
from tests.stack.sandbox import FUNCTION, Sandbox

pytest.importorskip("awslambdaric", reason="AWS's runtime client is for Linux only")
LARGE = random.Random(1).randbytes(13_000_000)
REVERSE = "open('out/b', 'wb').write(open('a', 'rb').read()[::-1])"


@pytest.fixture
def function(internet):
    function = Sandbox(internet)
    yield function
    function.close()


def run(code, files={}, conversation="C01:1.5", **limits):
    sandbox = RemoteSandbox(FUNCTION, REGION, conversation)
    return sandbox.run(Job(code, limits=Limits(**limits)), files, Deadline(100))


def test_a_small_job_is_one_invocation_and_logs_nothing(function):
    code = "import os, sys\nprint(open('a').read(), file=sys.stderr)\nos.system('cat a')\nheron"
    outcome, _ = run(code, {"work/a": b"otter"})
    assert outcome.printed.startswith("otter\notter") and "NameError" in outcome.printed
    assert len(function.invocations) == 1
    with pytest.raises(SandboxError, match="FileExistsError"):
        run("1", {"work/heron": b"1", "work/heron/otter": b"2"})
    assert function.logs == []


@pytest.mark.parametrize("containers", [1, 2, 3])
def test_large_files_cross_whichever_container_each_call_meets(function, containers):
    function.containers = containers
    assert run(REVERSE, {"work/a": LARGE})[1] == {"work/out/b": LARGE[::-1]}


def test_a_file_is_sent_once_to_a_container(function):
    run("1", {"work/a": LARGE})
    function.invocations.clear()
    assert run("len(open('a', 'rb').read())", {"work/a": LARGE})[0].printed == "13000000\n"
    assert [event["pieces"] for *_, event in function.invocations] == [{}]


def test_a_container_lost_with_its_results_costs_only_another_run(function):
    def lose_it_once(event):
        if event["type"] == "fetch" and function.started == 1:
            function.retire()

    function.before = lose_it_once
    assert run(REVERSE, {"work/a": LARGE})[1] == {"work/out/b": LARGE[::-1]}
    assert function.started == 2


def test_each_conversation_is_a_tenant(function):
    for conversation in ("C01:1.5", "대화#2", "C01:1.5"):
        RemoteSandbox(FUNCTION, REGION, conversation).nudge(Deadline(10))
    first, second, third = (tenant for tenant, *_ in function.invocations)
    assert first == third != second


def test_the_function_outlives_code_that_breaks_its_limits(function):
    assert run("while True: pass", seconds=0.2)[0].ending == "time"
    assert run("bytearray(2**31)")[0].ending == "memory"
    assert run("import os\nos.symlink('../job.json', 'out/link')")[1] == {}
    assert run("import os\nlist(os.environ)")[0].printed == "['HOME', 'TMPDIR', 'TZ']\n"
    assert function.started == 1


def test_a_throttle_is_waited_out_and_a_refusal_is_not(function):
    function.refusals = ["TooManyRequestsException"]
    assert run("6 * 7")[0].printed == "42\n"
    function.refusals = ["AccessDeniedException"]
    with pytest.raises(SandboxError, match="AccessDeniedException"):
        run("6 * 7")


DONE, PIECE = {"outcome": {"ending": "done", "printed": ""}}, bytes(1_000_000)


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {},
        {"missing": ["nothing"]},
        DONE | {"changed": {"work/../a": []}},
        DONE | {"changed": {"work/a": ["never sent"]}},
        DONE
        | {"changed": {"work/a": [digest(PIECE)] * 10_000}}
        | {"pieces": {digest(PIECE): base64.b64encode(PIECE).decode()}},
    ],
)
def test_a_reply_is_not_trusted(internet, reply):
    internet.hosts["lambda.*.amazonaws.com"] = lambda exchange: exchange.respond(reply)
    with pytest.raises(SandboxError):
        run("1")
