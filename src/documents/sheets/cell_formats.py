"""A stored value as its cell shows it. Whole dates are in ISO form, which cannot be misread."""

import datetime
import functools
import re
from typing import Any

_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_MONTH_TOKENS = re.compile(r'"([^"]*)"|\\(.)|\[[^]]*]|(y+|m+)', re.IGNORECASE)


def show(value: Any, code: str = "") -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, code)
        case datetime.date():
            return _date(value, code)
        case datetime.time():
            return value.isoformat("seconds" if value.second else "minutes")
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            text = f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}"
            return f"{text}:{seconds:02}" if seconds else text
    return str(value)


def _number(value: float, code: str) -> str:
    # Excel keeps 15 digits, which hides the like of 0.30000000000000004.
    plain = str(int(value)) if value % 1 == 0 and abs(value) < 1e18 else f"{value:.15g}"
    if code.lower() in ("", "general", "@"):
        return plain
    return str(_formatter()._format_cell_value(plain, code)).strip() or plain


@functools.cache
def _formatter() -> Any:
    from dochan.spreadsheet_format import (  # type: ignore[import-untyped]
        SpreadsheetNumberFormatter,
    )

    return SpreadsheetNumberFormatter()


def _date(value: datetime.date, code: str) -> str:
    code = code.partition(";")[0]
    units = set(_LITERALS.sub("", code).lower()) & set("ymdhs")
    if "y" in units and units <= set("ym"):
        return _MONTH_TOKENS.sub(lambda token: _month_token(token, value), code)
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    if units and not units & set("yd") and value.year <= 1904:
        # Hours past 24 in a clock's format: Excel wraps them, and readers take them for a date.
        # Excel counts a 29 February 1900, and the Mac's calendar begins in 1904.
        start = datetime.date(1899, 12, 31 if value.timetuple()[:2] < (1900, 3) else 30)
        start = datetime.date(1904, 1, 1) if value.year == 1904 else start
        return show(value - datetime.datetime.combine(start, datetime.time()))
    return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _month_token(token: re.Match[str], value: datetime.date) -> str:
    if not (unit := (token[3] or "").lower()):
        return token[1] or token[2] or ""
    if unit == "m":
        return str(value.month)
    return value.strftime("%Y" if "y" in unit else {"mm": "%m", "mmm": "%b"}.get(unit, "%B"))
