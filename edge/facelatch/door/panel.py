"""Everything wired to the Pi but the relay: buttons, contacts, the reader, LEDs and the buzzer."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from facelatch.door.loop import Loop
from facelatch.door.machine import Machine
from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import Inputs, Outputs
from facelatch.hardware.readers.wiegand import Reading, Wiegand
from facelatch.hardware.signals import Signals
from facelatch.reasons import Reason

DEBOUNCE = 0.03
_CONTACTS = ("exit_button", "door_sensor", "tamper", "doorbell")
_READER = ("wiegand_d0", "wiegand_d1")


class Panel:
    """A part that fails raises an alarm and is left out; the others go on. Times are real."""

    def __init__(
        self,
        pins: dict[str, int],
        loop: Loop,
        machine: Machine,
        signals: Signals,
        on_reading: Callable[[Reading], None],
    ) -> None:
        self._loop = loop
        self._machine = machine
        self._signals = signals
        self._on_reading = on_reading
        self._inputs: dict[str, Inputs] = {}
        self._outputs: dict[str, Outputs] = {}
        self._wiegand = Wiegand()
        self._grounded: dict[str, bool] = {}
        self._sample_at: dict[str, float] = {}
        self._lit: set[str] = set()
        for name, pin in pins.items():
            with self._guard(name):
                self._claim(name, pin, pins)

    @property
    def deadline(self) -> float:
        change = self._signals.next_change(time.monotonic()) if self._outputs else math.inf
        return min([change, self._wiegand.deadline, *self._sample_at.values()])

    def tick(self) -> None:
        now = time.monotonic()
        for name in [name for name, due in self._sample_at.items() if now >= due]:
            self._sample(name)
        # Pulses may have queued while the loop was busy, and then the frame is not over.
        if now >= self._wiegand.deadline:
            self._read_pulses()
            self._pass_on(self._wiegand.settle(now))
        lit = self._signals.lit(now) & self._outputs.keys() if self._outputs else set()
        for name in (lit ^ self._lit) & self._outputs.keys():
            with self._guard(name):
                self._outputs[name].set(name, name in lit)
        self._lit = lit

    def close(self) -> None:
        for name in [*self._inputs, *self._outputs]:
            self._release(name)

    def _claim(self, name: str, pin: int, pins: dict[str, int]) -> None:
        if name in _CONTACTS:
            self._inputs[name] = Inputs({name: pin})
            self._loop.watch(self._inputs[name], lambda: self._bounce(name))
            self._sample_at[name] = time.monotonic() + DEBOUNCE
        elif name == _READER[0]:  # One request for both lines keeps their edges in order.
            self._inputs[name] = Inputs({line: pins[line] for line in _READER}, falling_only=True)
            self._loop.watch(self._inputs[name], self._read_pulses)
        elif name not in _READER:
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

    def _read_pulses(self) -> None:
        if not (lines := self._inputs.get(_READER[0])):
            return
        edges = []
        with self._guard(_READER[0]):
            edges = lines.edges()
        for edge in edges:
            bit = int(edge.line_offset == lines.pins[_READER[1]])
            self._pass_on(self._wiegand.pulse(bit, edge.timestamp_ns / 1e9, edge.global_seqno))

    def _pass_on(self, reading: Reading | None) -> None:
        if reading:
            self._on_reading(reading)

    @contextmanager
    def _guard(self, name: str) -> Iterator[None]:
        try:
            yield
        except (FacelatchError, OSError) as error:
            self._release(name)
            self._machine.alarm(Reason.WIRING_FAULT, True, f"io.{name}: {error}")

    def _release(self, name: str) -> None:
        self._sample_at.pop(name, None)
        with suppress(OSError):
            if inputs := self._inputs.pop(name, None):
                self._loop.forget(inputs)
                inputs.close()
            if outputs := self._outputs.pop(name, None):
                outputs.close()
