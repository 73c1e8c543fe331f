"""Dempster-Shafer fusion of matchers' scores (Kisku et al., section 4), over whole arrays.

The paper names no frame of discernment. Ours is {genuine, impostor}. Matchers that look at one
picture are not independent, so a fused mass is a score to put a threshold on, not a probability.
"""

from collections.abc import Iterable, Mapping
from enum import Flag
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facelatch.numeric.arrays import Array


class Hypothesis(Flag):
    """The subsets of the frame. `&` intersects, `~` complements, `in` tests for a subset."""

    NEITHER = 0
    GENUINE = 1
    IMPOSTOR = 2
    EITHER = 3


#: In the order of the fields of `Mass`.
FOCAL_SETS = (Hypothesis.GENUINE, Hypothesis.IMPOSTOR, Hypothesis.EITHER)


class Mass(NamedTuple):
    """A basic probability assignment (eqs. 9-11): three shares that add up to 1."""

    genuine: Array
    impostor: Array
    either: Array

    def belief(self, claim: Hypothesis) -> Array:
        """The mass that supports `claim` (eq. 12, counting `claim` among its own subsets)."""
        return self._total([focal in claim for focal in FOCAL_SETS])

    def plausibility(self, claim: Hypothesis) -> Array:
        """The mass that does not contradict `claim` (eq. 13)."""
        return self._total([bool(focal & claim) for focal in FOCAL_SETS])

    def _total(self, counted: list[bool]) -> Array:
        return np.asarray(sum(share * count for share, count in zip(self, counted, strict=True)))


class Combination(NamedTuple):
    mass: Mass
    #: The mass that fell on the empty set before normalising: 0 is agreement, 1 contradiction.
    conflict: Array


def min_max(scores: ArrayLike, low: float, high: float) -> Array:
    """Scores scaled to 0..1 by bounds fixed at training. NaN stays NaN."""
    if not low < high:
        raise ValueError(f"The lower bound {low} must be below the upper bound {high}")
    return np.asarray(np.clip((np.asarray(scores, np.float64) - low) / (high - low), 0, 1))


def discounted_mass(similarity: ArrayLike, reliability: ArrayLike) -> Mass:
    """One matcher's evidence, from a 0..1 similarity. NaN is no evidence either way."""
    share = np.asarray(similarity, np.float64)
    missing = np.isnan(share)
    trust = np.where(missing, 0.0, reliability)
    genuine = trust * np.where(missing, 0.0, share)
    return Mass(genuine, trust - genuine, 1 - trust)


def mass_from_belief(belief: Mapping[Hypothesis, Array]) -> Mass:
    """The masses behind the beliefs in each of `FOCAL_SETS` (eq. 14)."""

    def inverted(whole: Hypothesis) -> Array:
        parts = (part for part in FOCAL_SETS if part in whole)
        return np.asarray(sum((-1) ** len(whole & ~part) * belief[part] for part in parts))

    return Mass(*map(inverted, FOCAL_SETS))


def combine(masses: Iterable[Mass]) -> Combination:
    """Dempster's rule over any number of sources (eqs. 18-19).

    The rule is undefined at total conflict. There the result believes nothing, so it admits nobody.
    """
    genuine, impostor, either = np.zeros(()), np.zeros(()), np.ones(())
    for mass in masses:
        genuine = genuine * (mass.genuine + mass.either) + either * mass.genuine
        impostor = impostor * (mass.impostor + mass.either) + either * mass.impostor
        either = either * mass.either
    agreed = genuine + impostor + either
    total_conflict = agreed == 0
    scale = agreed + total_conflict
    mass = Mass(genuine / scale, impostor / scale, (either + total_conflict) / scale)
    return Combination(mass, np.clip(1 - agreed, 0, 1))
