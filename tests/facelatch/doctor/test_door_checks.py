from types import SimpleNamespace

import pytest

from facelatch.doctor import door_checks
from facelatch.ipc.status import Pause
from facelatch.reasons import Reason
from facelatch.settings import Settings, update_settings

LOCK = {"pin": 17, "active": "high"}
READER = {"wiegand_d0": 20, "wiegand_d1": 21}


def status(**changes):
    usual = {"simulated": False, "relay_pin": 17, "relay_active": "high", "camera": "ok"}
    calm = {"locked": True, "alarms": {}, "lockdown": False, "pauses": []}
    calm["held_unlocked_until"] = None
    return SimpleNamespace(**usual | calm | changes)


PROMPTS = READER | {"buzzer": 18}
TWO_CAMERAS = {"second_source": "picamera2:1"}


@pytest.mark.parametrize(
    ("sections", "expected", "words"),
    [
        ({"io": PROMPTS}, "ok", "card, pin, face+card"),
        ({"io": READER | {"led_left": 12}}, "warning", "which way to turn"),
        ({"io": READER, "camera": TWO_CAMERAS}, "ok", "face+card"),
        ({"io": {"buzzer": 18}}, "fault", "no reader"),
        ({"reader": {"osdp_port": "/dev/ttyUSB0"}}, "ok", "face+pin"),
        ({"io": PROMPTS, "door": {"entry": ["face"]}}, "warning", "fool one camera"),
        ({"camera": TWO_CAMERAS, "door": {"entry": ["face"]}}, "ok", "ways in: face"),
        ({"io": PROMPTS, "door": {"dry_run": True}}, "warning", "dry run"),
        ({"io": PROMPTS, "door": {"unlocked_schedule": "Open"}}, "warning", "continuous duty"),
    ],
)
def test_settings_that_will_not_do_what_is_expected(sections, expected, words):
    (finding,) = door_checks.check_settings(Settings.checked({"lock": LOCK, **sections}))
    assert finding.status == expected
    assert words in finding.detail


def test_an_osdp_reader_needs_its_port_and_its_key(home, tmp_path):
    settings = Settings.checked({"reader": {"osdp_port": str(tmp_path / "port")}})
    assert "no serial port" in door_checks.check_reader(home, settings).detail
    (tmp_path / "port").touch()
    assert "its key" in door_checks.check_reader(home, settings).detail
    home.write(home.reader_key, bytes(16))
    assert door_checks.check_reader(home, settings).status == "ok"


def test_a_home_that_others_can_read(home):
    assert door_checks.check_files(home).status == "ok"
    home.path.chmod(0o755)
    assert "chmod 700" in door_checks.check_files(home).fix


def test_pins_are_looked_at_and_never_driven(home, board):
    settings = update_settings(home, {"lock": LOCK, "io": {"buzzer": 18}})
    assert "pinctrl-rp1" in door_checks.check_gpio(home, settings, None).detail
    board.consumers = {18: "i2s"}
    assert "(buzzer) is taken by i2s" in door_checks.check_gpio(home, settings, None).detail
    board.consumers = {17: "facelatch"}
    assert "not claimed GPIO 18" in door_checks.check_gpio(home, settings, status()).detail
    board.consumers[18] = "facelatch"
    assert door_checks.check_gpio(home, settings, status()).status == "ok"
    assert board.history(17) == []


def test_a_door_on_older_wiring(home, board):
    update_settings(home, {"lock": LOCK})
    edited = Settings.checked({"lock": {"pin": 22, "active": "high"}})
    assert "drives GPIO 17" in door_checks.check_gpio(home, edited, status()).detail
    assert "facelatch lock" in door_checks.check_gpio(home, edited, None).detail


def test_alarms_lockdown_and_pauses_are_each_reported(home):
    troubled = status(
        alarms={"tamper": Reason.TAMPER.text}, lockdown=True, pauses=[Pause("PINs", None, 30)]
    )
    findings = door_checks.check_door(home, True, troubled)
    assert [finding.status for finding in findings] == ["ok", "fault", "warning", "warning"]
    assert "PINs" in findings[3].detail


def test_a_silent_door_differs_from_a_stopped_one(home):
    assert door_checks.check_door(home, True, None)[0].status == "fault"
    assert door_checks.check_door(home, False, None)[0].status == "warning"


def test_the_installed_service(pi, home):
    assert door_checks.check_door(home, False, None)[0].status == "fault"
    assert "systemctl enable" in door_checks.check_service(home).fix
    pi.write("unit/UnitFileState", "enabled")
    assert door_checks.check_service(home).status == "ok"
    pi.write("unit/NRestarts", "4")
    assert "4 times" in door_checks.check_service(home).detail
