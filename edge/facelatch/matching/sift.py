"""SIFT matching of the eyes, nose and mouth, apart and together (Kisku et al., section 3).

Keypoints stand upright on a grid in each circular region: a detector finds too few on a face, and
never the same ones twice. Distances are taken after FDA, which the paper does not use.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.frontal import HEAD_POINTS, frontal
from facelatch.face.view import EYES, MOUTH, NOSE, View
from facelatch.matching import cells, lighting
from facelatch.matching.cells import Description, RegionGallery
from facelatch.numeric.arrays import Array, Image

REGIONS = ("left eye", "right eye", "nose", "mouth")
#: With fewer regions seen in both faces than this, there is no score.
MIN_REGIONS = 2
#: Lengths are in pixels of the frontal face at this zoom, where the eyes are 64 apart.
ZOOM = 2
RADIUS, SPACING, KEYPOINT_SIZE = 30, 13, 3.6


def region_centres(points: Array) -> Array:
    return np.array([*points[EYES], points[NOSE], points[MOUTH].mean(axis=0)])


_STEPS = SPACING * np.arange(-(RADIUS // SPACING), RADIUS // SPACING + 1)
#: Where a region's keypoints are, from its centre.
GRID = np.array([(x, y) for y in _STEPS for x in _STEPS if np.hypot(x, y) <= RADIUS])
CENTRES = region_centres(ZOOM * (HEAD_POINTS[:, :2] + 0.5) - 0.5)
PLACES = CENTRES[:, None] + GRID
KEYPOINTS = len(REGIONS) * len(GRID)

_CORE = np.hypot(*GRID.T) < 1.5 * SPACING
_CORE_PIXELS = (33, 21)
# A region's core with under this share of the whole face's contrast is blank.
_LEAST_CONTRAST = 0.08
_VIEWS_AT_ONCE = 32
_GAMMA = np.arange(1, 257, dtype=np.float32) ** lighting.GAMMA
_SHADING_SIGMA, _WHOLE_FACE_SHARE = 3, 0.3


class Keypoints(NamedTuple):
    """What SIFT sees of a face before any training."""

    #: Regions x keypoints x 128 bytes.
    descriptors: Array
    #: For each region, whether it is inside the picture and not blank.
    seen: Array


def keypoints(view: View) -> Keypoints:
    face = _GAMMA.take(frontal(view, ZOOM))
    upright = [cv2.KeyPoint(x, y, KEYPOINT_SIZE, 0) for x, y in PLACES.reshape(-1, 2).tolist()]
    found = np.asarray(cv2.SIFT.create().compute(_without_shading(face), upright)[1])
    # RootSIFT: square roots of the shares, so that one strong edge cannot rule a distance.
    roots = np.sqrt(found / np.maximum(found.sum(axis=1, keepdims=True), 1))
    descriptors = np.minimum(512 * roots + 0.5, 255).astype(np.uint8).reshape(len(REGIONS), -1, 128)
    cores = np.array([cv2.getRectSubPix(face, _CORE_PIXELS, place) for place in CENTRES.tolist()])
    lively = cores.std(axis=(1, 2)) > _LEAST_CONTRAST * face.std() + 1e-4
    centres = region_centres(view.points)
    inside = ((centres >= 0) & (centres < view.image.shape[1::-1])).all(axis=1)
    return Keypoints(descriptors, inside & lively)


def _without_shading(face: Array) -> Image:
    """The steps of `lighting`, with a narrower blur, since SIFT lives on the finest detail."""
    detail = face - cv2.GaussianBlur(face, (0, 0), _SHADING_SIGMA)
    sizes = abs(detail)
    nearby = cv2.GaussianBlur(sizes, (0, 0), ZOOM * lighting.CONTRAST_SIGMA)
    contrast = nearby + _WHOLE_FACE_SHARE * (sizes.mean() - nearby)
    limited: Array = 128 + 127 * np.tanh(detail / (5 * contrast + 5e-4))
    return limited.astype(np.uint8)


def typicality(descriptors: Array, mean_face: Array) -> Array:
    """For each region, the correlation of its core with the mean face's. A cover brings it down."""
    cores = np.stack([descriptors[:, _CORE], mean_face[:, _CORE]]).astype(np.float32)
    ours, usual = cores - cores.mean(axis=-1, keepdims=True)
    spread = np.sqrt((ours * ours).sum(axis=(1, 2)) * (usual * usual).sum(axis=(1, 2)))
    correlation: Array = (ours * usual).sum(axis=(1, 2)) / (spread + 1)
    return correlation


class Sift:
    """Describes faces with the weights that training fitted. Missing regions are all zeros."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._shared = weights["shared_directions"].astype(np.float32)

    def describe(self, view: View) -> dict[str, Array]:
        found, weights = keypoints(view), self._weights
        typical = typicality(found.descriptors, weights["mean_face"]) >= weights["least_typicality"]
        seen = (found.seen & typical)[:, None]
        centred = found.descriptors.astype(np.float32) - weights["mean_face"]
        return {
            "sift_regions": cells.reduce(found.descriptors, weights) * seen,
            "sift_keypoints": cells.to_length(centred @ self._shared) * seen[:, None],
        }


def seen_regions(description: Description) -> Array:
    return np.asarray(description["sift_regions"].any(axis=1))


class SiftGallery:
    """Scores a probe against everyone: 1 for the same picture, and NaN for no evidence."""

    def __init__(self, people: Iterable[Sequence[Description]]) -> None:
        people = list(people)
        self._regions = RegionGallery([[view["sift_regions"] for view in own] for own in people])
        views = [view for own in people for view in own]
        self._keypoints = np.stack([view["sift_keypoints"] for view in views])
        self._seen = self._keypoints.any(axis=(2, 3))

    def scores(self, probe: Description) -> dict[str, Array]:
        seen = seen_regions(probe)
        shared = self._seen & seen
        enough = np.where(shared.sum(axis=1) >= MIN_REGIONS, 0, np.nan)
        # Eqs. 1-5. A missing region adds nothing, just as a stranger's does on average.
        views, means = (
            _nearness(cosines).mean(axis=0)
            for cosines in self._regions.cosines(probe["sift_regions"])
        )
        # Eqs. 6-8, over the regions that both faces show.
        nearest = self._nearest(probe["sift_keypoints"][seen])
        together = (nearest * shared).sum(axis=1) / np.maximum(shared.sum(axis=1), 1)
        return {
            "sift_local": self._regions.by_person(views + enough, means),
            "sift_global": np.fmax.reduceat(together + enough, self._regions.starts),
        }

    def _nearest(self, probe: Array) -> Array:
        """Views x regions: the mean nearness of the keypoints there to their nearest in `probe`."""
        size = probe.shape[-1]
        rows = probe.reshape(-1, size).astype(np.float32) / cells.LENGTH**2
        best = []
        for start in range(0, len(self._keypoints), _VIEWS_AT_ONCE):
            block = self._keypoints[start : start + _VIEWS_AT_ONCE].reshape(-1, size)
            best.append((rows @ block.astype(np.float32).T).max(axis=0, initial=-1))
        nearness = _nearness(np.concatenate(best))
        return np.asarray(nearness.reshape(*self._seen.shape, -1).mean(axis=2))


def nearest_keypoints(probe: Description, enrolled: Description) -> tuple[Array, Array]:
    """For each enrolled keypoint, the index of the probe's nearest and the cosine between them."""
    ours, theirs = (
        side["sift_keypoints"].reshape(KEYPOINTS, -1) / cells.LENGTH for side in (enrolled, probe)
    )
    cosines = ours @ theirs.T
    return cosines.argmax(axis=1), cosines.max(axis=1)


def _nearness(cosines: Array) -> Array:
    """1 less the distance between two unit vectors, in units of that between unrelated ones."""
    nearness: Array = 1 - np.sqrt(np.maximum(1 - cosines, 0))
    return nearness
