"""A face as if seen from straight ahead, by fitting the average head to its five points."""

from functools import cache
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from facelatch.face.view import View
from facelatch.numeric.arrays import Array, Image

WIDTH, HEIGHT = 64, 80
#: The average head's five points in the frontal picture: x, y and depth.
HEAD_POINTS = np.array(
    [[15.4, 24.2, 2.9], [47.6, 24.2, 2.9], [31.5, 43.0, -17.6], [17.1, 57.4, 2.9],
     [45.9, 57.4, 2.9]]
)  # fmt: skip

# Its depth, rounded from the mean Face Mesh of 1,000 frontal photos. Rows are 6 pixels apart,
# and columns 3, from the picture's edge to its middle.
_HALF_DEPTH = np.array(
    [[14, 10,  5,  2, -1, -2, -4, -5,  -6,  -6,  -6],
     [13,  8,  3,  0, -3, -4, -6, -7,  -7,  -8,  -8],
     [12,  5,  0, -3, -4, -6, -7, -7,  -8,  -8,  -9],
     [12,  4,  0, -2, -3, -3, -3, -4,  -5,  -6,  -7],
     [13,  7,  4,  3,  1,  1,  1,  1,   0,  -3,  -7],
     [13,  7,  4,  3,  2,  1,  0,  0,  -3,  -7, -10],
     [13,  6,  3,  1,  0, -1, -2, -4,  -7, -12, -16],
     [14,  6,  2,  0, -1, -2, -3, -6, -11, -16, -18],
     [16,  8,  3,  1,  0, -1, -3, -4,  -6,  -8, -10],
     [19, 12,  7,  4,  2,  1, -1, -3,  -5,  -7,  -7],
     [19, 18, 12,  7,  5,  3,  2,  0,  -2,  -4,  -5],
     [19, 19, 18, 12,  8,  5,  2,  0,  -2,  -3,  -4],
     [19, 19, 19, 17, 12,  8,  4,  2,   0,  -1,  -1],
     [19, 19, 19, 19, 17, 13,  9,  5,   3,   1,   1]], np.float32
)  # fmt: skip
_TO_CAMERA = np.linalg.pinv(np.column_stack([HEAD_POINTS, np.ones(5)]))
# Quality, tracking and matching each ask for the same face.
_made: WeakKeyDictionary[View, Image] = WeakKeyDictionary()


def frontal(view: View, zoom: int = 1) -> Image:
    """The grey face, `zoom` times `WIDTH` x `HEIGHT`, with its five points on `HEAD_POINTS`."""
    if zoom != 1:
        return _sampled(view, zoom)
    if (face := _made.get(view)) is None:
        face = _made[view] = _sampled(view, 1)
    return face


def _sampled(view: View, zoom: int) -> Image:
    # Sampled finely and then averaged, so that the grain of a large face cannot alias.
    fineness = zoom * int(np.clip(view.eye_distance / (32 * zoom) + 0.7, 1, 4))
    camera = (_TO_CAMERA @ view.points).astype(np.float32)
    places = (_surface(fineness) @ camera).reshape(HEIGHT * fineness, WIDTH * fineness, 2)
    colour = cv2.remap(view.image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (WIDTH * zoom, HEIGHT * zoom), interpolation=cv2.INTER_AREA)


@cache
def _surface(fineness: int) -> Array:
    """Each sample's x, y, depth and 1."""
    axes = ((np.arange(side * fineness) + 0.5) / fineness - 0.5 for side in (WIDTH, HEIGHT))
    x, y = (grid.astype(np.float32) for grid in np.meshgrid(*axes))
    from_edge = np.minimum(x, WIDTH - 1 - x)
    depth = cv2.remap(
        _HALF_DEPTH, from_edge / 3, y / 6, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )
    return np.stack([x, y, depth, np.ones_like(x)], axis=-1).reshape(-1, 4)
