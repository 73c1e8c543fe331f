from dataclasses import replace

import pytest

from facelatch.reasons import Reason
from tests.facelatch.core.rig import ADA, BEN, Rig

COURIER = replace(BEN, uses_left=1)


@pytest.mark.parametrize("step", [0, -1e8, 1e8])
def test_it_relocks_on_time_however_the_date_is_stepped(step):
    rig = Rig(unlock_seconds=3.0)
    rig.show("card", ADA)
    rig.clock.step = step
    rig.wait(2.999)
    assert rig.relay.unlocked
    assert rig.machine.deadline == 3
    rig.wait(0.001)
    assert not rig.relay.unlocked
    assert rig.last == ("locked", "time_up")


def test_a_relay_that_fails_is_locked_again_and_no_entry_is_logged():
    rig = Rig()
    rig.relay.refuses_to_open = True
    assert rig.show("card", ADA) == ("denied", "error")
    assert not rig.relay.unlocked
    assert "unlocked" not in dict(rig.told)


def test_nobody_enters_until_the_saved_state_is_known_but_anyone_may_leave():
    rig = Rig(saved=None)
    assert rig.show("card", ADA) == ("denied", "error")
    assert rig.unlock() == ("denied", "error")
    rig.machine.press_exit()
    assert rig.relay.unlocked


def test_lockdown_locks_at_once_and_leaves_only_the_exit_button():
    rig = Rig()
    rig.show("card", ADA)
    rig.machine.start_lockdown("admin")
    assert not rig.relay.unlocked
    assert rig.show("face", ADA) == ("denied", "lockdown")
    assert rig.unlock() == ("denied", "lockdown")
    rig.machine.press_exit()
    assert rig.relay.unlocked


def test_a_dry_run_only_logs_but_lets_people_out():
    rig = Rig(dry_run=True, forced_alarm=True)
    rig.machine.sense_door(False)
    rig.show("face", ADA)
    rig.machine.sense_door(True)
    assert [name for name, _ in rig.told] == ["would_unlock", "door_opened"]
    assert not rig.relay.unlocked
    rig.machine.press_exit()
    assert rig.relay.unlocked


def test_a_test_holds_the_door_shut_counts_no_visits_and_ends_by_itself():
    rig = Rig()
    rig.machine.hold_shut(86_400, "admin")
    for _ in range(9):
        rig.show("face")
    assert rig.show("face", ADA) == ("would_unlock", "match")
    rig.machine.press_exit()
    assert rig.last == ("unlocked", "exit_button")
    rig.wait(600)
    rig.wait(1)
    assert rig.told.count(("hold_ended", "test_over")) == 1
    rig.machine.hold_shut(60, "admin")
    rig.machine.hold_shut(0, "admin")
    assert rig.last == ("hold_ended", "remote")
    assert rig.show("face", ADA) == ("unlocked", "match")


@pytest.mark.parametrize("magnet", [False, True])
def test_a_strike_relocks_when_the_door_opens_and_a_magnet_when_it_shuts(magnet):
    rig = Rig(magnet=magnet, forced_alarm=True)
    rig.machine.sense_door(False)
    rig.show("card", ADA)
    rig.machine.sense_door(True)
    assert rig.relay.unlocked == magnet
    rig.machine.sense_door(False)
    assert not rig.relay.unlocked
    rig.machine.sense_door(True)  # It bounces.
    assert not rig.machine.alarms


@pytest.mark.parametrize("forced_alarm", [False, True])
def test_a_forced_door_raises_an_alarm_until_it_is_shut(forced_alarm):
    rig = Rig(forced_alarm=forced_alarm)
    rig.machine.sense_door(False)
    rig.machine.sense_door(True)
    assert ("forced_open" in rig.machine.alarms) == forced_alarm
    rig.machine.sense_door(False)
    assert not rig.machine.alarms


def test_a_door_found_open_was_not_forced_but_can_be_held_open():
    rig = Rig()
    assert rig.machine.door_open is None
    rig.machine.sense_door(True)
    assert rig.machine.door_open
    rig.wait(59)
    assert not rig.events
    rig.wait(1)
    rig.wait(1000)
    rig.machine.sense_door(False)
    assert rig.told == [
        ("alarm", "held_open"),
        ("door_closed", "sensor"),
        ("alarm_cleared", "held_open"),
    ]


def test_an_answer_that_comes_after_the_stop_opens_nothing():
    rig = Rig()
    rig.machine.shut_down()
    assert rig.show("card", ADA) == ("denied", "stopping")
    assert not rig.relay.unlocked


@pytest.mark.parametrize("age", [2.1, -0.1])
def test_a_request_that_waited_at_a_frozen_door_neither_unlocks_nor_ends_a_lockdown(age):
    rig = Rig()
    assert rig.unlock(age=age) == ("denied", "stale")
    rig.machine.start_lockdown("admin")
    assert not rig.machine.end_lockdown("admin", rig.clock.now() - age)
    assert (rig.machine.lockdown, rig.last, rig.events[-1].actor) == (
        True,
        ("denied", "stale"),
        "admin",
    )


def test_a_lockdown_is_announced_when_it_changes_and_voids_waiting_factors():
    rig = Rig(entry=["face+card"])
    rig.show("card", ADA)
    for _ in range(2):
        rig.machine.start_lockdown("admin")
    for _ in range(2):
        assert rig.machine.end_lockdown("admin", rig.clock.now() - 2)
    assert rig.told[1:] == [("lockdown_started", "remote"), ("lockdown_ended", "remote")]
    assert {event.actor for event in rig.events[1:]} == {"admin"}
    assert rig.show("face", ADA) == ("denied", "second_factor_needed")


def test_an_admin_who_speaks_before_the_saved_state_is_read_has_the_last_word():
    rig = Rig(saved=None)
    rig.machine.start_lockdown("admin")
    rig.machine.restore(False, {})
    assert rig.machine.lockdown
    assert Rig(saved=(True, {})).show("card", ADA) == ("denied", "lockdown")


@pytest.mark.parametrize(("downtime", "left"), [(30, 70), (100, 0), (-3600, 100)])
def test_the_test_outlasts_a_restart(downtime, left):
    before, after = Rig(), Rig(saved=None)
    before.machine.hold_shut(100, "admin")
    after.clock.step = downtime
    after.machine.restore(False, before.machine.saved())
    assert after.machine.held_shut_left == left
    after.wait(0)
    assert not after.events
    assert after.show("card", ADA)[0] == ("would_unlock" if left else "unlocked")


def test_the_test_locks_at_once_and_what_was_shown_in_it_opens_nothing_afterwards():
    rig = Rig(entry=["face+card"])
    rig.machine.hold_shut(0, "admin")
    rig.unlock()
    rig.machine.hold_shut(0.5, "admin")
    assert rig.told == [("unlocked", "remote"), ("locked", "remote"), ("held_shut", "remote")]
    assert {event.actor for event in rig.events} == {"admin"}
    assert rig.unlock() == ("would_unlock", "remote")
    rig.show("card", ADA)
    rig.wait(0.5)
    assert rig.last == ("hold_ended", "test_over")
    assert rig.show("face", ADA) == ("denied", "second_factor_needed")


def test_pins_cannot_be_guessed_for_free_during_the_test():
    rig = Rig()
    rig.machine.hold_shut(60, "admin")
    for _ in range(5):
        rig.show("pin")
    assert rig.pause("pin") == 60


@pytest.mark.parametrize(("own", "seconds"), [(None, 4), (2, 4), (15, 15)])
def test_a_person_may_have_longer_and_nobody_cuts_that_short(own, seconds):
    rig = Rig()
    rig.show("card", replace(ADA, unlock_seconds=own))
    rig.show("card", BEN)
    assert rig.machine.deadline == seconds


@pytest.mark.parametrize("period", [0.2, 1, 3.9, 9.9])
def test_a_reader_that_repeats_one_card_cannot_hold_the_door(period):
    rig = Rig()
    for _ in range(100):
        rig.show("card", ADA)
        assert not rig.relay.unlocked or rig.clock.now() < 4 * period + 4
        rig.wait(period)
    assert rig.told.count(("unlocked", "card")) == 5
    assert rig.told.count(("denied", "repeating")) == rig.told.count(("alarm", "repeating")) == 1
    assert rig.show("card", BEN) == ("unlocked", "card")
    assert rig.show("face", ADA) == ("unlocked", "match")
    rig.machine.sense_door(False)
    rig.machine.sense_door(True)
    rig.wait(0)
    assert "repeating" in rig.machine.alarms
    rig.wait(10)
    assert not rig.machine.alarms
    assert rig.show("card", ADA) == ("unlocked", "card")


def test_each_grant_gives_the_whole_unlock_time():
    rig = Rig()
    rig.show("card", ADA)
    rig.wait(3)
    rig.show("card", ADA)
    assert rig.machine.deadline == 7


@pytest.mark.parametrize("sensor", [False, True])
def test_someone_who_goes_in_and_out_is_not_taken_for_a_stuck_card(sensor):
    rig = Rig()
    for _ in range(20):
        assert rig.show("card", ADA) == ("unlocked", "card")
        for is_open in [False, True, False] * sensor:
            rig.machine.sense_door(is_open)
        rig.wait(1 if sensor else 10)
    assert "alarm" not in dict(rig.told)


def test_a_pass_opens_only_after_its_use_has_been_spent_and_once_for_one_entry():
    rig = Rig()
    rig.show("pin", COURIER)
    ((member, then),) = rig.spending
    assert (member, rig.relay.unlocked, rig.events) == (COURIER, False, [])
    then(None)
    assert (rig.last, rig.events[-1].person) == (("unlocked", "pin"), "Ben")
    rig.show("pin", COURIER)
    assert len(rig.spending) == 1
    assert rig.show("pin", replace(COURIER, uses_left=0)) == ("denied", "pass_used_up")


@pytest.mark.parametrize("reason", ["pass_used_up", "error", "lockdown", "stale"])
def test_whatever_happens_while_a_use_is_spent_still_counts(reason):
    rig = Rig()
    rig.show("pin", COURIER)
    if reason == "lockdown":
        rig.machine.start_lockdown("admin")
    rig.wait(2.1 if reason == "stale" else 0)
    rig.spending[0][1](None if reason in ("lockdown", "stale") else Reason(reason))
    assert (rig.last, rig.events[-1].person) == (("denied", reason), "Ben")
    assert not rig.relay.unlocked


def test_a_refusal_spends_no_use():
    rig = Rig(entry=["face+pin"])
    assert (rig.show("pin", COURIER), rig.spending) == (("denied", "second_factor_needed"), [])


def test_a_dry_run_spends_no_use():
    rig = Rig(dry_run=True)
    assert (rig.show("pin", COURIER), rig.spending) == (("would_unlock", "pin"), [])


def test_a_door_that_is_cut_off_raises_an_alarm_and_in_the_end_refuses():
    rig = Rig(roster_stale_seconds=60, roster_expiry_seconds=3600)
    rig.wait(9999)
    assert (rig.machine.roster_age, rig.events) == (None, [])
    rig.machine.set_following(True)
    rig.wait(60)
    assert not rig.events
    rig.machine.set_following(True)
    rig.wait(3540)
    assert rig.last == ("alarm", "roster_stale")
    assert rig.show("card", ADA) == ("unlocked", "card")
    rig.wait(1)
    assert rig.show("card", ADA) == ("denied", "roster_expired")
    assert rig.unlock() == ("unlocked", "remote")
    rig.machine.confirm_roster()
    rig.wait(0)
    assert not rig.machine.alarms
    rig.machine.set_following(False)
    assert rig.machine.roster_age is None


@pytest.mark.parametrize(("downtime", "age"), [(20, 70), (-3600, 50)])
def test_a_restart_does_not_make_a_roster_fresh(downtime, age):
    before, after = Rig(), Rig(saved=None)
    before.machine.confirm_roster()
    before.wait(50)
    after.clock.step = 50 + downtime
    after.machine.restore(False, before.machine.saved())
    assert after.machine.roster_age == age
    after.machine.confirm_roster()
    after.machine.restore(False, before.machine.saved())
    assert after.machine.roster_age == 0


@pytest.mark.parametrize(
    ("is_set", "trust", "lost_power", "trusted"),
    [(1, 0, 1, True), (0, 1, 0, True), (0, 1, 1, False), (0, 0, 0, False)],
)
def test_a_clock_that_lost_its_power_is_not_trusted(is_set, trust, lost_power, trusted):
    rig = Rig(trust_clock=trust)
    rig.clock.is_set, rig.clock.lost_power = is_set, lost_power
    rig.show("card", replace(ADA, valid_from=0))
    assert rig.relay.unlocked == trusted


def test_events_say_who_why_and_when():
    rig = Rig()
    rig.wait(5)
    rig.show("card", ADA)
    rig.show("card", detail="It came as 26 bits")
    rig.machine.alarm(Reason.TAMPER, True)
    rig.machine.alarm(Reason.CAMERA_FAULT, True, "No cable")
    assert rig.machine.alarms == {"tamper": "The enclosure was opened", "camera_fault": "No cable"}
    rig.machine.alarm(Reason.TAMPER, False)
    assert [event.describe()[10:].split(None, 1)[1] for event in rig.events] == [
        "Ada: A valid card was presented",
        "The card is not registered. It came as 26 bits",
        "The enclosure was opened",
        "No cable",
        "cleared    tamper",
    ]
    first = rig.events[0]
    assert (first.person_id, first.time) == (ADA.id, rig.clock.wall())
    assert first.from_json(first.to_json()) == first
