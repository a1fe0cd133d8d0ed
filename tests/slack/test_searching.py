"""`search_slack`, by Slack's search and through recent history."""

import json
import math
import time

import pytest

from src.core.keywords import Keywords
from tests.scripts import call, calls_to, in_hops, label_of, result_of, uses
from tests.stack.models import Say
from tests.stack.slack import BOT, workspace
from tests.stack.slack.server import FIRST_SCOPES

DM = {"channel": "D01"}


@pytest.fixture(params=["by Slack", "without a token", "not reinstalled"])
def searching(request, world):
    if request.param == "without a token":
        world.slack.action_token_at = None
    elif request.param == "not reinstalled":
        world.slack.scopes = set(FIRST_SCOPES)
    return world


def test_a_reply_is_found_linked_and_never_stored(searching):
    root = searching.slack.add("C02", "U02", "Which one?")
    decided = searching.slack.add("C02", "U03", "We chose the okapi vendor at PRICE42", root)
    in_hops(
        searching,
        call("search_slack", query="okapi vendor"),
        lambda results: call("read_history", channel=label_of("PRICE42", results[0])),
        lambda results: Say(f"[Here]({label_of('PRICE42', results[0])})"),
    )
    assert searching.ask("Where?").shown == f"[Here]({decided.permalink})"
    assert "Which one?" in searching.models.prompts[-1].fresh_results[1]
    assert "PRICE42" not in json.dumps(searching.table.items())


def test_it_is_narrowed_by_channel_person_and_dates(searching):
    add, day = searching.slack.add, 86_400
    add("C02", "U02", "okapi WANTED", ts=f"{time.time() - 3 * day:.6f}")
    add("C02", "U02", "okapi OTHER", ts=f"{time.time() - 30 * day:.6f}")
    add("C02", "U02", "okapi OTHER")
    add("C02", "U03", "okapi OTHER", ts=f"{time.time() - 3 * day:.6f}")
    add("C03", "U02", "okapi OTHER", ts=f"{time.time() - 3 * day:.6f}")
    since, until = (time.strftime("%Y-%m-%d", time.gmtime(time.time() - n * day)) for n in (5, 2))
    narrowing = {"channel": "#ops", "person": "Colleague", "since": since, "until": until}
    result = result_of(searching, "search_slack", query="okapi", **narrowing)
    assert ("WANTED" in result, "OTHER" in result) == (True, False)


@pytest.mark.parametrize(
    ("asked_in", "found"),
    [
        ({"channel": "C01"}, {"C02", "C03"}),
        ({"channel": "C03"}, {"C03"}),
        ({"channel": "G01"}, {"C02", "C03", "G01"}),
        (DM, {"C02", "C03", "G01", "G02"}),
        ({"channel": "D02", "user": "U02"}, {"C02", "C03", "G02"}),
        ({"channel": "D04", "user": "U04"}, set()),
    ],
)
def test_every_hit_passes_the_audience_check(world, asked_in, found):
    rooms = ("C02", "C03", "G01", "G02", "D03")
    for room in rooms:
        world.slack.add(room, "U01", f"okapi in-{room}")
    result = result_of(world, "search_slack", query="okapi", where=asked_in)
    assert {room for room in rooms if f"in-{room}" in result} == found
    assert ("secret" in result) == ("G01" in found)


def test_korean_is_found_with_its_particles(world):
    world.slack.add("C02", "U02", "결제대행사를 토스로 결정했습니다")
    assert "토스로" in result_of(world, "search_slack", query="대행사는 결정")


@pytest.mark.parametrize(
    ("query", "text", "count"),
    [
        ("배포를 언제", "내일 배포는 없습니다", 1),
        ("회의", "회사에 갑니다", 0),
        ("API를 변경", "api가 변경되었다", 2),
        ("where did we decide the pricing", "Decided: the price stays", 2),
        ("art 42", "start at 420", 0),
    ],
)
def test_words_match_whatever_their_endings(query, text, count):
    assert Keywords(query).count_in(text) == count


def test_a_scan_keeps_to_its_budget_and_says_what_it_left(world):
    world.slack.action_token_at = None
    for n in range(40):
        name = "billing" if n == 39 else f"room-{n}"
        world.slack.channels[f"C9{n}"] = workspace.channel(f"C9{n}", name, ["U01", BOT])
    world.slack.add("C939", "U02", "billing moves to OKAPI")
    both = [("search_slack", {"query": query}) for query in ("billing", "billing moves")]
    in_hops(world, Say(calls=both), Say("Done."))
    turn = world.ask("Find it")
    for result in world.models.prompts[-1].fresh_results:
        assert "OKAPI" in result
        assert "Not looked through: 24 more channels" in result
    assert (
        sum(each.get("limit") == "999" for each in calls_to(world, "conversations.history")) == 20
    )
    assert "only part of" in json.dumps(turn.replies[-1].blocks)


def test_an_outage_is_not_an_empty_result(world):
    for method in ("assistant.search.context", "conversations.history"):
        world.slack.fail(method, 429, times=math.inf, retry_after=30)
    uses(world, "search_slack", query="okapi")
    turn = world.ask("Find okapi")
    assert "rate limit" in world.models.prompts[-1].fresh_results[0]
    assert "only part of" in json.dumps(turn.replies[-1].blocks)


def test_the_question_does_not_find_itself(searching):
    uses(searching, "search_slack", query="okapi")
    searching.ask("What of okapi ?")
    assert "Nothing matches" in searching.models.prompts[-1].fresh_results[0]
