"""Regularised Fisher discriminant analysis."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse

from facelatch.matching.fixed_point import quantised
from facelatch.numeric.arrays import Array

_BATCH = 4096


class Fisher(NamedTuple):
    mean: Array
    #: Features x directions, the most telling first. One person's faces vary by about 1 in each.
    directions: Array

    def project(self, features: Array) -> Array:
        projected: Array = (features.astype(np.float32) - self.mean) @ self.directions
        return projected

    @property
    def scale(self) -> float:
        """What takes the directions to 8 bits. One serves them all, so that cosines are kept."""
        return float(127 / abs(self.directions).max())

    def in_integers(self) -> tuple[Array, Array]:
        """The 8-bit directions, and what they make of the mean."""
        matrix = quantised(self.directions * self.scale, np.int8)
        return matrix, quantised(self.mean @ matrix, np.int32)


def fit_fisher(features: Array, people: Array, size: int, shrinkage: float) -> Fisher:
    """The `size` directions that best tell `people`, one for each row of `features`, apart.

    `shrinkage` is the share of the within-person scatter that is replaced by a round one.
    """
    _, labels, counts = np.unique(people, return_inverse=True, return_counts=True)
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    width = features.shape[1]
    total, sums = np.zeros((width, width)), np.zeros((len(counts), width), np.float32)
    for start in range(0, len(features), _BATCH):
        batch = features[start : start + _BATCH].astype(np.float32) - mean
        total += batch.T @ batch
        places = labels[start : start + _BATCH], np.arange(len(batch))
        members = (np.ones(len(batch), np.float32), places)
        sums += scipy.sparse.csr_array(members, shape=(len(counts), len(batch))) @ batch
    centres = sums / np.sqrt(counts, dtype=np.float32)[:, None]
    between = (centres.T @ centres).astype(np.float64) / len(features)
    within = total / len(features) - between
    round_scatter = np.eye(width) * max(np.trace(within) / width, 1e-9)
    within += shrinkage * (round_scatter - within)
    _, vectors = scipy.linalg.eigh(between, within, subset_by_index=(width - size, width - 1))
    # An eigenvector's sign is arbitrary; fixing it makes the weights repeatable.
    vectors *= np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(size)])
    return Fisher(mean, vectors[:, ::-1].astype(np.float32))
