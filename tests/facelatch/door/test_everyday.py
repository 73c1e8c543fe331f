"""Revocations, passes, holds and readers, at a door in real processes."""

import json
import time

import pytest

from facelatch.door.relay_test import pulse_relay
from facelatch.door.remote import set_lockdown
from facelatch.errors import Refusal
from facelatch.settings import update_settings
from facelatch.settings.relay import Relay
from tests.facelatch.door.fake_gpiod import card_bits
from tests.facelatch.door.harness import RELAY, eventually

pytestmark = pytest.mark.slow
HALF_WAY = ("denied", "Ada", "second_factor_needed")


def told_to_vision(door):
    path = door.home.path / "vision-was-told"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_present_plays_each_input_to_the_simulated_lock_alone(door, office):
    office.set_pin("Ada", "284917")
    assert door.start().command("present", "card", "12:345")[0] == 1
    door.stop()
    door.__exit__()
    door.start("--lock", "simulated")
    code, printed = door.command("present", "card", str(12 * 65536 + 345), "--json")
    assert (code, json.loads(printed)["event"]) == (0, "unlocked")
    inputs = [("pin", "284917"), ("pin", "1"), ("bell",), ("door-open",), ("door-shut",), ("exit",)]
    answers = [door.client.present(*each) for each in inputs]
    assert [(event.event, event.reason) for event in answers] == [
        ("unlocked", "pin"),
        ("denied", "wrong_pin"),
        ("doorbell", "doorbell"),
        ("door_opened", "sensor"),
        ("door_closed", "sensor"),
        ("unlocked", "exit_button"),
    ]
    assert door.board.history(RELAY) == [0]


def test_a_factor_that_is_revoked_while_it_waits_opens_nothing(door, office):
    update_settings(door.home, {"door": {"entry": ["face+card", "face+pin"]}})
    door.start()
    for show, revoke in [
        (lambda: door.keys("284917#"), lambda: office.clear_pin("Ada")),
        (lambda: door.keys("284917#"), lambda: office.set_pin("Ada", "739158")),
        (lambda: door.card(12, 345), lambda: office.remove_card("Ada", "12:345")),
    ]:
        office.set_pin("Ada", "284917")
        show()
        assert door.outcome() == HALF_WAY
        revoke()
        door.face(1)
        assert door.outcome() == HALF_WAY
    assert door.board.history(RELAY) == [0]


def test_a_face_that_was_erased_during_its_visit_opens_nothing(door):
    door.fault("real-faces")
    door.start().face(1)
    assert door.outcome() == ("denied", None, "removed")


def test_a_face_alone_does_not_open_a_real_lock_by_default(door):
    update_settings(door.home, {"door": {"entry": None}})
    door.start().face(1)
    assert door.outcome() == HALF_WAY
    door.card(12, 345)
    assert door.outcome() == ("unlocked", "Ada", "face_and_card")


def test_vision_hears_whose_card_waits_and_which_visit_got_in(door):
    update_settings(door.home, {"door": {"entry": ["face+card"]}})
    door.start().card(12, 345)
    eventually(lambda: told_to_vision(door) == [{"kind": "expect", "people": [1]}])
    door.vision("camera_health", reason="second_camera_fault", text="Camera 2 is covered")
    door.face(1, needs_second_factor=True)
    eventually(lambda: {"kind": "admitted", "sequence": 1} in told_to_vision(door))
    assert door.client.status().alarms == {"second_camera_fault": "Camera 2 is covered"}


def test_the_owner_sees_a_pause_and_ends_it(door, office):
    office.set_pin("Ada", "284917")
    door.start("--lock", "simulated")
    for _ in range(5):
        door.client.present("pin", "111222")
    assert door.client.present("pin", "284917").reason == "pin_paused"
    assert [(each.what, each.person_id) for each in door.client.status().pauses] == [("PINs", None)]
    assert door.command("end-pauses")[0] == 0
    assert door.client.present("pin", "284917").event == "unlocked"


def test_the_test_and_a_spent_use_outlast_a_crash(door, office):
    office.add_person("Courier", pin="284917", uses_left=1)
    door.start().keys("284917#")
    assert door.outcome() == ("unlocked", "Courier", "pin")
    door.client.hold_shut(600, "admin")
    eventually(lambda: office.log()[0].event == "held_shut")
    door.__exit__()
    assert door.start().client.status().held_shut_left > 500
    door.keys("284917#")
    assert door.outcome() == ("denied", "Courier", "pass_used_up")


def test_a_busy_database_costs_no_use_and_holds_up_nobody_else(door, office):
    office.add_person("Courier", pin="284917", uses_left=1)
    door.start()
    with office.store.transaction():
        door.keys("284917#")
        door.card(12, 345)
        assert door.outcome() == ("unlocked", "Ada", "card")
        time.sleep(2)
    assert door.outcome() == ("denied", "Courier", "stale")
    assert office.person("Courier").uses_left == 1


@pytest.mark.parametrize("running", [False, True])
def test_a_lockdown_can_be_started_while_the_database_is_ruined(door, office, running):
    office.close()
    whole = door.home.database.read_bytes()
    door.home.database.write_bytes(b"rubbish" * 1000)
    if running:
        door.start(until="alarm")
    assert door.command("lockdown", "on")[0] == 0
    door.__exit__()
    door.home.database.write_bytes(whole)
    door.start().card(12, 345)
    assert door.outcome() == ("denied", "Ada", "lockdown")


def test_a_keyholder_holds_the_door_for_as_long_as_the_schedule_says(door, office):
    office.set_schedule("Open", "daily 00:00-24:00")
    office.set_access("Ada", keyholder=True)
    changes = {"lock": {"continuous_duty": True}, "door": {"unlocked_schedule": "Open"}}
    update_settings(door.home, changes)
    door.fault("clock-set")
    door.start().card(12, 345)
    assert door.expect("held_unlocked").person == "Ada"
    assert "held unlocked until" in door.command("status")[1]
    office.remove_schedule("Open")
    door.expect("locked")
    assert door.board.history(RELAY) == [0, 1, 0]


def test_a_single_door_waits_for_no_office(door):
    door.start().card(12, 345)
    door.expect("unlocked")
    assert door.client.status().roster_age is None


def test_the_inside_handle_sounds_no_alarm_by_default(door):
    door.start().contact("door_sensor", closed=False)
    door.expect("door_opened")
    assert door.client.status().alarms == {}


def test_numbers_typed_as_cards_are_limited_and_no_pin_is_shown(door, office):
    office.add_person("Ben", pin="482913", cards=["0:4321"])
    door.start().wiegand(card_bits(0, 482913, 34))
    assert door.expect("denied").detail == "It was a whole PIN; set pin_bits = 34 under [reader]"
    for number in [1, 1, 1, 1, 1, 1, 2, 3, 4, 5]:
        door.card(0, number)
        assert door.outcome() == ("denied", None, "unknown_card")
    door.card(0, 4321)
    assert door.outcome() == ("denied", None, "card_paused")
    door.card(12, 345)
    assert door.outcome() == ("unlocked", "Ada", "card")
    status = door.client.status()
    assert [each.card for each in status.unknown_cards] == ["0:5", "0:4", "0:3", "0:2", "0:1"]
    assert status.pauses[0].what == "cards of facility 0"
    door.stop()
    door.__exit__()
    update_settings(door.home, {"reader": {"pin_bits": 34}})
    door.start().wiegand(card_bits(0, 482913, 34))
    assert door.outcome() == ("unlocked", "Ben", "pin")
    door.wiegand(card_bits(12, 345, 34))
    assert door.outcome() == ("denied", None, "wrong_pin")


def test_a_chattering_line_raises_an_alarm(door):
    door.start().wiegand("10" * 60, *["10101"] * 8)
    assert door.expect("alarm").reason == "reader_fault"


def test_setups_pulse_is_logged_and_refused_in_a_lockdown(door, office, monkeypatch):
    door.board.plug_in(monkeypatch.setattr)
    pulse_relay(door.home, Relay(RELAY, "high"), 0.1, "installer")
    assert [entry.event for entry in office.log(limit=2)] == ["locked", "unlocked"]
    set_lockdown(door.home, True, "admin")
    with pytest.raises(Refusal, match="lockdown"):
        pulse_relay(door.home, Relay(RELAY, "high"), 0.1, "installer")
    assert door.board.history(RELAY) == [0, 1, 0]
