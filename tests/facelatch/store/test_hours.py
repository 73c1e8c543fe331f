import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.core.rights import Window
from facelatch.errors import FacelatchError
from facelatch.store.hours import format_hours, parse_hours


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mon-Fri 08:00-18:00", "Mon-Fri 08:00-18:00"),
        ("monday to friday 9am \u2013 5:30pm", "Mon-Fri 09:00-17:30"),
        ("weekdays: 9-17\r\nweekends 10.00-12.00", "Mon-Fri 09:00-17:00; Sat-Sun 10:00-12:00"),
        (
            "Tues and Thurs 8-12, 13-17",
            "Tue 08:00-12:00, 13:00-17:00; Thu 08:00-12:00, 13:00-17:00",
        ),
        ("Sat-Mon 22:00-6:00", "Mon 22:00-06:00; Sat-Sun 22:00-06:00"),
        ("daily 0:00-24:00", "Mon-Sun 00:00-24:00"),
        ("Fri 12pm-12am", "Fri 12:00-24:00"),
        ("Fri 9am-5am", "Fri 09:00-05:00 next day"),
        ("Fri 18:00-10:00", "Fri 18:00-10:00"),
        ("Mon-Fri 9-12, 1pm-5pm", "Mon-Fri 09:00-12:00, 13:00-17:00"),
        ("Mon 01:00-05:00", "Mon 01:00-05:00"),
        ("Fri 9am-17:00", "Fri 09:00-17:00"),
    ],
)
def test_hours_are_read_as_meant(typed, meant):
    assert format_hours(parse_hours(typed)) == meant


def test_an_overnight_window_belongs_to_the_day_it_starts():
    assert parse_hours("Sun 22:00-02:00") == (Window(6, 1320, 1560),)


@pytest.mark.parametrize(
    "typed",
    ["", "Mon", "08:00-18:00", "Mon 8-18; Tue", "Mon 9-5", "Mon 9:00-5:00", "Mon 1-5pm",
     "Mon 25:00-26:00", "Mon 08:60-09:00", "Mon 08:00-08:00", "T 8-18", "Mon 13pm-2pm",
     "Mon 8-180", "not Mon 8-18", "Mon 8-18 " * 400],
)  # fmt: skip
def test_unclear_hours_are_refused(typed):
    with pytest.raises(FacelatchError, match=r"[Hh]ours"):
        parse_hours(typed)


@pytest.mark.parametrize(
    "typed",
    ["Mon-Fri 9-12, 1-5", "Mon 9-12 and 1:30-5:30", "Sat 2-6", "Tue 7-9", "Tue 6:30-10:00",
     "Mon 9am-12pm, 1-5", "Mon 09:00-12:00, 01:00-05:00", "Mon 09:00-05:00", "Mon 13:00-5:00",
     "Fri 18-11", "Fri 19-12", "Mon 12-1"],
)  # fmt: skip
def test_an_afternoon_is_never_taken_for_the_night(typed):
    with pytest.raises(FacelatchError, match="morning or evening"):
        parse_hours(typed)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 1439), st.integers(1, 1439)), min_size=1)
)
def test_formatted_hours_read_back(spans):
    windows = tuple(sorted(Window(day, start, start + length) for day, start, length in spans))
    assert parse_hours(format_hours(windows)) == windows
