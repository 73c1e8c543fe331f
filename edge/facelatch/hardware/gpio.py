"""GPIO lines, through gpiod 2."""

import errno
from collections.abc import Mapping
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from facelatch.errors import FacelatchError, PinBusy

#: The header's chip on a Pi 5, a Pi 4 and older boards. Its number changes between kernels.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
DEVICES = Path("/dev")
#: The kernel's default queue cannot hold one 34-bit card.
EVENT_QUEUE = 256


def header_chip() -> str:
    """The device of the 40-pin header."""
    problem = "No Raspberry Pi GPIO header was found; on another computer pass --lock simulated"
    for path in map(str, sorted(DEVICES.glob("gpiochip*"))):
        try:
            with gpiod.Chip(path) as chip:
                if chip.get_info().label in HEADER_LABELS:
                    return path
        except OSError as error:
            problem = f"{path} cannot be opened ({error.strerror}); use sudo or join the gpio group"
    raise FacelatchError(problem)


def _request(pins: Mapping[str, int], settings: gpiod.LineSettings) -> gpiod.LineRequest:
    try:
        return gpiod.request_lines(
            header_chip(),
            config={tuple(pins.values()): settings},
            consumer="facelatch",
            event_buffer_size=EVENT_QUEUE,
        )
    except OSError as error:
        named = ", ".join(f"{pin} ({name})" for name, pin in pins.items())
        raise (PinBusy if error.errno == errno.EBUSY else FacelatchError)(
            f"Cannot claim pin {named}: {error.strerror}; stop the program or overlay that uses it"
        ) from error


class Outputs:
    """Named output lines. Direction, polarity and "off" go in one request, so none pulses."""

    def __init__(self, pins: Mapping[str, int], active_low: bool = False) -> None:
        self.pins = pins
        settings = gpiod.LineSettings(
            direction=Direction.OUTPUT, active_low=active_low, output_value=Value.INACTIVE
        )
        self._lines = _request(pins, settings)

    def set(self, name: str, on: bool) -> None:
        self._lines.set_value(self.pins[name], Value.ACTIVE if on else Value.INACTIVE)

    def get(self, name: str) -> bool:
        return self._lines.get_value(self.pins[name]) == Value.ACTIVE

    def close(self) -> None:
        """Switch off first, because a Pi keeps driving a line that has been released."""
        try:
            for name in self.pins:
                self.set(name, False)
        finally:
            self._lines.release()


class Inputs:
    """Named input lines with pull-ups. The descriptor is readable while edges are queued."""

    def __init__(self, pins: Mapping[str, int], falling_only: bool = False) -> None:
        self.pins = pins
        edge = Edge.FALLING if falling_only else Edge.BOTH
        settings = gpiod.LineSettings(
            direction=Direction.INPUT, bias=Bias.PULL_UP, edge_detection=edge
        )
        self._lines = _request(pins, settings)

    def fileno(self) -> int:
        return self._lines.fd

    def grounded(self, name: str) -> bool:
        return self._lines.get_value(self.pins[name]) == Value.INACTIVE

    def edges(self) -> list[gpiod.EdgeEvent]:
        """Those that are queued now. Reading an empty queue would wait."""
        return self._lines.read_edge_events(EVENT_QUEUE) if self._lines.wait_edge_events(0) else []

    def close(self) -> None:
        self._lines.release()
