"""What Python makes lasts through the turn, and goes out once, with the answer."""

import io
import threading
import time

import openpyxl
import pytest

from src.store.dynamodb import DynamoTable
from src.store.tasks import Task, Tasks
from tests.scripts import calls_to, result_of, says, uses
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.speech import CLIP
from tests.stack.world import SHORT_LEASE

pytest.importorskip("awslambdaric", reason="AWS's runtime client is for Linux only")
DAILY = ("schedule_task", {"prompt": "Report", "cron": "0 9 * * *"})


def python(code):
    return "python_exec", {"code": code}


def append(text):
    return python(f"open('out/a.txt', 'a').write('{text}')")


def hops(world, *calls, before_each=lambda prompt: None):
    """One call a hop, and then the answer."""

    def script(prompt):
        before_each(prompt)
        done = len(prompt.results)
        return Say(calls=[calls[done]]) if done < len(calls) else Say("Here it is.")

    world.models.script = script


def uploaded(world):
    return sorted((file.name, file.data) for file in world.slack.uploads)


def test_a_chart_is_redone_in_another_container_and_goes_out_with_a_workbook(world):
    sales = world.slack.add_file("매출.csv", ("지점,매출\n" + "강남,100\n부산,50\n" * 600).encode())
    first = """import pandas as pd, matplotlib.pyplot as plt
pd.read_csv('매출.csv').groupby('지점').sum().to_excel('out/합계.xlsx')
plt.savefig('out/chart.png')"""
    second = """import pandas as pd, matplotlib.pyplot as plt
pd.read_excel('out/합계.xlsx').plot.bar(x='지점', title='지점별 매출')
plt.savefig('out/chart.png')"""

    def between(prompt):
        assert not world.slack.uploads
        if prompt.results:
            world.sandbox.retire()

    hops(world, python(first), python(second), before_each=between)
    turn = world.ask("차트와 엑셀로", files=[sales])
    (_, chart), (_, book) = uploaded(world)
    assert (turn.shown, world.sandbox.started) == ("Here it is.", 2)
    assert len(world.models.prompts[-1].images) == 2 and len(chart) > 5000
    rows = list(openpyxl.load_workbook(io.BytesIO(book)).active.values)
    assert rows[1:] == [("강남", 60_000), ("부산", 30_000)]
    code = "import os\nsorted(os.listdir()), os.listdir('out')"
    listing = result_of(world, "python_exec", code=code, where={"thread": turn})
    assert listing == "(['chart.png', 'out', '매출.csv', '합계.xlsx'], [])"
    assert len(world.slack.uploads) == 2


def test_files_outlast_an_approval(world):
    hops(world, append(1), append(2), python("1"), DAILY, append(3))
    turn = world.ask("Make it, and schedule it")
    assert not world.slack.uploads
    world.click(turn.replies[-1], "approve")
    assert uploaded(world) == [("a.txt", b"123")]
    assert [event["job"]["code"] for *_, event in world.sandbox.invocations].count("1") == 1


@pytest.mark.parametrize("moment", ["between calls", "after the upload"])
def test_after_a_kill_the_files_are_rebuilt_and_uploaded_once(make_world, moment):
    world = make_world(processes=True, timings=SHORT_LEASE)
    kills = [world.fleet.kill_busy]

    def kill_if(is_time):
        if is_time and kills:
            kills.pop()()

    serve = world.internet.hosts["slack.com"]

    def serve_and_kill(exchange):
        serve(exchange)
        kill_if(moment == "after the upload" and "completeUpload" in exchange.route)

    world.internet.hosts["slack.com"] = serve_and_kill
    hops(
        world,
        append(1),
        append(2),
        before_each=lambda prompt: kill_if(moment == "between calls" and prompt.results),
    )
    turn = world.ask("Make it")
    assert world.functions.errors.pop()
    assert (uploaded(world), turn.shown) == ([("a.txt", b"12")], "Here it is.")
    assert sum(not prompt.results for prompt in world.models.prompts) == 1


def test_a_check_may_be_repeated_once_the_files_have_changed(world):
    look = python("open('out/a.txt').read()")
    hops(world, append(1), look, append(2), look)
    world.ask("Make it")
    assert world.models.prompts[-1].results[-1].startswith("'12'")


def test_a_turn_that_fails_still_gives_its_files_and_says_so(world):
    world.models.script = lambda p: Say(error=(401, "No")) if p.results else Say(calls=[append(1)])
    assert "may be unfinished" in world.ask("Make it").shown
    assert uploaded(world) == [("a.txt", b"1")]


def test_a_turn_that_may_not_go_on_gives_its_files(make_world):
    world = make_world(timings={"longest_turn": 0})

    def script(prompt):
        if not prompt.results:
            return Say(calls=[append(1)])
        world.run_out_of_time()
        return Say("Never", hang_after=0)

    world.models.script = script
    assert "may be unfinished" in world.ask("Make it").shown
    assert uploaded(world) == [("a.txt", b"1")]


def test_a_run_that_is_put_off_gives_only_its_finished_file(world):
    where = {"owner": "U01", "channel": "D01", "thread": None, "timezone": "UTC"}
    task = Task(id="t", prompt="Report", cron="0 9 * * *", next_run=int(time.time()) - 1, **where)
    Tasks(DynamoTable(aws.NAME, aws.REGION)).add(task)
    world.models.script = lambda p: Say(error=(429, "No")) if p.results else Say(calls=[append(1)])
    world.tick()
    assert not world.slack.uploads
    hops(world, append(1), append(2))
    world.tick()
    assert uploaded(world) == [("a.txt", b"12")]


def test_a_stopped_turn_uploads_nothing(world):
    words = Say("Looking at it now. " * 20, hang_after=5)
    world.models.script = lambda prompt: words if prompt.results else Say(calls=[append(1)])
    turn = world.send(world.compose("Make it"))
    world.until(lambda: "Looking" in turn.shown)
    world.click(turn.replies[0], "stop")
    assert turn.shown.endswith("Stopped.") and not world.slack.uploads


def test_a_model_with_nothing_to_add_still_delivers(world):
    uses(world, "python_exec", then="", **append(1)[1])
    assert "Done" in world.ask("Make it").shown and uploaded(world) == [("a.txt", b"1")]


def test_a_refused_upload_is_said_under_the_answer(world):
    world.slack.scopes -= {"files:write"}
    hops(world, append(1))
    shown = world.ask("Make it").shown
    assert (
        shown.startswith("Here it is.") and "could not be delivered" in shown and "a.txt" in shown
    )


def test_what_was_made_for_full_members_is_not_sent_to_a_guest(make_world):
    world = make_world(timings={"rights_max_age": 0})

    def let_a_guest_in(prompt):
        if len(prompt.results) == 2:
            world.slack.channels["C01"]["members"].append("U04")

    elsewhere = ("read_history", {"channel": "C02"})
    hops(world, elsewhere, append("Layoffs"), python("1"), before_each=let_a_guest_in)
    assert world.ask("Summarise it as a file").shown == "Here it is."
    assert not calls_to(world, "files.getUploadURLExternal")


def test_with_a_table_the_sandbox_starts_during_the_first_hop(world):
    says(world)
    world.ask("Read it", files=[world.slack.add_file("a.txt", "a")])
    assert not world.sandbox.invocations
    starting = threading.Event()
    world.sandbox.before = lambda event: starting.set()
    hops(world, python("1"), before_each=lambda prompt: starting.wait(30))
    world.ask("Sum it", files=[world.slack.add_file("a.csv", "n\n1")])
    assert [event["type"] for *_, event in world.sandbox.invocations] == ["start", "run"]
    assert world.sandbox.started == 1


def test_without_its_function_lambda_offers_no_python(make_world):
    world = make_world(SANDBOX_FUNCTION_NAME="")
    assert "There is no tool" in result_of(world, "python_exec", code="1")


def test_the_tick_keeps_the_function_from_going_idle(make_world):
    world = make_world(timings={"sandbox_nudge_every": 60})
    world.tick()
    assert [kind for _, kind, _ in world.sandbox.invocations] == ["Event"]
    world.sandbox.refusals = ["ResourceNotReadyException"]
    world.tick()  # which does not fail for it
    assert not world.sandbox.refusals


def test_read_text_gives_a_recordings_transcript_or_the_reason(make_world):
    world = make_world(SPEECH_PROVIDER="none")
    said = {"transcription": {"status": "complete", "preview": {"content": "세 시에 만나요"}}}
    files = [world.slack.add_file("a.m4a", CLIP, **said), world.slack.add_file("b.m4a", CLIP)]
    hops(world, python("print(read_text('a.m4a'))\nread_text('b.m4a')"))
    world.ask("Count the words", files=files)
    result = world.models.prompts[-1].results[-1]
    assert "세 시에 만나요" in result and "b.m4a cannot be heard" in result


def test_an_attachment_is_downloaded_once(world):
    serve, downloads = world.internet.hosts["files.slack.com"], []
    world.internet.hosts["files.slack.com"] = lambda each: (downloads.append(1), serve(each))
    hops(world, ("read_attached_document", {}), python("open('a.txt').read()"))
    world.ask("Read it", files=[world.slack.add_file("a.txt", "heron")])
    assert all("heron" in result for result in world.models.prompts[-1].results)
    assert len(downloads) == 1
