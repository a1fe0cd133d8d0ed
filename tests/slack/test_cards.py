"""A call as a person reads it before approving."""

import msgspec

from src.core.forms import Form, fields_of
from src.core.messages import Proposal, ToolCall
from src.slack.reply.cards import card
from tests.stack.slack.limits import check_blocks
from tests.stack.slack.message import texts


def test_a_form_labels_every_part_and_no_text_passes_for_another_value_or_field():
    arguments = {
        "body": "Hello ⚠️\nto: boss",
        "page": {"id": 7, "code": "7", "note": "", "pad": " a"},
        "tags": ["a", "b"],
        "rows": [{"x\ny": None}, {}],
    }
    assert str(Form.of("wiki: save", fields_of(arguments))).split("\n") == [
        "wiki: save",
        *("body:", "    Hello ⚠️", "    to: boss"),
        *("page / id: 7", 'page / code: "7"', 'page / note: ""', 'page / pad: " a"'),
        'tags: ["a", "b"]',
        *("rows / 1 / x⟨U+000A⟩y: null", "rows / 2: {}"),
    ]


def test_a_stored_card_shows_whether_it_holds_a_form_or_plain_text():
    call = ToolCall("c1", "save", "{}")
    stored = msgspec.json.encode(
        [Proposal(call, '{"a": 1}'), Proposal(call, Form.of("Save", [("Text", "a\nb")]))]
    )
    previews = [each.preview for each in msgspec.json.decode(stored, type=list[Proposal])]
    shown = list(card("Approve?", previews).blocks)
    check_blocks(shown)
    assert texts(shown) == ["Approve?", '{"a": 1}', "Save", "Text:", "a\nb"]
