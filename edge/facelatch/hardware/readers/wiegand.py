"""A Wiegand reader: two lines, with a pulse on D0 for each 0 and on D1 for each 1."""

import math
from collections import deque
from typing import NamedTuple

from facelatch.hardware.gpio import Inputs
from facelatch.hardware.readers.formats import FrameDecoder
from facelatch.hardware.readers.reader import Reading
from facelatch.reasons import Reason

#: Bits come at most 20 ms apart.
FRAME_GAP = 0.04
#: More pulses than this without a gap are noise.
LONGEST_FRAME = 128
#: So many spikes or bad frames, in so many seconds, mean that a line is chattering.
NOISE_LIMITS = ((8, 10.0), (40, 300.0))
#: The fault ends after this long without such noise.
QUIET_SECONDS = 10.0
_CHATTER = "The reader's lines are chattering, so cards may be missed; check its wires and ground"


class Pulse(NamedTuple):
    #: The kernel's count of edges. It may queue those of two lines out of order.
    number: int
    time: float
    bit: int


class PulseDecoder:
    """Groups pulses into frames. While a line chatters, its bad frames are not reported."""

    def __init__(self, pin_bits: int | None = None) -> None:
        self._chatter_until: float | None = None
        self._frames = FrameDecoder(pin_bits)
        self._pulses: list[Pulse] = []
        self._last_time = -math.inf
        self._last_number = 0
        self._noise: deque[float] = deque(maxlen=NOISE_LIMITS[-1][0])

    @property
    def chattering(self) -> bool:
        return self._chatter_until is not None

    @property
    def deadline(self) -> float:
        """When to call `settle`."""
        if self._pulses:
            return self._last_time + FRAME_GAP
        return self._chatter_until or math.inf

    def pulse(self, pulse: Pulse) -> Reading | None:
        """Take one edge. Returns the frame before it, if that is over."""
        reading = self.settle(pulse.time)
        self._pulses.append(pulse)
        self._last_time = max(self._last_time, pulse.time)
        if len(self._pulses) > LONGEST_FRAME:
            # One pulse stays, so that the rest of the burst has a gap and cannot pass as a card.
            del self._pulses[1:]
            self._note_noise(pulse.time)
        return reading

    def settle(self, now: float) -> Reading | None:
        if self._chatter_until is not None and now >= self._chatter_until:
            self._chatter_until = None
        if not self._pulses or now < self._last_time + FRAME_GAP:
            return None
        pulses, self._pulses = sorted(self._pulses), []
        whole = pulses[-1].number - self._last_number == len(pulses)
        self._last_number = pulses[-1].number
        if whole and len(pulses) < 4:  # A spike, such as the lock's own coil makes.
            reading = None
        else:
            bits, time = "".join(str(pulse.bit) for pulse in pulses), self._last_time
            frames = self._frames
            reading = frames.frame(bits, time) if whole else frames.damaged(len(bits), time)
            if reading is None or reading.value:
                return reading
        self._note_noise(self._last_time)
        return None if self.chattering else reading

    def _note_noise(self, time: float) -> None:
        self._noise.append(time)
        for count, seconds in NOISE_LIMITS:
            if len(self._noise) >= count and time - self._noise[-count] < seconds:
                self._chatter_until = max(self._chatter_until or time, time + QUIET_SECONDS)


class WiegandReader:
    def __init__(self, d0: int, d1: int, pin_bits: int | None) -> None:
        # One request for both lines numbers their edges together.
        self._lines = Inputs({"wiegand_d0": d0, "wiegand_d1": d1}, falling_only=True)
        self._d1 = d1
        self._decoder = PulseDecoder(pin_bits)

    def fileno(self) -> int:
        return self._lines.fileno()

    @property
    def deadline(self) -> float:
        return self._decoder.deadline

    @property
    def faults(self) -> dict[Reason, str]:
        return {Reason.READER_FAULT: _CHATTER} if self._decoder.chattering else {}

    def read(self, now: float) -> list[Reading]:
        pulses = sorted(
            Pulse(edge.global_seqno, edge.timestamp_ns / 1e9, int(edge.line_offset == self._d1))
            for edge in self._lines.edges()
        )
        readings = [*map(self._decoder.pulse, pulses), self._decoder.settle(now)]
        return [reading for reading in readings if reading]

    def show(self, lit: set[str]) -> None:
        """Wiegand carries nothing to the reader; its LED and beeper have wires of their own."""

    def close(self) -> None:
        self._lines.close()
