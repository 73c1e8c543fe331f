"""Whether anything in the doorway has moved, at a small share of a detector's cost."""

import math

import cv2
import numpy as np

from facelatch.numeric.arrays import Array, Image

_GRID = (40, 30)
_SAMPLES_A_CELL = 4
#: A cell has changed once it differs from its neighbourhood by this share of its brightness,
#: or by more if the picture is noisy: several times what the typical cell does.
_CHANGE, _CHANGE_IN_NOISE, _TIMES_TYPICAL = 0.07, 0.3, 8
_CHANGED_CELLS = 3
#: This share of the mean is added to every cell, so that noise in shadows is not a large part.
_FLOOR = 0.4


class MotionGate:
    """Blind to sensor noise, which cells average out, and to light, which changes broadly."""

    def __init__(self) -> None:
        self._reference: Array | None = None
        #: The latest picture's mean grey level.
        self.brightness = 0.0
        self.last_moved = -math.inf

    def moved(self, image: Image, now: float) -> bool:
        """Whether the picture differs from the last one that did, however slowly it got there."""
        size = (_GRID[0] * _SAMPLES_A_CELL, _GRID[1] * _SAMPLES_A_CELL)
        sparse = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        grey = cv2.cvtColor(sparse, cv2.COLOR_BGR2GRAY)
        cells = cv2.resize(grey, _GRID, interpolation=cv2.INTER_AREA)
        self.brightness = cv2.mean(cells)[0]
        levels = np.log(cells + np.float32(_FLOOR * self.brightness + 2), dtype=np.float32)
        pattern = levels - cv2.blur(levels, (5, 5))
        if self._reference is not None:
            changes = np.sort(cv2.absdiff(pattern, self._reference), axis=None)
            noise = _TIMES_TYPICAL * changes[changes.size // 2]
            if changes[-_CHANGED_CELLS] < min(max(_CHANGE, noise), _CHANGE_IN_NOISE):
                return False
            self.last_moved = now
        self._reference = pattern
        return True
