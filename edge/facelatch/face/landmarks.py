"""Face Mesh: 468 points on a face whose place is roughly known."""

from dataclasses import dataclass

import cv2
import numpy as np

from facelatch.face.detect import Box, Detection
from facelatch.face.view import View, transform, warp
from facelatch.numeric.arrays import Array, Image
from facelatch.numeric.runtime import LiteModel

OUTER_EYE_CORNERS = [33, 263]
FOREHEAD, CHIN = 10, 152
# Each of a view's five points is the middle of two mesh points.
_FIVE_POINTS = np.array([[33, 133], [362, 263], [1, 4], [61, 61], [291, 291]])
_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class Face(View):
    """A view with its mesh: x, y and depth in pixels, depth growing away from the camera."""

    mesh: Array
    presence: float

    @property
    def box(self) -> Box:
        low, high = self.mesh[:, :2].min(axis=0), self.mesh[:, :2].max(axis=0)
        return Box(*low.tolist(), *(high - low).tolist())


class Landmarker:
    def __init__(self, model: bytes) -> None:
        self._model = LiteModel(model)

    def refine(self, image: Image, detection: Detection) -> Face | None:
        box = detection.box
        return self._fit(image, box.centre, max(box.width, box.height), _upright(detection.eyes))

    def follow(self, image: Image, previous: Face) -> Face | None:
        rotation = _upright(previous.mesh[OUTER_EYE_CORNERS, :2])
        turned = rotation @ previous.mesh[:, :2].T
        low, high = turned.min(axis=1), turned.max(axis=1)
        return self._fit(image, (low + high) / 2 @ rotation, (high - low).max(), rotation)

    def _fit(self, image: Image, centre: Array, size: float, rotation: Array) -> Face | None:
        side = self._model.side
        zoom = side / (max(size, 1) * _MARGIN)
        matrix = np.column_stack([zoom * rotation, side / 2 - zoom * rotation @ centre])
        square = cv2.cvtColor(warp(image, matrix, (side, side)), cv2.COLOR_BGR2RGB)
        points, logit = self._model(square, 1 / 255)
        if not logit.item() > 0:
            return None
        mesh = points.reshape(-1, 3).astype(np.float64)
        mesh[:, :2] = transform(mesh[:, :2], cv2.invertAffineTransform(matrix))
        mesh[:, 2] /= zoom
        presence = float(1 / (1 + np.exp(-logit.item())))
        return Face(image, mesh[_FIVE_POINTS, :2].mean(axis=1), mesh, presence)


def _upright(eyes: Array) -> Array:
    """The rotation that makes the line between two eyes level."""
    across, down = eyes[1] - eyes[0]
    angle = np.arctan2(down, across)
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
