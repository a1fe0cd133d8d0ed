import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.providers.thinking import ThinkingFilter
from tests.providers.asking import shown, thought


def run(deltas, anywhere=True):
    text = ThinkingFilter(anywhere=anywhere)
    events = [event for delta in deltas for event in text.feed(delta)] + list(text.finish())
    assert shown(events) == text.answer
    return thought(events), text.answer


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("\n<think>a < b</think>\n\nYes", "a < b", "Yes"),
        ("<think>never closed", "never closed", ""),
        ("One. <thinking>hmm</thinking>Two.", "hmm", "One. Two."),
        ("opened by the template\n</think>\nYes", "opened by the template\n", "Yes"),
        ("Write `<think>x</think>`.", "", None),
        ("```\n<think>\nx\n</think>\n```", "", None),
        ("The <think> tag opens it.", "", None),
        ("And </think> closes it.", "", None),
        ("It ends in <thin", "", None),
    ],
)
def test_tags_whole_and_letter_by_letter(text, reasoning, answer):
    assert run([text]) == run(text) == (reasoning, text if answer is None else answer)


def test_models_with_reasoning_of_their_own_may_write_about_tags():
    assert run(["Use <think>x</think>"], anywhere=False) == ("", "Use <think>x</think>")


PIECES = ["<think>", "</think>", "<thinking>", "</thinking>", "<", "<th", "`", "\n", " ", "가."]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sets(st.integers(0, 60)), st.booleans())
def test_where_the_deltas_are_cut_makes_no_difference(text, cuts, anywhere):
    deltas = [text[a:b] for a, b in itertools.pairwise([0, *sorted(cuts), None])]
    assert run(deltas, anywhere) == run([text], anywhere)
