from contextlib import closing

import pytest

from facelatch.api import Facelatch
from facelatch.doctor import camera_questions, service
from facelatch.doctor.finding import fault, ok
from facelatch.door.remote import set_lockdown
from facelatch.settings import load_settings, update_settings
from facelatch.settings.relay import Relay
from facelatch.system.instance import sole_door
from tests.facelatch.doctor.answers import (
    AFTER_THE_RELAY,
    ENTER,
    NO_OTHER_PARTS,
    PI_CAMERA,
    READER_ONLY,
    RELAY_WORKS,
    STRIKE,
    UP_TO_THE_CAMERA,
    USUAL_RULES,
    answer,
)
from tests.facelatch.hardware.readers.test_osdp import Reader, Wire

pytestmark = pytest.mark.usefixtures("quick_setup")


def test_the_defaults_make_a_safe_outside_door(pi, home, board):
    result = answer(home, *STRIKE, *RELAY_WORKS, *AFTER_THE_RELAY)
    assert result.exit_code == 0, result.output
    settings = load_settings(home)
    assert settings.door.entry == ["face+card", "face+pin"]
    assert settings.io.pins == {"wiegand_d0": 20, "wiegand_d1": 21}
    assert Relay.saved(home) == settings.lock.relay == (17, "high")
    assert board.history(17) == [0, 1, 0]
    assert "GPIO 17 is pin 11 of the header" in result.output
    assert service.boot_lines()[-1] == "gpio=17=op,dl,pd"
    assert pi.requests == ["start"]


@pytest.mark.parametrize("outside", [["y", ENTER], ["y", "n"], ["n"]])
def test_one_camera_takes_a_face_alone_only_after_a_warning_and_a_yes(home, board, outside):
    answer(home, *UP_TO_THE_CAMERA, *PI_CAMERA, *outside, ENTER, ENTER)
    assert {"face", "face+card"} & set(load_settings(home).ways()) == {"face+card"}
    home.settings.unlink()
    output = answer(home, *UP_TO_THE_CAMERA, *PI_CAMERA, *outside, "y", ENTER).output
    assert output.index("does not stop") < output.index("Let a face alone")
    assert "face" in load_settings(home).ways()


def test_an_earlier_face_alone_is_not_one_cameras_default_either(home, board):
    update_settings(home, {"lock": {"pin": 17, "active": "high"}, "door": {"entry": ["face"]}})
    assert answer(home, *[ENTER] * 30).exit_code == 0
    assert load_settings(home).ways() == ("face+card", "face+pin")


def test_the_relay_test_is_logged(home, board):
    answer(home, *STRIKE, *RELAY_WORKS, *AFTER_THE_RELAY)
    with Facelatch(home) as api:
        assert [entry.event for entry in api.log()] == ["locked", "unlocked"]


def test_a_lockdown_keeps_setup_off_the_relay(home, board):
    set_lockdown(home, True, "test")
    result = answer(home, *STRIKE, *RELAY_WORKS, *AFTER_THE_RELAY)
    assert (result.exit_code, board.history(17)) == (2, [])
    assert "lockdown off" in result.output


@pytest.mark.parametrize(
    ("lock", "handle", "continuous", "alarm"),
    [
        (["strike", ENTER], ENTER, False, False),
        (["strike", "y"], "n", True, True),
        (["magnet", "y", ENTER], ENTER, False, True),
    ],
)
def test_continuous_duty_and_leaving_by_the_handle(home, board, lock, handle, continuous, alarm):
    parts = ["none", *"nnnn", "y", ENTER, *"nnn", handle]
    answer(home, *lock, "high", ENTER, *RELAY_WORKS, *parts, *PI_CAMERA, *USUAL_RULES)
    settings = load_settings(home)
    assert (settings.lock.continuous_duty, settings.door.forced_alarm) == (continuous, alarm)


@pytest.mark.slow
def test_an_osdp_reader_gets_its_own_key_once(home, board):
    with closing(Wire()) as wire, closing(Reader(wire, install=True)) as reader:
        missing = ["osdp", str(home.path / "no-port"), "5", ENTER, ENTER]
        found = ["osdp", wire.settings.osdp_port, "5", ENTER, ENTER]
        rest = [*NO_OTHER_PARTS, *PI_CAMERA, *USUAL_RULES]
        result = answer(home, *STRIKE, *RELAY_WORKS, *missing, *found, *rest)
    assert result.exit_code == 0, result.output
    keys = {each.data for each in reader.received if type(each).__name__ == "Keyset"}
    assert keys == {home.reader_key.read_bytes()}
    assert load_settings(home).reader.model_dump() == wire.settings.model_dump()
    again = answer(home, *[ENTER] * 30)
    assert again.exit_code == 0
    assert "install mode" not in again.output


def test_a_camera_on_its_side_gets_more_pixels(home, board):
    answer(home, *UP_TO_THE_CAMERA, "pi", "90", "none", *USUAL_RULES)
    assert load_settings(home).camera.capture_size == (1280, 720)


def test_polarity_has_no_default(home, board):
    result = answer(home, "strike", ENTER, ENTER, ENTER)
    assert result.output.count("high, or low?") == 3
    assert board.history(17) == []


def test_unsafe_mistyped_and_taken_pins_are_asked_for_again(home, board):
    relay = ["Strike", ENTER, "LOW", "17", "40", "five", " gpio 6 "]
    parts = ["wiegand", "6", "20", "20", "21", *"nnnnnnnn"]
    result = answer(home, *relay, *RELAY_WORKS, *parts, *PI_CAMERA, *USUAL_RULES)
    assert result.exit_code == 0, result.output
    assert "while the Pi boots" in result.output
    assert result.output.count("from 2 to 27") == result.output.count("already used") == 2
    assert (board.history(17), board.history(6)) == ([], [1, 0, 1])


@pytest.mark.parametrize(
    ("seen", "words", "levels"),
    [
        (["n"], "active-low", [0]),  # A wrong answer must not be a way to unlock.
        (["y", "n"], "COM and NO", [0]),
        (["y", "y", ENTER, "n"], "IN wire", [0, 1, 0]),
    ],
)
def test_a_failed_relay_test_saves_nothing_and_starts_nothing(pi, home, board, seen, words, levels):
    pi.write("unit/ActiveState", "active")
    result = answer(home, "y", *STRIKE, *seen)
    assert result.exit_code == 2
    assert words in result.output
    assert board.history(17) == levels
    assert not home.settings.exists()
    assert pi.requests == ["stop"]


def test_a_magnet_without_a_free_exit_is_refused(home, board):
    result = answer(home, "magnet", ENTER)
    assert result.exit_code == 2
    assert "never depend on software" in result.output


def test_giving_up_brings_the_door_back(pi, home, board):
    pi.write("unit/ActiveState", "active")
    assert answer(home, "y", "strike").exit_code == 1
    assert pi.requests == ["stop", "start"]


def test_a_door_run_by_hand_is_not_disturbed(home, board):
    with sole_door(home):
        assert "already running" in answer(home, *STRIKE, *RELAY_WORKS).output
    assert board.history(17) == []


def test_an_untested_relay_needs_a_clear_yes(home):
    assert answer(home, *STRIKE, ENTER).exit_code == 2
    assert answer(home, *STRIKE, "y", *AFTER_THE_RELAY).exit_code == 0


def test_a_second_run_offers_every_earlier_answer(home, board):
    address = "rtsp://user:secret@127.0.0.1/live"
    camera = ["rtsp", "y", "front door", f'"{address}"', "180"]
    answer(home, *STRIKE[:3], "22", *RELAY_WORKS, *READER_ONLY, *camera, *USUAL_RULES[:3], "y")
    before = load_settings(home)
    assert (before.camera.source, before.camera.trust_rtsp) == (address, True)
    result = answer(home, *[ENTER] * 30)
    assert result.exit_code == 0, result.output
    assert load_settings(home) == before
    assert "secret" not in result.output
    assert board.history(22) == [0, 1, 0]


def test_rewiring_moves_the_saved_relay_and_the_boot_line(pi, home, board):
    answer(home, *STRIKE, *RELAY_WORKS, *AFTER_THE_RELAY)
    result = answer(home, "strike", ENTER, "low", ENTER, *RELAY_WORKS, *[ENTER] * 30)
    assert result.exit_code == 0, result.output
    assert Relay.saved(home) == (5, "low")
    assert service.boot_lines() == ["dtparam=strict_gpiod", "gpio=5=op,dh,pu"]


def test_a_dry_run_with_a_magnet_comes_with_its_warning(home, board):
    magnet = ["magnet", "y", ENTER, "high", ENTER]
    result = answer(home, *magnet, *RELAY_WORKS, *READER_ONLY, *PI_CAMERA, *USUAL_RULES[:3], "y")
    assert "leave it unpowered" in result.output


def test_a_camera_that_fails_can_be_changed(home, board, monkeypatch):
    findings = iter([fault("no camera", "check its ribbon"), ok("pictures")])
    monkeypatch.setattr(camera_questions, "check_free_camera", lambda *_: next(findings))
    cameras = [*PI_CAMERA, "n", "rtsp", ENTER, "usb", ENTER, ENTER, ENTER]
    result = answer(home, *STRIKE, *RELAY_WORKS, *READER_ONLY, *cameras, *USUAL_RULES)
    assert "check its ribbon" in result.output
    camera = load_settings(home).camera
    assert (camera.source, camera.trust_rtsp) == ("/dev/video0", False)
