"""A picture on a sheet that can be bent and tilted in front of the camera."""

from typing import Literal

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.face.view import NOSE
from facelatch.numeric.arrays import Array, Image

Bend = Literal["flat", "curved", "folded"]

#: From the camera to the sheet, in eye distances: about half a metre at life size.
_DISTANCE = 8.0


class Sheet:
    """A perfect, borderless print, bent about the upright line through the nose.

    `degrees` is how far the paper at each eye slopes away from the camera.
    """

    def __init__(self, face: Face, bend: Bend = "flat", degrees: float = 0.0) -> None:
        self._image = face.image
        self._nose = face.points[NOSE]
        self._distance = _DISTANCE * face.eye_distance
        along = np.arange(face.image.shape[1]) - self._nose[0]
        shape = {"flat": 0 * along, "curved": 2 * along / face.eye_distance}.get(
            bend, np.sign(along)
        )
        slope = np.clip(np.radians(degrees) * shape, -np.pi / 2, np.pi / 2)
        section = np.column_stack([np.cos(slope), np.sin(slope)]).cumsum(axis=0)
        self._section: Array = section - section[int(self._nose[0])]

    def turned(self, yaw: float) -> Image:
        """The view in perspective, with the sheet facing `yaw` degrees to the picture's right."""
        height, width = self._image.shape[:2]
        cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
        across, depth = self._section @ [cos, -sin], self._section @ [sin, cos]
        zoom = self._distance / np.maximum(self._distance + depth, self._distance / 4)
        lands = self._nose[0] + across * zoom
        # Working outwards from the nose, paper that has curled out of sight is hidden.
        middle = int(self._nose[0])
        lands[middle:] = np.maximum.accumulate(lands[middle:])
        lands[middle::-1] = np.minimum.accumulate(lands[middle::-1])
        columns = np.arange(width)
        sources = np.interp(columns, lands, columns).astype(np.float32)
        shrink = (1 / np.interp(sources, columns, zoom)).astype(np.float32)
        nose_row = np.float32(self._nose[1])
        rows = np.outer(np.arange(height, dtype=np.float32) - nose_row, shrink) + nose_row
        return cv2.remap(
            self._image,
            np.tile(sources, (height, 1)),
            rows,
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
