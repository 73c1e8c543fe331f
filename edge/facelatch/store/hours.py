"""Weekly hours, as people write them: "Mon-Fri 08:00-18:00; Sat 22:00-02:00"."""

import re
from collections.abc import Iterable
from itertools import groupby

from facelatch.core.rights import DAY_MINUTES, Window
from facelatch.errors import FacelatchError

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LONGEST_TEXT = 2000

_DAY_SETS = {"daily": range(7), "weekday": range(5), "weekend": range(5, 7)}
_TIME = r"(\d{1,2})(?:[:.](\d\d))? ?(am|pm)?"
_PIECE = re.compile(
    rf"[ ,;]*(?:{_TIME}-{_TIME}(?![\d:.])|(?P<first>[a-z]+)(?:-(?P<last>[a-z]+))?[.:]?)[ ,;]*"
)


def parse_hours(text: str) -> tuple[Window, ...]:
    """Days, then the times on those days, as often as needed. Raises `FacelatchError`."""
    if len(text) > _LONGEST_TEXT:
        raise FacelatchError(f"Hours can have at most {_LONGEST_TEXT} characters")
    plain = " ".join(text.lower().replace("\n", ";").split())
    plain = re.sub(r" ?[-\u2010-\u2015] ?| to ", "-", plain).replace(" and ", ",")
    windows: set[Window] = set()
    days: list[int] = []
    timed, position = False, 0
    while position < len(plain):
        if not (piece := _PIECE.match(plain, position)):
            raise _unclear(plain[position:])
        position = piece.end()
        if piece["first"]:
            days, timed = ([] if timed else days) + _days(piece["first"], piece["last"]), False
            continue
        if not days:
            raise _unclear(plain, "the days are missing")
        start, end = _span(piece)
        windows.update(Window(day, start, end) for day in days)
        timed = True
    if not timed:
        raise _unclear(plain, "the times are missing")
    return tuple(sorted(windows))


def format_hours(windows: Iterable[Window]) -> str:
    """The text that `parse_hours` reads back as the same windows."""
    ordered = sorted(windows)

    def times(day: int) -> str:
        return ", ".join(f"{_clock(w.start)}-{_clock(w.end)}" for w in ordered if w.day == day)

    parts = []
    for text, run in groupby(range(7), times):
        first, *rest = (DAY_NAMES[day][:3] for day in run)
        if text:
            parts.append(f"{'-'.join([first, *rest[-1:]])} {text}")
    return "; ".join(parts)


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


def _span(piece: re.Match[str]) -> tuple[int, int]:
    opens, closes = piece.groups()[:3], piece.groups()[3:6]
    start, end = _minutes(piece[0], *opens), _minutes(piece[0], *closes)
    # "9-5" and "1-5pm" mean office hours to most people; by the 24-hour clock they are far more.
    bare = [not half and hour[0] != "0" and int(hour) <= 12 for hour, _, half in (opens, closes)]
    doubtful = (bare[1] and end <= start < 13 * 60) or (any(bare) and (opens[2] or closes[2]))
    if doubtful and not re.fullmatch(r"\W*\d\d:\d\d-\d\d:\d\d\W*", piece[0]):
        raise _unclear(piece[0], "it could be morning or evening")
    if start in (end, DAY_MINUTES):
        raise _unclear(piece[0], "a whole day is 00:00-24:00")
    return start, end if end > start else end + DAY_MINUTES


def _minutes(text: str, hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > DAY_MINUTES or (half and not 1 <= hours <= 12):
        raise _unclear(text, "there is no such time")
    return (hours % 12 + 12 * (half == "pm") if half else hours) * 60 + minutes


def _clock(minutes: int) -> str:
    hour, minute = divmod(minutes - DAY_MINUTES * (minutes > DAY_MINUTES), 60)
    return f"{hour:02}:{minute:02}"


def _unclear(text: str, cause: str = "") -> FacelatchError:
    return FacelatchError(
        f"Cannot read the hours {text.strip(' ,;')[:40]!r}{cause and ': '}{cause}; "
        'write them like "Mon-Fri 08:00-18:00; Sat 22:00-02:00"'
    )
