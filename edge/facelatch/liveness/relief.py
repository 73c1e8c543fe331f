"""Whether a face that turned has relief, judged from its pixels.

The mesh cannot say: shown a folded print at a slant, it draws the solid head that it expects.
But however a sheet is bent about its upright, each column of it stays a straight line, whereas
on a head the nose and lips swing out of line with the eyes and chin, by their depth.
"""

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.face.view import STANDARD_POINTS, similarity, transform, warp
from facelatch.numeric.arrays import Array, Image

_WIDTH, _HEIGHT = _SIZE = (56, 80)
_POINTS = STANDARD_POINTS - [28, 30]
#: Brows to chin, and pupil to pupil: what stays in sight during a turn.
_MIDDLE = np.s_[2:79, 12:44]
_ROWS, _COLUMNS = np.indices((_HEIGHT, _WIDTH), np.float32)
#: At a steep slant the flow loses its way, and its errors can add up to a turn by chance. So it
#: must have the head's shape, and take the one picture onto the other, by these correlations.
_LEAST_SHAPE, _LEAST_LIKENESS = 0.45, 0.8


def relief(facing: Face, turned: Face) -> float:
    """The sine of the turn that the pixels bear out, positive to the picture's right.

    For a flat, curved or folded picture it is near 0 at any slant. It is exactly 0 where the
    pixels could not be followed.
    """
    matrix = similarity(facing.points, _POINTS)
    places = transform(facing.mesh[:, :2], matrix)
    before = _detail(warp(facing.image, matrix, _SIZE))
    after = _detail(_laid_over(turned, places))
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    tracker.setFinestScale(0)
    tracker.setVariationalRefinementIterations(0)  # It would smooth the nose away.
    flow = tracker.calc(before, after, np.zeros((_HEIGHT, _WIDTH, 2), np.float32))
    shift = flow[..., 0]
    nearness = _spread(places, -facing.mesh[:, 2] * np.hypot(*matrix[0, :2]))
    # A sideways shift can only be seen at upright edges.
    edges = cv2.GaussianBlur(np.abs(cv2.Sobel(before, cv2.CV_32F, 1, 0)), (0, 0), 1.5)
    weights = edges[_MIDDLE] + 1
    seen, solid = (_out_of_line(values[_MIDDLE], weights) for values in (shift, nearness))
    shared, of_seen, of_solid = ((weights * x).sum() for x in (seen * solid, seen**2, solid**2))
    followed = _sampled(after, _COLUMNS + shift, _ROWS + flow[..., 1])
    likeness = cv2.matchTemplate(before[_MIDDLE], followed[_MIDDLE], cv2.TM_CCOEFF_NORMED).item()
    shaped = abs(shared) > _LEAST_SHAPE * np.sqrt(of_seen * of_solid)
    return float(shared / of_solid) if shaped and likeness >= _LEAST_LIKENESS else 0.0


def _laid_over(face: Face, places: Array) -> Image:
    """The face, moved towards `places` by no more than the bending of a sheet could move it."""
    matrix = similarity(face.mesh[:, :2], places)
    inner = (np.abs(2 * places - _SIZE) < _SIZE).all(axis=1)
    targets = transform(face.mesh[inner, :2], matrix)
    fit = np.linalg.lstsq(_sheet_terms(*places[inner].T), targets, rcond=None)[0]
    sources = (_sheet_terms(_COLUMNS, _ROWS) @ fit).astype(np.float32)
    return _sampled(warp(face.image, matrix, _SIZE), sources[..., 0], sources[..., 1])


def _sampled(picture: Image, x: Array, y: Array) -> Image:
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _sheet_terms(x: Array, y: Array) -> Array:
    return np.stack([np.ones_like(x), x, y, x * x], axis=-1)


def _detail(picture: Image) -> Image:
    """Grey, with the shading taken out: that changes as a head turns."""
    grey = np.log(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32) + 10)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 5)
    levels: Image = np.clip(128 + 40 * detail / (detail[_MIDDLE].std() + 1e-6), 0, 255)
    return levels.astype(np.uint8)


def _spread(places: Array, values: Array) -> Array:
    """A smooth map through values known at scattered places."""
    across, down = (
        np.exp(-np.minimum((along[:, None] - np.arange(length)) ** 2 / 12, 25))
        for along, length in zip(places.T, _SIZE, strict=True)
    )
    spread: Array = (down.T * values) @ across / (down.T @ across)
    return spread


def _out_of_line(values: Array, weights: Array) -> Array:
    """What is left of each column after its best straight line."""
    rows = _ROWS[_MIDDLE] - np.average(_ROWS[_MIDDLE], axis=0, weights=weights)
    slope = (weights * rows * values).sum(axis=0) / (weights * rows**2).sum(axis=0)
    rest: Array = values - np.average(values, axis=0, weights=weights) - slope * rows
    return rest
