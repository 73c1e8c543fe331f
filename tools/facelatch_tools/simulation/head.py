"""Re-renders the head in a photo at another angle, from the depth of its face mesh."""

import math

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.face.pose import head_angles
from facelatch.numeric.arrays import Array, Image

_EARS = [234, 454]
#: How far, in face sizes from its middle, the hair and neck are drawn along with the face.
_REACH = 1.05
_RING_POINTS = 24


class Head:
    """Turns about the upright axis between the ears, while the body and the room stay put."""

    def __init__(self, face: Face) -> None:
        # Imported here, so that the demo, which renders no head, does without SciPy.
        from scipy.interpolate import LinearNDInterpolator

        self._image = face.image
        self._own_yaw = head_angles(face)[0]
        self._renders: dict[int, Image] = {}
        box = face.box
        reach = _REACH * np.array([box.width, box.height])
        left, top = np.maximum(box.centre - reach, 0).astype(int)
        right, bottom = np.minimum(box.centre + reach, face.image.shape[1::-1]).astype(int)
        self._window = np.s_[top:bottom, left:right]
        around = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
        ring = box.centre + reach * np.column_stack([np.cos(around), np.sin(around)])
        from_axis = (face.mesh - face.mesh[_EARS].mean(axis=0))[:, [0, 2]]
        surface = LinearNDInterpolator(
            np.vstack([face.mesh[:, :2], ring]), np.vstack([from_axis, 0 * ring]), fill_value=0
        )
        #: For each pixel, how far it lies to the side of the axis, and how far behind it.
        self._from_axis: Array = surface(*np.meshgrid(range(left, right), range(top, bottom)))

    def turned(self, yaw: float) -> Image:
        """The whole picture, with the head `yaw` degrees towards its right from facing us."""
        degrees = round(yaw)
        if degrees not in self._renders:
            self._renders[degrees] = self._render(math.radians(degrees - self._own_yaw))
        picture = self._image.copy()
        picture[self._window] = self._renders[degrees]
        return picture

    def _render(self, angle: float) -> Image:
        shift = self._from_axis @ [math.cos(angle) - 1, -math.sin(angle)]
        grid: Array = np.indices(shift.shape, np.float32)
        rows, columns = grid
        # Along the way that the nose moves, whatever lands behind an earlier pixel is hidden.
        lands = columns + shift
        if angle > 0:
            lands = np.maximum.accumulate(lands, axis=1)
        else:
            lands = np.minimum.accumulate(lands[:, ::-1], axis=1)[:, ::-1]
        sources = np.array([np.interp(columns[0], row, columns[0]) for row in lands], np.float32)
        return cv2.remap(self._image[self._window], sources, rows, cv2.INTER_CUBIC)
