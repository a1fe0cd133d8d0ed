import re

import pytest

from tests.fixtures import call_tool
from tests.stack.drawing import picture
from tests.web.sites import Sites

URL = "https://site.example/news/1"
STORY = "The council met on Monday and agreed to open the new library in spring. " * 8
ARTICLE = f"""<!DOCTYPE html><html lang="en"><head><title>Library</title><script>track()</script>
</head><body><nav><a href="/login">Sign in</a></nav><article><h1>A new library</h1><p>{STORY}</p>
<p>See the <a href="plan (1).html">plan</a>,<a href="/map?a=1&amp;b=2">map</a>and more.</p>
</article><footer>All rights reserved</footer></body></html>"""


@pytest.fixture
def sites(internet, monkeypatch):
    return Sites(internet, monkeypatch)


@pytest.fixture
def context(tool_context):
    context = tool_context(MAX_DOC_CHARS="1000")
    context.links.add(f"{URL}을 요약해 줘")
    return context


def read(context, url=URL, **arguments):
    return call_tool(context, "fetch_webpage", url=url, **arguments)


def test_the_main_text_comes_with_links_that_may_be_followed(sites, internet, context):
    sites.page("/news/1", ARTICLE)
    text = read(context, URL.removeprefix("https://") + "#data").text
    assert "Library" in text
    assert STORY.strip() in text
    assert not re.search("track|Sign in|rights", text)
    assert "https://site.example/news/plan%20(1).html" in context.links
    assert "https://site.example/map?a=1&b=2" in context.links
    assert [route for _, route, _ in internet.requests] == ["/news/1"]


def test_a_page_that_is_all_links_keeps_them(sites, context):
    rows = "".join(f"<li><a href='/n/{n}'>Headline number {n} of today</a></li>" for n in range(9))
    sites.page("/news/1", f"<html><body><h1>News</h1><ul>{rows}</ul></body></html>")
    assert "[Headline number 8 of today](https://site.example/n/8)" in read(context).text


@pytest.mark.parametrize(
    "url", [f"{URL}?data=1", f"{URL}/data", "https://data.site.example/news/1"]
)
def test_a_made_up_address_is_not_even_looked_up(sites, context, url):
    assert "Not opened" in read(context, url).text
    assert (sites.looked_up, sites.dialled) == (None, [])


def test_a_known_address_must_still_be_public(sites, context):
    sites.dns["site.example"] = [["127.0.0.1"]]
    assert "not public" in read(context).text
    assert not sites.dialled


def test_thirty_pages_a_turn(sites, context):
    sites.page("/news/1", "hello", "text/plain")
    assert [read(context).is_error for _ in range(31)] == [False] * 30 + [True]
    assert len(sites.dialled) == 30


@pytest.mark.parametrize(
    ("content_type", "head"),
    [
        ("text/html; charset=EUC-KR", ""),
        ("text/html", '<meta http-equiv="Content-Type" content="text/html; charset=euc-kr">'),
        ("text/html", ""),
        ("text/plain", ""),
    ],
)
def test_korean_legacy_encoding(sites, context, content_type, head):
    sites.page("/news/1", f"{head}<p>똠방각하 회의는 3시</p>".encode("cp949"), content_type)
    assert "똠방각하 회의는 3시" in read(context).text


def test_a_long_page_is_read_on_with_nothing_lost(sites, context):
    words = [f"word{number}" for number in range(400)]
    sites.page("/news/1", f"<html><body><p>{' '.join(words)}</p></body></html>")
    seen, start = [], [""]
    while start:
        text = read(context, start=start[0]).text
        seen += re.findall(r"word\d+", text)
        start = re.findall(r'start="(\d+)"', text)
    assert seen == words
    assert "must be a number" in read(context, start="99999").text


def test_a_page_of_too_many_elements_is_refused(sites, context):
    sites.page("/news/1", "<p>x" * 100_001)
    assert "100,000 HTML elements" in read(context).text


def test_a_page_without_text_says_so(sites, context):
    sites.page("/news/1", "<html><title>App</title><body><script>run()</script></body></html>")
    assert "JavaScript" in read(context).text


def test_a_linked_pdf_is_read_whatever_its_label(sites, context):
    sites.page("/news/1", picture((300, 300), format="PDF"), "text/html")
    result = read(context)
    assert not result.is_error, result.text
    assert len(result.images) == 1  # a scan


def test_a_linked_picture_is_shown(sites, context):
    sites.page("/news/1", picture(), "image/png")
    assert len(read(context).images) == 1
