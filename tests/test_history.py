from hypothesis import given
from hypothesis import strategies as st

from src.core import history
from src.core.messages import Image, Message, Replay, Text, ToolCall, ToolResult

texts = st.builds(
    lambda word, times: word * times, st.sampled_from(["a ", "가나"]), st.integers(1, 3000)
)


@st.composite
def conversations(draw):
    messages = []
    for turn in range(draw(st.integers(1, 6))):
        messages.append(Message.of("user", f"question {turn} " + draw(texts)))
        for hop in range(draw(st.integers(0, 2))):
            ids = [f"c{turn}-{hop}-{n}" for n in range(draw(st.integers(1, 3)))]
            calls = tuple(ToolCall(id, "tool", f'{{"q": "{draw(texts)}"}}') for id in ids)
            messages.append(Message("assistant", calls, Replay("model", "signed")))
            messages.append(
                Message("tool", tuple(ToolResult(id, "tool", draw(texts)) for id in ids))
            )
        messages.append(Message.of("assistant", draw(texts)))
    return messages


def assert_paired(messages):
    assert messages[0].role == "user"
    for before, message in zip(messages, [*messages[1:], Message("user", ())], strict=True):
        assert [call.id for call in before.calls] == [result.call_id for result in message.results]


@given(conversations(), st.integers(4000, 30_000))
def test_trimming_fits_keeps_the_last_question_and_parts_no_call(messages, limit):
    trimmed = history.trim(messages, limit)
    last_question = [message for message in messages if message.role == "user"][-1]
    assert history.size(trimmed) <= limit
    assert any(message.text[:11] == last_question.text[:11] for message in trimmed)
    assert_paired(trimmed)
    assert trimmed == messages or not any(message.replay for message in trimmed)


@given(conversations(), st.data())
def test_repair_pairs_whatever_is_left(messages, data):
    left = [message for message in messages if data.draw(st.booleans())]
    if mended := history.repair(left):
        assert_paired(mended)
        assert history.repair(mended) == mended


def test_old_tool_results_are_shortened_before_anything_is_dropped():
    old = [
        Message.of("user", "The code is OKAPI."),
        Message("assistant", (ToolCall("c", "read", "{}"),)),
        Message("tool", (ToolResult("c", "read", "x" * 50_000),)),
    ]
    trimmed = history.trim([*old, Message.of("user", "And now?")], 10_000)
    assert (trimmed[0], len(trimmed)) == (old[0], 4)
    assert "characters cut" in trimmed[2].results[0].text


def test_what_is_stored_has_no_signature_picture_or_blank():
    picture = Image(b"png", "image/png")
    stored = history.storable(
        [
            Message.of("user", "Look"),
            Message(
                "assistant", (Text(" "), ToolCall("c", "see", "{}")), Replay("model", "signed")
            ),
            Message("tool", (ToolResult("c", "see", "a.png", images=(picture,)),)),
        ]
    )
    assert stored[1] == Message("assistant", (ToolCall("c", "see", "{}"),))
    assert not stored[2].results[0].images
