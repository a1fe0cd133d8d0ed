"""The history, memos and tasks."""

import re
import time

import pytest

from src.core import history
from src.core.messages import Message, ToolCall, ToolResult
from src.core.people import Place
from src.store.conversations import Conversation, StoredTurn
from src.store.memos import Memos
from src.store.tasks import Task, Tasks

CHANNEL = Place("C01", "U01", direct=False)
TURN = [
    Message.of("user", "[Asker, Sat 2027-01-02 09:00, Asia/Seoul]\nWhat time is it?"),
    Message("assistant", (ToolCall("c1", "get_current_time", "{}"),)),
    Message("tool", (ToolResult("c1", "get_current_time", "nine"),)),
    Message.of("assistant", "It is nine."),
]


@pytest.fixture
def conversation(ai):
    conversation = Conversation(ai.table, ai.settings, ai.place)
    conversation.remember(StoredTurn(key="D01:1.0", ts="1.0", messages=TURN))
    return conversation


def test_history_numbers_what_was_said(ai, conversation):
    ai("add Assistant “Anything Else?”")
    assert ai("history").splitlines()[1:] == [
        "4. assistant: Anything Else?",
        "3. assistant: It is nine.",
        "2. assistant: → get_current_time {}",
        "1. user: What time is it?",
    ]


@pytest.mark.parametrize(("number", "left"), [(1, [1, 2, 3]), (2, [0, 3]), (3, [0, 1, 2])])
def test_delete_never_parts_a_call_from_its_result(ai, conversation, number, left):
    assert "Deleted" in ai(f"delete {number}")
    (turn,) = conversation.turns()
    assert turn.messages == [TURN[at] for at in left]
    assert history.repair(turn.messages)[-len(left) :] == turn.messages


def test_delete_refuses_a_number_that_is_not_there(ai, conversation):
    for typed in ("0", "4", "-1", "last"):
        assert "from 1 to 3" in ai(f"delete {typed}")
    for _ in range(3):
        ai("delete 1")
    assert conversation.turns() == []
    assert "nothing" in ai("delete 1")


def test_a_retried_add_adds_once(ai, conversation):
    ai("reset")
    for _ in range(2):
        ai("add user Hello", key="the same")
    assert ai("history").splitlines()[1:] == ["1. user: Hello"]


def test_pages_hold_every_memo_whole(ai):
    for number in range(50):
        Memos(ai.table, ai.place).save(f"key{number}", "가" * 1500)
    count = int(re.search(r"Page 1 of (\d+)", ai("memos"))[1])
    shown = "\n".join(ai(f"memos {page}") for page in range(1, count + 1))
    assert re.findall(r"key(\d+): 가{1500}", shown) == [str(number) for number in range(50)]
    assert f"from 1 to {count}" in ai(f"memos {count + 1}")


def task(id, channel, **fields):
    common = {"owner": "U01", "thread": None, "timezone": "Asia/Seoul", "cron": "0 9 * * *"}
    return Task(id=id, channel=channel, prompt=f"work of {id}", **common | fields)


def test_a_channel_shows_only_what_was_made_there(ai):
    Memos(ai.table, ai.place).save("private", "one")
    Memos(ai.table, CHANNEL).save("shared", "two")
    Tasks(ai.table).add(task("private", "D01"))
    Tasks(ai.table).add(task("shared", "C01"))
    for command in ("memos", "tasks"):
        ai.place = Place("D01", "U01", direct=True)
        assert "private" in ai(command) and "shared" in ai(command)
        ai.place = CHANNEL
        assert "private" not in ai(command) and "shared" in ai(command)
    assert "work of" not in ai("tasks resume private")


def test_tasks_are_resumed_and_cancelled_by_their_owner(ai):
    tasks = Tasks(ai.table)
    tasks.add(task("abc123", "D01", failures=3))
    tasks.add(task("def456", "D02", owner="U02"))
    assert "Next: paused" in ai("tasks")
    assert "9:00 AM" in ai("tasks Resume ABC123")
    (resumed,) = tasks.of("U01")
    assert resumed.failures == 0 and 0 < resumed.next_run - time.time() <= 86_400
    assert tasks.due(resumed.next_run) == [resumed]
    assert "no task" in ai("tasks cancel def456") and "no task" in ai("tasks resume def456")
    assert "Cancelled" in ai("tasks cancel abc123")
    assert (len(tasks.of("U01")), len(tasks.of("U02"))) == (0, 1)
