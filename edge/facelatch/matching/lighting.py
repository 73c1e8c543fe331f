"""Evens out the light on the frontal face, in integers.

The steps are Tan and Triggs's, but contrast is measured around each pixel and not over the whole
face, so that the detail in a shadow counts as much as that under the lamp.
"""

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching.fixed_point import Constants, Ops, Value, quantised
from facelatch.numeric.arrays import Array

GAMMA, SHADING_SIGMA, CONTRAST_SIGMA = 0.1, 2.0, 4.0
#: What white is after the gamma curve, and the most that a pixel can stand out from its shading.
WHITE, DETAIL_LIMIT = 2047, 255
#: Added to the contrast, so that a flat picture stays flat and its noise small.
QUIET = 6
#: The output's size where the detail equals the contrast, and the most that it can be.
USUAL, PEAK = 20, 127

_SHADING_BITS, _CONTRAST_BITS, _GAIN_BITS = 6, 8, 10


def normalise(ops: Ops, face: Value, constants: Constants) -> Value:
    """Gamma, less the shading, over the contrast."""

    def blurred(image: Value, name: str, bits: int) -> Value:
        across = ops.matmul(image, constants[f"{name}_across"])
        return ops.rescale(ops.matmul(constants[f"{name}_down"], across), 2 * bits)

    bright = ops.lookup(constants["gamma"], face)
    detail = ops.subtract(bright, blurred(bright, "shading", _SHADING_BITS))
    detail = ops.clip(detail, -DETAIL_LIMIT, DETAIL_LIMIT)
    contrast = blurred(ops.absolute(detail), "contrast", _CONTRAST_BITS)
    scaled = ops.multiply(detail, ops.lookup(constants["contrast_gain"], contrast))
    return ops.clip(ops.rescale(scaled, _GAIN_BITS), -PEAK, PEAK)


def design() -> dict[str, Array]:
    curve = np.arange(1, 257) ** GAMMA - 1
    tables = {
        "gamma": WHITE * curve / curve[-1],
        "contrast_gain": 2**_GAIN_BITS * USUAL / (np.arange(DETAIL_LIMIT + 1) + QUIET),
    }
    # The floor lets the whole face count a little, so that smooth skin stays smoother than eyes.
    for name, sigma, bits, floor in (
        ("shading", SHADING_SIGMA, _SHADING_BITS, 0),
        ("contrast", CONTRAST_SIGMA, _CONTRAST_BITS, 1),
    ):
        tables[f"{name}_across"] = _blur(WIDTH, sigma, 2**bits - floor * WIDTH).T + floor
        tables[f"{name}_down"] = _blur(HEIGHT, sigma, 2**bits - floor * HEIGHT) + floor
    return {name: quantised(table) for name, table in tables.items()}


def _blur(length: int, sigma: float, total: int) -> Array:
    """A Gaussian blur as a matrix whose rows all sum to exactly `total`, so flat stays flat."""
    offsets = np.arange(length)[:, None] - np.arange(length)
    weights = np.exp(-(offsets**2) / (2 * sigma**2))
    matrix: Array = np.rint(total * weights / weights.sum(axis=1, keepdims=True))
    matrix += np.diag(total - matrix.sum(axis=1))
    return matrix
