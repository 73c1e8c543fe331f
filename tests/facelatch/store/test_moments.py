import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.errors import FacelatchError
from facelatch.store.moments import (
    format_limit,
    is_day_first,
    iso_moment,
    parse_cell,
    parse_duration,
    parse_moment,
)

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    "typed",
    ["2027-03-28", "2027/3/28", "28.03.2027", "28/03/2027", "3/28/2027", "28 March 2027",
     "Mar 28, 2027", "28-Mar-2027", "28-Mar-27", "3/28/27",
     "Sunday, March 28th, 2027", " 2027-03-28\u00a0"],
)  # fmt: skip
def test_a_day_runs_from_midnight_to_midnight_though_the_clocks_change(typed):
    assert iso_moment(parse_moment(typed, PARIS), PARIS) == "2027-03-28T00:00:00+01:00"
    assert iso_moment(parse_moment(typed, PARIS, end=True), PARIS) == "2027-03-29T00:00:00+02:00"


@pytest.mark.parametrize(
    "typed",
    ["2027-07-14 18:00", "2027-07-14T16:00:00Z", "14 Jul 2027, 6pm", "7/14/2027 6:00:00 PM",
     "2027-07-14 06:00 pm"],
)  # fmt: skip
def test_a_time_of_day_is_exact(typed):
    assert iso_moment(parse_moment(typed, PARIS, end=True), UTC) == "2027-07-14T16:00:00+00:00"


def test_spans_count_from_now(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    assert parse_moment("3 days") == 1e9 + 3 * 86_400
    assert parse_moment("90m", past=True) == 1e9 - 5400


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("3h", 10_800), ("90 min", 5400), ("1h30m", 5400), ("1.5 Hours", 5400), ("45s", 45),
     ("2 hours and 5 minutes", 7500)],
)  # fmt: skip
def test_durations(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize("typed", ["", "3", "0h", "-1h", "3 months", "1h30", "18:00", "inf h"])
def test_an_unclear_duration_is_refused(typed):
    with pytest.raises(FacelatchError, match="not a length of time"):
        parse_duration(typed)


def test_other_dates_in_a_column_settle_the_order():
    assert is_day_first(["01/04/2027", "31/03/2027", "2027-03-14"]) is True
    assert is_day_first(["01/04/2027", "3/31/27"]) is False
    assert is_day_first(["01/04/2027", "2027-03-14", "14 Mar 2027"]) is None
    assert is_day_first(["31/03/2027", "03/31/2027"]) is None
    assert format_limit(parse_cell("01/04/2027", UTC, False, True), UTC) == "2027-04-01"
    assert format_limit(parse_cell("2027-01-04", UTC, False, True), UTC) == "2027-01-04"


def test_midnight_is_a_whole_day_in_a_cell_and_exact_when_typed():
    midnight = "2027-03-31 00:00:00"
    assert format_limit(parse_cell(midnight, PARIS, True, None), PARIS, end=True) == "2027-03-31"
    assert format_limit(parse_moment(midnight, PARIS, end=True), PARIS, end=True) == "2027-03-30"


@pytest.mark.parametrize("typed", ["03/04/2027", "03.04.2027", "3/4/2027.", "3 4 2027", "3/4/27"])
def test_a_date_that_reads_two_ways_is_not_guessed(typed):
    with pytest.raises(FacelatchError, match="day or the month first"):
        parse_moment(typed)


@pytest.mark.parametrize(
    "typed",
    ["", "soon", "46477", "27-03-31", "2027-02-30", "2027-13-01", "2027-01-01 25:00", "3 months",
     "March 2027", "25 Dec", "18:00", "friday", "2027-07-14 18:00 CST", "2027-07-14 18:00 GMT+2"],
)  # fmt: skip
def test_other_text_is_refused(typed):
    with pytest.raises(FacelatchError, match="not a date"):
        parse_moment(typed)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("0123456789-/.: tzapmjnr,+", max_size=24))
def test_any_text_gives_a_likely_date_or_a_plain_error(typed):
    try:
        moment = parse_moment(typed, UTC)
    except FacelatchError:
        return
    assert 1999 <= datetime.fromtimestamp(moment, UTC).year <= 2200
