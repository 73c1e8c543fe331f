"""The core's exact limits, and whom each event names."""

import time
from dataclasses import replace
from datetime import timedelta, timezone

import pytest

from facelatch.core.events import Event
from facelatch.core.rights import ways_in
from facelatch.reasons import Reason
from facelatch.store.hours import parse_hours
from tests.facelatch.core.rig import ADA, BEN, MONDAY_NOON, Rig


def named(rig):
    return [(event.event, event.reason, event.person or event.actor) for event in rig.events]


def test_a_refused_member_is_named():
    rig = Rig(entry=["card"])
    rig.show("face", ADA)
    rig.show("card", replace(BEN, suspended=True))
    for _ in range(6):
        rig.show("card", ADA)
    refusals = [each[1:] for each in named(rig) if each[0] == "denied"]
    assert refusals == [("method_not_allowed", "Ada"), ("suspended", "Ben"), ("repeating", "Ada")]


def test_whoever_asked_is_named_whatever_comes_of_it():
    rig = Rig()
    rig.machine.sense_door(False)
    rig.machine.hold_shut(60, "admin")
    rig.show("card", ADA)
    rig.unlock()
    rig.machine.hold_shut(0, "admin")
    rig.unlock()
    rig.machine.sense_door(True)
    rig.unlock()
    rig.machine.start_lockdown("admin")
    rig.unlock()
    assert named(rig)[1:] == [
        ("would_unlock", "card", "Ada"),
        ("would_unlock", "remote", "admin"),
        ("hold_ended", "remote", "admin"),
        ("unlocked", "remote", "admin"),
        ("door_opened", "sensor", None),
        ("locked", "door_used", None),
        ("unlocked", "remote", "admin"),
        ("locked", "lockdown", "admin"),
        ("lockdown_started", "remote", "admin"),
        ("denied", "lockdown", "admin"),
    ]


def test_a_relay_that_fails_is_logged_with_its_error():
    rig = Rig()
    rig.relay.refuses_to_open = True
    rig.show("card", ADA)
    rig.unlock()
    locked = "locked", "error", None
    assert named(rig) == [locked, ("denied", "error", "Ada"), locked, ("denied", "error", "admin")]
    assert rig.events[-1].detail == "the line is gone"


def test_an_idle_machine_has_no_deadline_and_its_first_visit_counts():
    rig = Rig()
    assert rig.machine.deadline == float("inf")
    assert rig.show("face", ADA, visit=(0, 1)) == ("unlocked", "match")


def test_nobody_is_asked_for_three_factors():
    assert ways_in(["face+card"], ["face+pin"]) == {frozenset({"card", "pin"})}
    assert ways_in(["face+card"], ["card+pin"]) == {frozenset({"card", "pin"})}


def test_five_grants_in_a_row_are_a_persons_own():
    rig = Rig(unlock_seconds=0.5)
    rig.machine.sense_door(False)
    for is_open in (True, False):
        for _ in range(5):
            assert rig.show("card", ADA) == ("unlocked", "card")
        assert rig.machine.deadline == 0.5
        rig.wait(0)
        assert not rig.machine.alarms
        rig.machine.sense_door(is_open)


def test_a_stuck_card_is_refused_until_a_break_that_suits_its_holders_unlock_time():
    rig, slow = Rig(), replace(ADA, unlock_seconds=10)
    for _ in range(6):
        rig.show("card", slow)
    rig.wait(21.5)
    assert "repeating" in rig.machine.alarms
    rig.wait(0.5)
    assert not rig.machine.alarms


@pytest.mark.parametrize("failing", [None, ADA])
def test_a_pause_lasts_to_its_very_end(failing):
    rig = Rig()
    for _ in range(5):
        rig.show("face", failing, live=False)
    rig.wait(59.5)
    assert rig.show("face", ADA) == ("denied", "face_paused")


def test_pauses_are_saved_with_the_rest():
    before = Rig()
    for _ in range(5):
        before.show("pin")
    assert Rig((False, before.machine.saved())).machine.pauses == {"pin": 60}


@pytest.mark.parametrize(("later", "pause"), [(86_399, 60), (86_400, 0)])
def test_failures_are_remembered_for_exactly_a_day(later, pause):
    rig = Rig()
    rig.wait(50_000)
    for _ in range(4):
        rig.show("pin")
    rig.wait(later)
    rig.show("pin")
    assert rig.pause("pin") == pause


def test_each_right_pin_takes_back_one_failure():
    rig = Rig()
    rig.show("pin")
    rig.show("pin")
    rig.show("pin", ADA)
    assert rig.machine.saved()["pauses"] == {"pin": (1, MONDAY_NOON)}
    rig.show("pin", ADA)
    assert rig.machine.saved()["pauses"] == {}


def test_someone_elses_card_does_not_revive_a_paused_face():
    rig = Rig(entry=["face"])
    for _ in range(5):
        rig.show("face")
    rig.wait(50)
    rig.show("face", BEN)
    rig.wait(11)
    assert rig.show("card", ADA) == ("denied", "second_factor_needed")


def test_a_later_try_takes_the_place_of_a_paused_one():
    rig = Rig(entry=["card+pin"])
    for _ in range(5):
        rig.show("pin")
    rig.wait(50)
    rig.show("pin", ADA)
    rig.wait(11)
    rig.show("pin")
    assert rig.show("card", ADA) == ("denied", "second_factor_needed")


def test_hours_are_in_the_doors_own_zone():
    rig = Rig(zone=timezone(timedelta(hours=5, minutes=7)), continuous_duty=True)
    hours = parse_hours("Mon 17:07-18:08")
    rig.machine.set_unlocked_hours((hours, {}))
    rig.show("card", replace(ADA, hours=hours, keyholder=True))
    assert (rig.events[-1].detail, rig.machine.deadline) == ("For 61 min", 61 * 60)


def test_a_keyholder_just_before_the_hours_does_not_use_them_up():
    rig = Rig(continuous_duty=True)
    keyholder = replace(ADA, keyholder=True)
    rig.show("card", keyholder)
    rig.machine.set_unlocked_hours((parse_hours("daily 11:00-14:00"), {}))
    assert rig.show("card", keyholder) == ("held_unlocked", "schedule")


def test_a_door_that_follows_no_office_minds_no_limit():
    rig = Rig(roster_stale_seconds=0.5, roster_expiry_seconds=0.5)
    rig.wait(10)
    assert rig.told == []
    assert rig.show("card", ADA) == ("unlocked", "card")


@pytest.mark.parametrize(("later", "forced"), [(2, False), (2.1, True)])
def test_a_door_may_start_to_move_just_after_it_locks(later, forced):
    rig = Rig(forced_alarm=True)
    rig.machine.sense_door(False)
    rig.unlock()
    rig.wait(4)
    rig.wait(later)
    rig.machine.sense_door(True)
    assert ("forced_open" in rig.machine.alarms) == forced


def test_the_test_counts_down_to_nothing():
    rig = Rig()
    rig.machine.hold_shut(10, "admin")
    rig.clock.position = 9.5
    assert rig.machine.held_shut_left == 0.5


def test_an_event_is_described_with_its_own_time():
    clock = time.strftime("%H:%M:%S", time.localtime(1234))
    event = Event("alarm_cleared", None, Reason.HELD_OPEN, 1234)
    assert event.describe() == f"{clock}  alarm cleared    held open"


def test_the_exit_button_unlocks_for_the_doors_own_time():
    rig = Rig(unlock_seconds=0.5)
    rig.machine.press_exit()
    assert rig.machine.deadline == 0.5


def test_a_paused_guess_counts_against_a_card_only_if_it_is_recent_and_could_have_opened():
    rig = Rig(entry=["card+pin"])
    for _ in range(6):
        rig.show("pin")
    rig.wait(21)
    rig.show("card", ADA)
    assert rig.machine.saved()["pauses"].keys() == {"pin"}
    for _ in range(8):
        rig.show("pin")
        rig.show("card", ADA)
    assert rig.pause("pin after card of 1") == 60


def test_a_paused_try_does_not_count_against_the_right_one_after_it():
    rig = Rig(entry=["card+pin"])
    for _ in range(6):
        rig.show("pin")
    rig.show("pin", ADA)
    assert rig.machine.saved()["pauses"].keys() == {"pin"}
