"""What holds for any answer, however it is cut into deltas."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from src.slack.markdown import Pages, notification, plain, steady, with_cursor

SLACK = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
KNOWN = "https://known.example/a"
PING = re.compile(
    r"<!(channel|here|everyone|group|subteam)[>|^]|<@S\w+>|@(here|channel|everyone)(?![\w.])",
    re.IGNORECASE | re.ASCII,
)
# Each § becomes a syllable that occurs once in the answer, so that it can be traced.
TRACE = re.compile("[\u4e00-\u9fff]")
WORDS = [
    *["§", "§§§", "word §", "안녕하세요 §.", "끝났습니다.", "**§(주)**는", '그**"§"**은', "1~2시"],
    *[
        "`§ < b`",
        "*§*",
        "~~§~~",
        "👨‍👩‍👧",
        "app.py",
        "<@U123>",
        KNOWN,
        f"{KNOWN}에서",
        f"[§]({KNOWN})",
    ],
    *["<!channel>", "<!here|§>", "&lt;!everyone&gt;", "<!subteam^S1>", "<@S123>", "@here"],
    *["https://evil.example/§", "[§](https://evil.example/q)", "![§](//evil.example/q)"],
    *["<https://evil.example/q|§>", "<https://evil.example/q>", "www.evil.example", "[§][r]"],
]
SCRAPS = [
    *"`*_~[]()<>|\\!@#&-+. \n\t\r§",
    *["```", "~~~", "\n\n", "\n> ", "\n- ", "\n1. ", "    ", "](", "]: ", "**", "<!", "channel"],
    *[
        "here>",
        "&#64;",
        "https://",
        "evil.example/q",
        "\n[r]: https://evil.example/q\n",
        "\n|-|-|\n",
    ],
]

lines = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)
cells = st.sampled_from([word for word in WORDS if "|" not in word])


@st.composite
def tables(draw):
    width, height = draw(st.sampled_from([1, 2, 3, 21])), draw(st.sampled_from([1, 3, 30, 120]))
    row = "|" + f" {draw(cells)} |" + " 1 |" * (width - 1)
    return "\n".join(["|" + " h |" * width, "|" + "---|" * width, *[row] * height])


@st.composite
def blocks(draw):
    line, times = draw(lines), draw(st.sampled_from([1, 2, 9, 50]))
    block = draw(
        st.sampled_from(
            [
                f"{line} " * times,
                f"## {line}\n" * times,
                "§\n\n---\n" * times,
                f"- {line}\n  - §\n    - §\n" * times,
                "```py\n" + f"  {line}\n" * times + "```",
                "§" * 20 * times,
            ]
        )
        | tables()
    )
    first, rest = draw(st.sampled_from([("", "")] * 3 + [("> ", "> "), ("1. - ", "     ")]))
    return first + block.replace("\n", "\n" + rest)


def traced(text):
    count = iter(range(len(text)))
    return re.sub("§", lambda _: chr(0x4E00 + next(count)), text[:6000])


tidy = st.lists(blocks(), min_size=1, max_size=4).map("\n\n".join).map(traced)
wild = st.lists(st.sampled_from(WORDS + SCRAPS * 2), max_size=150).map("".join).map(traced)
sizes = st.sampled_from([500, 500, 3000, 40_000])
steps = st.lists(st.integers(1, 1500), min_size=1, max_size=5)


def versions(text, max_chars, steps):
    pages, at = Pages(max_chars, lambda url: url == KNOWN), 0
    for step in steps * 3:
        pages.feed(text[at : at + step])
        at += step
        yield pages.render()
    pages.feed(text[at:])
    yield pages.render(final=True)


def check_page(page, max_chars):
    assert page.strip()
    assert len(page) <= max_chars
    sent = with_cursor(page, ":robot_face:")
    assert len(sent.encode()) + 600 <= 10_600
    tokens = SLACK.parse(sent)
    kinds = [token.type for token in tokens]
    assert sum(token.level == 0 and token.nesting >= 0 for token in tokens) + 4 <= 50
    assert kinds.count("table_open") <= 1
    assert kinds.count("tr_open") <= 100
    assert kinds.count("th_open") <= 20
    assert not PING.search(sent)
    assert not PING.search(html.unescape(sent).replace("\\", ""))
    for token in tokens:
        assert not (token.type == "fence" and ":robot_face:" in token.content)
        linked = False
        for child in token.children or ():
            assert child.attrs.get("href", child.attrs.get("src", KNOWN)) == KNOWN
            linked = child.type == "link_open" or (linked and child.type != "link_close")
            if child.type == "text" and not linked:
                assert not re.search(r"evil\.example/q|(https://|\bwww\.)evil\.", child.content)


def check_answer(text, max_chars, steps):
    settled, checked = [], set()
    for pages in versions(text, max_chars, steps):
        assert pages[: len(settled)] == settled
        settled = pages[:-1]
        for page in set(pages) - checked:
            check_page(page, max_chars)
        checked.update(pages)
    return pages


@given(tidy, sizes, steps)
def test_a_well_formed_answer_is_displayed_whole_once_and_in_order(text, max_chars, steps):
    pages = check_answer(text, max_chars, steps)
    displayed = "".join(map(SLACK.render, pages))
    assert TRACE.findall(displayed) == TRACE.findall(text)


@given(wild, st.sampled_from([100, 500]), st.lists(st.integers(1, 40), min_size=1, max_size=5))
def test_broken_markdown_is_safe_and_arrives(text, max_chars, steps):
    pages = check_answer(text, max_chars, steps)
    # A table's header is repeated.
    assert list(dict.fromkeys(TRACE.findall("".join(pages)))) == TRACE.findall(text)


@given(st.text(max_size=400), steps)
def test_any_characters_arrive(text, steps):
    pages = check_answer(text, 100, steps)
    arrived = iter("".join(pages))
    words = re.sub(r"</?[a-z][a-z1-6]*/?>", "", text)  # HTML's tags are meant to go
    assert all(character in arrived for character in words if character.isalpha())


@given(tidy | wild)
def test_the_texts_beside_a_page_are_short_and_quiet(text):
    *_, pages = versions(text, 40_000, [])
    for page in pages[:2]:
        assert page.startswith(steady(page))
        short, pieces = notification(page), plain(page)
        assert 0 < len(short) < 300
        assert TRACE.findall("".join(pieces)) == TRACE.findall(page)
        for piece in [short, *pieces]:
            assert len(piece.encode()) <= 3800
            assert not re.search(r"[<>]|evil\.example/q", piece)
            assert not PING.search(html.unescape(piece))
