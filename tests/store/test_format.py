"""What a release has stored must open in every later one. Add to these items; never change them."""

import json

from src.config import Settings
from src.core.files import Attachment
from src.core.messages import Text, ToolCall, ToolResult
from src.core.people import Place
from src.store.conversations import Conversation
from src.store.memos import Memo, Memos
from src.store.preferences import Preferences, SavedReference, load_preferences
from src.store.table import FOREVER, Item
from src.store.tasks import Tasks

PLACE = Place("D01", "U01", direct=True)
FORMAT_1 = {
    "conversation#dm:U01": [
        {
            "key": "D01:1.5",
            "ts": "1.5",
            "messages": [
                {"role": "user", "parts": [{"type": "text", "text": "몇 시야?"}]},
                {
                    "role": "assistant",
                    "parts": [{"type": "call", "id": "c", "name": "clock", "arguments": "{}"}],
                },
                {
                    "role": "tool",
                    "parts": [{"type": "result", "call_id": "c", "name": "clock", "text": "3"}],
                },
            ],
            "files": [{"id": "F1", "name": "a.pdf", "size": 9}],
            "links": ["example.com/a"],
        }
    ],
    "reset#dm:U01": "1.0",
    "preferences#U01": {
        "system": "Be brief",
        "model": "xai:grok-4.3",
        "references": [
            {"file": "F2", "label": "Mascot", "type": "style", "fidelity": 0.5, "strength": 1.0}
        ],
    },
    "memo-channels#U01": ["C01"],
    "memos#C01": [{"key": "lunch", "content": "Friday", "author": "U01", "scope": "C01"}],
    "tasks#U01": [
        {
            "id": "abc123",
            "owner": "U01",
            "channel": "C01",
            "thread": None,
            "prompt": "Summarise",
            "timezone": "Asia/Seoul",
            "cron": "0 9 * * *",
            "next_run": 1_800_000_000,
        }
    ],
}


def test_format_1_opens(table):
    for id, data in FORMAT_1.items():
        table.write(Item(id=id, expire_at=FOREVER, data=json.dumps(data), revision="r"), None)

    conversation = Conversation(table, Settings(), PLACE)
    (turn,) = conversation.turns()
    parts = [part for message in turn.messages for part in message.parts]
    assert parts == [Text("몇 시야?"), ToolCall("c", "clock", "{}"), ToolResult("c", "clock", "3")]
    assert (turn.files, turn.links) == ([Attachment("F1", "a.pdf", size=9)], ["example.com/a"])
    assert conversation.reset_at() == "1.0"
    assert load_preferences(table, PLACE) == Preferences(
        system="Be brief",
        model="xai:grok-4.3",
        references=(SavedReference("F2", "Mascot", "style", 0.5),),
    )
    assert Memos(table, PLACE).visible() == [Memo("lunch", "Friday", "U01", "C01")]
    (task,) = Tasks(table).of("U01")
    assert (task.prompt, task.cron, task.next_run) == ("Summarise", "0 9 * * *", 1_800_000_000)
