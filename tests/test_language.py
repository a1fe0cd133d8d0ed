"""Which language notices are in, and how the Korean reads."""

import re

import pytest

from src.notices import CATALOGUE, notice_language
from tests.scripts import says, uses


@pytest.mark.parametrize(
    ("question", "locale", "language"),
    [
        ("<@U0BOT> 오늘 날씨 어때?", "en-US", "ko"),
        ("kubernetes pod CrashLoopBackOff error 왜?", "en-US", "ko"),
        ("hi 안녕", "en-US", "ko"),
        ("What does 눈치 mean?", "ko-KR", "en"),
        ("Translate this: 안녕하세요", "ko-KR", "en"),
        ("fix `print('안녕')`", "ko-KR", "en"),
        ("<@U0BOT> :wave: <https://example.com>", "ko-KR", "ko"),
        ("?", "en-US", "en"),
        ("?", "C.UTF-8", "ko"),
        ("", "", "ko"),
    ],
)
def test_auto(question, locale, language):
    assert notice_language("auto", locale, question) == language


def test_by_default_a_notice_follows_the_question(make_world):
    world = make_world(RESPONSE_LANGUAGE="")
    says(world, error=(400, "No"))
    assert "rejected" in world.ask("What is new?").shown
    assert "거부" in world.ask("새 소식 있어?").shown


def test_no_korean_notice_hedges_its_particle():
    hedged = re.compile(r"[을이은과]\([를가는와]\)|\(으\)로|\(이\)")
    assert not [key for key, (_, korean) in CATALOGUE.items() if hedged.search(korean)]


def test_commands_and_clicks_keep_to_the_language_that_was_written(make_world):
    world = make_world(RESPONSE_LANGUAGE="")
    world.slack.users["U01"]["locale"] = "en-US"
    assert "Saved" in world.command("system Be brief")[0].shown
    assert "저장했습니다" in world.command("system 짧게 답해")[0].shown
    uses(world, "schedule_task", prompt="요약해 줘", cron="0 9 * * MON-FRI")
    (card,) = world.ask("평일마다 요약해 줘").replies
    world.click(card, "approve")
    assert ("승인했습니다" in card.shown, "평일 오전 9시" in card.shown) == (True, True)
    assert "MON-FRI" not in card.shown
