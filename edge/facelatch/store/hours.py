"""Weekly hours, as people write them: "Mon-Fri 08:00-18:00; Sat 22:00-02:00"."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from facelatch.core.rights import DAY_MINUTES, Window
from facelatch.errors import FacelatchError

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LONGEST_TEXT = 2000
_HOUR, _NOON = 60, 12 * 60

_DAY_SETS = {"daily": range(7), "weekday": range(5), "weekend": range(5, 7)}
_TIME = r"\d{1,2}(?:[:.]\d\d)? ?(?:am|pm)?"
_SPAN = rf"(?P<opens>{_TIME})-(?P<closes>{_TIME})(?![\d:.])(?P<next_day> ?next day)?"
_DAYS = r"(?P<first>[a-z]+)(?:-(?P<last>[a-z]+))?[.:]?"
_PIECE = re.compile(rf"[ ,;]*(?:{_SPAN}|{_DAYS})[ ,;]*")


class _Time(NamedTuple):
    """A time of day as it was typed."""

    #: After midnight.
    minutes: int
    has_am_or_pm: bool
    #: Written as on a 12-hour clock, but without am or pm: "5" or "5:30", and not "05:30".
    bare: bool
    #: Written in full, with two digits each for the hour and the minutes.
    padded: bool


def parse_hours(text: str) -> tuple[Window, ...]:
    """Days, then the times on those days, as often as needed. Raises `FacelatchError`."""
    if len(text) > _LONGEST_TEXT:
        raise FacelatchError(f"Hours can have at most {_LONGEST_TEXT} characters")
    plain = _plain(text)
    windows: set[Window] = set()
    days: list[int] = []
    previous_start = None  # Of the last span for these days.
    position = 0
    while position < len(plain):
        if not (piece := _PIECE.match(plain, position)):
            raise _unclear(plain[position:])
        position = piece.end()
        if piece["first"]:
            if previous_start is not None:
                days, previous_start = [], None
            days += _days(piece["first"], piece["last"])
            continue
        if not days:
            raise _unclear(plain, "the days are missing")
        start, end = _span(piece, previous_start)
        windows.update(Window(day, start, end) for day in days)
        previous_start = start
    if previous_start is None:
        raise _unclear(plain, "the times are missing")
    return tuple(sorted(windows))


def format_hours(windows: Iterable[Window]) -> str:
    """The text that `parse_hours` reads back as the same windows."""
    ordered = sorted(windows)

    def times(day: int) -> str:
        return format_times(window for window in ordered if window.day == day)

    parts = []
    for text, run in groupby(range(7), times):
        first, *rest = (DAY_NAMES[day][:3] for day in run)
        if text:
            parts.append(f"{'-'.join([first, *rest[-1:]])} {text}")
    return "; ".join(parts)


def format_times(windows: Iterable[Window]) -> str:
    """One day's windows, without the day."""
    return ", ".join(
        f"{_clock(start)}-{_clock(end)}" + " next day" * _looks_like_daytime(start, end)
        for _, start, end in sorted(windows)
    )


def _plain(text: str) -> str:
    """In lower case, with one kind each of space, dash and separator."""
    plain = " ".join(text.lower().replace("\n", ";").split())
    return re.sub(r" ?[-\u2010-\u2015] ?| to ", "-", plain).replace(" and ", ",")


def _days(first: str, last: str | None) -> list[int]:
    if last is None and (days := _DAY_SETS.get(first.removesuffix("s"))):
        return list(days)
    start, end = _day(first), _day(last or first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for day, name in enumerate(DAY_NAMES):
        if len(word) > 1 and f"{name.lower()}s".startswith(word):
            return day
    raise _unclear(word, "it is not a day")


def _span(piece: re.Match[str], previous_start: int | None) -> tuple[int, int]:
    opens, closes = _time(piece["opens"]), _time(piece["closes"])
    start, end = opens.minutes, closes.minutes
    if start in (end, DAY_MINUTES):
        raise _unclear(piece[0], "a whole day is 00:00-24:00")
    if piece["next_day"]:
        if end > start:
            raise _unclear(piece[0], "it is longer than a day")
    elif _could_mean_pm(opens, closes, previous_start):
        raise _unclear(piece[0], "it could be morning or evening, so add am or pm")
    return start, end if end > start else end + DAY_MINUTES


def _could_mean_pm(opens: _Time, closes: _Time, previous_start: int | None) -> bool:
    """Whether the 24-hour clock may give other hours than the writer had in mind."""
    start, end = opens.minutes, closes.minutes
    if opens.has_am_or_pm or closes.has_am_or_pm:
        return opens.bare or closes.bare  # "1-5pm"
    if end < start:
        if closes.bare and not closes.padded and start < end + _NOON:
            return True  # "9-5", "14-6"
        return _looks_like_daytime(start, end + DAY_MINUTES)
    if previous_start is not None and start < previous_start <= _NOON and end <= _NOON:
        return True  # "09:00-12:00, 01:00-05:00"
    usual_morning = start >= 9 * _HOUR or (start >= 7 * _HOUR and end >= _NOON)
    return opens.bare and closes.bare and not usual_morning  # "1-5", "6-10"


def _looks_like_daytime(start: int, end: int) -> bool:
    """Whether an overnight window is written as office hours often are: "09:00-05:00"."""
    return start < 13 * _HOUR and end >= DAY_MINUTES + _HOUR and start < end - _NOON


def _time(text: str) -> _Time:
    text = text.strip()
    half = text[-2:] if text.endswith("m") else ""
    hour_text, _, minute_text = text.removesuffix(half).strip().replace(".", ":").partition(":")
    hour, minute = int(hour_text), int(minute_text or 0)
    if minute > 59 or hour * _HOUR + minute > DAY_MINUTES or (half and not 1 <= hour <= 12):
        raise _unclear(text, "there is no such time")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    bare = not half and hour <= 12 and not hour_text.startswith("0")
    return _Time(hour * _HOUR + minute, bool(half), bare, padded=len(text) == len("00:00"))


def _clock(minutes: int) -> str:
    hour, minute = divmod(minutes - DAY_MINUTES if minutes > DAY_MINUTES else minutes, _HOUR)
    return f"{hour:02}:{minute:02}"


def _unclear(text: str, cause: str = "") -> FacelatchError:
    return FacelatchError(
        f"Cannot read the hours {text.strip(' ,;')[:40]!r}{cause and ': '}{cause}; "
        'write them like "Mon-Fri 08:00-18:00; Sat 22:00-02:00"'
    )
