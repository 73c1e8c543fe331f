"""The papers' matchers as they were published, beside ours, to show what each departure earns."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.frontal import frontal
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE, View
from facelatch.matching import fixed_point, lgbp, sift
from facelatch.matching.cells import unit
from facelatch.matching.dempster_shafer import combine, discounted_mass, min_max
from facelatch.matching.ensemble import part_scores
from facelatch.matching.matchers import LGBP_FILTERS
from facelatch.matching.projection import PATCHES
from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation.faces import Faces, open_recogniser, view_of
from facelatch_tools.evaluation.rates import equal_error_of, percent
from facelatch_tools.evaluation.table import Table
from facelatch_tools.study import baselines, sets
from facelatch_tools.study.sets import Study

LOCAL, GLOBAL, FUSED = (
    f"{name} SIFT: detected keypoints, no FDA" for name in ("Local", "Global", "Fused")
)
LEC, LGBP = "LEC without the joint FDA", "LGBP: all 256 patterns, no FDA"
#: Each published method, and our matcher that departs from it.
OURS = {LOCAL: "sift_local", GLOBAL: "sift_global", FUSED: "sift_ds", LEC: "lec", LGBP: "lgbp"}
PROTOCOLS = (sets.ORL_FIVE, sets.YALE, sets.NUAA, sets.LONDON)

# Kisku et al. give none of these. At OpenCV's defaults a region has only a handful of keypoints.
_ZOOM, _CONTRAST, _RADIUS, _RELIABILITY = 2, 0.01, 30, 0.8
_CENTRES = sift.region_centres(_ZOOM * STANDARD_POINTS)
_CODES = 256


class Keypoints(NamedTuple):
    #: Of length one, region after region.
    descriptors: Array
    #: Each region's rows of them.
    regions: list[slice]


def beside_ours(study: Study) -> Table:
    rows = {method: [method] for method in OURS}
    for name in PROTOCOLS:
        faces, ours = study.faces(sets.PROTOCOLS[name]), study.tally(name)
        theirs = baselines.tally_of(faces, ours.protocol, _comparisons(faces))
        for method, matcher in OURS.items():
            errors = equal_error_of(theirs, method), equal_error_of(ours, matcher)
            rows[method].append(" / ".join(map(percent, errors)))
    title = "Equal error rate, %: as published / ours"
    return Table(title, ["Published method", *PROTOCOLS], list(rows.values()))


def detected_keypoints(view: View) -> Keypoints:
    side = _ZOOM * STANDARD_SIDE
    grey = cv2.cvtColor(view.aligned(_ZOOM * STANDARD_POINTS, (side, side)), cv2.COLOR_BGR2GRAY)
    points, found = cv2.SIFT.create(contrastThreshold=_CONTRAST).detectAndCompute(
        cv2.equalizeHist(grey), None
    )
    places = np.array([point.pt for point in points]).reshape(-1, 2)
    descriptors = unit(np.asarray(found) if points else np.empty((0, 128)))
    inside = [descriptors[np.hypot(*(places - centre).T) <= _RADIUS] for centre in _CENTRES]
    ends = np.cumsum([0, *map(len, inside)]).tolist()
    return Keypoints(np.concatenate(inside), list(map(slice, ends, ends[1:])))


def sift_scores(first: Keypoints, second: Keypoints) -> tuple[float, float]:
    """Local (eqs. 1-5) and global (eqs. 6-8): 1 less a modified Hausdorff distance."""
    cosines = first.descriptors @ second.descriptors.T
    distances = np.sqrt(np.maximum(2 - 2 * cosines, 0))
    blocks = [distances[pair] for pair in zip(first.regions, second.regions, strict=True)]
    local = [_nearness(block) for block in blocks if block.size]
    if len(local) < sift.MIN_REGIONS:
        return np.nan, np.nan
    return sum(local) / len(local), _nearness(distances)


def all_patterns(codes: Array) -> Array:
    """The histogram of each cell of each map, with a bin for every code."""
    maps, rows, columns = codes.shape
    cells = codes.reshape(maps, rows // lgbp.CELL, lgbp.CELL, columns // lgbp.CELL, lgbp.CELL)
    by_cell = cells.swapaxes(2, 3).reshape(-1, lgbp.CELL**2)
    bins = by_cell + _CODES * np.arange(len(by_cell))[:, None]
    return np.bincount(bins.ravel(), minlength=_CODES * len(by_cell)).astype(np.uint8)


def _nearness(distances: Array) -> float:
    return 1 - float(max(distances.min(axis=0).mean(), distances.min(axis=1).mean()))


def _comparisons(faces: Faces) -> dict[str, baselines.Comparison]:
    recogniser = open_recogniser(faces.bundle)
    filters = fixed_point.load(recogniser.bundle, LGBP_FILTERS, lgbp.maps, "onnx")
    keypoints, codes, templates = [], [], []
    for number, sample in enumerate(faces.samples):
        # A missed face's scores are thrown away, so a blank picture can stand in for it.
        blank = View(np.zeros((STANDARD_SIDE, STANDARD_SIDE, 3), np.uint8), STANDARD_POINTS)
        view = blank if number in faces.missed else view_of(recogniser, sample)
        keypoints.append(detected_keypoints(view))
        codes.append(lgbp.patterns(filters(frontal(view))))
        templates.append(recogniser.ensemble.describe(view))
    patch_weights = np.array(recogniser.calibration.local_weights[:PATCHES])

    @lru_cache(maxsize=256)
    def histograms(number: int) -> Array:
        return all_patterns(codes[number])

    @lru_cache(maxsize=1)
    def both_sift(probe: int, others: tuple[int, ...]) -> Array:
        return np.array([sift_scores(keypoints[probe], keypoints[other]) for other in others]).T

    def fused(probe: int, others: Array) -> Array:
        scores = both_sift(probe, tuple(others))
        masses = (discounted_mass(min_max(row, 0, 1), _RELIABILITY) for row in scores)
        return combine(masses).mass.genuine

    def patches(probe: int, others: Array) -> Array:
        scores = part_scores(templates[probe], np.array([templates[other] for other in others]))
        return np.asarray(scores[:, :PATCHES] @ patch_weights / patch_weights.sum())

    def intersections(probe: int, others: Array) -> Array:
        common = (np.minimum(histograms(probe), histograms(other)) for other in others.tolist())
        totals = [cv2.sumElems(counts.reshape(-1, _CODES))[0] for counts in common]
        return np.asarray(np.divide(totals, codes[probe].size))

    return {
        LOCAL: lambda probe, others: both_sift(probe, tuple(others))[0],
        GLOBAL: lambda probe, others: both_sift(probe, tuple(others))[1],
        FUSED: fused,
        LEC: patches,
        LGBP: intersections,
    }
