"""Cohort normalisation: a score counts by how far it rises above a face's nearest strangers.

Faces of a kind that a matcher tells apart poorly, and faces in poor light, are near to many
strangers. They then need a higher raw score, so one threshold serves them all.
"""

from collections.abc import Mapping

import numpy as np

from facelatch.matching.cells import Description
from facelatch.matching.embedding import Lengths
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.galleries import Gallery, People, gallery_makers, raw_scores
from facelatch.numeric.arrays import Array

PART = "cohort.npz"
#: The scores that are fused, in the order of a template's "levels".
SOURCES = ("embedding", "hec", "lgbp", "sift_local", "sift_global")

_LEAST_NEAREST = 5
# Leaves room to divide by, even for a face that is itself in the cohort.
_HIGHEST_LEVEL = 0.9


class Cohort:
    """`stacks` holds each array of a template for many strangers; lengths differ by matcher."""

    def __init__(self, stacks: Mapping[str, Array], ensemble: Ensemble, share: float) -> None:
        """`share` of them count as a face's nearest."""
        self._share = share
        self._stacks, self._makers = stacks, gallery_makers(ensemble)
        self._built: dict[str, Gallery] = {}
        # These serve every face, and must not be left to hold up a visit's first frame.
        for key in stacks.keys() & {"embedding", "ensemble"}:
            self._gallery(key)

    def levels(self, description: Description) -> Array:
        """For each of `SOURCES`, the mean score of the nearest strangers; NaN if it has none."""
        used = [key for key in self._makers if key in description and key in self._stacks]
        scores = raw_scores(((key, self._gallery(key)) for key in used), description)
        return np.array([_level(scores.get(name), self._share) for name in SOURCES], np.float32)

    def _gallery(self, key: str) -> Gallery:
        """Built once, and only if used: the door profile has no need of LGBP or SIFT."""
        if key not in self._built:
            count = len(self._stacks[key])
            alike = {name: stack for name, stack in self._stacks.items() if len(stack) >= count}
            self._built[key] = self._makers[key](
                [[{name: stack[row] for name, stack in alike.items()}] for row in range(count)]
            )
        return self._built[key]


class Normaliser:
    """Holds what normalisation needs to know of some people."""

    def __init__(self, people: People, lengths: Lengths | None) -> None:
        self._rule = lengths
        self._levels = _means(people, "levels", len(SOURCES))
        self._lengths = _means(people, "length", 1)[:, 0]

    def __call__(self, raw: Mapping[str, Array], probe: Description) -> dict[str, Array]:
        """Scores that are 0 at the two sides' mean level, and still 1 for the same picture."""
        levels = dict(zip(SOURCES, (probe["levels"] + self._levels).T / 2, strict=True))
        if self._rule and "length" in probe:
            raised = levels["embedding"] + self._rule.surcharge(probe["length"], self._lengths)
            levels["embedding"] = np.minimum(raised, _HIGHEST_LEVEL)
        return {name: (raw[name] - at) / (1 - at) for name, at in levels.items() if name in raw}


def _means(people: People, key: str, size: int) -> Array:
    """Each person's mean of an array, over the views that have it. NaN where none has."""
    if not people:
        return np.empty((0, size), np.float32)
    missing = np.full(size, np.nan, np.float32)
    values = np.array([view.get(key, missing) for views in people for view in views])
    starts = np.cumsum([0, *map(len, people)])[:-1]
    known = np.add.reduceat(np.isfinite(values), starts, dtype=np.float32)
    return np.asarray(
        np.add.reduceat(np.nan_to_num(values), starts) / np.where(known, known, np.nan)
    )


def _level(scores: Array | None, share: float) -> float:
    known = np.empty(0) if scores is None else scores[np.isfinite(scores)]
    if not len(known):
        return np.nan
    nearest = min(max(round(share * len(known)), _LEAST_NEAREST), len(known))
    return min(float(np.partition(known, -nearest)[-nearest:].mean()), _HIGHEST_LEVEL)
