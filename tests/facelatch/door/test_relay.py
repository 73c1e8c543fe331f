import os
import signal

import pytest

from facelatch.door import running
from facelatch.door import settings_watcher as watcher
from facelatch.door.clock import ClipClock
from facelatch.door.loop import Loop
from facelatch.door.options import Options
from facelatch.door.remote import force_locked
from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import header_chip
from facelatch.hardware.relay import GpioLock, SimulatedLock
from facelatch.settings import update_settings
from facelatch.settings.relay import Relay
from tests.facelatch.door.fake_gpiod import Board

WIRINGS = [(Relay(17, "high"), 0), (Relay(5, "low"), 1)]


@pytest.fixture
def board(tmp_path, monkeypatch):
    return Board(tmp_path / "board").plug_in(monkeypatch.setattr)


@pytest.mark.parametrize("label", ["pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"])
@pytest.mark.parametrize("number", [0, 4, 15])
def test_the_header_is_found_by_label_whatever_its_number(tmp_path, monkeypatch, label, number):
    chips = {"gpiochip0": "other", "gpiochip1": "forbidden", f"gpiochip{number}": label}
    Board(tmp_path / "board", chips).plug_in(monkeypatch.setattr)
    assert header_chip().endswith(f"gpiochip{number}")


@pytest.mark.parametrize(("label", "fix"), [("other", "--lock simulated"), ("forbidden", "sudo")])
def test_no_header_is_an_error_with_its_fix(tmp_path, monkeypatch, label, fix):
    Board(tmp_path / "board", {"gpiochip0": label}).plug_in(monkeypatch.setattr)
    with pytest.raises(FacelatchError, match=fix):
        GpioLock(Relay(17, "high"))


@pytest.mark.parametrize(("relay", "idle"), WIRINGS)
def test_a_line_is_claimed_locked_and_released_locked(board, relay, idle):
    lock = GpioLock(relay)
    with pytest.raises(FacelatchError, match="busy"):
        GpioLock(relay)
    lock.drive(True)
    lock.close()
    assert board.history(relay.pin) == [idle, 1 - idle, idle]


def test_lock_fails_if_the_pin_does_not_follow(board, home):
    Relay(5, "low").save(home)
    board.ground(5)
    with pytest.raises(FacelatchError, match="does not follow"):
        force_locked(home, "test")


@pytest.mark.parametrize("broken", ["settings", "saved_relay"])
def test_lock_needs_only_one_record_of_the_wiring(board, home, broken):
    update_settings(home, {"lock": {"pin": 5, "active": "low"}})
    home.database.write_text("rubbish")
    getattr(home, broken).write_text("rubbish")
    force_locked(home, "test")
    assert board.history(5) == [1]


def test_lock_works_on_a_disk_that_has_gone_read_only(board, home, monkeypatch):
    Relay(5, "low").save(home)
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    force_locked(home, "test")
    assert board.history(5) == [1]


def test_the_loop_never_sleeps_past_the_relock(home, monkeypatch):
    update_settings(home, {"door": {"entry": ["card"], "unlock_seconds": 0.6}})
    handlers, clock, moves = {}, ClipClock(), []

    def sleep(loop, timeout, between):
        if not clock.position:
            between.__self__.press_exit()
            clock.position = 1e-9
        else:
            clock.position += max(timeout, 0)

    def report(_printer, _render, event):
        moves.append((event.event, clock.position))
        if event.event == "locked":
            handlers[signal.SIGTERM]()

    monkeypatch.setenv("NOTIFY_SOCKET", str(home.path / "nobody-listens"))
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(running, "SystemClock", lambda: clock)
    monkeypatch.setattr(running, "_report", report)
    monkeypatch.setattr(Loop, "turn", sleep)
    running.run_door(home, Options(simulated=True), as_json=True)
    assert moves[1:] == [("unlocked", 0), ("locked", pytest.approx(0.6))]


def test_lock_never_guesses_the_wiring(board, home):
    with pytest.raises(FacelatchError, match="facelatch setup"):
        force_locked(home, "test")
    assert not home.simulated_lock.exists()


def test_the_simulated_lock_is_a_word_in_a_file(home):
    lock = SimulatedLock(home)
    assert home.simulated_lock.read_text() == "locked"
    lock.drive(True)
    assert home.simulated_lock.read_text() == "unlocked"
    lock.close()
    assert home.simulated_lock.read_text() == "locked"


@pytest.mark.slow
@pytest.mark.parametrize(("relay", "idle"), WIRINGS)
def test_a_thousand_starts_reloads_and_stops_never_pulse(board, home, monkeypatch, relay, idle):
    """With the exit button held down throughout, as a stuck one would be."""
    door = {"entry": ["card"], "unlock_seconds": 1.0}
    update_settings(home, {"lock": relay._asdict(), "io": {"exit_button": 23}, "door": door})
    board.ground(23)
    handlers, reloads = {}, []

    def load_changed(home, load=watcher.load_settings):
        settings = load(home)
        changed = settings.door.model_copy(update={"unlock_seconds": 2.0})
        return settings.model_copy(update={"door": changed})

    def report(_printer, _render, event):
        if event.event == "reloaded":
            reloads.append(event)
            handlers[signal.SIGTERM]()

    monkeypatch.setenv("NOTIFY_SOCKET", str(home.path / "nobody-listens"))
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(running, "_report", report)
    monkeypatch.setattr(watcher, "load_settings", load_changed)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.001)
    monkeypatch.setattr("facelatch.door.panel.DEBOUNCE", 0)
    for _ in range(1000):
        running.run_door(home, Options(), as_json=True)
        force_locked(home, "test")
    assert len(reloads) == 1000
    assert len(board.timed_history(relay.pin)) > 2000
    assert board.history(relay.pin) == [idle]
