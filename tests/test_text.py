import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.core.text import decode, decode_with_encoding, shorten

KOREAN = [
    "회의는 3시",
    "네",
    "똠방각하",
    "확인 부탁드립니다.",
    "지점,매출\r\n강남,100\r\n",
    "※ ① ㈜한국",
]
WESTERN = ["café", "Müller;Größe\n", "naïve “quoted” €5", "Price: £5", "São Paulo,ação\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize("text", KOREAN)
def test_korean(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", WESTERN)
def test_western(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", [*WESTERN, "it’s fine", "Item,Note\nA,Bob’s\n"])  # noqa: RUF001
def test_windows_1252(text):
    assert decode_with_encoding(text.encode("cp1252")) == (text, "windows-1252")


@pytest.mark.parametrize(
    "text", ["홍길동", "조민준\n정민지\n이민준", "검색", "강남,100\n" * 500], ids=len
)
def test_short_or_repetitive_korean_is_not_taken_for_another_language(text):
    assert decode_with_encoding(text.encode("cp949")) == (text, "cp949")


@pytest.mark.parametrize("text", ["甲,乙,丙", "ㅇㅋ", "ㅋㅋㅋ 네 알겠습니다", "김철수,金哲洙\n"])
def test_korean_with_hanja_or_single_letters(text):
    assert decode_with_encoding(text.encode("cp949")) == (text, "cp949")


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("品名,数量,住所\nりんご,30,大阪府\n", "cp932"),
        ("品名,数量,住所\nりんご,30,大阪府\n", "euc_jp"),
        ("会議は3時です\n", "euc_jp"),
        ("姓名,金额\n张三,100\n", "gbk"),
        ("会议在三点\n", "gb2312"),
        ("城市,銷售額\n台北,1200\n高雄,700\n", "big5"),
    ],
)
def test_japanese_and_chinese(text, encoding, copies):
    assert decode((text * copies).encode(encoding)) == text * copies


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_bom_is_not_given_with_its_zeros(encoding):
    with pytest.raises(ValueError, match="not intact text"):
        decode("KEY=value\n".encode(encoding))


@pytest.mark.parametrize("text", ["", "20°C", "😀", "\x1b[31mred\x1b[0m", "# coding: cp1252\n가"])
def test_utf8_wins_where_it_is_valid(text):
    assert decode(text.encode()) == text


@given(st.text(st.characters(min_codepoint=1, max_codepoint=127)))
def test_ascii_is_exact(text):
    assert decode(text.encode()) == text


def test_korean_long_after_an_ascii_start():
    text = "id,name\n" * 50_000 + "1,회의\n"
    assert decode(text.encode("cp949")) == text


def test_a_stray_zero_in_a_log():
    text = "a line of the log\n" * 9 + "\0\0끝\n"
    assert decode(text.encode()) == text


def test_binary_is_refused():
    with pytest.raises(ValueError, match="not intact text"):
        decode(random.Random(1).randbytes(5000))


@given(st.text(max_size=300), st.integers(50, 200))
def test_shorten_keeps_to_its_limit(text, limit):
    short = shorten(text, limit)
    assert len(short) <= limit
    assert short == text if len(text) <= limit else "characters cut" in short
