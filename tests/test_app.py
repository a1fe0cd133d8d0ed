"""The request path, and who gets an answer."""

import json
import math
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.scripts import assert_clean, assert_whole, counted, says, uses
from tests.stack import aws
from tests.stack.slack import BOT, Slack

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("channel", ["C01", "D01", "G01", "G02"])
def test_a_message_gets_one_answer_in_its_thread(world, channel):
    says(world, counted(30))
    turn = world.ask("Hello", channel=channel)
    assert (turn.status, len(turn.replies), len(world.models.prompts)) == (200, 1, 1)
    assert turn.replies[0].thread_ts == turn.message.ts
    assert_whole(world, turn, 30)
    assert not world.slack.refused


def test_the_request_path_only_hands_over(world):
    world.functions.deliveries = 0
    assert world.ask("Hello").status == 200
    assert (world.aws_calls, world.slack.calls) == ([("lambda", "Invoke")], [])


def test_starting_imports_no_model_sdk(world):
    heavy = "{'openai', 'google.genai', 'mcp', 'tavily', 'PIL', 'pydantic', 'rich', 'boto3'}"
    code = f"import app, sys; print(sorted({heavy} & set(sys.modules)))"
    started = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (started.stdout, started.stderr) == ("[]\n", "")


def test_a_failed_hand_over_makes_slack_send_again(world):
    world.functions.refusals = 2
    turn = world.ask("Hello")
    assert (turn.status, turn.replies) == (500, [])
    world.send(turn, retry=1)
    world.settle()
    assert turn.shown == "Hello."


@pytest.mark.parametrize("forgery", [{"secret": "wrong"}, {"age": 400}, {"age": -400}])
def test_a_bad_or_stale_signature_gets_401(world, forgery):
    assert world.event(world.compose("Hello").event, **forgery)["statusCode"] == 401
    assert not world.functions.events


@pytest.mark.parametrize("body", ["{", "", "payload=%7B", '{"event": 1}'])
def test_garbage_is_refused(world, body):
    assert world.run({"body": body, "headers": {}})["statusCode"] in (400, 401)


def test_slack_can_verify_the_address(world):
    response = world.post({"type": "url_verification", "challenge": "abc"})
    assert json.loads(response["body"]) == {"challenge": "abc"}


def test_retries_duplicates_twins_and_edits_give_one_answer(world, capsys):
    says(world, counted(20))
    turn = world.send(world.compose("Hello"))
    world.send(turn, retry=1)
    world.event(turn.event | {"type": "message", "channel_type": "channel"})
    world.settle()
    world.functions.deliveries = 2
    world.event(turn.event | {"edited": {"user": "U01", "ts": world.slack.next_ts()}})
    world.settle()
    assert_whole(world, turn, 20)
    assert len(world.models.prompts) == 1
    assert capsys.readouterr().out.count('"dedup.skip"') == 4


def test_an_edit_that_adds_the_mention_is_answered_unless_it_is_old(world):
    edited = {"edited": {"user": "U01", "ts": world.slack.next_ts()}}
    assert world.ask("Hello", **edited).shown == "Hello."
    assert not world.ask("Hello", ts=f"{time.time() - 8 * 86400:.6f}", **edited).replies


@pytest.mark.parametrize(
    "extra",
    [
        {"user": BOT},
        {"user": None, "bot_id": "B77"},
        {"user": "USLACK"},
        {"subtype": "channel_join"},
        {"subtype": "message_changed"},
        {"subtype": "message_deleted"},
    ],
)
def test_what_is_ignored(world, extra):
    assert world.ask("Hello", channel="D01", **extra).status == 200
    assert not world.functions.events


def test_an_unknown_event_is_acknowledged(world):
    assert world.event({"type": "emoji_changed"})["statusCode"] == 200


def test_a_listed_workflow_may_ask(make_world):
    world = make_world(ALLOWED_BOT_IDS="b77", ALLOWED_USER_IDS="U02")
    assert world.ask("Hello", user=None, bot_id="B77").shown == "Hello."
    assert not world.ask("Hello", user=None, bot_id="B78").replies


@pytest.mark.parametrize(
    ("settings", "where", "answered"),
    [
        ({"ALLOWED_CHANNEL_IDS": "C01"}, {"channel": "C01"}, True),
        ({"ALLOWED_CHANNEL_IDS": "C01"}, {"channel": "C02"}, False),
        ({"ALLOWED_CHANNEL_IDS": "C01"}, {"channel": "D01"}, False),
        ({"ALLOWED_CHANNEL_IDS": " c01 , DM "}, {"channel": "D01"}, True),
        ({"ALLOWED_CHANNEL_IDS": "dm"}, {"channel": "G02"}, False),
        ({"ALLOWED_USER_IDS": "U02"}, {"user": "U01"}, False),
        ({"ALLOWED_USER_IDS": "U02"}, {"user": "U02"}, True),
        ({}, {"user": "U04", "channel": "C03"}, True),
        ({}, {"user": "U05", "channel": "C04"}, False),
        ({"ALLOWED_USER_IDS": "U05"}, {"user": "U05", "channel": "C04"}, True),
    ],
)
def test_allowlists(make_world, settings, where, answered):
    world = make_world(**settings)
    turn = world.ask("Hello", **where)
    assert (turn.shown, len(world.models.prompts)) == (("Hello.", 1) if answered else ("", 0))
    assert_clean(world, turn)


def test_an_outsider_stays_out_when_slack_will_not_say_who_it_is(world):
    world.slack.fail("users.info", "user_not_visible", times=9)
    assert not world.ask("Hello", user="U05", channel="C04").replies
    assert world.ask("Hello", channel="C04", user_team="T01").shown == "Hello."


def test_the_reply_elsewhere_comes_once(make_world):
    world = make_world(ALLOWED_CHANNEL_IDS="C01", ALLOWED_CHANNEL_MESSAGE="Ask in <#C01>.")
    turn = world.ask("Hello", channel="C02")
    world.send(turn, retry=1)
    world.settle()
    assert (turn.shown, world.models.prompts) == ("Ask in <#C01>.", [])


def test_the_throttle_counts_only_running_requests(make_world):
    world = make_world(MAX_THROTTLE_COUNT=1)
    release = threading.Event()
    says(world, hold=(0, release))
    first = world.send(world.compose("One"))
    world.until(lambda: world.models.prompts)
    says(world)
    second, other = (world.send(world.compose("Hi", user=user)) for user in ("U01", "U02"))
    world.until(lambda: second.replies and other.shown == "Hello.")
    release.set()
    world.settle()
    assert "as many requests running as you may (1)" in second.shown
    assert [first.shown, other.shown, world.ask("Four").shown] == ["Hello."] * 3


@pytest.mark.parametrize(
    ("language", "locale", "words"),
    [("ko", "en-US", "요청 ID"), ("auto", "ko-KR", "요청 ID"), ("auto", "fr-FR", "request id")],
)
def test_a_failure_says_what_to_do_and_gives_the_request_id(
    make_world, capsys, language, locale, words
):
    world = make_world(RESPONSE_LANGUAGE=language, LOG_LEVEL="debug")
    world.slack.users["U01"]["locale"] = locale
    says(world, error=(401, f"Bad key sk-stand-in-key {Slack.TOKEN} in /var/task/src/x.py"))
    turn = world.ask("?")
    logged = capsys.readouterr().out
    end = next(line for line in map(json.loads, logged.splitlines()) if line["event"] == "turn.end")
    assert f"{words}: {end['request_id']}" in turn.shown
    assert end["outcome"] == "model.auth"
    assert "Bad key" in logged
    for secret in ("sk-stand", "xoxb", "/var/task"):
        assert secret not in logged + turn.shown
    assert_clean(world, turn)


def test_logs_are_json_lines_without_message_text(world, capsys):
    uses(world, "search_web", then="ZEBRA it is.", query="OKAPI")
    world.ask("Tell me of the QUAGGA")
    logged = capsys.readouterr().out
    lines = {line["event"]: line for line in map(json.loads, logged.splitlines())}
    assert {"hop.end", "tool.end", "turn.end", "metrics"} <= lines.keys()
    assert lines["turn.end"]["tools"] == ["search_web"]
    assert (lines["metrics"]["Answers"], lines["metrics"]["Tokens"]) == (1, 240)
    assert lines["metrics"]["Function"] == aws.FUNCTION
    assert not [word for word in ("ZEBRA", "OKAPI", "QUAGGA") if word in logged]


def test_secrets_come_from_ssm_once(make_world):
    world = make_world(SECRETS_PATH="/bot/dev", SLACK_BOT_TOKEN="", OPENAI_API_KEY="")
    world.ssm.parameters |= {
        "/bot/dev/SLACK_BOT_TOKEN": Slack.TOKEN,
        "/bot/dev/OPENAI_API_KEY": "sk-x",
    }
    assert [world.ask("Hello").shown for _ in range(2)] == ["Hello."] * 2
    assert sum(service == "ssm" for service, _ in world.aws_calls) == 1


@pytest.mark.parametrize("refusals", [0, math.inf])
def test_the_tick_warms_other_containers_and_does_without_them(make_world, refusals):
    world = make_world(WARM_CONTAINERS="")
    world.functions.refusals = refusals
    world.tick()
    assert [list(event) for event in world.functions.events] == ([] if refusals else [["warm"]] * 2)
    assert not world.models.prompts
