"""Everything wired to the Pi but the relay: buttons, contacts, readers, LEDs and the buzzer."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from facelatch.core.machine import Machine
from facelatch.door.loop import Loop
from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import Inputs, Outputs
from facelatch.hardware.readers.reader import Reader, Reading
from facelatch.hardware.readers.wiegand import WiegandReader
from facelatch.hardware.signals import Signals
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings import Settings

DEBOUNCE = 0.03
_CONTACTS = ("exit_button", "door_sensor", "tamper", "doorbell")


class Panel:
    """A part that fails raises an alarm and is left out; the others go on. Times are real."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        loop: Loop,
        machine: Machine,
        signals: Signals,
        on_reading: Callable[[Reading], None],
    ) -> None:
        self._loop = loop
        self._machine = machine
        self._signals = signals
        self._on_reading = on_reading
        #: Each by the name of its setting.
        self._inputs: dict[str, Inputs] = {}
        self._outputs: dict[str, Outputs] = {}
        self._readers: dict[str, Reader] = {}
        self._grounded: dict[str, bool] = {}
        self._sample_at: dict[str, float] = {}
        self._lit: set[str] = set()
        for name, pin in settings.io.pins.items():
            with self._guard(name):
                self._claim(name, pin)
        for name, open_reader in _readers(home, settings).items():
            with self._guard(name):
                self._readers[name] = reader = open_reader()
                loop.watch(reader, partial(self._read, name))

    @property
    def deadline(self) -> float:
        showing = self._outputs or self._readers
        change = self._signals.next_change(time.monotonic()) if showing else math.inf
        readers = (reader.deadline for reader in self._readers.values())
        return min([change, *readers, *self._sample_at.values()])

    def tick(self) -> None:
        now = time.monotonic()
        for name in [name for name, due in self._sample_at.items() if now >= due]:
            self._sample(name)
        for name in [name for name, reader in self._readers.items() if now >= reader.deadline]:
            self._read(name)
        lit = self._signals.lit(now) if self._outputs or self._readers else set()
        for name in (lit ^ self._lit) & self._outputs.keys():
            with self._guard(name):
                self._outputs[name].set(name, name in lit)
        for reader in self._readers.values():
            reader.show(lit)
        self._lit = lit

    def close(self) -> None:
        for name in [*self._inputs, *self._outputs, *self._readers]:
            self._release(name)

    def _claim(self, name: str, pin: int) -> None:
        if name in _CONTACTS:
            self._inputs[name] = Inputs({name: pin})
            self._loop.watch(self._inputs[name], partial(self._bounce, name))
            self._sample_at[name] = time.monotonic() + DEBOUNCE
        elif not name.startswith("wiegand"):
            self._outputs[name] = Outputs({name: pin})

    def _bounce(self, name: str) -> None:
        with self._guard(name):
            self._inputs[name].edges()
            self._sample_at[name] = time.monotonic() + DEBOUNCE

    def _sample(self, name: str) -> None:
        del self._sample_at[name]
        grounded = None
        with self._guard(name):
            grounded = self._inputs[name].grounded(name)
        if grounded is None:
            return
        # A button that is down at the start, or stuck, has not been pressed.
        pressed = grounded and self._grounded.get(name) is False
        self._grounded[name] = grounded
        if name == "door_sensor":
            self._machine.sense_door(not grounded)
        elif name == "tamper":
            self._machine.alarm(Reason.TAMPER, not grounded)
        elif pressed and name == "exit_button":
            self._machine.press_exit()
        elif pressed:
            self._machine.announce("doorbell", Reason.DOORBELL)

    def _read(self, name: str) -> None:
        readings = []
        with self._guard(name):
            readings = self._readers[name].read(time.monotonic())
        faults = {key: text for each in self._readers.values() for key, text in each.faults.items()}
        for reason in (Reason.READER_FAULT, Reason.READER_TAMPER):
            self._machine.alarm(reason, reason in faults, faults.get(reason))
        for reading in readings:
            self._on_reading(reading)

    @contextmanager
    def _guard(self, name: str) -> Iterator[None]:
        try:
            yield
        except (FacelatchError, OSError) as error:
            self._release(name)
            section = "reader" if name == "osdp_port" else "io"
            self._machine.alarm(Reason.WIRING_FAULT, True, f"{section}.{name}: {error}")

    def _release(self, name: str) -> None:
        self._sample_at.pop(name, None)
        with suppress(OSError):
            if watched := self._inputs.pop(name, None) or self._readers.pop(name, None):
                self._loop.forget(watched)
                watched.close()
            if outputs := self._outputs.pop(name, None):
                outputs.close()


def _readers(home: Home, settings: Settings) -> dict[str, Callable[[], Reader]]:
    """How to open each reader that the settings name."""
    io, readers = settings.io, dict[str, Callable[[], Reader]]()
    if io.wiegand_d0 and io.wiegand_d1:
        lines = io.wiegand_d0, io.wiegand_d1
        readers["wiegand_d0"] = partial(WiegandReader, *lines, settings.reader.pin_bits)
    if settings.reader.osdp_port:
        readers["osdp_port"] = partial(_open_osdp, home, settings)
    return readers


def _open_osdp(home: Home, settings: Settings) -> Reader:
    try:
        from facelatch.hardware.readers.osdp import OsdpReader
    except ImportError as error:
        raise FacelatchError("OSDP needs a library; install facelatch's osdp extra") from error
    return OsdpReader(home, settings.reader)
