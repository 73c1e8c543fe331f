"""Turns a Wiegand reader's pulses into cards and PINs."""

import math
from dataclasses import dataclass
from typing import Literal

from facelatch.store.credentials import LONGEST_PIN, card_name

#: Bits come at most 20 ms apart.
FRAME_GAP = 0.04
KEY_TIMEOUT = 10.0
_LONGEST_FRAME = 34
_STAR, _HASH = 10, 11


@dataclass(frozen=True, repr=False)
class Reading:
    kind: Literal["card", "pin", "bad"]
    #: "FACILITY:NUMBER" in decimal, or the PIN's digits.
    value: str
    time: float


class Wiegand:
    """Reads 26- and 34-bit cards, and keypads that send 4 or 8 bits a key."""

    def __init__(self) -> None:
        self._bits = ""
        self._last_pulse = -math.inf
        self._last_number = 0
        self._damaged = False
        self._digits = ""
        self._last_key = -math.inf

    @property
    def deadline(self) -> float:
        """When to call `settle`."""
        return self._last_pulse + FRAME_GAP if self._bits else math.inf

    def pulse(self, bit: int, time: float, number: int) -> Reading | None:
        """Take one edge, with the kernel's time and count. Returns the frame before, if over."""
        reading = self.settle(time)
        self._damaged |= number != self._last_number + 1
        self._bits = (self._bits + str(bit))[: _LONGEST_FRAME + 1]
        self._last_pulse, self._last_number = time, number
        return reading

    def settle(self, now: float) -> Reading | None:
        if now < self.deadline:
            return None
        bits, damaged = self._bits, self._damaged
        self._bits, self._damaged = "", False
        if len(bits) < 4 and not damaged:  # A spike, such as the lock's own coil makes.
            return None
        if not damaged and (key := _key(bits)) is not None:
            return self._press(key)
        self._digits = ""
        card = None if damaged else _card(bits)
        return Reading("card" if card else "bad", card or "", self._last_pulse)

    def _press(self, key: int) -> Reading | None:
        typed = self._digits if self._last_pulse - self._last_key < KEY_TIMEOUT else ""
        self._last_key = self._last_pulse
        # One digit too many is kept, so that a PIN with extra digits after it is a wrong one.
        self._digits = "" if key in (_STAR, _HASH) else f"{typed}{key}"[: LONGEST_PIN + 1]
        return Reading("pin", typed, self._last_pulse) if key == _HASH and typed else None


def _key(bits: str) -> int | None:
    key = int(bits[-4:], 2)
    whole = len(bits) == 4 or (len(bits) == 8 and int(bits[:4], 2) == key ^ 0b1111)
    return key if whole and key <= _HASH else None


def _card(bits: str) -> str | None:
    half = len(bits) // 2
    if len(bits) not in (26, 34) or bits[:half].count("1") % 2 or not bits[half:].count("1") % 2:
        return None
    return card_name(int(bits[1:-1], 2))
