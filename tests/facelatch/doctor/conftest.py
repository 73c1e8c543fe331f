import os
from types import SimpleNamespace

import gpiod
import pytest

from facelatch.doctor import camera_questions, lock_questions, machine, service
from facelatch.doctor.finding import ok
from facelatch.home import Home
from tests.facelatch.door.fake_gpiod import Board


class Pi:
    """A Raspberry Pi's files and programs in a folder, as the installer leaves them."""

    def __init__(self, root):
        self.root = root
        self.write("proc/device-tree/model", "Raspberry Pi 5 Model B Rev 1.0\0")
        self.write("boot/firmware/config.txt", "[all]\r\ninclude facelatch.txt\r\n")
        self.write("boot/firmware/facelatch.txt", "dtparam=strict_gpiod\n")
        self.write("etc/systemd/system/facelatch.service", "")
        self.write("unit/requests", "")
        self.program(
            "systemctl",
            f'cd "{root}/unit"; if [ "$1" = show ]; then cat "$4"; else echo "$1" >>requests; fi',
        )

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        (self.root / "bin" / name).chmod(0o755)

    @property
    def requests(self):
        """What systemctl was asked to do."""
        return (self.root / "unit/requests").read_text().split()


@pytest.fixture(autouse=True)
def _no_real_machine(tmp_path, monkeypatch):
    """So that these tests never touch a door that is installed where they run."""
    monkeypatch.setattr(machine, "ROOT", tmp_path / "root")
    Board(tmp_path / "no-board", chips={}).plug_in(monkeypatch.setattr)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    return home


@pytest.fixture
def pi(tmp_path, home, monkeypatch):
    monkeypatch.setattr(service, "SERVICE_HOME", home.path)
    monkeypatch.setenv("PATH", f"{tmp_path}/root/bin:{os.environ['PATH']}")
    return Pi(tmp_path / "root")


@pytest.fixture
def board(tmp_path, monkeypatch):
    """`board.consumers` says who holds which line."""
    board = Board(tmp_path / "board").plug_in(monkeypatch.setattr)
    board.consumers = {}

    def line_info(chip, pin):
        return SimpleNamespace(used=pin in board.consumers, consumer=board.consumers.get(pin, ""))

    monkeypatch.setattr(gpiod.Chip, "get_line_info", line_info, raising=False)
    return board


@pytest.fixture
def quick_setup(monkeypatch):
    monkeypatch.setattr(lock_questions, "TEST_SECONDS", 0.05)
    monkeypatch.setattr(camera_questions, "check_free_camera", lambda *_: ok("pictures"))
