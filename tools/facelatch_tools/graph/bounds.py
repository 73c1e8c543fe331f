"""Interval arithmetic over a computation: the proof that no face can overflow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from facelatch.matching.fixed_point import Value
from facelatch.numeric.arrays import Array

#: Far inside 32 bits, and every integer up to here is also exact in a float32.
LIMIT = 2**24


@dataclass(frozen=True)
class Interval:
    """The least and the most that each element can be."""

    low: Array
    high: Array

    @staticmethod
    def of(value: Value) -> "Interval":
        if isinstance(value, Interval):
            return value
        # Doubles hold these integers exactly, and multiply quickly.
        return Interval(value.astype(np.float64), value.astype(np.float64))

    @property
    def size(self) -> Array:
        largest: Array = np.maximum(-self.low, self.high)
        return largest

    def map(self, rising: Callable[[Array], Array]) -> "Interval":
        return Interval(rising(self.low), rising(self.high))


def any_picture(shape: Sequence[int]) -> Interval:
    return Interval(np.zeros(shape), np.full(shape, 255.0))


class BoundsOps:
    """Raises `OverflowError` if a value, a partial sum or a table index could be out of range."""

    def __init__(self) -> None:
        self.largest = 0

    def add(self, a: Value, b: Value) -> Value:
        a, b = Interval.of(a), Interval.of(b)
        return self._checked(a.low + b.low, a.high + b.high)

    def subtract(self, a: Value, b: Value) -> Value:
        a, b = Interval.of(a), Interval.of(b)
        return self._checked(a.low - b.high, a.high - b.low)

    def multiply(self, a: Value, b: Value) -> Value:
        if a is b:
            size = self.absolute(a)
            return self._checked(size.low**2, size.high**2)
        a, b = Interval.of(a), Interval.of(b)
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        return self._checked(np.min(corners, axis=0), np.max(corners, axis=0))

    def matmul(self, a: Value, b: Value) -> Value:
        a, b = Interval.of(a), Interval.of(b)
        # Whatever order the terms are added in, no partial sum passes this.
        reach = a.size @ b.size
        self._checked(-reach, reach)
        middles = [(side.low + side.high) / 2 for side in (a, b)]
        middle = middles[0] @ middles[1]
        spread = reach - abs(middles[0]) @ abs(middles[1])
        return Interval(middle - spread, middle + spread)

    def absolute(self, x: Value) -> Value:
        return Interval(np.maximum(np.maximum(x.low, -x.high), 0), x.size)

    def clip(self, x: Value, low: int, high: int) -> Value:
        return x.map(lambda side: side.clip(low, high))

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return x.map(lambda side: side.reshape(shape))

    def transpose(self, x: Value, axes: Sequence[int]) -> Value:
        return x.map(lambda side: side.transpose(axes))

    def concatenate(self, parts: Sequence[Value]) -> Value:
        lows, highs = zip(*((part.low, part.high) for part in parts), strict=True)
        return Interval(np.concatenate(lows), np.concatenate(highs))

    def rescale(self, x: Value, bits: int) -> Value:
        return x.map(lambda side: np.rint(side / 2**bits))

    def total(self, x: Value, axis: int) -> Value:
        reach = x.size.sum(axis)
        self._checked(-reach, reach)
        return x.map(lambda side: side.sum(axis, keepdims=True))

    def lookup(self, table: Array, x: Value) -> Value:
        first, last = int(x.low.min()), int(x.high.max())
        if first < 0 or last >= len(table):
            raise OverflowError(f"Indices {first} to {last} pass a table of {len(table)}")
        reached = table[first : last + 1]
        return self._checked(*(np.full(x.low.shape, float(f(reached))) for f in (np.min, np.max)))

    def rows(self, x: Value, chosen: Array) -> Value:
        return x.map(lambda side: side[chosen])

    def _checked(self, low: Array, high: Array) -> Interval:
        interval = Interval(low, high)
        self.largest = max(self.largest, int(interval.size.max()))
        if self.largest > LIMIT:
            raise OverflowError(f"A value can reach {self.largest}, which is past {LIMIT}")
        return interval
