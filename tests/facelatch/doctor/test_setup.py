import pytest
from click.testing import CliRunner

from facelatch.cli.main import main
from facelatch.doctor import service, setup, wiring_questions
from facelatch.doctor.finding import fault, ok
from facelatch.settings import load_settings
from facelatch.settings.relay import Relay
from facelatch.system.instance import sole_door

ENTER = ""
STRIKE = ["strike", "high", ENTER]
RELAY_WORKS = ["y", "y", ENTER, "y"]
READER_ONLY = ["y", ENTER, ENTER, *"nnnnnnnn"]
PI_CAMERA = [ENTER, ENTER]
USUAL_RULES = [ENTER, ENTER, ENTER]
AFTER_THE_RELAY = [*READER_ONLY, *PI_CAMERA, *USUAL_RULES]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(wiring_questions, "TEST_SECONDS", 0)
    monkeypatch.setattr(setup, "check_free_camera", lambda settings: ok("pictures"))


def answer(home, *answers):
    typed = "".join(f"{line}\n" for line in answers)
    return CliRunner().invoke(main, ["--home", str(home.path), "setup"], input=typed)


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


def test_an_inside_door_takes_a_face_alone(home, board):
    answer(home, *STRIKE, *RELAY_WORKS, *"nnnnnnnnn", *PI_CAMERA, "n", ENTER)
    assert "face" in load_settings(home).door.entry


def test_polarity_has_no_default(home, board):
    result = answer(home, "strike", ENTER, ENTER)
    assert result.output.count("high, or low?") == 3
    assert board.history(17) == []


def test_unsafe_mistyped_and_taken_pins_are_asked_for_again(home, board):
    relay = ["Strike", "LOW", "17", "40", "five", " gpio 6 "]
    parts = ["y", "6", "20", "20", "21", *"nnnnnnnn"]
    result = answer(home, *relay, *RELAY_WORKS, *parts, *PI_CAMERA, *USUAL_RULES)
    assert result.exit_code == 0, result.output
    assert "while the Pi boots" in result.output
    assert result.output.count("from 2 to 27") == result.output.count("already used") == 2
    assert (board.history(17), board.history(6)) == ([], [1, 0, 1])


@pytest.mark.parametrize(
    ("seen", "words", "levels"),
    [
        (["n"], "active-low", [0, 1]),  # High is where such a relay is off.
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


def test_an_error_in_mid_test_locks(home, board, monkeypatch):
    monkeypatch.setattr(wiring_questions, "TEST_SECONDS", -1)
    assert answer(home, *STRIKE, *RELAY_WORKS).exit_code != 0
    assert board.history(17) == [0, 1, 0]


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
    answer(home, "strike", "high", "22", *RELAY_WORKS, *READER_ONLY, *camera, ENTER, ENTER, "y")
    before = load_settings(home)
    assert (before.camera.source, before.camera.trust_rtsp) == (address, True)
    result = answer(home, *[ENTER] * 30)
    assert result.exit_code == 0, result.output
    assert load_settings(home) == before
    assert "secret" not in result.output
    assert board.history(22) == [0, 1, 0]


def test_rewiring_moves_the_saved_relay_and_the_boot_line(pi, home, board):
    answer(home, *STRIKE, *RELAY_WORKS, *AFTER_THE_RELAY)
    result = answer(home, "strike", "low", ENTER, *RELAY_WORKS, *[ENTER] * 20)
    assert result.exit_code == 0, result.output
    assert Relay.saved(home) == (5, "low")
    assert service.boot_lines() == ["dtparam=strict_gpiod", "gpio=5=op,dh,pu"]


def test_a_dry_run_with_a_magnet_comes_with_its_warning(home, board):
    magnet = ["magnet", "y", "high", ENTER]
    result = answer(home, *magnet, *RELAY_WORKS, *READER_ONLY, *PI_CAMERA, ENTER, ENTER, "y")
    assert "leave it unpowered" in result.output


def test_a_camera_that_fails_can_be_changed(home, board, monkeypatch):
    findings = iter([fault("no camera", "check its ribbon"), ok("pictures")])
    monkeypatch.setattr(setup, "check_free_camera", lambda settings: next(findings))
    cameras = [*PI_CAMERA, "n", "rtsp", ENTER, "usb", ENTER, ENTER]
    result = answer(home, *STRIKE, *RELAY_WORKS, *READER_ONLY, *cameras, *USUAL_RULES)
    assert "check its ribbon" in result.output
    camera = load_settings(home).camera
    assert (camera.source, camera.trust_rtsp) == ("/dev/video0", False)
