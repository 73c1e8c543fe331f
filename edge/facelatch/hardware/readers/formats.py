"""Turns a reader's frames of bits and its key presses into cards and PINs."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from facelatch.hardware.readers.reader import Reading
from facelatch.store.cards import card_name
from facelatch.store.credentials import LONGEST_PIN, SHORTEST_PIN

KEY_TIMEOUT = 10.0
_KEYS = "0123456789*#"


class CardFormat(NamedTuple):
    #: Where the data lies among the frame's bits.
    data: slice
    #: For each parity check: the positions that it covers, its own bit included, and 1 if odd.
    checks: tuple[tuple[Iterable[int], int], ...] = ()
    #: How many data bits are the card's number, if not the usual 16; the rest are its facility.
    number_bits: int | None = None


def _halves(length: int, number_bits: int | None = None) -> CardFormat:
    """Even parity over the first half and odd over the second, sharing any middle bit."""
    checks = (range((length + 1) // 2), 0), (range(length // 2, length), 1)
    return CardFormat(slice(1, -1), checks, number_bits)


def _corporate_1000(length: int, number_bits: int, even_skips: int) -> CardFormat:
    """Two checks that each leave out every third bit, and odd parity over the whole."""
    even = [1, *(i for i in range(2, length - 1) if i % 3 != even_skips)]
    odd = [*(i for i in range(1, length - 2) if i % 3 != (even_skips - 1) % 3), length - 1]
    return CardFormat(slice(2, -1), ((even, 0), (odd, 1), (range(length), 1)), number_bits)


#: By length. 32 and 56 bits are bare ids of four and seven bytes; 34 and 58 add parity to them.
FORMATS = {
    26: _halves(26),
    32: CardFormat(slice(None)),
    34: _halves(34),
    35: _corporate_1000(35, number_bits=20, even_skips=1),
    36: _halves(36, number_bits=16),
    37: _halves(37, number_bits=19),
    48: _corporate_1000(48, number_bits=23, even_skips=2),
    56: CardFormat(slice(None)),
    58: _halves(58),
}


class FrameDecoder:
    """Frames of `pin_bits` bits come from a keypad that sends a whole PIN, and are never cards."""

    def __init__(self, pin_bits: int | None = None) -> None:
        self._pin_bits = pin_bits
        self._digits = ""
        self._last_key = -math.inf

    def frame(self, bits: str, time: float) -> Reading | None:
        """None for a key that does not end a PIN."""
        if len(bits) in (4, 8):
            key = _key(bits)
            return self.press(key, time) if key else self.damaged(len(bits), time)
        self._digits = ""
        if not (layout := FORMATS.get(len(bits))):
            return Reading("unknown", "", time, len(bits))
        data = int(bits[layout.data], 2)
        parities = (sum(bits[i] == "1" for i in at) % 2 == odd for at, odd in layout.checks)
        if not data or not all(parities):
            return self.damaged(len(bits), time)
        if len(bits) == self._pin_bits:
            return Reading("pin", typed_digits(data), time, len(bits))
        if layout.number_bits is None:
            return Reading("card", card_name(data), time, len(bits), data)
        facility, number = divmod(data, 2**layout.number_bits)
        return Reading("card", f"{facility}:{number}", time, len(bits), data)

    def damaged(self, length: int, time: float) -> Reading:
        """The frame may have been a key, so what was typed before it is forgotten."""
        self._digits = ""
        return Reading("bad", "", time, length)

    def press(self, key: str, time: float) -> Reading | None:
        """A digit, "*" to start again, or "#" to end the PIN."""
        typed = self._digits if time - self._last_key < KEY_TIMEOUT else ""
        self._last_key = time
        # One digit too many is kept, so that a PIN with extra digits after it is a wrong one.
        self._digits = (typed + key)[: LONGEST_PIN + 1] if key.isdigit() else ""
        return Reading("pin", typed, time) if key == "#" and typed else None


def typed_digits(data: int) -> str:
    """What was typed on a keypad that sends it as one number, which drops leading zeros."""
    return f"{data:0{SHORTEST_PIN}}"


def _key(bits: str) -> str | None:
    """Eight bits are the key's four after their complement."""
    code = int(bits[-4:], 2)
    whole = len(bits) == 4 or int(bits[:4], 2) == code ^ 0b1111
    return _KEYS[code] if whole and code < len(_KEYS) else None
