"""What a release has stored opens whole in every later one. Never change the fixtures."""

import json
import shutil
import time
from datetime import date
from pathlib import Path

import pytest
from msgspec.structs import replace

from src.config import Settings
from src.core.links import KnownLinks
from src.core.people import Place
from src.jobs import lambda_queue
from src.jobs.local_queue import JobQueue
from src.jobs.types import Commanded, Posted, Question, Reacted, Resumed, Scheduled
from src.runtime.timings import Timings
from src.slack.turn import approval
from src.store import activity
from src.store.claims import claim_on
from src.store.conversations import Conversation
from src.store.dynamodb import DynamoTable
from src.store.erasure import erase
from src.store.memos import Memos
from src.store.preferences import load_preferences
from src.store.records import Records, UnreadableRecord
from src.store.spending import everyones
from src.store.sqlite import SqliteTable
from src.store.table import FOREVER, Item
from src.store.tasks import Task, Tasks
from tests.stack import aws
from tests.stack.models import Say

FOLDER = Path(__file__).with_name("format_1")
WRITTEN_AT = 1798896850
ITEMS = json.loads((FOLDER / "dynamodb.json").read_text())
EVENTS = json.loads((FOLDER / "events.json").read_text())
DIRECT = Place("D01", "U01", direct=True)


def of_kind(kind):
    found = (item for item in ITEMS if item["id"]["S"].startswith(f"{kind}#"))
    return {item["id"]["S"].partition("#")[2]: json.loads(item["data"]["S"]) for item in found}


@pytest.fixture
def back_then(monkeypatch):
    shift = WRITTEN_AT + 60 - time.time()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + shift)


def fill(service):
    for item in ITEMS:
        service.call("PutItem", Item=item)


@pytest.fixture(params=["sqlite", "dynamodb"])
def old(request, internet, tmp_path, back_then):
    if request.param == "sqlite":
        return SqliteTable(Path(shutil.copy(FOLDER / "bot.sqlite3", tmp_path)))
    fill(aws.DynamoDB(internet))
    return DynamoTable(aws.NAME, aws.REGION, Timings(table_timeout=30))


def test_conversations_keep_every_word_call_file_and_link(old):
    for key, written in of_kind("conversation").items():
        channel, _, thread = key.partition(":")
        place = Place("", thread, True) if channel == "dm" else Place(channel, "", False, thread)
        conversation = Conversation(old, Settings(), place)
        before = conversation.turns()
        conversation.edit(lambda turns: turns)  # written again, in today's format
        assert conversation.turns() == before and len(before) == len(written)
        for turn, raw in zip(before, written, strict=True):
            parts = [part for message in turn.messages for part in message.parts]
            raw_parts = [part for message in raw["messages"] for part in message["parts"]]
            for part, was in zip(parts, raw_parts, strict=True):
                is_slack_read = was["type"] == "result" and was["name"] == "read_history"
                field = "arguments" if was["type"] == "call" else "text"
                assert (getattr(part, field) == was[field]) != is_slack_read
            assert [file.id for file in turn.files] == [f["id"] for f in raw.get("files", [])]
            links = KnownLinks()
            links.inherit(turn.links)
            assert all(link in links for link in raw.get("links", []))


def test_what_people_have_saved(old):
    chosen = load_preferences(old, Place("D02", "U02", direct=True))
    assert (chosen.system, chosen.references[0].label) == ("Answer in three lines", "Mascot")
    memos = {memo.key: memo.content for memo in Memos(old, DIRECT).visible()}
    assert memos == {"coffee": "I prefer 아메리카노", "standup": "Standup is at ten"}
    once, daily = sorted(Tasks(old).of("U01"), key=lambda task: task.cron)
    links = KnownLinks()
    links.inherit(once.links)
    assert "https://example.com/leave" in links and daily.cron == "0 9 * * MON-FRI"
    assert Tasks(old).of("U02")[0].failures == 1
    assert Conversation(old, Settings(), DIRECT).reset_at() == of_kind("reset")["dm:U01"]


def test_claims_usage_and_turn_records(old):
    for key, raw in of_kind("claim").items():
        assert claim_on(old, key).done == raw.get("done", False)
    day = date(2027, 1, 2)
    assert everyones(old, day)["U02"].images == 1
    assert len(activity.recent_turns(old, 1000)) == len(of_kind("turn"))
    assert activity.is_debugging(old)


def test_approvals_go_on_from_their_state(old):
    endings = {"denied": "denied it", "started": "is not known", "finished": ("done", "Scheduled")}
    for key, raw in of_kind("approval").items():
        state, resumed = raw.get("state", "pending"), approval.resume(old, key, "attempt")
        if state == "pending":
            assert resumed is None and approval.find(old, key).checkpoint.proposals
            continue
        (result,) = resumed.turn.messages[-1].results
        assert result.pending == (state == "approved")
        words = endings.get(state, "")
        assert any(each in result.text for each in (words if type(words) is tuple else [words]))


def test_jobs_in_either_queue(old):
    jobs = [lambda_queue.job_in(event) for event in EVENTS.values()]
    triggers = {type(job.trigger) for job in jobs if isinstance(job, Question)}
    assert triggers == {Posted, Commanded, Reacted, Scheduled, Resumed}
    adopted = []
    queue = JobQueue(old, lambda job, _: adopted.append(job), lambda *_: None, Timings())
    queue.sweep()
    assert queue.close(60) == 0
    assert all(job in adopted for job in jobs)


def test_an_old_card_and_an_old_conversation_in_the_running_bot(make_world, wiki, back_then):
    world = make_world(MCP_SERVERS={"wiki": wiki.config()})
    fill(world.table)
    ts, event = "1798896848.024140", EVENTS["Question approval"]
    root = world.slack.add("C01", "U01", "Create a page", ts=ts)
    world.models.script = lambda prompt: Say("Created.")
    world.run(event)
    assert wiki.calls == [("create_page", {"title": "Approved"})]
    assert world.slack.thread(root)[-1].shown == "Created."


class TestAnUnreadableRecord:
    @pytest.fixture(params=[{"data": "{broken"}, {"data": '{"a": 1}', "format": 99}])
    def damage(self, request, table):
        def damage(id, **fields):
            item = Item(id=id, expire_at=FOREVER, revision="r", **request.param, **fields)
            table.delete(id)
            assert table.write(item, None)
            return item

        return damage

    def test_it_stops_nobody_elses_reminders_and_is_not_overwritten(self, table, damage):
        item = damage("tasks#U01", due_at=1, user="U01")
        task = Task(id="a", owner="U02", channel="D02", thread=None, prompt="", timezone="UTC")
        Tasks(table).add(task := replace(task, next_run=2))
        assert Tasks(table).due(3) == [task]
        with pytest.raises(UnreadableRecord):
            Tasks(table).add(replace(task, owner="U01"))
        assert table.read(item.id) == item

    def test_one_that_would_expire_is_moved_aside(self, table, damage):
        item = damage("note#a")
        assert Records(table, "note", str).update("a", lambda _: "new", ttl=60) == "new"
        assert table.read("unreadable#note#a").data == item.data

    def test_a_reset_and_forgetting_erase_it(self, table, damage):
        damage("conversation#dm:U01", user="U01")
        conversation = Conversation(table, Settings(), DIRECT)
        conversation.reset("1.0")
        assert conversation.turns() == [] and not table.listed_under("U01")
        for kind in ("tasks", "memos", "preferences", "reset#dm:", "memo-channels"):
            damage(f"{kind}U01" if "#" in kind else f"{kind}#U01")
        erase(table, Settings(), "U01", "2.0")
        assert Memos(table, DIRECT).visible() == Tasks(table).of("U01") == []
