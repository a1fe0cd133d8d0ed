"""Nothing that a reader cannot use is left in an answer, and labels become links."""

import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from src.slack.markdown import Pages, steady
from src.slack.markdown.cleaning import Cleaner

FIRST = "https://example.slack.com/archives/C01/p1?thread_ts=1.0&cid=C01"
SECOND = "https://example.slack.com/archives/C01/p2"
PERMALINKS = {"m12": FIRST, "m3": SECOND}
MARKER = "\ue200cite\ue202turn0search0\ue202turn0news1\ue201"
MINUS = "\N{MINUS SIGN}"
TIMES = "\N{MULTIPLICATION SIGN}"

CHANGED = [
    (f"Rain. {MARKER} Sun {MARKER}. Wind {MARKER}again", "Rain. Sun. Wind again"),
    ("비가 옵니다【4:0†source】. [cite_start]Yes [cite: 1, 2].", "비가 옵니다. Yes."),
    ('In \ue200entity\ue202["city","Seoul",0]\ue201 now \ue200cite\ue202turn0', "In Seoul now"),
    ('Yes.<grok:render type="x">\n<argument name="id">3</argument>\n</grok:render>', "Yes."),
    ("<b>Bold <i>and</i> </b>so <code>a &lt; b</code>", "**Bold *and*** so `a < b`"),
    ('H<sub>2</sub>O, <span style="color:red">m<sup>2</sup></span>', "H₂O, m²"),
    ("one<br>two<br />three", "one\ntwo\nthree"),
    ("| a |\n|---|\n| b<br>c |", "| a |\n|---|\n| b · c |"),
    ("| a |\n|---|\n|<ul><li>b</li><li>c</li></ul>|", "| a |\n|---|\n| • b • c|"),
    ("<ul>\n  <li>a<ol><li>b</li></ol></li>\n  <li>c</li>\n</ul>\nd", "- a\n    1. b\n- c\n\nd"),
    ("<details>\n    <summary>More</summary>\nText\n</details>", "More\n\nText"),
    (
        "<table>\n<tr><th>a</th><th>b</th></tr>\n<tr><td>1</td><td>2</td></tr>\n</table>",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
    ),
    ("<pre><code>a &lt; b\n  <b>c</b></code></pre>", "```\na < b\n  <b>c</b>\n```"),
    ('<a href="https://evil.example/q">here</a>', "here (`https://evil.example/q`)"),
    ("Use <div> or <br> with <b> and </b>.", "Use `<div>` or `<br>` with `<b>` and `</b>`."),
    ("<span>은 인라인, <p> 태그는 블록", "`<span>`은 인라인, `<p>` 태그는 블록"),
    (
        r"\(x^2 + y_{i+1} \le \alpha_0\)이고 $n$은",
        "x² + yᵢ₊₁ ≤ \N{GREEK SMALL LETTER ALPHA}₀이고 n은",
    ),
    (r"$$\frac{-b \pm \sqrt{b^2-4ac}}{2a}$$", f"({MINUS}b ± √(b²{MINUS}4ac))/(2a)"),
    (r"$\frac{1}{2}x$, $2\frac{1}{2}$, $\sqrt{2}x$, $90^\circ$", "(1/2)x, 2 1/2, √(2)x, 90°"),
    (
        "\\[\n\\text{이익률}\n=\n\\frac{\\text{이익}}{1{,}000} \\times 100\\%\n\\]",
        f"이익률 = 이익/1,000 {TIMES} 100%",
    ),
    (r"\[\begin{aligned} a &= b \\ c &= \log d \end{aligned}\]", "a = b\nc = log d"),
    (r"\(\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \in \mathbb{R}\)", "(1, 2; 3, 4) ∈ \u211d"),
    ("$2x+1$, $3.14$, \\[ 5! \\]", "2x+1, 3.14, 5!"),
    (r"\(\xrightarrow{f} y\)", r"`\xrightarrow{f} y`"),
    ("We [chose **Friday**](m12).", f"We [chose **Friday**]({FIRST})."),
    ("Yes![m12] No [m3, m12].", f"Yes! [[1]]({FIRST}) No [[2]]({SECOND}) [[1]]({FIRST})."),
    ("[m3](m3) [[공지] 배포](m3)", f"[[1]]({SECOND}) [[공지] 배포]({SECOND})"),
    ("We [chose](m99) it [m99].", "We chose it."),
]
UNTOUCHED = [
    f"`<b>a</b> \\(x^2\\) [m12] {MARKER}` and ``a ` <br>``",
    "```html\n<b>a</b>\n    ```\n$x^2$ [a](m12)\n```",
    "- a\n  ~~~\n  <br>\n  ~~~",
    "Code:\n\n    <b>a</b>\n    $x^2$",
    "<!DOCTYPE html>\n<html>\n<p>a</p>\n</html>",
    "List<T>, <your name>, a<b and c>d, <@U123>",
    "$5 and $10, $5-$10, US$3, 5$ or 6$, $HOME/$USER, $a_1 and $b_2, **$5** = **$6**",
    "$A$1, $$ or $$$, $$ and $$, $5,$ 6",
    r"\[1\], \<b>, \$x^2\$, C:\new\table, sizes[m1], 【공지】",
]


def pages():
    return Pages(3000, lambda url: False, PERMALINKS.get)


def whole(text):
    answer = pages()
    answer.feed(text)
    return answer.render(final=True)


@pytest.mark.parametrize(("text", "shown"), CHANGED + [(each, each) for each in UNTOUCHED])
def test_what_a_reader_gets(text, shown):
    (page,) = whole(text)
    assert re.sub(r"\n{3,}", "\n\n", page) == shown


@pytest.mark.parametrize("text", [text for text, _ in CHANGED])
def test_nothing_unusable_flickers_by(text):
    answer, (final,) = pages(), whole(text)
    unusable = re.compile(r"[\ue200-\ue202†$\\]|cite|<[a-z/]|m\d")
    for character in text:
        answer.feed(character)
        for page in answer.render():
            assert final.startswith(steady(page))
            assert set(unusable.findall(page)) <= set(unusable.findall(final))
    assert answer.render(final=True) == [final]


def test_cleaning_goes_on_after_code():
    assert whole("```\n<br>\n```\n- a\n\n    <b>b</b>") == ["```\n<br>\n```\n- a\n\n    **b**"]


def test_a_price_does_not_hold_up_the_answer():
    answer = pages()
    answer.feed("It is $5 per month")
    assert answer.render() == ["It is $5 per month"]


def test_a_label_vouches_for_its_own_address_only():
    assert whole(f"[a](m3) [b]({SECOND}?secret)") == [f"[a]({SECOND}) b (`{SECOND}?secret`)"]


def test_what_cleaning_joins_is_still_disarmed():
    (page,) = whole(f"<!chan{MARKER}nel> https://evil<u></u>.example/q")
    assert page == "<\u200b!channel> `https://evil.example/q`"


SCRAPS = [
    *"`$\\[]()<>{}^_| \n【】†a1\ue200\ue201\ue202",
    *["```", "\n\n", "    ", "- ", "$$", r"\(", r"\)", r"\[", r"\]", r"\frac", "m12", "[m3]"],
    *["](m12)", "<b>", "</b>", "<br>", "<ul>", "<li>", "</ul>", "<p>", "</p>", "<pre>", "</pre>"],
    *["$5 ", "가", "[cite: 1]", MARKER],
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(SCRAPS), max_size=40).map("".join), st.integers(1, 5))
def test_it_does_not_matter_how_the_text_is_cut(text, step):
    cleaner = Cleaner(PERMALINKS.get)
    pieces = [cleaner.feed(text[at : at + step]) for at in range(0, len(text), step)]
    expected = Cleaner(PERMALINKS.get).feed(text, final=True)
    assert "".join(pieces) + cleaner.feed("", final=True) == expected


@pytest.mark.parametrize(
    "unit", ["[", "[a", "`", "$", "$a", r"\(", r"\[{", "<b>", "<b><i>", "<pre>", "<ul><li>", "【"]
)
def test_a_pathological_answer_is_cleaned_in_good_time(unit):
    cleaner, began = Cleaner(PERMALINKS.get), time.process_time()
    shown = "".join(cleaner.feed(unit * 10) for _ in range(3000))
    assert time.process_time() - began < 5
    assert len(shown) > 20_000  # and it was not held back


def test_a_deep_formula_is_shown_as_code():
    formula = "x^" + "{" * 900 + "}" * 900
    assert whole(f"$${formula}$$") == [f"`{formula}`"]
