"""What SIFT and LGBP share: a face as cells of features, reduced by two rounds of FDA.

Each cell is projected by itself, then the cells of each region together. All in integers.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from facelatch.numeric.arrays import Array

#: The length of every projected vector, so that its parts fit a signed byte.
LENGTH = 127

Description = Mapping[str, Array]


def project(features: Array, weights: Mapping[str, Array], name: str) -> Array:
    """Each row of `features` through its own matrix, less the mean face's, at `LENGTH`."""
    matrices = weights[f"{name}_directions"]
    rows = features.reshape(len(matrices), -1)
    projected = np.einsum("rkd,rd->rk", matrices, rows, dtype=np.int32)
    return to_length(projected - weights[f"{name}_offsets"])


def reduce(cells: Array, weights: Mapping[str, Array]) -> Array:
    """One vector for each region."""
    return project(project(cells, weights, "cell"), weights, "region")


def to_length(vectors: Array) -> Array:
    """Integer vectors scaled to `LENGTH`, as bytes. Zero stays zero."""
    wide = vectors.astype(np.int64)
    # A square root is rounded alike on every machine.
    lengths = np.sqrt((wide * wide).sum(axis=-1, keepdims=True)).astype(np.int64) + 1
    scaled: Array = (2 * LENGTH * wide + lengths) // (2 * lengths)
    return scaled.astype(np.int8)


class RegionGallery:
    """People's region vectors, views x regions x size for each. A zero vector is a missing one."""

    def __init__(self, people: Iterable[Sequence[Array]]) -> None:
        stacks = [np.stack(views) for views in people]
        self.starts = np.cumsum([0, *map(len, stacks)])[:-1]
        views = unit(np.concatenate(stacks))
        means = unit(np.add.reduceat(views, self.starts))
        self.has_evidence = means.any(axis=(1, 2))
        self._views, self._means = (np.ascontiguousarray(v.swapaxes(0, 1)) for v in (views, means))

    def cosines(self, probe: Array) -> tuple[Array, Array]:
        """Regions x views, and regions x people for their mean views. Zero where one is missing."""
        column = unit(probe)[:, :, None]
        return (self._views @ column)[:, :, 0], (self._means @ column)[:, :, 0]

    def by_person(self, of_views: Array, of_means: Array) -> Array:
        """Halfway between the mean view, which is steadier, and the best, which keeps each look."""
        blended: Array = (np.fmax.reduceat(of_views, self.starts) + of_means) / 2
        return blended


def unit(vectors: Array) -> Array:
    """Vectors as floats of length one. Zero stays zero."""
    real = vectors.astype(np.float32)
    scaled: Array = real / np.maximum(np.linalg.norm(real, axis=-1, keepdims=True), 1e-6)
    return scaled
