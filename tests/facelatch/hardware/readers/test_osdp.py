"""Our side against the library's own reader side, over pseudo-terminals."""

import os
import select
import tty
from contextlib import ExitStack, closing, suppress

import osdp
import pytest
from osdp import commands, events

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.hardware.readers import osdp as ours
from facelatch.home import Home
from facelatch.settings import update_settings
from facelatch.settings.reader import ReaderSettings
from tests.facelatch.door.fake_gpiod import card_bits
from tests.facelatch.door.harness import Door, eventually

pytestmark = pytest.mark.slow
ABILITIES = [
    (osdp.Capability.LEDControl, 1, 1),
    (osdp.Capability.AudibleControl, 1, 1),
    (osdp.Capability.CardDataFormat, 1, 0),
]


class Wire(osdp.Channel):
    """The reader's end of the line. It remembers all that the reader sent."""

    def __init__(self):
        self.end, self._other = os.openpty()
        tty.setraw(self._other)
        self.settings = ReaderSettings(osdp_port=os.ttyname(self._other), osdp_address=5)
        self.sent = b""

    def read(self, max_bytes):
        return os.read(self.end, max_bytes) if select.select([self.end], [], [], 0)[0] else b""

    def write(self, buf):
        self.sent += buf
        return os.write(self.end, buf)

    def flush(self):
        pass

    def close(self):
        os.close(self.end)
        os.close(self._other)


class Reader:
    def __init__(self, wire, key=None, install=False):
        self.received = []
        flags = [osdp.LibFlag.InstallMode] * install
        info = osdp.PDInfo(5, wire, scbk=key, flags=flags)
        abilities = osdp.PDCapabilities(ABILITIES)
        self.device = osdp.PeripheralDevice(info, abilities, osdp.LogLevel.Emergency, self._take)
        self.device.start()

    def _take(self, command):
        self.received.append(command)
        if isinstance(command, commands.Status):
            return commands.Status(type=command.type, report=bytes(2))
        return None

    def card(self, bits):
        data = int(bits.ljust(32, "0"), 2).to_bytes(4)
        self.device.submit_event(events.CardRead(data=data, bits=len(bits)))
        return data

    def tamper(self, on):
        report = bytes([on, 0])
        self.device.submit_event(events.Status(type=osdp.StatusReportType.Local, report=report))

    def close(self):
        with suppress(RuntimeError):
            self.device.teardown()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def wire():
    with closing(Wire()) as wire:
        yield wire


def test_a_paired_reader_opens_the_door_shows_it_and_is_missed(home, wire):
    with Facelatch(home, create=True) as office:
        office.add_person("Ada", pin="284917", cards=["12:345"])
    with ExitStack() as parts:
        reader = parts.enter_context(closing(Reader(wire, install=True)))
        ours.pair_reader(home, wire.settings)
        keys = {each.data for each in reader.received if isinstance(each, commands.Keyset)}
        assert keys == {home.reader_key.read_bytes()}

        door = parts.enter_context(Door(home, unlock_seconds=2.0))
        update_settings(home, {"reader": wire.settings.model_dump()})
        reader.received.clear()
        door.start()
        eventually(lambda: any(isinstance(each, commands.LED) for each in reader.received))
        plain = reader.card(card_bits(12, 345))
        assert door.outcome() == ("unlocked", "Ada", "card")
        assert plain not in wire.sent
        eventually(
            lambda: "Green" in str(reader.received) and "DefaultTone" in str(reader.received)
        )
        reader.device.submit_event(events.KeyPress(data=b"99\x7f284917\r"))
        assert door.outcome() == ("unlocked", "Ada", "pin")
        reader.tamper(True)
        assert door.expect("alarm").reason == "reader_tamper"
        reader.tamper(False)
        assert door.expect("alarm_cleared").reason == "reader_tamper"

        reader.close()
        assert door.expect("alarm").reason == "reader_fault"
        reader = parts.enter_context(closing(Reader(wire, *keys)))
        reader.card(card_bits(12, 345))  # While the link is down, so it is old when it arrives.
        assert door.expect("alarm_cleared", "unlocked").reason == "reader_fault"
        reader.card(card_bits(9, 9))
        assert door.outcome() == ("denied", None, "unknown_card")
        assert door.stop() == 0


@pytest.mark.parametrize("other", [{}, {"install": True}, {"key": bytes(range(16))}])
def test_a_reader_without_our_key_is_neither_heard_nor_given_it(home, wire, monkeypatch, other):
    monkeypatch.setattr(ours, "CONNECT_SECONDS", 1.5)
    home.write(home.reader_key, os.urandom(16))
    with (
        closing(Reader(wire, **other)) as reader,
        closing(ours.OsdpReader(home, wire.settings)) as link,
    ):
        eventually(lambda: reader.card(card_bits(1, 2)) and "reader_fault" in link.faults)
        assert link.read(0) == []
        assert not any(isinstance(each, commands.Keyset) for each in reader.received)


def test_a_missing_port_or_key_is_named(home):
    settings = ReaderSettings(osdp_port=str(home.path / "ttyUSB9"))
    with closing(ours.OsdpReader(home, settings)) as link:
        assert "has no key" in eventually(lambda: link.faults)["reader_fault"]
    with pytest.raises(FacelatchError, match="ttyUSB9 cannot be opened"):
        ours.pair_reader(home, settings)
