import random
from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from facelatch.api import Facelatch
from facelatch.core.rights import Window, barred
from facelatch.door.remote import set_lockdown
from facelatch.errors import FacelatchError
from facelatch.people.standing import Conditions, next_opening, standing
from facelatch.store.hours import parse_hours
from tests.facelatch.door.harness import Door

PARIS = ZoneInfo("Europe/Paris")
SATURDAY = datetime(2027, 3, 27, 12, tzinfo=PARIS).timestamp()
OFFICE = parse_hours("Mon-Fri 08:00-18:00")
DOOR = Conditions(ways=("face", "card", "pin"), now=SATURDAY, zone=PARIS)


@pytest.fixture
def api(tmp_path):
    with Facelatch(tmp_path / "home", actor="tester", create=True) as opened:
        yield opened


@pytest.fixture
def ann(api):
    return api.add_person("Ann", cards=["1:2"])


@pytest.mark.parametrize(
    ("person", "door", "code"),
    [
        ({}, {}, "allowed"),
        ({}, {"running": False}, "door_stopped"),
        ({}, {"lockdown": True}, "lockdown"),
        ({"hours": (), "doors": ("Shed",)}, {"office_only": True}, "door_stopped"),
        ({"doors": ("Shed",), "suspended": True}, {"office_only": True}, "suspended"),
        ({}, {"card_pauses": {"1": 60}}, "card_paused"),
        ({}, {"card_pauses": {"0": 60}}, "allowed"),
        ({}, {"testing": True}, "test"),
        ({}, {"clock_trusted": False}, "allowed"),
        ({"valid_until": SATURDAY + 9}, {"clock_trusted": False}, "clock_untrusted"),
        ({"suspended": True}, {"lockdown": True}, "suspended"),
        ({"hours": ()}, {}, "no_access"),
        ({"uses_left": 0}, {}, "pass_used_up"),
        ({"valid_until": SATURDAY}, {}, "pass_expired"),
        ({"cards": ()}, {}, "no_way_in"),
        ({}, {"ways": ("face+card",)}, "no_way_in"),
        ({"entry": ("card+pin",)}, {}, "no_way_in"),
        ({"has_pin": True}, {"ways": ("face",)}, "allowed"),
        ({"cards": (), "has_pin": True, "pin_alone": True}, {"ways": ("face+pin",)}, "allowed"),
        ({"cards": (), "looks": 3}, {"camera_working": False}, "camera_fault"),
        ({"looks": 3}, {"ways": ("face+card",), "camera_working": False}, "camera_fault"),
        (
            {"looks": 3},
            {"ways": ("face+card",), "camera_working": False, "face_waived": True},
            "allowed",
        ),
        ({}, {"reader_working": False}, "reader_fault"),
        ({"looks": 3}, {"reader_working": False}, "allowed"),
        ({"cards": (), "looks": 3}, {"own_face_pauses": {1: 60}}, "face_paused"),
        ({"cards": (), "has_pin": True}, {"pin_pause": 60}, "pin_paused"),
        ({"has_pin": True}, {"ways": ("card+pin",), "pin_pause": 60}, "allowed"),
    ],
)
def test_the_reason(ann, person, door, code):
    found = standing(replace(ann, **person), replace(DOOR, **door))
    assert found.code == code
    assert found.can_enter is {"allowed": True, "door_stopped": None}.get(code, False)


def test_the_next_opening_skips_a_holiday_and_ends_with_the_pass(ann):
    ann = replace(ann, hours=OFFICE, dated_hours={date(2027, 3, 29): ()})
    assert standing(ann, DOOR).words == (
        "Cannot get in: it is outside their hours. Next opening: Tue 30 Mar 2027, 08:00."
    )
    assert standing(replace(ann, valid_until=SATURDAY + 86_400), DOOR).next_opening is None


def test_the_next_opening_is_the_first_minute_that_the_door_would_open(ann):
    chance = random.Random(7)
    autumn = datetime(2027, 10, 30, 20, tzinfo=PARIS).timestamp()
    for _ in range(60):  # Across both changes of the clocks.
        now = chance.choice([SATURDAY + 8 * 3600, autumn]) + 60 * chance.randrange(420)
        starts = [chance.randrange(0, 300, 15) for _ in range(2)]
        hours = tuple(Window(day, s, s + chance.choice([15, 90])) for day in (6, 0) for s in starts)
        person = replace(ann, hours=hours, valid_from=chance.choice([None, now + 3600]))
        minutes = (now + 60 * minute for minute in range(3000))
        expected = next(moment for moment in minutes if not barred(person, moment, True, PARIS))
        assert next_opening(person, now, PARIS) == expected


def test_the_running_door_is_asked_and_a_stopped_one_is_not_vouched_for(api, ann):
    assert api.standing(ann).can_enter is None
    with Door(api.home).start():
        assert api.standing(ann).words == "Can get in now, by card."
        set_lockdown(api.home, True, "tester")
        assert api.standing(ann).code == "lockdown"
    assert api.standing(ann).code == "lockdown"


def test_ways_in_that_nobody_has_are_refused(api):
    api.check_ways(["face+card"])
    api.add_person("Ann", cards=["1:2"])
    api.check_ways(["card", "face+pin"])
    with pytest.raises(FacelatchError, match="Nobody has face and card"):
        api.check_ways(["face+card"])


def test_a_pin_that_would_be_refused_alone(api, ann):
    api.check_pin_opens(ann)
    api.home.settings.write_text('[door]\nentry = ["face+pin"]\n')
    with pytest.raises(FacelatchError, match="would refuse a PIN alone"):
        api.check_pin_opens(ann)
