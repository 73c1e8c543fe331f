"""The hierarchical ensemble: a weighted sum of classifiers' cosines (Chen et al., eqs. 11-12)."""

from collections.abc import Callable, Sequence

import numpy as np

from facelatch.face.frontal import frontal
from facelatch.face.view import View
from facelatch.matching.projection import (
    GLOBAL_SIZE,
    JOINT_SIZE,
    PATCH_GRID,
    PATCH_SIZE,
    PATCHES,
)
from facelatch.numeric.arrays import Array, Image

#: The bundle's parts are this with .onnx and .npz.
PART = "ensemble"

_SIZES = np.array([PATCH_SIZE] * PATCHES + [JOINT_SIZE, GLOBAL_SIZE])
_STARTS = _SIZES.cumsum() - _SIZES


class Ensemble:
    """`local_weights` has one for each patch and one for their joint classifier, and sums to 1."""

    def __init__(
        self,
        compute: Callable[[Image], Array],
        local_weights: Sequence[float],
        global_weight: float,
    ) -> None:
        self._compute = compute
        self.global_weight = global_weight
        local = np.array([*local_weights, 0], np.float32)
        whole = (np.arange(len(_SIZES)) == PATCHES + 1).astype(np.float32)
        weights = {"lec": local, "hec": local + global_weight * (whole - local)}
        #: For each column of scores, the weight of each number in a `unit_parts` vector.
        self.weights = {name: np.repeat(parts, _SIZES) for name, parts in weights.items()}

    def describe(self, view: View) -> Array:
        return self.describe_aligned(frontal(view))

    def describe_aligned(self, face: Image) -> Array:
        """The int8 template of a face from `frontal`."""
        return self._compute(face).astype(np.int8)

    def similarity(self, first: Array, second: Array) -> float:
        """HEC: 1 for the same picture, and near 0 for strangers."""
        return float(self.weights["hec"] * unit_parts(first) @ unit_parts(second))

    @staticmethod
    def patch_scores(first: Array, second: Array) -> Array:
        """Each patch's cosine, laid out as on the face."""
        return part_scores(first, second)[:PATCHES].reshape(PATCH_GRID)


def unit_parts(templates: Array) -> Array:
    """Templates, or sums of them, as floats with each classifier's part of length one."""
    values = templates.astype(np.float32)
    lengths = np.sqrt(np.add.reduceat(values * values, _STARTS, axis=-1))
    scaled: Array = values / np.repeat(np.maximum(lengths, 1e-6), _SIZES, axis=-1)
    return scaled


def part_scores(first: Array, second: Array) -> Array:
    """The cosine of each patch classifier, then of the joint one, then of the global one."""
    return np.add.reduceat(unit_parts(first) * unit_parts(second), _STARTS, axis=-1)
