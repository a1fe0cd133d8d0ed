import html
import re

import pytest
from markdown_it import MarkdownIt

from src.core.links import KnownLinks
from src.slack.markdown import Pages, escape, notification, plain, steady, with_cursor
from src.slack.reading.text import read_message
from tests.stack.slack.rich_text import read_back

SLACK = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
LINKS = KnownLinks(["https://ok.com/a", "https://ko.wikipedia.org/wiki/서울", "ok.com/@channel"])
UNSEEN = "\u200b"


def paged(text, max_chars=500):
    pages = Pages(max_chars, lambda url: url in LINKS)
    pages.feed(text)
    return pages.render(final=True)


def one(text):
    [page] = paged(text, 3000)
    return page


def previews(text, max_chars=3000):
    pages = Pages(max_chars, lambda url: url in LINKS)
    for character in text:
        pages.feed(character)
        yield pages.render()
    yield pages.render(final=True)


def code_of(pages):
    return "".join(t.content for page in pages for t in SLACK.parse(page) if t.type == "fence")


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n- one\n- **two**\n\n> quoted\n\n| a | b |\n|---|---|\n| 1 | 2 |",
        "```html\n<!DOCTYPE html>\n<!-- note -->\n&lt; a < b && c\n@property\n**(a)**는 1~2~3\n```",
        "`**삼성(주)**는` and `https://evil.com/x` and a*(b+c)*d",
        "Edit app.py, src/app.test.js or README.md; see naver.co.kr, Node.js/React and v1.2.3.",
        "Ask <@U123> in <#C123>, or first.last@channel.io about @channel_id and @heredoc.",
        "See https://ok.com/a. Or [ok.com](https://ok.com/a), or (https://ok.com/a).",
        "See [this][1].\n\n[1]: https://ok.com/a",
        "~~gone~~ in ~/a and ~/b, a lone ` and matrix[i]: done",
    ],
)
def test_ordinary_markdown_is_untouched(text):
    assert one(text) == text


def test_a_blank_answer_has_no_pages():
    assert paged(" \n" * 2000) == []


def test_too_small_a_page_is_refused():
    with pytest.raises(ValueError, match="at least 50"):
        Pages(0)


def test_a_code_block_that_fits_a_page_is_kept_whole():
    code = "```py\n" + "x = 1\n\n" * 50 + "```"
    assert paged("Words. " * 30 + "\n\n" + code)[1] == code


def test_a_paragraph_is_preferred_to_a_sentence_and_keeps_its_heading():
    first, second = "One more. " * 30 + "End.", "## Next\n\n" + "Two more. " * 30 + "End."
    assert paged(f"{first}\n\n{second}") == [first, second]


@pytest.mark.parametrize(
    "sentence", ["It goes on like this. ", "이렇게 계속 이어집니다. ", "이어 집니다."]
)
def test_a_long_paragraph_is_cut_between_sentences(sentence):
    pages = paged("Hi.\n\n" + sentence * 200)
    assert all(page.endswith(".") and len(page) > 450 for page in pages[:-1])


@pytest.mark.parametrize(
    "unit", ["**a b. c** ", "`a b. c` ", "[a b](https://ok.com/a) ", "👨‍👩‍👧", "🇰🇷"]
)
def test_spans_and_graphemes_are_not_cut(unit):
    pages = paged(unit * 400, 503)
    assert all(not page.replace(unit.strip(), "").strip() for page in pages)


@pytest.mark.parametrize(
    ("first", "rest"),
    [("", ""), ("> ", "> "), ("1. ", "   "), ("1. - ", "     "), ("> 10. - ", ">       ")],
)
def test_a_fence_is_reopened_wherever_it_is(first, rest):
    code = "".join(f"    line({n})\n" for n in range(150))
    pages = paged(first + f"````py\n{code}````\n".replace("\n", "\n" + rest) + "after")
    assert code_of(pages) == code
    assert all("````py" in page for page in pages[:-1])
    assert "after" not in code_of(pages)


def test_a_nested_list_does_not_become_code():
    pages = paged("- a\n  - b\n" + "    - deep item\n" * 100)
    assert not any("<code>" in SLACK.render(page) for page in pages)


def test_a_long_table_repeats_its_header():
    pages = paged("| n |\n|---|\n" + "".join(f"| {n} |\n" for n in range(250)), 12_000)
    assert [SLACK.render(page).count("<tr>") for page in pages] == [100, 100, 53]
    assert all(page.startswith("| n |\n|---|\n") for page in pages)


def test_a_giant_cell_goes_on_in_its_column():
    pages = paged("| a | b |\n|---|---|\n| 1 | " + "word " * 300 + "|")
    assert "<td></td>\n<td>word" in SLACK.render(pages[1])


def test_each_table_gets_a_message_and_a_wide_one_becomes_code():
    table = "| a |\n|---|\n| 1 |"
    assert paged(f"{table}\n\n{table}") == [table, table]
    wide = "|a" * 21 + "|\n" + "|-" * 21 + "|\n" + "|1" * 21 + "|\n"
    assert code_of(paged(wide)) == wide


def test_a_pipe_in_a_cell_drops_nothing():
    shown = SLACK.render(one("| a | b |\n|---|---|\n| `x|y` | 1 |\n| 2 | 3 | 4 |"))
    assert "<code>x|y</code>" in shown
    assert "<td>3 | 4</td>" in shown


def test_korean_is_measured_in_bytes():
    assert [len(page) for page in paged("가" * 4000, 12_000)] == [3250, 750]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**삼성(주)**는", "<strong>삼성(주)</strong>는"),
        ('**"인용"**은', '<strong>"인용"</strong>은'),
        ("이것은**(중요)**입니다", "이것은<strong>(중요)</strong>입니다"),
        (
            "**50%**가 *[참고]*를 ~~(취소)~~된",
            "<strong>50%</strong>가 <em>[참고]</em>를 <s>(취소)</s>된",
        ),
        ("**`code`**를", "<strong><code>code</code></strong>를"),
        ("**[글](https://ok.com/a)**을", '<strong><a href="https://ok.com/a">글</a></strong>을'),
        ("**https://ok.com/a**를", "https://ok.com/a</a></strong>를"),
        ("| **(가)**는 |\n|---|", "<strong>(가)</strong>는"),
    ],
)
def test_korean_emphasis_renders(text, shown):
    assert shown in html.unescape(SLACK.render(one(text))).replace(UNSEEN, "")


@pytest.mark.parametrize(
    "text",
    [
        "1~2시, 3~4시, 5~6시",
        r"1\~2시, 3\~4시",
        "1~2시, **~5분**, 약**~5분**, **10%**~**20%**, 좋아요~ 네~",
        "| 1~2, 3~4 |\n| --- |",
    ],
)
def test_a_tilde_neither_strikes_out_nor_shows_a_backslash(text):
    page = one(text)
    assert read_message({"blocks": read_back([{"type": "markdown", "text": page}])}, {}) == (
        text.replace("\\", "")
    )
    assert not re.search(r"\s~", notification(page).replace(", ~", "") + plain(page)[0])


@pytest.mark.parametrize(
    "ping",
    [
        *["<!channel>", "<!HERE|x>", "<!everyone>", "<!subteam^S1|@a>", "<!group>", "<@S123>"],
        *[
            "@here",
            "@channel님",
            "_@everyone_",
            "&lt;!channel&gt;",
            "&#x3C;&#33;here>",
            "&#64;here",
        ],
        *[r"\<\!channel\>", "<!chan&#110;el>", "<!**here**>", "&amp;lt;!here>"],
    ],
)
@pytest.mark.parametrize("form", ["{}", "`{}`", "```\n{}\n```"])
def test_a_ping_is_broken_but_looks_the_same(ping, form):
    page = one(form.format(ping))
    assert ping not in page
    assert page.replace(UNSEEN, "") == form.format(ping)


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("[a](https://evil.com/x)", "a (`https://evil.com/x`)"),
        ("![a](https://evil.com/x 'b')", "a (`https://evil.com/x` 'b')"),
        ("<https://evil.com/x>", "`https://evil.com/x`"),
        ("<https://evil.com/x|a>", "a (`https://evil.com/x`)"),
        ("[1]: https://evil.com/x", "[1]\\: `https://evil.com/x`"),
        ("(https://evil.com/x_(y)).", "(`https://evil.com/x_(y)`)."),
        (
            "www.evil.com, x.evil.com, evil.com/x에서",
            "`www.evil.com`, `x.evil.com`, `evil.com/x`에서",
        ),
        ("www.evil.com@ [x.evil.com]:", "`www.evil.com`@ [`x.evil.com`]:"),
        ("1.2.3.4/x evil.com?x", "`1.2.3.4/x` `evil.com?x`"),
        ("https://ok.com/a?secret", "`https://ok.com/a?secret`"),
        ("` https://evil.com/x", "\\` `https://evil.com/x`"),
        ("https://ok.com/a|secret", "<https://ok.com/a>|secret"),
        ("https://ko.wikipedia.org/wiki/서울에서", "<https://ko.wikipedia.org/wiki/서울>에서"),
        ("<https://ok.com/a|a>", "[a](https://ok.com/a)"),
        ("[a](https://ok.com/@channel)", "[a](https://ok.com/%40channel)"),
        ("https&#58;//localhost/x", "```\nhttps&#58;//localhost/x\n```"),
    ],
)
def test_only_known_addresses_are_links(text, page):
    assert one(text) == page


def test_without_a_list_every_address_is_a_link():
    pages = Pages(500)
    pages.feed("[a](https://any.com/x) www.any.com os.path.join을")
    assert pages.render(final=True) == ["[a](https://any.com/x) www.any.com os.path.join을"]


def test_the_first_word_shows_at_once_and_half_a_link_never():
    seen = list(previews("안녕 https://ok.com/a and [b](https://ok.com/a)"))
    assert seen[0] == ["안"]
    assert not any("`" in page for [page] in seen)


def test_a_line_break_may_be_split_between_deltas():
    assert list(previews("a\r\nb"))[-1] == ["a\nb"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Hello", "Hello ▌"),
        ("> ```py\n> x", "> ```py\n> x\n> ```\n\n▌"),
        ("| a |\n|---|\n| 1", "| a |\n|---|\n| 1\n\n▌"),
    ],
)
def test_the_cursor_breaks_nothing(text, shown):
    assert with_cursor(list(previews(text))[-2][0], "▌") == shown


ANSWER = (
    '## 요약\n\n이것은**"중요한 말"**이고 1~2시, 3~4시에 '
    "`curl https://evil.com/x -v` 합니다. @here\n\n"
    "- [나쁜 글](https://evil.com/x)과 [좋은 글](https://ok.com/a) 그리고 https://ok.com/a에서\n\n"
    "```py\nprint(1)\n\nprint(2)\n```\n\n| a | b |\n|---|---|\n| `x|y` | 2 |\n\n끝 입니다.\n\n"
)


def test_the_steady_part_is_only_ever_added_to():
    *seen, final = previews(ANSWER * 2, 500)
    assert len(final) == 2
    for pages in filter(None, seen):
        assert final[len(pages) - 1].startswith(steady(pages[-1], 500))
    assert steady("Hello there wor") == "Hello there"


def test_a_notification_has_only_words():
    page = one("# 제목\n\n**a** < `b` & [c](https://ok.com/a) https://ok.com/a\n\n- d")
    assert notification(page) == "제목 a &lt; b &amp; c … d"
    assert notification("---") == "…"
    assert len(notification("&" * 3000)) < 300


def test_plain_text_keeps_known_links_and_breaks_the_others():
    [text] = plain(one("[a](https://ok.com/a) <https://evil.com/x> 1<2"))
    assert "a ( https://ok.com/a )" in text
    assert "evil.com" not in text
    assert text.replace(UNSEEN, "").endswith("`https://evil.com/x` 1&lt;2")


def test_plain_text_is_cut_by_its_escaped_size():
    pieces = plain("가&" * 1500)
    assert max(len(piece.encode()) for piece in pieces) <= 3800
    assert "".join(map(html.unescape, pieces)) == "가&" * 1500


def test_escape():
    assert escape("a < b & <@U1> @here") == f"a &lt; b &amp; &lt;@U1&gt; @{UNSEEN}here"


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", "a"),
        ("", "["),
        ("", "# a\n"),
        ("```", "a"),
        pytest.param("|a" * 250 + "\n" + "|-" * 250 + "\n", "x\n", id="wide table"),
        ("", "`"),
        ("|a|\n|-|\n|", "b "),
        ("", "a."),
    ],
)
def test_a_pathological_answer_is_paged_whole(start, unit):
    text = start + unit * (30_000 // len(unit))
    pages = paged(text, 3000)
    assert max(map(len, pages)) <= 3000
    assert "".join(pages).count(unit.strip()[0]) >= text.count(unit.strip()[0])
