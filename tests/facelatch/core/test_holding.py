"""Holding the door unlocked, for a set time or in a schedule."""

from dataclasses import replace
from datetime import date

import pytest

from facelatch.reasons import Reason
from facelatch.store.hours import parse_hours
from tests.facelatch.core.rig import ADA, BEN, Rig

KEYHOLDER = replace(ADA, keyholder=True)
HOUR = 3600


@pytest.fixture
def rig():
    """It is noon, in unlocked hours that end at 14:00."""
    rig = Rig(continuous_duty=True, forced_alarm=True)
    rig.machine.set_unlocked_hours((parse_hours("daily 11:00-14:00"), {}))
    rig.machine.sense_door(False)
    return rig


def test_it_is_held_for_the_time_asked_whoever_comes_and_goes(rig):
    rig.unlock(HOUR)
    held = rig.events[-1]
    assert (held.event, held.reason, held.actor, held.detail) == (
        "held_unlocked",
        "remote",
        "admin",
        "For 60 min",
    )
    rig.show("card", KEYHOLDER)
    rig.show("pin", replace(BEN, uses_left=1))
    for is_open in (True, False, True):
        rig.machine.sense_door(is_open)
    rig.wait(HOUR - 1)
    rig.machine.press_exit()
    assert (rig.relay.unlocked, rig.machine.held_unlocked_left, rig.spending) == (True, 1, [])
    rig.wait(1)
    assert (rig.relay.unlocked, rig.machine.held_unlocked_left, rig.machine.alarms) == (
        False,
        0,
        {},
    )
    rig.wait(60)
    assert rig.last == ("alarm", "held_open")


def test_holding_it_ends_the_alarm_for_a_door_that_stands_open(rig):
    rig.unlock()
    rig.machine.sense_door(True)
    rig.wait(60)
    rig.unlock(HOUR)
    rig.wait(600)
    assert not rig.machine.alarms


def test_an_ordinary_unlock_is_no_hold_and_none_lasts_over_a_day(rig):
    rig.unlock()
    assert rig.machine.held_unlocked_left == 0
    rig.unlock(1e9)
    assert rig.machine.held_unlocked_left == 24 * HOUR


def test_a_lock_that_could_overheat_is_never_held(rig):
    rig.configure(continuous_duty=False)
    assert rig.unlock(HOUR) == ("denied", "not_continuous")
    rig.show("card", KEYHOLDER)
    assert rig.machine.deadline == 4
    rig.configure(continuous_duty=False)
    assert rig.relay.unlocked


@pytest.mark.parametrize("scheduled", [False, True])
@pytest.mark.parametrize(
    ("end", "reason"),
    [
        (lambda rig: rig.machine.lock(Reason.REMOTE), "remote"),
        (lambda rig: rig.machine.start_lockdown("admin"), "lockdown"),
        (lambda rig: rig.machine.shut_down(), "stopping"),
        (lambda rig: rig.machine.hold_shut(60, "admin"), "remote"),
        (lambda rig: rig.configure(continuous_duty=False), "settings_changed"),
        (lambda rig: rig.configure(dry_run=True), "settings_changed"),
    ],
)
def test_what_ends_a_hold(rig, scheduled, end, reason):
    rig.show("card", KEYHOLDER) if scheduled else rig.unlock(HOUR)
    rig.configure(unlock_seconds=5)
    assert rig.machine.held_unlocked_left
    end(rig)
    assert not rig.relay.unlocked
    assert ("locked", reason) in rig.told
    rig.wait(100)
    assert not rig.machine.alarms


def test_a_hold_that_runs_out_leaves_the_schedule_to_the_keyholder(rig):
    rig.unlock(60)
    rig.wait(60)
    assert rig.show("card", KEYHOLDER) == ("held_unlocked", "schedule")


def test_a_restart_never_unlocks(rig):
    rig.unlock(HOUR)
    after = Rig((False, rig.machine.saved()), continuous_duty=True)
    after.wait(1)
    assert not after.relay.unlocked


def test_the_schedule_waits_for_a_keyholder_and_ends_on_time(rig):
    rig.wait(HOUR + 30)
    assert not rig.relay.unlocked
    rig.show("card", BEN)
    rig.show("card", replace(KEYHOLDER, suspended=True))
    assert not rig.machine.held_unlocked_left
    assert rig.show("card", KEYHOLDER) == ("held_unlocked", "schedule")
    assert (rig.events[-1].person, rig.machine.deadline) == ("Ada", 2 * HOUR)
    rig.wait(HOUR - 31)
    assert rig.relay.unlocked
    rig.wait(1)
    assert rig.last == ("locked", "time_up")
    assert rig.show("card", KEYHOLDER) == ("unlocked", "card")


@pytest.mark.parametrize("scheduled", [False, True])
def test_once_it_has_been_locked_no_keyholder_holds_it_until_those_hours_end(rig, scheduled):
    rig.show("card", KEYHOLDER) if scheduled else rig.unlock(60)
    rig.machine.lock(Reason.REMOTE)
    restarted = Rig(saved=None, continuous_duty=True)
    restarted.clock.step = HOUR
    restarted.machine.restore(False, rig.machine.saved())
    for door, left in [(rig, 2 * HOUR), (restarted, HOUR)]:
        door.machine.set_unlocked_hours((parse_hours("daily 11:00-15:00"), {}))
        door.wait(left - 1)
        assert door.show("card", KEYHOLDER) == ("unlocked", "card")
        door.wait(1)
        assert door.show("card", KEYHOLDER) == ("held_unlocked", "schedule")


@pytest.mark.parametrize("change", ["no schedule", "holiday", "date stepped", "clock unset"])
def test_a_scheduled_hold_lasts_only_while_its_hours_are_sure(rig, change):
    rig.show("card", KEYHOLDER)
    if change == "no schedule":
        rig.machine.set_unlocked_hours(None)
    if change == "holiday":
        rig.machine.set_unlocked_hours((parse_hours("daily 11:00-14:00"), {date(2027, 1, 4): ()}))
    rig.clock.step = 5 * HOUR * (change == "date stepped")
    rig.clock.is_set = change != "clock unset"
    rig.wait(0)
    assert rig.last == ("locked", "time_up")


def test_hours_without_an_end_hold_it_for_a_day(rig):
    rig.machine.set_unlocked_hours((parse_hours("daily 00:00-24:00"), {}))
    rig.wait(30)
    rig.show("card", KEYHOLDER)
    assert rig.machine.held_unlocked_left == 24 * HOUR
