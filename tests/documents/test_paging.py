import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.documents import FRAME_CHARS
from src.documents.document import Unreadable
from src.documents.paging import Limits, excerpt
from tests.stack import samples


def reads(data, max_chars, max_pages=50):
    start = ""
    while True:
        text = excerpt("f", data, start, Limits(max_chars, max_pages, 5)).text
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
        lambda words: samples.docx([" ".join(words[:900]), [[w] for w in words[900:]]]),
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
        excerpt("f", samples.pdf(["one"]), start, Limits(1000, 5, 5))


def test_a_contract_of_120_pages_is_one_read_where_the_limits_allow():
    pages = [f"제{page}조 대금은 30일 안에 지급한다.\n" * 60 for page in range(1, 121)]
    (text,) = reads(samples.pdf(pages), 300_000, max_pages=1000)
    assert text.count("지급한다") == 120 * 60
