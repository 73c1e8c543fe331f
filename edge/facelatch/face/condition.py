"""A small network that tells a clear face from one that is inverted, covered or ruined.

It reads grey edges alone, so neither a cover's colour nor the lamp's matters. Its weights ship with
the code, so that it guards every bundle; `facelatch-tools condition` fits them.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.frontal import frontal
from facelatch.face.view import View
from facelatch.numeric.arrays import Array, Image
from facelatch.reasons import Reason

_FAULTS = (Reason.UPSIDE_DOWN, Reason.MASKED, Reason.COVERED, Reason.POOR_PICTURE)
#: The network's outputs. None is a clear face.
CLASSES = (None, *_FAULTS)

_CELLS = (8, 10)
_GAMMA = np.sqrt(np.arange(256, dtype=np.float32) + 4)
_ANGLES = np.arange(8) * np.pi / 4
# An edge counts towards the directions that lie within 45 degrees of its own.
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.full(8, -0.7)]).astype("f4")


class Condition(NamedTuple):
    #: The chance, from 0 to 1, that the face is inverted or covered.
    obstructed: float
    #: The chance that it is either of those, or ruined by noise, blur or compression.
    unfit: float
    likeliest_fault: Reason


def condition_of(view: View) -> Condition:
    faults = forward(features(frontal(view)), _weights())[1][1:]
    return Condition(float(faults[:-1].sum()), float(faults.sum()), _FAULTS[int(faults.argmax())])


def features(face: Image) -> Array:
    """For each cell of a frontal face: its edges by direction, its fine detail and its shade."""
    grey = _GAMMA.take(face)
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    strength = cv2.magnitude(across, down)
    edges = np.maximum(cv2.merge([across, down, strength]).reshape(-1, 3) @ _DIRECTIONS.T, 0)
    by_direction = edges.reshape(*face.shape, -1)
    fine = 4 * cv2.absdiff(grey, smooth)
    others = cv2.merge([fine, strength / 4, grey, grey])
    cells = np.dstack(
        [
            cv2.resize(np.ascontiguousarray(maps), _CELLS, interpolation=cv2.INTER_AREA)
            for maps in (by_direction[..., :4], by_direction[..., 4:], others)
        ]
    )
    contrast, shade = cells[..., 9:10], cells[..., 10]
    usual = contrast.mean() + 0.02
    parts = (
        np.sqrt(cells[..., :9] / (contrast + 0.2 * usual)) - 0.4,
        np.sqrt(contrast / usual) / 2 - 0.5,
        (shade - shade.mean()) / (4 * shade.std() + 0.4),
    )
    return np.concatenate([part.ravel() for part in parts])


def forward(rows: Array, weights: Mapping[str, Array]) -> tuple[Array, Array]:
    """The hidden layer's values, and the chance of each of `CLASSES`."""
    hidden = np.maximum(rows @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return hidden, odds / odds.sum(axis=-1, keepdims=True)


@cache
def _weights() -> dict[str, Array]:
    with (files(__package__) / "condition.npz").open("rb") as file, np.load(file) as arrays:
        return {name: values.astype(np.float32) for name, values in arrays.items()}
