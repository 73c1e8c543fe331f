"""Never stuck open and never locked out, with real processes that die, freeze and stall.

A loaded machine can delay any process, so lateness is only bounded loosely here. With
FACELATCH_STRICT_TIMING=1, on an idle machine, the bounds are the promised ones.
"""

import fcntl
import os
import signal
import socket
import sqlite3
import time
import uuid
from contextlib import ExitStack, closing

import pytest

from facelatch.api import Facelatch
from facelatch.door import remote
from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.ipc import sockets
from facelatch.settings import update_settings
from facelatch.store import Store
from tests.facelatch.door.harness import RELAY, eventually
from tests.facelatch.door.systemd import Systemd

pytestmark = pytest.mark.slow
SLACK = 1 if os.environ.get("FACELATCH_STRICT_TIMING") else 4
ADA_BY_CARD = ("unlocked", "Ada", "card")


def relocks_in_time(door, allowed=0.5 + 0.1):
    """Whether the latest unlock was over within `allowed` seconds, as the pin saw it."""
    eventually(lambda: door.board.level(RELAY) == 0)
    moves = door.board.timed_history(RELAY)
    opened = max(when for level, when in moves if level)
    took = min(when for _, when in moves if when > opened) - opened
    print(f"Relocked after {took:.4f} s; {allowed} s allowed")
    return took < allowed * SLACK


def unlock(door):
    door.card(12, 345)
    assert door.outcome() == ADA_BY_CARD


def logged(home):
    with Store(home) as store:
        return [(entry.event, entry.reason) for entry in store.log.entries()]


@pytest.fixture
def systemd(door):
    return Systemd(door, f"facelatch-test-{uuid.uuid4()}")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_vision_dies_or_freezes_in_mid_unlock(door, blow):
    door.fault("impatient")
    first = door.start().client.status().vision_pid
    door.face(1)
    door.expect("unlocked")
    os.kill(first, blow)
    assert relocks_in_time(door)
    assert door.expect("alarm").reason == "camera_fault"
    door.expect("ready")
    status = door.client.status()
    assert (status.camera, status.alarms) == ("ok", {})
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)
    door.face(1)
    assert door.outcome() == ("unlocked", "Ada", "match")


@pytest.mark.parametrize("order", ["same_frame_for_ever", "gibberish"])
def test_vision_that_is_stuck_on_a_frame_or_garbled_is_replaced(door, order):
    door.fault("impatient")
    door.start().vision("prompt", reason="turn_left")
    door.vision(order)
    assert door.expect("alarm").reason == "camera_fault"
    assert [e.reason for e in door.events if e.event == "prompt"] == ["turn_left", "prompt_ended"]
    door.expect("ready")


def test_cards_and_pins_work_while_the_camera_is_dead(door, office):
    office.set_pin("Ada", "284917")
    door.fault("camera-fault", "No camera; check its cable")
    door.start(until="alarm")
    assert door.client.status().alarms == {"camera_fault": "No camera; check its cable"}
    unlock(door)
    door.keys("284917#")
    assert door.outcome() == ("unlocked", "Ada", "pin")
    door.fault("camera-fault", None)
    door.expect("ready")
    assert [event.event for event in door.events].count("alarm") == 1


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_controller_dies_or_freezes_in_mid_unlock(door, systemd, blow):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    door.start()
    unlock(door)
    door.process.send_signal(blow)
    door.home.settings.write_text("broken")
    assert door.board.level(RELAY) == 1
    assert systemd.finish() == 0
    assert relocks_in_time(door, allowed=5.0)
    assert systemd.messages[:2] == [b"READY=1", b"WATCHDOG=1"]
    assert systemd.fired == (blow == signal.SIGSTOP)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_outside_systemd_a_door_that_dies_or_freezes_while_held_unlocked_is_locked(door, blow):
    update_settings(door.home, {"lock": {"continuous_duty": True}})
    assert door.start().command("unlock", "--for", "3h") == (0, "Held unlocked for 3h\n")
    door.process.send_signal(blow)
    assert relocks_in_time(door, allowed=5.0)
    eventually(lambda: ("locked", "door_died") in logged(door.home))
    door.__exit__()
    assert door.start().client.status().locked
    assert door.board.history(RELAY) == [0, 1, 0]


def test_nothing_outlives_a_killed_controller_and_the_simulated_lock_is_locked(door):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    door.start("--lock", "simulated")
    unlock(door)
    door.process.kill()
    assert door.process.stderr.read() == ""  # It ends once vision and the guard have closed it.
    assert door.home.simulated_lock.read_text() == "locked"
    assert door.board.history(RELAY) == []


def test_a_lock_that_was_left_open_is_called_open_and_a_lockdown_locks_it(home, office):
    assert remote.stopped_lock_state(home) == "unknown"
    home.simulated_lock.write_text("unlocked")
    assert remote.stopped_lock_state(home) == "unlocked"
    assert remote.set_lockdown(home, True, "admin")
    assert remote.stopped_lock_state(home) == "locked"
    update_settings(home, {"lock": {"pin": RELAY, "active": "high"}})
    assert remote.stopped_lock_state(home) == "unknown"


def test_a_lockdown_locks_a_relay_that_a_dead_door_left_on(door, systemd):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    unlock(door.start())
    door.__exit__()
    assert "may be open" in door.command("status")[1]
    assert remote.stopped_lock_state(door.home) == "unknown"
    assert door.command("lockdown", "on")[0] == 0
    assert door.board.history(RELAY) == [0, 1, 0]
    assert remote.stopped_lock_state(door.home) == "locked"
    door.start().__exit__()
    assert remote.stopped_lock_state(door.home) == "unknown"


@pytest.mark.parametrize("callers", [0, 70])
def test_lock_ends_a_frozen_door_that_holds_the_line(door, callers):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    unlock(door.start())
    door.process.send_signal(signal.SIGSTOP)
    for _ in range(callers):
        with pytest.raises(DoorUnavailable):
            DoorClient(door.home, 0.001).status()
    assert door.command("lock") == (0, "Locked\n")
    assert door.board.history(RELAY) == [0, 1, 0]


def test_lock_reaches_the_relay_past_a_trial_run(door, systemd):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    unlock(door.start())
    door.__exit__()
    door.start("--lock", "simulated")
    assert door.command("lock") == (0, "Locked\n")
    assert door.board.history(RELAY) == [0, 1, 0]


def test_ids_from_a_replaced_database_open_nothing(door, office):
    office.close()
    first = door.start().client.status().vision_pid
    eventually(lambda: ("ready", "watching") in logged(door.home))
    time.sleep(0.5)
    for file in list(door.home.path.glob("facelatch.db*")):
        file.rename(file.with_name(f"old-{file.name}"))
    with Facelatch(door.home) as anew:
        assert anew.add_person("Ben", cards=["1:2"]).id == 1
    door.face(1)
    assert door.outcome() == ("denied", None, "stale")
    door.expect("ready")
    assert door.client.status().vision_pid != first
    door.card(1, 2)
    assert door.outcome() == ("unlocked", "Ben", "card")


def test_what_was_asked_of_a_frozen_door_is_not_done_when_it_thaws(door):
    door.start().process.send_signal(signal.SIGSTOP)
    door.card(12, 345)
    with pytest.raises(DoorUnavailable):
        DoorClient(door.home).unlock("admin")
    door.process.send_signal(signal.SIGCONT)
    assert [door.outcome(), door.outcome()] == [("denied", None, "stale")] * 2
    assert door.board.history(RELAY) == [0]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_locks_first_and_ctrl_z_does_not_freeze_it(door, stop):
    update_settings(door.home, {"door": {"unlock_seconds": 30.0}})
    door.start().process.send_signal(signal.SIGTSTP)
    unlock(door)
    door.process.send_signal(stop)
    assert door.process.wait(30) == 0
    assert door.board.history(RELAY) == [0, 1, 0]
    assert door.board.level(19) == 0
    assert logged(door.home)[-1] == ("locked", "stopping")


@pytest.mark.parametrize("fault", ["disk-stalled", "disk-full"])
def test_a_failing_disk_lets_members_in_raises_an_alarm_and_loses_nothing(door, fault):
    door.fault("impatient")
    door.start().fault(fault)
    unlock(door)
    assert relocks_in_time(door)
    eventually(lambda: "storage_fault" in door.client.status().alarms)
    unlock(door)
    door.client.lockdown(True, "admin")
    assert ("unlocked", "card") not in logged(door.home)
    door.fault(fault, None)
    eventually(lambda: "storage_fault" not in door.client.status().alarms)
    assert door.stop() == 0
    told = [(event.event, event.reason) for event in door.events]
    assert logged(door.home)[-len(told) :] == told
    assert door.start().client.status().lockdown


def test_a_stop_takes_back_the_room_needed_to_start_on_a_full_disk(door):
    door.start().home.spare_room.unlink()
    assert door.stop() == 0
    assert door.home.spare_room.stat().st_size


def test_another_writer_that_holds_the_database_delays_nothing(door):
    door.start()
    with closing(sqlite3.connect(door.home.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        unlock(door)
        assert relocks_in_time(door)


def test_a_ruined_store_keeps_everyone_out_but_lets_them_leave(door, office):
    office.close()
    door.home.database.write_bytes(b"rubbish" * 1000)
    door.start(until="alarm").card(12, 345)
    assert door.outcome() == ("denied", None, "error")
    door.contact("exit_button", closed=True)
    assert door.outcome() == ("unlocked", None, "exit_button")
    assert "restore a backup" in door.client.status().alarms["storage_fault"]


@pytest.mark.parametrize("step", [-4e8, 4e8])
def test_a_stepped_clock_moves_no_deadline(door, step):
    unlock(door.start())
    door.fault("clock-step", str(step))
    assert relocks_in_time(door)
    moves = door.board.timed_history(RELAY)
    assert moves[2][1] - moves[1][1] > 0.4


def test_clients_that_never_ask_or_never_listen_delay_nothing(door):
    door.start()
    with ExitStack() as clients:
        clients.enter_context(door.client.events())
        for rubbish in [b"", b"{", b"\xff\n", b'{"command": "unlock"}\n', b"[" * 9000] * 40:
            client = eventually(lambda: connect(door))
            clients.enter_context(client).sendall(rubbish)
        for _ in range(40):
            for _ in range(50):
                door.vision("prompt", reason="turn_left")
            door.client.status()
        unlock(door)
        assert relocks_in_time(door)
    assert door.board.history(RELAY) == [0, 1, 0]


def connect(door) -> socket.socket | None:
    try:
        return sockets.connect(door.home.control_socket, 5)
    except BlockingIOError:
        return None


def test_output_that_nobody_reads_delays_nothing(door):
    door.process = door.spawn("run", "--json")
    with door.process.stdout as unread:
        fcntl.fcntl(unread, fcntl.F_SETPIPE_SZ, 4096)
        eventually(lambda: '"ready"' in unread.readline())
        with door.client.events() as events:
            for _ in range(100):
                door.vision("prompt", reason="turn_left")
                assert events.get(30).event == "prompt"
        assert door.client.unlock("admin")
        assert relocks_in_time(door)
        door.process.terminate()
        assert door.process.wait(30) == 0


def test_a_service_with_a_mistyped_file_starts_with_the_last_good_settings(door):
    assert door.start().stop() == 0
    door.home.settings.write_text("[door]\nunlock_secs = 3\n")
    code, printed = door.command("run")
    assert code == 2
    assert "did you mean unlock_seconds" in printed
    door.__exit__()
    door.environment["NOTIFY_SOCKET"] = str(door.home.path / "nobody-listens")
    unlock(door.start())
    assert "unlock_secs" in eventually(lambda: door.client.status().alarms)["settings_fault"]
