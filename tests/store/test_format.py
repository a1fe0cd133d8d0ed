"""What a release has stored opens whole in every later one. Never change the fixtures."""

import contextlib
import json
import re
import shutil
import sqlite3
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
UNIX_TIME = re.compile(r"\b1(?:79|80)\d{7}")  # also the start of a Slack ts, or of milliseconds
DIRECT = Place("D01", "U01", direct=True)


class Release:
    """The fixtures with every time in them moved, as if they had been written a minute ago."""

    def __init__(self):
        self._shift = int(time.time()) - 60 - WRITTEN_AT
        self.items = json.loads(self.moved((FOLDER / "dynamodb.json").read_text("utf-8")))
        self.events = json.loads(self.moved((FOLDER / "events.json").read_text("utf-8")))

    def moved(self, text):
        return UNIX_TIME.sub(lambda found: str(int(found[0]) + self._shift), text)

    def of_kind(self, kind):
        found = (item for item in self.items if item["id"]["S"].startswith(f"{kind}#"))
        return {item["id"]["S"].partition("#")[2]: json.loads(item["data"]["S"]) for item in found}

    def fill(self, dynamodb):
        for item in self.items:
            dynamodb.call("PutItem", Item=item)

    def copy_sqlite(self, folder):
        path = Path(shutil.copy(FOLDER / "bot.sqlite3", folder))
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            db.create_function("moved", 1, lambda value: value and self.moved(str(value)))
            db.execute(
                "UPDATE items SET id = moved(id), expire_at = moved(expire_at),"
                " due_at = moved(due_at), item = CAST(moved(CAST(item AS TEXT)) AS BLOB)"
            )
        return path


@pytest.fixture
def release():
    return Release()


@pytest.fixture(params=["sqlite", "dynamodb"])
def old(request, internet, tmp_path, release):
    if request.param == "sqlite":
        return SqliteTable(release.copy_sqlite(tmp_path))
    release.fill(aws.DynamoDB(internet))
    return DynamoTable(aws.NAME, aws.REGION, Timings(table_timeout=30))


def test_conversations_keep_every_word_call_file_and_link(old, release):
    for key, written in release.of_kind("conversation").items():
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


def test_what_people_have_saved(old, release):
    chosen = load_preferences(old, Place("D02", "U02", direct=True))
    assert (chosen.system, chosen.references[0].label) == ("Answer in three lines", "Mascot")
    memos = {memo.key: memo.content for memo in Memos(old, DIRECT).visible()}
    assert memos == {"coffee": "I prefer 아메리카노", "standup": "Standup is at ten"}
    once, daily = sorted(Tasks(old).of("U01"), key=lambda task: task.cron)
    links = KnownLinks()
    links.inherit(once.links)
    assert "https://example.com/leave" in links and daily.cron == "0 9 * * MON-FRI"
    assert Tasks(old).of("U02")[0].failures == 1
    assert Conversation(old, Settings(), DIRECT).reset_at() == release.of_kind("reset")["dm:U01"]


def test_claims_usage_and_turn_records(old, release):
    for key, raw in release.of_kind("claim").items():
        assert claim_on(old, key).done == raw.get("done", False)
    day = date(2027, 1, 2)
    assert everyones(old, day)["U02"].images == 1
    assert len(activity.recent_turns(old, 1000)) == len(release.of_kind("turn"))
    assert activity.is_debugging(old)


def test_approvals_go_on_from_their_state(old, release):
    endings = {"denied": "denied it", "started": "is not known", "finished": ("done", "Scheduled")}
    for key, raw in release.of_kind("approval").items():
        state, resumed = raw.get("state", "pending"), approval.resume(old, key, "attempt")
        if state == "pending":
            assert resumed is None and approval.find(old, key).checkpoint.proposals
            continue
        (result,) = resumed.turn.messages[-1].results
        assert result.pending == (state == "approved")
        words = endings.get(state, "")
        assert any(each in result.text for each in (words if type(words) is tuple else [words]))


def test_jobs_in_either_queue(old, release):
    jobs = [lambda_queue.job_in(event) for event in release.events.values()]
    triggers = {type(job.trigger) for job in jobs if isinstance(job, Question)}
    assert triggers == {Posted, Commanded, Reacted, Scheduled, Resumed}
    adopted = []
    queue = JobQueue(old, lambda job, _: adopted.append(job), lambda *_: None, Timings())
    queue.sweep()
    assert queue.close(60) == 0
    assert all(job in adopted for job in jobs)


def test_an_old_card_and_an_old_conversation_in_the_running_bot(make_world, wiki, release):
    world = make_world(MCP_SERVERS={"wiki": wiki.config()})
    release.fill(world.table)
    ts, event = release.moved("1798896848.024140"), release.events["Question approval"]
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
