from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.core.rights import Window, barred, within
from facelatch.store.hours import parse_hours
from tests.facelatch.core.rig import ADA, MONDAY_NOON

MONDAY = date(2027, 1, 4)
PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("hours", "utc", "allowed"),
    [
        ("Mon-Fri 08:00-18:00", "2027-01-04 07:00:00", True),
        ("Mon-Fri 08:00-18:00", "2027-01-04 06:59:59", False),
        ("Mon-Fri 08:00-18:00", "2027-01-04 17:00:00", False),
        ("Mon-Fri 08:00-18:00", "2027-07-05 06:00:00", True),
        ("Mon-Fri 08:00-18:00", "2027-01-09 12:00:00", False),
        ("Sun 22:00-02:00", "2027-01-04 00:59:00", True),
        ("Sun 22:00-02:00", "2027-01-04 01:00:00", False),
        ("Sun 22:00-02:00", "2027-01-03 00:30:00", False),
        # The night on which 02:00 becomes 03:00, and the one on which 02:30 comes twice.
        ("Sat 22:00-06:00", "2027-03-28 03:59:00", True),
        ("Sat 22:00-06:00", "2027-03-28 04:00:00", False),
        ("Sun 02:00-03:00", "2027-10-31 00:30:00", True),
        ("Sun 02:00-03:00", "2027-10-31 01:30:00", True),
    ],
)
def test_hours_follow_the_local_clock(hours, utc, allowed):
    wall = datetime.fromisoformat(f"{utc}+00:00").timestamp()
    bar = barred(replace(ADA, hours=parse_hours(hours)), wall, True, PARIS)
    assert bar == (None if allowed else "outside_schedule")


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 6), st.integers(0, 1439), st.integers(1, 1440), st.integers(0, 10_079))
def test_a_window_covers_exactly_its_minutes_of_the_week(day, start, length, minute):
    covered = {(day * 1440 + start + step) % 10_080 for step in range(length)}
    local = datetime(2027, 1, 4 + minute // 1440, minute // 60 % 24, minute % 60, tzinfo=PARIS)
    assert within([Window(day, start, start + length)], local) == (minute in covered)


@pytest.mark.parametrize(
    ("access", "trusted", "untrusted"),
    [
        ({}, None, None),
        ({"suspended": True}, "suspended", "suspended"),
        ({"valid_until": MONDAY_NOON + 1}, None, "clock_untrusted"),
        ({"valid_until": MONDAY_NOON}, "pass_expired", "pass_expired"),
        ({"valid_from": MONDAY_NOON}, None, "clock_untrusted"),
        ({"valid_from": MONDAY_NOON + 1}, "pass_not_started", "clock_untrusted"),
        ({"hours": parse_hours("daily 00:00-24:00")}, None, "clock_untrusted"),
        ({"hours": ()}, "no_access", "no_access"),
        ({"hours": (), "dated_hours": {MONDAY: (Window(0, 0, 1440),)}}, None, "clock_untrusted"),
        ({"uses_left": 0}, "pass_used_up", "pass_used_up"),
        ({"uses_left": 1}, None, None),
    ],
)
def test_timed_access_waits_for_a_trusted_clock_and_residents_do_not(access, trusted, untrusted):
    person = replace(ADA, **access)
    assert barred(person, MONDAY_NOON, True, PARIS) == trusted
    assert barred(person, MONDAY_NOON, False, PARIS) == untrusted


@pytest.mark.parametrize(
    ("local", "allowed"),
    [("04 01:00", True), ("04 10:00", True), ("04 23:00", False), ("05 01:00", False)],
)
def test_an_exception_replaces_the_windows_that_start_on_its_date(local, allowed):
    dated = {MONDAY: parse_hours("Mon 09:00-12:00")}
    moment = datetime.fromisoformat(f"2027-01-{local}")
    assert within(parse_hours("daily 22:00-02:00"), moment, dated) == allowed
