"""Measures how far each part of a face has shifted sideways between two pictures of it.

The face mesh only lays one picture roughly over the other. It cannot give the shifts itself:
shown a folded print at a slant, it draws the solid head that it expects.
"""

from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.face.view import STANDARD_POINTS, similarity, transform, warp
from facelatch.numeric.arrays import Array, Image

#: The patch that is compared runs from the brows to the chin, with the eyes 42 pixels apart.
WIDTH, HEIGHT = SIZE = (72, 96)
_POINTS = 1.2 * STANDARD_POINTS - [31, 38]
#: Shifts are given for square cells of this many pixels a side.
CELL = 4
_CELLS = (WIDTH // CELL, HEIGHT // CELL)
_ROWS, _COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)
#: From coarse to fine: the blur, the window that shares one shift (both in pixels), and rounds.
_LEVELS = ((3.0, 21, 2), (1.5, 13, 3), (0.8, 9, 2))
#: Stops a window with no edges from shifting by its noise.
_DAMPING = 0.002
#: The search starts half-way between a sheet and the head that the mesh draws, to favour neither.
_STARTING_DEPTH = 0.5


class Parallax(NamedTuple):
    #: Each cell's shift to the right, in the patch's pixels.
    shifts: Array
    #: How far each cell can be trusted: it needs upright edges that look alike in both pictures.
    weights: Array
    #: The correlation of the two pictures once the shifts are undone.
    likeness: float


class _Level:
    """The reference picture at one blur, with what every round of matching needs of it."""

    def __init__(self, grey: Array, inside: Array, blur: float, window: int, rounds: int) -> None:
        self.blur, self.rounds, self._window = blur, rounds, (window, window)
        self.detail = _detail(grey, blur)
        self.across = inside * cv2.Sobel(self.detail, cv2.CV_32F, 1, 0, scale=1 / 8)
        self._down = inside * cv2.Sobel(self.detail, cv2.CV_32F, 0, 1, scale=1 / 8)
        xx = self._pooled(self.across**2) + _DAMPING
        yy = self._pooled(self._down**2) + _DAMPING
        xy = self._pooled(self.across * self._down)
        self._inverse = np.array([yy, -xy, xx]) / (xx * yy - xy**2)

    def improved(self, detail: Array, right: Array, down: Array) -> tuple[Array, Array]:
        """For each window, the one shift that suits all its pixels best."""
        difference = self.detail - _shifted_back(detail, right, down)
        change = difference + self.across * right + self._down * down
        along_x = self._pooled(self.across * change + _DAMPING * right)
        along_y = self._pooled(self._down * change + _DAMPING * down)
        xx, xy, yy = self._inverse
        return xx * along_x + xy * along_y, xy * along_x + yy * along_y

    def _pooled(self, values: Array) -> Array:
        return cv2.blur(cv2.blur(values, self._window), (5, 5))


class Reference:
    """A face with which other pictures of it are compared, by Lucas and Kanade's method."""

    def __init__(self, face: Face) -> None:
        matrix = similarity(face.points, _POINTS)
        places = transform(face.mesh[:, :2], matrix)
        self._places, self._inside = places, _inside(places)
        grey = _log_grey(warp(face.image, matrix, SIZE))
        self._levels = [_Level(grey, self._inside, *level) for level in _LEVELS]
        self._edges = self._levels[-1].across ** 2
        self._cell_edges = _cell_means(self._edges) + 1e-9

        heights = -face.mesh[:, 2] * np.hypot(*matrix[0, :2])
        height_map = _spread(places, heights)
        #: How far each cell of a head stands out towards the camera, in the patch's pixels.
        self.heights = _cell_means(self._edges * height_map) / self._cell_edges

        self._in_patch = (np.abs(2 * places - SIZE) < SIZE).all(axis=1)
        self._mesh_terms = np.column_stack([_smooth_terms(*places.T), heights])[self._in_patch]
        self._pixel_terms = np.column_stack([_PIXEL_TERMS, height_map.ravel()])

    def parallax(self, other: Face) -> Parallax:
        matrix = similarity(other.mesh[:, :2], self._places)
        grey = _log_grey(warp(other.image, matrix, SIZE))
        right, down = self._rough_shifts(transform(other.mesh[:, :2], matrix))
        for level in self._levels:
            detail = _detail(grey, level.blur)
            for _ in range(level.rounds):
                right, down = level.improved(detail, right, down)
        first = self._inside * level.detail
        second = self._inside * _shifted_back(detail, right, down)
        # One last step, cell by cell, undoes the windows' blurring of a fold or a nose.
        shifts = _cell_means(level.across * (first - second) + self._edges * right)
        mismatch = _cell_means(cv2.blur((first - second) ** 2, (5, 5)))
        usual = np.median(mismatch[self._cell_edges > 1e-6]) + 1e-3
        weights = self._cell_edges / (mismatch + usual)
        # Blurred, so that the noise of a dim picture does not count as unlikeness.
        first, second = (cv2.GaussianBlur(one, (0, 0), 1.2) for one in (first, second))
        likeness = (first * second).sum() / (cv2.norm(first) * cv2.norm(second) + 1e-6)
        return Parallax(shifts / self._cell_edges, weights, float(likeness))

    def _rough_shifts(self, mesh: Array) -> tuple[Array, Array]:
        moves, terms = (mesh - self._places)[self._in_patch], self._mesh_terms
        by_height = _STARTING_DEPTH * _least_squares(terms, moves)[-1:]
        smooth = _least_squares(terms[:, :-1], moves - terms[:, -1:] @ by_height)
        fit = np.vstack([smooth, by_height]).astype(np.float32)
        right, down = (fit.T @ self._pixel_terms.T).reshape(2, HEIGHT, WIDTH)
        return right, down


def _least_squares(terms: Array, values: Array) -> Array:
    return np.linalg.solve(terms.T @ terms, terms.T @ values)


def _smooth_terms(x: Array, y: Array) -> Array:
    x, y = x / WIDTH - 0.5, y / HEIGHT - 0.5
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


_PIXEL_TERMS = _smooth_terms(_COLUMNS.ravel(), _ROWS.ravel())


def _log_grey(picture: Image) -> Array:
    grey: Array = np.log(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32) + 10)
    return grey


def _detail(grey: Array, blur: float) -> Array:
    """Edges at even contrast, so that shading, skin colour and glints count for little."""
    fine = cv2.GaussianBlur(grey, (0, 0), blur)
    band = fine - cv2.GaussianBlur(fine, (0, 0), 1.5 * max(blur, 1))
    power = cv2.blur(band * band, (11, 11))
    detail: Array = band / np.sqrt(power + 0.2 * cv2.mean(power)[0] + 1e-9)
    return detail


def _inside(places: Array) -> Array:
    """1 on the face and 0 near its outline, where the background would pass for depth."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(places.round().astype(np.int32)), (1,))
    return cv2.erode(mask, np.ones((7, 13), np.uint8), borderValue=(0,)).astype(np.float32)


def _shifted_back(picture: Array, right: Array, down: Array) -> Array:
    x, y = _COLUMNS + right, _ROWS + down
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _cell_means(values: Array) -> Array:
    return cv2.resize(values, _CELLS, interpolation=cv2.INTER_AREA).ravel().astype(np.float64)


def _spread(places: Array, values: Array) -> Array:
    """A smooth map through values known at scattered places."""
    across, down = (
        np.exp(-np.minimum((along[:, None] - np.arange(length)) ** 2 / 12, 25), dtype=np.float32)
        for along, length in zip(places.T, SIZE, strict=True)
    )
    spread: Array = (down.T * values.astype(np.float32)) @ across / (down.T @ across)
    return spread
