"""Whether two pictures of a face show a solid head, or a sheet seen from two sides.

However paper is bent, it stays straight along one direction. So the shifts between the pictures
are fitted with every such sheet, and what no sheet explains must have the shape of a head.
"""

from typing import NamedTuple

import numpy as np

from facelatch.face.landmarks import Face
from facelatch.liveness.parallax import CELL, HEIGHT, WIDTH, Reference
from facelatch.numeric.arrays import Array

#: Sheets are tried in this many directions, each free to bend along this many lines.
_DIRECTIONS, _BENDS = 12, 9
#: What a relief's shape, likeness and share must reach before its angle is believed.
LEAST_SHAPE, LEAST_LIKENESS, _LEAST_SHARE = 0.33, 0.8, 0.22
#: The least angle that counts as solid. Cameras 6 cm apart see a head at 0.9 m under 0.067.
SOLID = 0.035

#: The middle of each cell from the middle of the patch, in half its height.
_ROWS, _COLUMNS = (np.indices((HEIGHT // CELL, WIDTH // CELL)).reshape(2, -1) + 0.5) * CELL
_X, _Y = (2 * _COLUMNS - WIDTH) / HEIGHT, (2 * _ROWS - HEIGHT) / HEIGHT
_PLANE = np.column_stack([np.ones_like(_X), _X, _Y])


class Relief(NamedTuple):
    #: The angle in radians between the two views of a head that would give these shifts,
    #: positive if the nose moved to the picture's right. It is near 0 for any sheet.
    angle: float
    #: The correlation of the shifts with a head's depth, once the best sheet is taken from both.
    shape: float
    #: The correlation of the two pictures once the shifts are undone.
    likeness: float
    #: The share of the face's whole bulge that a head at this angle accounts for. A deep fold
    #: leaves errors that may look like a nose, but they are small beside the fold itself.
    share: float

    @property
    def shown(self) -> float:
        """`angle`, or 0 if the shifts lack a head's shape or could not be followed."""
        shaped = self.shape >= LEAST_SHAPE and self.share >= _LEAST_SHARE
        return self.angle if shaped and self.likeness >= LEAST_LIKENESS else 0.0


def relief(reference: Reference, other: Face) -> Relief:
    shifts, weights, likeness = reference.parallax(other)
    weights = weights / weights.mean()
    *_, errors = _fit(shifts, reference.heights, weights)
    # Glasses and glints shift unlike the skin, so the cells that fit worst count for less.
    usual = np.median(errors[weights > 1e-3]) + 1e-6
    weights = weights / (1 + (errors / usual / 2) ** 2)
    angles, shapes, _ = _fit(shifts, reference.heights, weights)
    side = np.sign(angles.mean())
    angle = side * max((side * angles).min(), 0)
    share = abs(angle) * _bulge(reference.heights, weights) / _bulge(shifts, weights)
    return Relief(float(angle), float((side * shapes).min()), likeness, float(share))


def _bulge(values: Array, weights: Array) -> float:
    """How far the values stray from the best plane."""
    scale = np.sqrt(weights)
    plane, scaled = _PLANE * scale[:, None], values * scale
    rest = scaled - plane @ np.linalg.solve(plane.T @ plane, plane.T @ scaled)
    return float(np.linalg.norm(rest)) + 1e-9


def _fit(shifts: Array, heights: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The angle and shape beside each direction of sheet, and each cell's error in the best fit."""
    scale = np.sqrt(weights)[:, None]
    sheets, values = _SHEETS * scale, np.column_stack([shifts, heights]) * scale
    transposed = sheets.transpose(0, 2, 1)
    squares = transposed @ sheets + 1e-4 * np.eye(sheets.shape[2])
    unexplained = values - sheets @ np.linalg.solve(squares, transposed @ values)
    seen, head = unexplained[..., 0], unexplained[..., 1]
    shared = (seen * head).sum(axis=1)
    angles = shared / (head**2).sum(axis=1)
    shapes = shared / np.sqrt((head**2).sum(axis=1) * (seen**2).sum(axis=1) + 1e-12)
    errors = seen - angles[:, None] * head
    return angles, shapes, np.abs(errors[(errors**2).sum(axis=1).argmin()])


def _sheet_terms(direction: float) -> Array:
    """For each cell, terms whose sums give the shifts of any sheet that is straight that way."""
    cos, sin = np.cos(direction), np.sin(direction)
    across, along = _X * cos + _Y * sin, _Y * cos - _X * sin
    reach = min(0.62 * abs(cos) + 0.9 * abs(sin), 0.95)  # To the edge of the face.
    lines = np.linspace(-reach, reach, _BENDS)
    strips = np.column_stack([np.interp(across, lines, peak) for peak in np.eye(_BENDS)])
    # The upright sheet may also bulge from top to bottom, so that a ball gains nothing.
    bulge = along**2 * (direction == 0)
    return np.column_stack([strips, strips * along[:, None], bulge])


_SHEETS = np.array([_sheet_terms(np.pi * step / _DIRECTIONS) for step in range(_DIRECTIONS)])
