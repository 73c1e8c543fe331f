"""A working door, in real processes, as its visitors and its owner meet it."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from facelatch.door.client import DoorUnavailable
from facelatch.door.remote import in_lockdown
from facelatch.hardware.gpio import Outputs
from facelatch.settings import update_settings
from tests.facelatch.door.fake_gpiod import card_bits
from tests.facelatch.door.harness import PINS, RELAY, eventually

pytestmark = pytest.mark.slow


def test_cards_and_pins_and_each_change_to_a_person_applies_at_once(door, office):
    door.start()
    office.add_person("Ben", pin="284917", cards=["40000:7"])
    door.card(40000, 7, length=34)
    assert door.outcome() == ("unlocked", "Ben", "card")
    door.keys("284917#")
    assert door.outcome() == ("unlocked", "Ben", "pin")
    door.keys("284918#")
    assert door.outcome() == ("denied", None, "wrong_pin")
    door.wiegand(card_bits(12, 345)[:-1])
    assert door.outcome() == ("denied", None, "unknown_format")
    assert door.events[-1].detail == "It came as 25 bits"
    office.set_access("Ben", suspended=True)
    door.face(2)
    assert door.outcome() == ("denied", "Ben", "suspended")
    office.remove("Ben")
    door.face(2)
    assert door.outcome() == ("denied", None, "removed")
    door.card(40000, 7, length=34)
    assert door.outcome() == ("denied", None, "unknown_card")
    assert not any("28491" in (event.detail or "") for event in door.events)


def test_stale_repeated_weak_and_muddled_verdicts_open_nothing(door):
    door.start().face(1, age=3)
    assert door.outcome() == ("denied", None, "stale")
    door.face(1, age=-60)
    assert door.outcome() == ("denied", None, "stale")
    door.face(1, sequence=1)
    assert door.outcome() == ("denied", None, "stale")
    door.face(1, reason="not_live")
    assert door.outcome() == ("denied", None, "not_live")
    door.face(None, reason="match")
    assert door.outcome() == ("denied", None, "error")
    door.face(1, challenge_passed=False)
    assert door.outcome() == ("denied", "Ada", "challenge_timeout")
    for weakness in ({"needs_second_factor": True}, {"roster_supported": False}):
        door.face(1, **weakness)
        assert door.outcome() == ("denied", "Ada", "second_factor_needed")
    assert door.board.history(RELAY) == [0]
    door.card(12, 345)
    assert door.outcome() == ("unlocked", "Ada", "face_and_card")
    frame = time.monotonic()
    for outcome in [("unlocked", "Ada", "match"), ("denied", None, "stale")]:
        door.face(1, captured=frame)
        assert door.outcome() == outcome


def test_the_face_pause_outlasts_a_restart_and_a_card_ends_it(door):
    door.start()
    for failed in [False] * 3 + [True] * 5:
        door.face(None, failed=failed)
        assert door.outcome() == ("denied", None, "no_match")
    door.stop()
    door.__exit__()
    door.start().face(1)
    assert door.outcome() == ("denied", None, "face_paused")
    assert "Paused  faces" in door.command("status")[1]
    door.card(12, 345)
    door.expect("unlocked")
    door.face(1)
    assert door.outcome() == ("unlocked", "Ada", "match")


def test_a_pass_waits_for_network_time_and_the_log_says_what_the_relay_did(door, office):
    office.set_access("Ada", valid_until=time.time() + 3600)
    door.start().card(12, 345)
    assert door.outcome() == ("denied", "Ada", "clock_untrusted")
    door.fault("clock-set")
    eventually(lambda: door.client.status().clock_trusted)
    door.card(12, 345)
    assert door.outcome() == ("unlocked", "Ada", "card")
    door.fault("clock-step", "3600")
    door.card(12, 345)
    assert door.outcome() == ("denied", "Ada", "pass_expired")
    door.stop()
    entries = [entry for entry in office.store.log.entries() if entry.person and not entry.actor]
    assert [entry.event for entry in entries] == ["denied", "unlocked", "denied"]
    assert door.board.history(RELAY) == [0, 1, 0]


def test_buttons_and_contacts(door):
    update_settings(door.home, {"door": {"forced_alarm": True}})
    door.contact("exit_button", closed=True)
    door.start().contact("doorbell", closed=True)
    door.expect("doorbell")
    door.contact("tamper", closed=False)
    assert door.expect("alarm").reason == "tamper"
    door.contact("exit_button", closed=False)
    door.contact("door_sensor", closed=False)
    assert door.expect("alarm").reason == "forced_open"
    eventually(lambda: 1 in door.board.history(PINS["buzzer"]))
    assert door.board.history(RELAY) == [0]

    door.process.send_signal(signal.SIGSTOP)  # So that the bounces cannot be spread out by load.
    for closed in (True, False, True, False, True):
        door.contact("exit_button", closed)
    door.process.send_signal(signal.SIGCONT)
    assert door.outcome() == ("unlocked", None, "exit_button")
    door.expect("locked")
    assert [event.event for event in door.events].count("unlocked") == 1


def test_prompts_reach_the_leds_the_buzzer_and_the_stream_but_not_the_log(door, office):
    with door.start().client.events() as events:
        door.vision("fill_light", on=True)
        door.vision("prompt", reason="turn_right")
        assert events.get(30).reason == "turn_right"
    eventually(lambda: door.board.level(PINS["led_right"]))
    assert door.board.history(PINS["led_left"]) == [0]
    assert door.board.level(PINS["fill_light"]) == 1
    door.stop()
    assert not any(door.board.level(PINS[name]) for name in ("led_right", "fill_light", "buzzer"))
    assert "prompt" not in {entry.event for entry in office.store.log.entries()}


def test_a_busy_pin_costs_only_its_own_part(door, monkeypatch):
    door.board.plug_in(monkeypatch.setattr)
    other_program = Outputs({"audio": PINS["buzzer"]})
    door.start().card(12, 345)
    assert door.outcome() == ("unlocked", "Ada", "card")
    assert "io.buzzer" in door.client.status().alarms["wiring_fault"]
    other_program.close()


def test_a_captured_card_opens_nothing(door):
    assert door.start().client.capture_card(0.1) is None
    with ThreadPoolExecutor() as pool:
        captured = pool.submit(door.client.capture_card)
        eventually(lambda: door.card(9, 9) or captured.done())
    assert captured.result() == "9:9"
    door.card(12, 345)
    assert door.expect("unlocked").person == "Ada"


def test_settings_apply_while_it_runs_and_bad_ones_do_not(door):
    vision = door.start().client.status().vision_pid
    update_settings(door.home, {"door": {"dry_run": True}})
    door.expect("reloaded")
    assert not door.client.unlock("admin")
    assert door.client.status().vision_pid == vision
    good = door.home.settings.read_text()
    for bad in ("", good + "oops", good.replace('# source = "picamera2"', 'source = "a.mp4"')):
        door.home.settings.write_text(bad)
        assert door.expect("alarm").reason == "settings_fault"
        assert door.client.status().dry_run
        door.home.settings.write_text(good)
        door.expect("alarm_cleared")
    update_settings(door.home, {"camera": {"rotation": 90}, "lock": {"pin": 27}})
    door.expect("ready")
    door.process.send_signal(signal.SIGHUP)
    status = door.client.status()
    assert status.vision_pid != vision
    assert "restart" in status.alarms["settings_fault"]
    assert status.relay_pin == json.loads(door.home.saved_relay.read_text())["pin"] == RELAY
    update_settings(door.home, {"door": {"entry": ["card"]}})
    eventually(lambda: door.client.status().camera == "off")
    assert door.board.history(RELAY) == [0]


def test_the_commands(door):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    assert door.command("status")[0] == 2
    assert door.command("lockdown", "on")[0] == 0
    door.start()
    assert door.command("unlock") == (1, "Refused: The door is in lockdown\n")
    assert door.command("lockdown", "off")[0] == 0
    assert door.command("unlock") == (0, "Unlocked\n")
    code, printed = door.command("run", "--lock", "simulated")
    assert (code, "already running" in printed) == (2, True)
    assert json.loads(door.command("status", "--json")[1])["locked"] is False
    assert door.command("lock") == (0, "Locked\n")
    assert door.board.history(RELAY) == [0, 1, 0]
    assert door.expect("locked").actor
    door.stop()
    assert not in_lockdown(door.home)
    with pytest.raises(DoorUnavailable):
        door.client.status()


def test_with_nothing_but_a_camera_a_failed_start_is_one_line_and_an_error(door):
    door.home.settings.unlink()
    door.fault("camera-fault", "The camera is busy")
    code, printed = door.command("run", "--lock", "simulated", "--json")
    assert code == 2
    assert printed.splitlines()[1:] == ["Error: The camera is busy"]
    door.start("--lock", "simulated", "--keep-going", until="alarm")
    assert door.client.unlock("admin")


def test_an_idle_door_writes_nothing(door, office):
    def files():
        paths = [path for path in door.home.path.rglob("*") if path.is_file()]
        return {path: path.stat().st_mtime_ns for path in paths}

    door.start()
    eventually(lambda: "ready" in {entry.event for entry in office.store.log.entries()})
    time.sleep(1)
    before = files()
    for _ in range(10):
        door.client.status()
        time.sleep(0.25)
    assert files() == before
