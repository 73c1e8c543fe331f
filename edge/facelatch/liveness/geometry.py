"""Where a face in the first camera's picture must lie in the second's, learnt from one face.

A nearer face is larger, and lies further along one line in the other picture. So the offset
between the pictures gives its distance, which must agree with its size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facelatch.errors import FacelatchError
from facelatch.face.landmarks import Face
from facelatch.face.view import similarity
from facelatch.numeric.arrays import Array

#: How large a real head may be, as a share of the installer's. A child's is about 0.8.
_HEAD_SIZES = (0.7, 1.35)
#: How far a face may lie off its line, in face sizes.
_MOST_OFF_LINE = 0.35
#: The least spacing of the cameras, in face sizes of about 5.3 cm, and the most slope between them.
_LEAST_SPACING, _MOST_SLOPE = 0.6, 0.6
#: Holds the terms for place near 0 unless the sightings call for them.
_STIFFNESS = np.array([0, 0, 1e-4, 1e-4, 1e-5, 1e-5, 1e-5])


class Place(NamedTuple):
    """A face's centre from the picture's middle, and its radius, in widths of the picture."""

    x: float
    y: float
    size: float

    @classmethod
    def of(cls, face: Face) -> "Place":
        height, width = face.image.shape[:2]
        centre = face.mesh.mean(axis=0)
        # With depth, so that a turn does not change it.
        radius = np.sqrt(((face.mesh - centre) ** 2).sum(axis=1).mean())
        x, y = centre[:2] - (width / 2, height / 2)
        return cls(float(x / width), float(y / width), float(radius / width))

    @property
    def terms(self) -> Array:
        x, y, size = self
        return np.array([1, size, x, y, x * x, x * y, y * y])


class Sighting(NamedTuple):
    """One face in both cameras."""

    first: Place
    second: Place
    #: The rotation and zoom from the first picture to the second, as a complex number.
    turn: complex

    @classmethod
    def of(cls, first: Face, second: Face) -> "Sighting":
        matrix = similarity(*(face.mesh[:, :2] / face.image.shape[1] for face in (first, second)))
        return cls(Place.of(first), Place.of(second), complex(*matrix[:, 0]))


class Geometry(NamedTuple):
    #: What each of a place's terms adds to x, and to y, in the second picture.
    x: list[float]
    y: list[float]

    @classmethod
    def learn(cls, sightings: Sequence[Sighting]) -> "Geometry":
        """From one person, near and far. Raises `FacelatchError` if the pair could not work."""
        turn = np.mean([sighting.turn for sighting in sightings])
        terms = np.array([sighting.first.terms for sighting in sightings])
        places = np.array([complex(*sighting.second[:2]) for sighting in sightings])
        expected = np.array([0, 0, turn, turn * 1j, 0, 0, 0])
        squares = terms.T @ terms + np.diag(_STIFFNESS)
        fit = expected + np.linalg.solve(squares, terms.T @ (places - terms @ expected))
        geometry, spacing = cls(fit.real.tolist(), fit.imag.tolist()), fit[1] / turn
        if sum(map(geometry.explains, sightings)) < 0.9 * len(sightings):
            raise FacelatchError("The two pictures do not move together; fix both cameras firmly")
        if abs(spacing) < _LEAST_SPACING:
            raise FacelatchError("The cameras are too close together; set them 6 to 15 cm apart")
        if abs(spacing.imag) > _MOST_SLOPE * abs(spacing.real):
            raise FacelatchError("One camera is above the other; mount them side by side")
        return geometry

    def explains(self, sighting: Sighting) -> bool:
        """Whether the face lies on its line, at a distance that suits its size."""
        first, second, _ = sighting
        fit = np.array(self.x) + 1j * np.array(self.y)
        miss = (complex(second.x, second.y) - fit @ first.terms) / (fit[1] * first.size)
        off_line = abs(miss.imag * fit[1]) * first.size / second.size
        # A head that is smaller than the installer's is nearer than its size suggests.
        nearness = 1 + miss.real
        suits = nearness * _HEAD_SIZES[0] <= 1 <= nearness * _HEAD_SIZES[1]
        return bool(suits and off_line <= _MOST_OFF_LINE)

    def allows(self, relief: float) -> bool:
        """Whether the nose stands out towards the cameras: it moves as a nearer face does."""
        return relief * self.x[1] > 0
