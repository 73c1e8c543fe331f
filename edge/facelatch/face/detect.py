"""BlazeFace: where the faces are in a square window of a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.view import warp
from facelatch.numeric.arrays import Array, Image
from facelatch.numeric.runtime import LiteModel

#: Grid side and anchors per cell of each output layer, by the model's input side.
_ANCHOR_GRIDS = {128: ((16, 2), (8, 6)), 192: ((48, 1),)}
_SAME_FACE_OVERLAP = 0.4


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Array:
        return np.array([self.x + self.width / 2, self.y + self.height / 2])

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box that lies inside the other."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        smaller = min(self.width * self.height, other.width * other.height)
        return max(across, 0) * max(down, 0) / max(smaller, 1e-6)


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    eyes: Array
    score: float


class Detector:
    def __init__(self, model: bytes) -> None:
        self._model = LiteModel(model)
        side = self._model.side
        layers = []
        for cells, repeats in _ANCHOR_GRIDS[side]:
            centres = (np.arange(cells) + 0.5) * side / cells
            grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
            layers.append(grid.repeat(repeats, axis=0))
        self._anchors = np.concatenate(layers)

    def detect(self, image: Image, window: Box) -> list[Detection]:
        """The faces in a square window, which may reach past the picture's edges."""
        side = self._model.side
        zoom = side / window.width
        matrix = np.array([[zoom, 0, -window.x * zoom], [0, zoom, -window.y * zoom]])
        square = warp(image, matrix, (side, side), cv2.BORDER_CONSTANT)
        offsets, logits = self._model(cv2.cvtColor(square, cv2.COLOR_BGR2RGB), 2 / 255, -1)
        found = []
        for index in np.flatnonzero(logits.ravel() > 0):
            pairs = offsets[0, index].reshape(8, 2).astype(np.float64) / zoom
            origin = self._anchors[index] / zoom + window[:2]
            left, top = origin + pairs[0] - pairs[1] / 2
            score = 1 / (1 + np.exp(-float(logits[0, index, 0])))
            found.append(Detection(Box(left, top, *pairs[1]), origin + pairs[2:4], float(score)))
        return merge(found)


def merge(detections: Iterable[Detection]) -> list[Detection]:
    """One detection for each face, averaged over those that saw it; largest first."""
    groups: list[list[Detection]] = []
    for detection in sorted(detections, key=lambda d: -d.score):
        for group in groups:
            if group[0].box.overlap(detection.box) > _SAME_FACE_OVERLAP:
                # A box of quite another size marks only a part of the face.
                if 0.67 < detection.box.width / group[0].box.width < 1.5:
                    group.append(detection)
                break
        else:
            groups.append([detection])
    merged = []
    for group in groups:
        weights = np.array([d.score for d in group]) / sum(d.score for d in group)
        box = Box(*(weights @ np.array([d.box for d in group])).tolist())
        eyes = np.tensordot(weights, np.array([d.eyes for d in group]), 1)
        merged.append(Detection(box, eyes, group[0].score))
    return sorted(merged, key=lambda d: -d.box.width)
