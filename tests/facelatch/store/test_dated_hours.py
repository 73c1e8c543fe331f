import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.core.rights import Window, within
from facelatch.errors import FacelatchError
from facelatch.store.dated_hours import (
    combine,
    dated_hours,
    format_exceptions,
    parse_country,
    parse_exceptions,
)
from facelatch.store.hours import parse_hours

SPANS = st.lists(st.tuples(st.integers(0, 1439), st.integers(1, 1439)), max_size=2, unique=True)
DATED = st.dictionaries(st.dates(date(2027, 1, 1), date(2027, 1, 9)), SPANS).map(
    lambda days: {
        day: tuple(sorted(Window(day.weekday(), start, start + length) for start, length in spans))
        for day, spans in days.items()
    }
)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", ""),
        ("2027-12-25", "2027-12-25 closed"),
        ("25 December 2027: Closed\r\n26.12.2027 closed", "2027-12-25 to 2027-12-26 closed"),
        ("Dec 24, 2027 9am to 1pm", "2027-12-24 09:00-13:00"),
        ("2027-12-24 open 9-12, 14-16", "2027-12-24 09:00-12:00, 14:00-16:00"),
        ("2027-12-30 \u2013 2027-12-31 22:00-02:00", "2027-12-30 to 2027-12-31 22:00-02:00"),
        (
            "2027-08-01..2027-08-03; 2027-08-03 10:00-12:00",
            "2027-08-01 to 2027-08-02 closed; 2027-08-03 10:00-12:00",
        ),
    ],
)
def test_exceptions_are_read_as_meant(typed, meant):
    assert format_exceptions(parse_exceptions(typed)) == meant


@pytest.mark.parametrize(
    "typed",
    ["25 Dec closed", "03/04/2027", "2027-12-24 1-5", "2027-12-24 open", "2027-12-24 09:00",
     "2027-12-31 to 2027-12-24", "2027-01-01 to 2199-01-01", "closed", "2027-12-24 " * 3000],
)  # fmt: skip
def test_unclear_exceptions_are_refused(typed):
    with pytest.raises(FacelatchError):
        parse_exceptions(typed)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(DATED)
def test_formatted_exceptions_read_back(dated):
    assert parse_exceptions(format_exceptions(dated)) == dated


def test_holidays_close_the_door_unless_an_exception_opens_it():
    exceptions = parse_exceptions("2027-12-26 10:00-12:00")
    dated = dated_hours(exceptions, parse_country("de by"), 2027)
    assert dated[date(2027, 1, 6)] == dated[date(2028, 1, 1)] == ()
    assert dated[date(2027, 12, 26)] == (Window(6, 600, 720),)
    assert date(2027, 1, 6) not in dated_hours({}, "DE", 2027)


@pytest.mark.parametrize("typed", ["", "Atlantis", "DE-XX"])
def test_an_unknown_country_is_refused(typed):
    with pytest.raises(FacelatchError, match="give"):
        parse_country(typed)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(DATED, DATED)
def test_combined_schedules_are_open_just_when_one_of_them_is(first, second):
    schedules = [(parse_hours("Mon-Fri 9-17"), first), (parse_hours("Fri-Sat 22-02"), second)]
    week, dated = combine(schedules)
    for hour in range(0, 240, 5):
        local = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
        assert within(week, local, dated) == any(within(w, local, d) for w, d in schedules)


def test_the_libraries_are_loaded_only_when_needed():
    code = (
        "import sys, facelatch.store.dated_hours as d; d.dated_hours({}, None); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"holidays", "dateutil"} & set(loaded)
