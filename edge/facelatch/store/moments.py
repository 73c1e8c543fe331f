"""Dates, times and durations as people type them and spreadsheets save them."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from facelatch.errors import FacelatchError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_AMOUNT = (
    r"(\d{1,5}(?:\.\d\d?)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"
)
_DURATION = re.compile(rf"(?:{_AMOUNT}(?:,? |,? and )?){{1,4}}")
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_YEARS = range(2000, 2200)
_LONGEST_TEXT = 60
# dateutil would read "46477" or "27-03-31" as some date, and "GMT+2" as two hours behind.
_MISREAD = re.compile(r"^\d{1,7}$|^\d\d-\d\d?-\d\d?\b|(gmt|utc) ?[+-]")


class _Reading(NamedTuple):
    moment: datetime
    has_time: bool


def parse_duration(text: str) -> float:
    """Seconds, from text such as "3h", "90 min" or "1h 30m". Raises `FacelatchError`."""
    if seconds := _duration(_plain(text)):
        return seconds
    raise FacelatchError(f"{text[:40]!r} is not a length of time; write it like 3h or 90 min")


def parse_moment(
    text: str, zone: tzinfo | None = None, end: bool = False, past: bool = False
) -> float:
    """Seconds since 1970. A zone of None is the system's. Raises `FacelatchError`.

    A day alone means its start, or with `end`, its end. "3d" and "12h" count from now, or with
    `past`, back from now.
    """
    if (seconds := _duration(_plain(text))) is not None:
        return time.time() + (-seconds if past else seconds)
    return _timestamp(_read(text, zone), zone, end)


def parse_cell(text: str, zone: tzinfo | None, end: bool, day_first: bool | None) -> float:
    """Like `parse_moment` for a spreadsheet's cell, where midnight is how a day alone is saved."""
    if _duration(_plain(text)) is not None:
        return parse_moment(text)
    moment, has_time = _read(text, zone, day_first)
    is_day = moment.tzinfo is None and moment.time() == datetime.min.time()
    return _timestamp(_Reading(moment, has_time and not is_day), zone, end)


def parse_day(text: str, zone: tzinfo | None = None) -> date:
    moment, has_time = _read(text, zone)
    if has_time:
        raise _not_a_date(text)
    return moment.date()


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates written alike put the day before the month. None if they do not settle it."""
    orders = set()
    for text in texts:
        if numbers := re.match(r"\D*(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d\d", text):
            first, second = int(numbers[1]), int(numbers[2])
            if (first > 12) != (second > 12):
                orders.add(first > 12)
    return orders.pop() if len(orders) == 1 else None


def format_moment(moment: float, zone: tzinfo | None = None, seconds: bool = False) -> str:
    return datetime.fromtimestamp(moment, zone).strftime("%Y-%m-%d %H:%M" + ":%S" * seconds)


def format_limit(moment: float, zone: tzinfo | None = None, end: bool = False) -> str:
    """The start or `end` of a pass as `parse_moment` reads it: a day alone where that is exact."""
    local = datetime.fromtimestamp(moment, zone)
    if local.time() != datetime.min.time():
        return format_moment(moment, zone)
    return (local.date() - timedelta(days=end)).isoformat()


def iso_moment(moment: float, zone: tzinfo | None = None) -> str:
    """With the offset from UTC, for scripts."""
    return datetime.fromtimestamp(moment, UTC).astimezone(zone).isoformat(timespec="seconds")


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _duration(plain: str) -> float | None:
    if not _DURATION.fullmatch(plain):
        return None
    amounts = re.findall(_AMOUNT, plain)
    return sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in amounts)


def _timestamp(reading: _Reading, zone: tzinfo | None, end: bool) -> float:
    moment = reading.moment
    if end and not reading.has_time:
        moment += timedelta(days=1)
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def _read(text: str, zone: tzinfo | None, day_first: bool | None = None) -> _Reading:
    plain = _plain(text)
    word, _, rest = plain.partition(" ")
    if word in _DAYS_AHEAD:
        plain = f"{datetime.now(zone).date() + timedelta(_DAYS_AHEAD[word])} {rest}"
    if len(plain) > _LONGEST_TEXT or _MISREAD.search(plain):
        raise _not_a_date(text)
    if _YEAR_FIRST.match(plain):
        day_first = False
    orders = (True, False) if day_first is None else (day_first,)
    readings = [reading for order in orders if (reading := _parse(plain, order))]
    if not readings:
        raise _not_a_date(text)
    if readings[0] != readings[-1]:
        raise FacelatchError(
            f"{plain!r} could have the day or the month first; write it like 2027-03-31"
        )
    return readings[0]


@lru_cache(4096)
def _parse(plain: str, day_first: bool) -> _Reading | None:
    from dateutil import parser

    # What the text leaves out comes from the default, so two defaults show what that is.
    defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)  # noqa: DTZ001
    with suppress(ValueError, ArithmeticError):
        one, other = (
            parser.parse(plain.upper(), default=default, dayfirst=day_first, tzinfos=_offset)
            for default in defaults
        )
        one.utcoffset()  # Raises for an offset of over a day.
        if one.date() == other.date() and one.year in _YEARS:
            return _Reading(one, has_time=one.hour == other.hour)
    return None


def _offset(zone_name: str | None, seconds: int | None) -> int | None:
    """Refuses a zone's abbreviation, such as CST, which can stand for several offsets."""
    if zone_name and seconds is None:
        raise ValueError(zone_name)
    return seconds


def _not_a_date(text: str) -> FacelatchError:
    return FacelatchError(
        f"{text[:40]!r} is not a date; write it like 2027-03-31, 2027-03-31 18:00 or 3d"
    )
