import json
import threading
from urllib.parse import quote

import pytest

from src.core.messages import ToolCall
from src.tools import built_in
from src.tools.search import warm_up
from src.tools.toolbox import Toolbox
from tests.fixtures import call_tool
from tests.stack.tavily import Tavily

DUCK_PAGE = """<html><body><div class="result__body"><h2>날씨</h2>
<a href="https://weather.example.com/seoul">맑음</a></div></body></html>"""


@pytest.fixture
def tavily(internet):
    return Tavily(internet)


@pytest.fixture
def context(tavily, tool_context):
    return tool_context(TAVILY_API_KEY=tavily.KEY)


def test_results_come_with_links_that_may_then_be_opened(tavily, context):
    tavily.results = [
        {"title": "T", "url": "https://a.example/1", "content": "https://b.example/2"}
    ]
    result = call_tool(context, "search_web", query="서울 날씨", within="week")
    assert "T\nhttps://a.example/1" in result.text
    assert "https://a.example/1" in context.links
    assert "https://b.example/2" in context.links
    assert (tavily.queries, tavily.requests[0]["time_range"]) == (["서울 날씨"], "week")


def test_an_address_echoed_from_the_query_stays_unknown(context):
    result = call_tool(context, "search_web", query="https://made-up.example/?data=1")
    assert "Found: https://made-up.example/?data=1" in result.text
    assert "https://made-up.example/?data=1" not in context.links
    assert "https://news.example.com/1" in context.links


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "TAVILY_API_KEY"), (429, "rate limit"), (432, "plan"), (500, "unavailable")],
)
def test_a_failure_is_not_an_empty_result(tavily, context, status, cause):
    tavily.error = status
    result = call_tool(context, "search_web", query="news")
    assert result.is_error
    assert "search failed" in result.text
    assert cause in result.text


def test_an_empty_result_is_not_a_failure(tavily, context):
    tavily.results = []
    result = call_tool(context, "search_web", query="news")
    assert not result.is_error
    assert "found nothing" in result.text


@pytest.mark.parametrize("query", [" ", "x" * 401])
def test_a_bad_query_is_not_sent(internet, context, query):
    assert call_tool(context, "search_web", query=query).is_error
    assert not internet.requests


def test_parallel_searches_reuse_their_connections(internet, tavily, context):
    together = threading.Barrier(3)
    tavily.before_answering = lambda: together.wait(60)
    warm_up(context.settings)
    assert not internet.requests

    def three_at_once():
        calls = [ToolCall(q, "search_web", json.dumps({"query": q})) for q in "abc"]
        message, _ = Toolbox(built_in(), context).run(calls)
        assert [result.text[-8:] for result in message.results] == [f"Found: {q}" for q in "abc"]
        return len(internet.connections)

    assert three_at_once() == three_at_once()


def test_a_connection_dropped_while_idle_is_replaced(internet, context):
    call_tool(context, "search_web", query="one")
    internet.drop_connections()
    assert "Found: two" in call_tool(context, "search_web", query="two").text


@pytest.mark.parametrize(("status", "shown"), [(200, "맑음"), (202, "search failed")])
def test_without_a_key_only_duckduckgo_is_asked(internet, tool_context, status, shown):
    headers = {"Content-Type": "text/html; charset=utf-8"}
    internet.hosts["html.duckduckgo.com"] = lambda e: e.respond(DUCK_PAGE, status, headers)
    context = tool_context()
    result = call_tool(context, "search_web", query="날씨")
    assert shown in result.text
    assert result.is_error == ("https://weather.example.com/seoul" not in context.links)
    assert [host for host, *_ in internet.requests] == ["html.duckduckgo.com"]


@pytest.mark.parametrize("status", [200, 202])
@pytest.mark.parametrize(
    ("page", "is_empty"),
    [
        ('<div class="result result--no-result"><span class="no-results">None</span></div>', True),
        ('<div class="no-results">No results.</div>', True),
        ('<title>no-results</title><div class="anomaly-modal__body">Are you a bot?</div>', False),
    ],
)
def test_duckduckgos_empty_result_is_told_from_its_challenge(
    internet, tool_context, status, page, is_empty
):
    internet.hosts["html.duckduckgo.com"] = lambda e: e.respond(f"<html>{page}", status)
    result = call_tool(tool_context(), "search_web", query="no-results")
    assert ("found nothing" in result.text, result.is_error) == (is_empty, not is_empty)


def test_duckduckgos_links_arrive_whole_and_without_advertisements(internet, tool_context):
    url = "https://a.example/view?board=1&q=R%26D+%EC%84%9C"
    links = [url, "https://duckduckgo.com/y.js?ad=1&u=x"]
    wrapped = [f"//duckduckgo.com/l/?uddg={quote(link, safe='')}&amp;rut=abc" for link in links]
    hits = "".join(
        f'<div class="result__body"><h2>T</h2><a href="{link}">Text</a></div>'
        for link in [*wrapped, "https://b.example/a%2Fb"]
    )
    internet.hosts["html.duckduckgo.com"] = lambda exchange: exchange.respond(f"<html>{hits}")
    text = call_tool(tool_context(), "search_web", query="R&D").text
    assert [line for line in text.splitlines() if "//" in line] == [url, "https://b.example/a%2Fb"]
