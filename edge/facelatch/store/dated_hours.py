"""The dates on which a schedule departs from its week: typed exceptions and public holidays."""

import re
import time
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from itertools import groupby

from facelatch.core.rights import DatedHours, Window
from facelatch.errors import FacelatchError
from facelatch.store.hours import DAY_NAMES, format_times, parse_hours
from facelatch.store.moments import parse_day

MOST_DATES = 2000
_LONGEST_TEXT = 20_000
_LONGEST_LINE = 200

_TIME = r"\d\d?(?:[:.]\d\d)? ?(?:am|pm)?"
_SPAN = rf"{_TIME} ?(?:[-\u2010-\u2015]|to) ?{_TIME}(?: next day)?"
_LINE = re.compile(
    rf"(?P<days>.+?)(?:[:,]? (?:closed|(?:open )?(?P<times>{_SPAN}(?:(?:,| and) ?{_SPAN})*)))?"
)
_RANGE = re.compile(r" (?:to|until|-) | ?(?:\.\.|[\u2013\u2014]) ?")


def parse_exceptions(text: str) -> DatedHours:
    """From text such as "2027-12-24 09:00-12:00; 2027-12-25 to 2027-12-31 closed".

    A date alone is closed, and a later line wins over an earlier one. Raises `FacelatchError`.
    """
    if len(text) > _LONGEST_TEXT:
        raise FacelatchError(f"Exceptions can have at most {_LONGEST_TEXT:,} characters")
    dated: dict[date, tuple[Window, ...]] = {}
    for typed in re.split(r"[;\r\n]", text.lower()):
        if line := " ".join(typed.split()):
            dated |= _parse_line(line)
        if len(dated) > MOST_DATES:
            raise _too_many()
    return dict(sorted(dated.items()))


def format_exceptions(dated: DatedHours) -> str:
    """The text that `parse_exceptions` reads back as the same dates and hours."""

    def run_of(numbered: tuple[int, date]) -> tuple[int, str]:
        # Days that follow one another are equally far from their place in the list.
        place, day = numbered
        return day.toordinal() - place, format_times(dated[day]) or "closed"

    lines = []
    for (_, times), run in groupby(enumerate(sorted(dated)), run_of):
        first, *rest = (str(day) for _, day in run)
        lines.append(f"{' to '.join([first, *rest[-1:]])} {times}")
    return "; ".join(lines)


def parse_country(text: str) -> str:
    """The code of a country, or of a region in it, whose holidays are known: "DE" or "DE-BY"."""
    import holidays

    country, _, region = "-".join(re.split(r"[-_/,\s]+", text.strip().upper())).partition("-")
    regions = holidays.list_supported_countries().get(country)
    if regions is None:
        raise FacelatchError(
            f"No holidays are known for {text[:40]!r}; give a country's code, such as US or DE-BY"
        )
    if not region:
        return country
    for known in regions:
        if known.upper().replace(" ", "-") == region:
            return f"{country}-{known}"
    choices = f"one of {', '.join(regions)}" if regions else "the country alone"
    raise FacelatchError(f"{country} has no region {region[:40]!r}; give {choices}")


def dated_hours(exceptions: DatedHours, country: str | None, year: int | None = None) -> DatedHours:
    """Closed on the country's public holidays, unless an exception says otherwise.

    It covers `year`, by default this one, and the years before and after it.
    """
    if country is None:
        return exceptions
    return {**dict.fromkeys(_holidays(country, year or time.localtime().tm_year), ()), **exceptions}


def combine(
    schedules: Iterable[tuple[tuple[Window, ...], DatedHours]],
) -> tuple[tuple[Window, ...], DatedHours]:
    """The weekly and dated hours that are open whenever any of these schedules is."""
    schedules = list(schedules)

    def windows_on(day: date) -> tuple[Window, ...]:
        windows: set[Window] = set()
        for weekly, dated in schedules:
            windows.update(dated.get(day, (w for w in weekly if w.day == day.weekday())))
        return tuple(sorted(windows))

    week = {window for weekly, _ in schedules for window in weekly}
    days = {day for _, dated in schedules for day in dated}
    return tuple(sorted(week)), {day: windows_on(day) for day in sorted(days)}


@cache
def _holidays(code: str, year: int) -> tuple[date, ...]:
    import holidays

    country, _, region = code.partition("-")
    years = range(year - 1, year + 2)
    try:
        return tuple(holidays.country_holidays(country, subdiv=region or None, years=years))
    except NotImplementedError as error:
        raise FacelatchError(f"No holidays are known for {code}; upgrade facelatch") from error


def _parse_line(line: str) -> DatedHours:
    parts = _LINE.fullmatch(line) if len(line) <= _LONGEST_LINE else None
    if not parts:
        raise _unclear(line)
    try:
        days = [parse_day(text) for text in _RANGE.split(parts["days"], maxsplit=1)]
    except FacelatchError as error:
        raise _unclear(line) from error
    first, count = days[0], (days[-1] - days[0]).days + 1
    if count < 1:
        raise FacelatchError(f"{line[:40]!r} ends before it starts; put the earlier date first")
    if count > MOST_DATES:
        raise _too_many()
    windows = parse_hours(f"{DAY_NAMES[0]} {parts['times']}") if parts["times"] else ()
    return {
        day: tuple(window._replace(day=day.weekday()) for window in windows)
        for day in (first + timedelta(step) for step in range(count))
    }


def _unclear(line: str) -> FacelatchError:
    return FacelatchError(
        f"Cannot read the exception {line[:40]!r}; write it like "
        '"2027-12-24 09:00-12:00" or "2027-12-25 to 2027-12-31 closed"'
    )


def _too_many() -> FacelatchError:
    return FacelatchError(f"Exceptions can cover at most {MOST_DATES:,} days; remove old ones")
