"""Dates and schedules in words."""

from datetime import UTC, datetime

import pytest

from src.notices.times import moment_in_words, schedule_in_words


@pytest.mark.parametrize(
    ("cron", "english", "korean"),
    [
        ("0 9 * * MON-FRI", "every weekday at 9:00 AM", "평일 오전 9시"),
        ("30 18 * * *", "every day at 6:30 PM", "매일 오후 6시 30분"),
        (
            "0 0,12 * * 0,6",
            "every Saturday and Sunday at 12:00 AM and 12:00 PM",
            "주말 오전 0시, 낮 12시",
        ),
        (
            "0 10 * * 1,3,7",
            "every Monday, Wednesday and Sunday at 10:00 AM",
            "매주 월·수·일요일 오전 10시",
        ),
        ("*/30 * * * *", "every day around the clock, every 30 minutes", "매일 30분마다"),
        (
            "0 9-18 * * 1-5",
            "every weekday from 9:00 AM to 6:00 PM, every hour",
            "평일 오전 9시부터 오후 6시까지 1시간마다",
        ),
        ("0,20 * * * *", "every day at :00 and :20 of every hour", "매일 매시 정각, 20분"),
        ("0 9 1,15 * *", "on days 1 and 15 of every month at 9:00 AM", "매월 1일, 15일 오전 9시"),
        ("0 9 L * *", "on the last day of every month at 9:00 AM", "매월 말일 오전 9시"),
        ("0 9 LW 3 *", "on the last weekday of March at 9:00 AM", "매년 3월 마지막 평일 오전 9시"),
        (
            "0 9 * * 1#2",
            "on the second Monday of every month at 9:00 AM",
            "매월 둘째 월요일 오전 9시",
        ),
        (
            "0 9 * * 5L",
            "on the last Friday of every month at 9:00 AM",
            "매월 마지막 금요일 오전 9시",
        ),
        ("0 9 * 12 5", "every Friday in December at 9:00 AM", "매년 12월 중 매주 금요일 오전 9시"),
        # With both kinds of day given, cron runs on either.
        (
            "0 9 1-7 * 1",
            "on days 1 to 7 of every month and every Monday at 9:00 AM",
            "매월 1일~7일 및 매주 월요일 오전 9시",
        ),
        ("0 9 1-31 * 1", "every day at 9:00 AM", "매일 오전 9시"),
    ],
)
def test_a_schedule(cron, english, korean):
    assert (schedule_in_words(cron, "en"), schedule_in_words(cron, "ko")) == (english, korean)


def test_a_moment_has_its_year_unless_it_is_this_one():
    moment = datetime(2024, 3, 4, 15, 5, tzinfo=UTC)
    assert moment_in_words(moment, "en") == "Mon 4 Mar 2024 at 3:05 PM"
    assert moment_in_words(moment, "ko") == "2024년 3월 4일(월) 오후 3시 5분"
    assert "년" not in moment_in_words(datetime.now(UTC), "ko")
