import json
import math
import os
import re

import pytest

from src import cli
from src.cli.live_samples import samples
from tests.stack.fleet import ROOT
from tests.stack.slack import Slack, rich_text


@pytest.fixture
def slack(internet):
    os.environ["SLACK_BOT_TOKEN"] = Slack.TOKEN
    slack = Slack(internet)
    slack.limits.clear()
    return slack


def live(channel, capsys):
    code = cli.main(["doctor", "--live", channel], None)
    printed = "".join(capsys.readouterr())
    return code, [line for line in printed.splitlines() if not line.startswith("ok")]


def left(slack):
    return [message.text for message in slack.messages if not message.deleted]


@pytest.mark.parametrize("channel", ["C01", "#general", "https://example.slack.com/archives/C01"])
def test_every_assumption_holds_and_only_the_samples_are_deleted(slack, capsys, channel):
    slack.add("C01", "U01", "Mine")
    assert live(channel, capsys) == (0, [])
    assert len(slack.messages) > 20 and left(slack) == ["Mine"]


def test_a_refused_block_a_lost_answer_and_another_reading_are_reported(slack, capsys, monkeypatch):
    def trouble(method, arguments):
        sent = json.dumps(arguments.get("blocks", ""))
        return "invalid_blocks" if '"plan"' in sent else "lost" if "robot_face" in sent else None

    slack.trouble, converted = trouble, rich_text._converted
    monkeypatch.setattr(rich_text, "_converted", lambda text: converted(text.replace("|", "")))
    code, (cursor, table, plan) = live("C01", capsys)
    assert code == 1 and not left(slack)
    assert "cursor" in cursor and 'no "type": "table"' in table and "invalid_blocks" in plan


def test_it_says_when_samples_are_left(slack, capsys):
    slack.fail("chat.delete", "cant_delete_message", math.inf)
    assert "Delete them in Slack" in live("C01", capsys)[1][-1]


def test_a_channel_without_the_bot_is_one_line(slack, capsys):
    code, [line] = live("nowhere", capsys)
    assert code == 2 and "Invite the bot" in line and not slack.messages


def test_every_kind_of_block_that_the_bot_builds_has_a_sample():
    files = [
        path for name in ("reply", "home") for path in (ROOT / "src/slack" / name).glob("*.py")
    ]
    built = set(re.findall(r'"type": "(\w+)"', "".join(path.read_text("utf-8") for path in files)))
    sampled = set(re.findall(r'"type": "(\w+)"', json.dumps(samples("U01", "C01"))))
    assert built - sampled == {"home", "modal"}  # views, which cannot be posted
