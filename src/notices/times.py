"""Dates and schedules in words, as people say them in English and in Korean."""

import itertools
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cronsim import CronSim

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_KOREAN_DAYS = "월화수목금토일"
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_NTH = {
    1: ("first", "첫째"),
    2: ("second", "둘째"),
    3: ("third", "셋째"),
    4: ("fourth", "넷째"),
    5: ("fifth", "다섯째"),
}
_MOST_TIMES = 6  # that are listed one by one


def moment_in_words(moment: datetime, language: str) -> str:
    """On the clock that `moment` has, with the year unless it is this one."""
    is_this_year = moment.year == datetime.now(moment.tzinfo).year
    clock = _clock(moment.hour, moment.minute, language == "ko")
    if language == "ko":
        year = "" if is_this_year else f"{moment.year}년 "
        return f"{year}{moment.month}월 {moment.day}일({_KOREAN_DAYS[moment.weekday()]}) {clock}"
    year = "" if is_this_year else f" {moment.year}"
    day = f"{_DAYS[moment.weekday()][:3]} {moment.day} {_MONTHS[moment.month - 1][:3]}"
    return f"{day}{year} at {clock}"


def schedule_in_words(cron: str, language: str) -> str:
    """`0 9 * * MON-FRI` is "every weekday at 9:00 AM", or "평일 오전 9시"."""
    from cronsim import CronSim

    fields, korean = CronSim(cron, datetime.now(UTC)), language == "ko"
    return f"{_dates(fields, korean)} {_times(fields, korean)}"


def _clock(hour: int, minute: int, korean: bool) -> str:
    if not korean:
        return f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"
    said = {0: "오전 0시", 12: "낮 12시"}.get(hour)
    said = said or f"{'오전' if hour < 12 else '오후'} {hour % 12}시"
    return f"{said} {minute}분" if minute else said


def _times(fields: "CronSim", korean: bool) -> str:
    hours, minutes = sorted(fields.hours), sorted(fields.minutes)
    times = list(itertools.product(hours, minutes))
    clocks = [_clock(*each, korean) for each in times]
    gaps = {(b[0] - a[0]) * 60 + b[1] - a[1] for a, b in itertools.pairwise(times)}
    if len(gaps) == 1 and len(times) > 4:
        gap = min(gaps)
        is_all_day = gap * len(times) == 24 * 60 and times[0] == (0, 0)
        every = _every(gap, korean)
        if is_all_day:
            return every if korean else f"around the clock, {every}"
        first, last = clocks[0], clocks[-1]
        return f"{first}부터 {last}까지 {every}" if korean else f"from {first} to {last}, {every}"
    if len(times) <= _MOST_TIMES:
        return _listed(clocks, korean) if korean else f"at {_listed(clocks, korean)}"
    if korean:
        during = "매시" if len(hours) == 24 else _spans(hours, "{}시", korean) + "의"
        return f"{during} {_listed((f'{each}분' if each else '정각' for each in minutes), korean)}"
    during = "every hour" if len(hours) == 24 else f"the hours {_spans(hours, '{}', korean)}"
    return f"at {_listed((f':{each:02}' for each in minutes), korean)} of {during}"


def _every(minutes: int, korean: bool) -> str:
    if minutes % 60:
        return f"{minutes}분마다" if korean else f"every {minutes} minutes"
    if korean:
        return f"{minutes // 60}시간마다"
    return "every hour" if minutes == 60 else f"every {minutes // 60} hours"


def _dates(fields: "CronSim", korean: bool) -> str:
    months = sorted(fields.months)
    # Cron counts from Sunday, which is both 0 and 7.
    weekly = sorted({(day - 1) % 7 for day in fields.weekdays if isinstance(day, int)})
    nth = sorted({(n, (day - 1) % 7) for day, n in _pairs(fields.weekdays)})
    any_date, any_weekday = fields.days >= set(range(1, 32)), len(weekly) == 7
    if korean:
        of_months = "매월" if len(months) == 12 else f"매년 {_spans(months, '{}월', korean)}"
    else:
        names = _listed((_MONTHS[month - 1] for month in months), korean)
        of_months = "every month" if len(months) == 12 else names

    def monthly(days: str) -> str:
        return f"{of_months} {days}" if korean else f"on {days} of {of_months}"

    def within_months(days: str) -> str:
        if len(months) == 12:
            return days
        return f"{of_months} 중 {days}" if korean else f"{days} in {of_months}"

    is_daily = (any_date and any_weekday) if fields.day_and else (any_date or any_weekday)
    if is_daily:
        return within_months("매일" if korean else "every day")
    weekdays = [within_months(_weekly(weekly, korean))] if weekly else []
    if nth:
        weekdays.append(monthly(_listed((_nth(*each, korean) for each in nth), korean)))
    by_weekday, by_date = _listed(weekdays, korean), monthly(_days_of_month(fields, korean))
    if any_date or any_weekday:
        return by_weekday if any_date else by_date
    if not fields.day_and:
        return f"{by_date} 및 {by_weekday}" if korean else f"{by_date} and {by_weekday}"
    return f"{by_date} 중 {by_weekday}" if korean else f"{by_weekday}, but only {by_date},"


def _pairs(weekdays: Iterable[int | tuple[int, int]]) -> list[tuple[int, int]]:
    return [each for each in weekdays if isinstance(each, tuple)]


def _weekly(days: list[int], korean: bool) -> str:
    if days == [0, 1, 2, 3, 4]:
        return "평일" if korean else "every weekday"
    if korean:
        return "주말" if days == [5, 6] else f"매주 {'·'.join(_KOREAN_DAYS[d] for d in days)}요일"
    return f"every {_listed((_DAYS[day] for day in days), korean)}"


def _nth(nth: int, day: int, korean: bool) -> str:
    in_english, in_korean = _NTH.get(nth, ("last", "마지막"))
    return f"{in_korean} {_KOREAN_DAYS[day]}요일" if korean else f"the {in_english} {_DAYS[day]}"


def _days_of_month(fields: "CronSim", korean: bool) -> str:
    numbers = sorted(day for day in fields.days if day > 0)
    said = []
    if numbers and korean:
        said.append(_spans(numbers, "{}일", korean))
    elif numbers:
        said.append(f"{'days' if numbers[1:] else 'day'} {_spans(numbers, '{}', korean)}")
    if fields.LAST_WEEKDAY in fields.days:
        said.append("마지막 평일" if korean else "the last weekday")
    if fields.LAST in fields.days:
        said.append("말일" if korean else "the last day")
    return _listed(said, korean)


def _spans(numbers: Sequence[int], form: str, korean: bool) -> str:
    """Three or more in a row are given by the first and the last."""
    said = []
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [form.format(number) for _, number in group]
        said += [("~" if korean else " to ").join([run[0], run[-1]])] if len(run) > 2 else run
    return _listed(said, korean)


def _listed(items: Iterable[str], korean: bool) -> str:
    said = list(items)
    if korean or len(said) < 2:
        return ", ".join(said)
    return f"{', '.join(said[:-1])} and {said[-1]}"
