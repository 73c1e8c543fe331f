"""Fits the weights of the SIFT and LGBP matchers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH, frontal
from facelatch.face.view import View
from facelatch.matching import cells, lgbp, sift
from facelatch.matching.fixed_point import quantised
from facelatch.numeric.arrays import Array
from facelatch.numeric.runtime import OnnxModel
from facelatch_tools.graph.onnx_ops import to_onnx
from facelatch_tools.training.fisher import fit_fisher


class Rounds(NamedTuple):
    cell_size: int
    regions: int
    region_size: int
    #: Of the second round.
    shrinkage: float


SIFT = Rounds(cell_size=32, regions=len(sift.REGIONS), region_size=96, shrinkage=0.2)
LGBP = Rounds(cell_size=16, regions=1, region_size=200, shrinkage=0.7)
CELL_SHRINKAGE = 0.2
#: The share of training faces in which a region is so unusual as to be taken for covered.
COVERED_SHARE = 0.005
# One projection serves every keypoint, so a part of the faces gives it rows enough.
_FACES_FOR_SHARED = 4000


def fit_sift(views: Iterable[View], people: Array) -> dict[str, Array]:
    """The weights of `Sift`, from faces and the number of each one's person."""
    descriptors = np.array([sift.keypoints(view).descriptors for view in views])
    mean_face = quantised(descriptors.mean(axis=0, dtype=np.float64), np.uint8)
    typicality = [sift.typicality(face, mean_face) for face in descriptors]
    some = np.argsort(people, kind="stable")[:_FACES_FOR_SHARED]
    centred = descriptors[some].astype(np.int16) - mean_face
    # A class is one keypoint of one person.
    classes = people[some, None] * sift.KEYPOINTS + np.arange(sift.KEYPOINTS)
    shared = fit_fisher(centred.reshape(-1, 128), classes.ravel(), 32, 0.1)
    by_keypoint = descriptors.reshape(len(descriptors), sift.KEYPOINTS, -1)
    return _fit_rounds(by_keypoint, people, SIFT) | {
        "mean_face": mean_face,
        "least_typicality": np.quantile(typicality, COVERED_SHARE, axis=0).astype(np.float32),
        "shared_directions": shared.in_integers()[0],
    }


def fit_lgbp(views: Iterable[View], people: Array) -> dict[str, Array]:
    """The weights of `Lgbp`, from faces and the number of each one's person."""
    filters = OnnxModel(to_onnx(lgbp.maps, lgbp.design(), (HEIGHT, WIDTH)))
    rows = (lgbp.features(filters(frontal(view))[0]) for view in views)
    # Straight into one array: a list of them first would double the memory.
    features = np.fromiter(rows, (np.uint8, (lgbp.CELLS, lgbp.CELL_SIZE)), len(people))
    return _fit_rounds(features, people, LGBP)


def _fit_rounds(features: Array, people: Array, rounds: Rounds) -> dict[str, Array]:
    weights, projected = _fit_round("cell", features, people, rounds.cell_size, CELL_SHRINKAGE)
    by_region = projected.reshape(len(features), rounds.regions, -1)
    return (
        weights | _fit_round("region", by_region, people, rounds.region_size, rounds.shrinkage)[0]
    )


def _fit_round(
    name: str, features: Array, people: Array, size: int, shrinkage: float
) -> tuple[dict[str, Array], Array]:
    """The weights for `cells.project`, and what it makes of `features` with them."""
    size = min(size, len(np.unique(people)) - 1)
    directions, offsets, projected = [], [], []
    for part in features.swapaxes(0, 1):
        matrix, offset = fit_fisher(part, people, size, shrinkage).in_integers()
        directions.append(matrix.T)
        offsets.append(offset)
        projected.append(cells.to_length(part.astype(np.float32) @ matrix - offset))
    weights = {f"{name}_directions": np.array(directions), f"{name}_offsets": np.array(offsets)}
    return weights, np.stack(projected, axis=1)
