import json
import os
import signal
import threading

import pytest

import app
from src import cli
from src.jobs.local_queue import JobQueue
from src.jobs.types import Posted, Question, Sender
from src.runtime import log
from src.runtime.timings import Timings
from src.store.sqlite import SqliteTable
from src.store.tasks import Task, Tasks
from tests.stack.leases import lapse
from tests.stack.models import Say
from tests.stack.socket_mode import Served

JOB = Question(
    key="C01:1.0", channel="C01", sender=Sender("U01"), trigger=Posted({"text": "Hello"})
)


@pytest.fixture
def world(internet, tmp_path):
    with Served(internet, tmp_path) as world:
        yield world


def test_a_day_in_the_life(world):
    due = Task(
        id="t1", owner="U01", channel="C02", thread=None, prompt="Go", timezone="UTC", next_run=1
    )
    Tasks(world.stored).add(due)
    world.start()
    world.until(lambda: [m for m in world.slack.messages if m.channel == "C02"])

    turn = world.ask("안녕하세요 " * 3000)
    world.send(turn, retry=1)
    world.settle()
    assert turn.shown == "Hello."
    assert "/ai" in world.command("help")[0].shown

    world.models.script = lambda prompt: Say("Once upon a time", hang_after=2)
    endless = world.send(world.compose("A story"))
    (growing,) = world.until(lambda: endless.replies)
    world.click(growing, "stop")  # a control, while the question runs
    assert "Stopped" in endless.shown

    world.socket.ask_to_reconnect()
    world.until(lambda: world.socket.opened == 2)
    released = threading.Event()
    world.models.script = lambda prompt: released.wait(20) and Say("Finished.")
    running = world.send(world.compose("Slowly"))
    world.process.send_signal(signal.SIGTERM)
    world.until(lambda: "serve.stopping" in world.logs)
    released.set()
    assert world.process.wait(20) == 0
    assert running.shown == "Finished." and not world.jobs
    assert "Slowly" not in world.logs and "Traceback" not in world.logs


def test_a_restart_finishes_what_a_killed_process_left(world):
    world.models.script = lambda prompt: Say("Half of an answer", hang_after=2)
    world.start()
    turn = world.send(world.compose("Hello"))
    (job,) = world.jobs  # by the time of the acknowledgement
    assert job in world.stored.listed_under("U01")
    world.until(lambda: turn.replies)
    world.stop(signal.SIGKILL)

    lapse(world.stored, job.id)
    lapse(world.stored, f"claim#C01:{turn.message.ts}")
    world.models.script = lambda prompt: Say("The whole answer.")
    world.start("--grace", "0")
    world.settle()
    assert [reply.shown for reply in turn.replies] == ["The whole answer."]
    takeover = next(line for line in world.logs.splitlines() if "claim.takeover" in line)
    assert json.loads(takeover)["request_id"] == job.id.removeprefix("job#")

    world.models.script = lambda prompt: Say("Never.", hang_after=0)
    world.send(world.compose("Hang"))
    assert world.stop(signal.SIGINT) == 0
    assert len(world.jobs) == 1  # for the next start


@pytest.mark.parametrize(
    ("setting", "value"),
    [("SLACK_APP_TOKEN", ""), ("SLACK_APP_TOKEN", "xapp-wrong"), ("SLACK_BOT_TOKEN", "xoxb-wrong")],
)
def test_a_missing_or_wrong_token_is_one_line(world, capsys, monkeypatch, setting, value):
    os.environ.update(world.environment | {setting: value})
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own Ctrl+C
    assert cli.main(["serve"], cli.Worker(app.listen, app.work, app.tick)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert setting in line


class Worker:
    """Fails `failures` times, and notes each step with its request id."""

    def __init__(self, table, failures=0, **timings):
        self._stepped = threading.Semaphore(0)
        self.steps, self.ids, self._failures = [], set(), failures
        self.may_end = threading.Event()
        self.may_end.set()
        self.queue = JobQueue(table, self._step("work"), self._step("give up"), Timings(**timings))

    def _step(self, name):
        def step(job, deadline):
            assert job == JOB and deadline.remaining() > 500
            self.ids.add(log.request_id.get())
            self.steps.append(name)
            self._stepped.release()
            self.may_end.wait(20)
            if len(self.steps) <= self._failures:
                raise RuntimeError

        return step

    def finish(self, steps):
        assert all(self._stepped.acquire(timeout=20) for _ in range(steps))
        assert self.queue.close(20) == 0
        return self.steps


@pytest.mark.parametrize(
    ("failures", "steps"),
    [(2, ["work"] * 3), (3, ["work"] * 3 + ["give up"]), (4, ["work"] * 3 + ["give up"] * 2)],
)
def test_a_job_is_tried_three_times_under_one_request_id(table, failures, steps):
    worker = Worker(table, failures, local_retry_pause=0)
    worker.queue.submit(JOB)
    assert worker.finish(len(steps)) == steps
    assert len(worker.ids) == 1 and not table.listed_under("U01")


def test_without_the_table_a_job_still_runs_and_is_retried(tmp_path):
    (tmp_path / "file").touch()
    worker = Worker(SqliteTable(tmp_path / "file" / "table"), failures=1, local_retry_pause=0)
    worker.queue.submit(JOB)
    worker.queue.sweep()
    assert worker.finish(2) == ["work", "work"]


def test_a_living_process_keeps_its_job(table):
    first, second = Worker(table), Worker(table)
    first.may_end.clear()
    first.queue.submit(JOB)
    lapse(table, table.listed_under("U01")[0].id)
    first.queue.sweep()
    second.queue.sweep()
    first.may_end.set()
    assert (first.finish(1), second.finish(0)) == (["work"], [])


def test_a_forgotten_job_is_not_stored_again(table):
    worker = Worker(table)
    worker.may_end.clear()
    worker.queue.submit(JOB)
    table.delete(table.listed_under("U01")[0].id)
    worker.queue.sweep()
    assert not table.listed_under("U01")
    worker.may_end.set()


def test_a_job_left_for_too_long_is_given_up(table):
    first = Worker(table, failures=1, local_retry_pause=600)
    second = Worker(table, local_max_age=0)
    first.queue.submit(JOB)
    assert first.finish(1) == ["work"]  # a shutdown does not wait for the retry
    lapse(table, table.listed_under("U01")[0].id)
    second.queue.sweep()
    assert second.finish(1) == ["give up"]
    assert first.ids == second.ids and not table.listed_under("U01")
