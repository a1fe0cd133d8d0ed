import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.documents import FRAME_CHARS
from src.documents.document import Unreadable
from src.documents.paging import excerpt
from tests.stack import samples


def reads(data, max_chars, max_pages=50):
    start = ""
    while True:
        text = excerpt("f", data, start, max_chars, max_pages, 5).text
        assert len(text) <= max_chars + FRAME_CHARS
        yield text
        if not (more := re.search(r'start="(.*)"\.\]$', text)):
            return
        start = more[1]


@given(st.text("ab가 \n", min_size=1, max_size=400), st.integers(5, 100))
def test_reading_on_gives_each_character_once(text, limit):
    frame = r"\A\[f: text\]\n|\n\[(Cut at|That is the end).*\]\Z"
    assert "".join(re.sub(frame, "", part) for part in reads(text.encode(), limit)) == text


@pytest.mark.parametrize(
    "make",
    [
        lambda words: samples.xlsx({"A": [words[:900]], "B": [[w] for w in words[900:]]}),
        lambda words: samples.pdf(
            [
                "\n".join(" ".join(words[i : i + 10]) for i in range(n, n + 500, 10))
                for n in (0, 500)
            ]
        ),
    ],
)
def test_reading_on_inside_a_row_or_a_page(make):
    words = [chr(0xAC00 + n) * 3 for n in range(1000)]
    parts = list(reads(make(words), 1000))
    assert len(parts) > 3
    assert "".join(re.findall("[가-힣]", "".join(parts))) == "".join(words)


def test_the_page_limit():
    first, second = reads(samples.pdf(["one", "two", "three"]), 1000, max_pages=2)
    assert "Left: page 3." in first and "three" not in first
    assert "three" in second and "two" not in second


def test_a_text_of_exactly_the_limit_is_whole():
    assert len(list(reads(b"a" * 1000, 1000))) == 1


@pytest.mark.parametrize("start", ["9", "next", "-1", "1:999"])
def test_a_wrong_start(start):
    with pytest.raises(Unreadable, match="start="):
        excerpt("f", samples.pdf(["one"]), start, 1000, 5, 5)
