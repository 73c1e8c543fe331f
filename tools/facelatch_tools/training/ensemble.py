"""Fits the ensemble's Fisher projections on the door's own integer features, and quantises them."""

from collections.abc import Iterable

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH, frontal
from facelatch.face.view import View
from facelatch.matching import fourier, lighting, projection
from facelatch.matching.fixed_point import INTEGERS, Constants, Ops, Value
from facelatch.numeric.arrays import Array
from facelatch.numeric.runtime import OnnxModel
from facelatch_tools.graph.onnx_ops import to_onnx
from facelatch_tools.training.fisher import Fisher, fit_fisher

_SHRINKAGE = {"patch": 0.15, "joint": 0.4, "global": 0.03}
# Outputs are shifted to about this spread, which leaves room for six times as much.
_OUTPUT_SPREAD = 30


def fit_ensemble(views: Iterable[View], people: Array) -> dict[str, Array]:
    """The trained constants of `projection.template`."""
    features = extract(views, len(people))
    return fit_projections(features, people)[0]


def extract(views: Iterable[View], count: int) -> dict[str, Array]:
    """The features of the patch and global classifiers: faces x classifiers x features."""
    model = OnnxModel(to_onnx(_features, projection.design(), (HEIGHT, WIDTH)))
    width = len(model(np.zeros((HEIGHT, WIDTH), np.uint8))[0])
    rows = np.fromiter((model(frontal(view))[0] for view in views), (np.uint8, width), count)
    whole, patches = np.split(rows, [fourier.COEFFICIENTS], axis=1)
    return {"global": whole[:, None], "patch": patches.reshape(count, projection.PATCHES, -1)}


def fit_projections(
    features: dict[str, Array], people: Array
) -> tuple[dict[str, Array], dict[str, list[Fisher]]]:
    """The quantised projections, and the exact ones that they come from."""
    weights: dict[str, Array] = {}
    exact: dict[str, list[Fisher]] = {}

    def fit(name: str, rows: Array, size: int) -> None:
        parts = rows.swapaxes(0, 1)
        exact[name] = [fit_fisher(part, people, size, _SHRINKAGE[name]) for part in parts]
        weights.update(_quantise(name, exact[name], parts))

    fit("global", features["global"], projection.GLOBAL_SIZE)
    fit("patch", features["patch"], projection.PATCH_SIZE)
    constants = projection.design() | weights
    outputs = (
        projection.project(INTEGERS, face[:, None], constants, "patch")
        for face in features["patch"]
    )
    joint = np.array([projection.joint_features(INTEGERS, o).astype(np.uint8) for o in outputs])
    fit("joint", joint, projection.JOINT_SIZE)
    return weights, exact


def _features(ops: Ops, face: Value, constants: Constants) -> Value:
    image = lighting.normalise(ops, face, constants)
    kinds = (projection.global_features, projection.patch_features)
    return ops.concatenate([ops.reshape(kind(ops, image, constants), (-1,)) for kind in kinds])


def _quantise(name: str, fishers: list[Fisher], parts: Array) -> dict[str, Array]:
    matrices, offsets = map(np.array, zip(*(f.in_integers() for f in fishers), strict=True))
    spreads = [f.scale * f.project(part[::8]).std() for f, part in zip(fishers, parts, strict=True)]
    shift = max(round(float(np.log2(np.median(spreads) / _OUTPUT_SPREAD))), 1)
    # A lone matrix has no leading axis, which lets ONNX Runtime pack it once.
    lone = len(fishers) == 1
    return {
        f"{name}_directions": matrices[0] if lone else matrices,
        f"{name}_offset": offsets if lone else offsets[:, None],
        f"{name}_shift": np.array(shift),
    }
