"""Cohort normalisation: a score counts by how far it rises above a face's nearest strangers.

Faces of a kind that a matcher tells apart poorly, and faces in poor light, are near to many
strangers. They then need a higher raw score, so one threshold serves them all.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from facelatch.matching.cells import Description
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.galleries import Gallery, gallery_makers, raw_scores
from facelatch.numeric.arrays import Array

PART = "cohort.npz"
#: The scores that are fused, in the order of a template's "levels".
SOURCES = ("embedding", "hec", "lgbp", "sift_local", "sift_global")

_NEAREST_SHARE, _LEAST_NEAREST = 0.015, 5


class Cohort:
    """`stacks` holds each array of a template for many strangers; lengths differ by matcher."""

    def __init__(self, stacks: Mapping[str, Array], ensemble: Ensemble) -> None:
        self._stacks, self._makers = stacks, gallery_makers(ensemble)
        self._built: dict[str, Gallery] = {}
        # These serve every face, and must not be left to hold up a visit's first frame.
        for key in stacks.keys() & {"embedding", "ensemble"}:
            self._gallery(key)

    def levels(self, description: Description) -> Array:
        """For each of `SOURCES`, the mean score of the nearest strangers; NaN if it has none."""
        used = [key for key in self._makers if key in description and key in self._stacks]
        scores = raw_scores(((key, self._gallery(key)) for key in used), description)
        return np.array([_level(scores.get(name)) for name in SOURCES], np.float32)

    def _gallery(self, key: str) -> Gallery:
        """Built once, and only if used: the door profile has no need of LGBP or SIFT."""
        if key not in self._built:
            count = len(self._stacks[key])
            alike = {name: stack for name, stack in self._stacks.items() if len(stack) >= count}
            self._built[key] = self._makers[key](
                [[{name: stack[row] for name, stack in alike.items()}] for row in range(count)]
            )
        return self._built[key]


def person_levels(views: Sequence[Description]) -> Array:
    """The mean over the views that have one."""
    levels = np.array([view["levels"] for view in views])
    known = np.isfinite(levels).sum(axis=0)
    mean: Array = np.nansum(levels, axis=0) / np.where(known, known, np.nan)
    return mean


def normalised(raw: Mapping[str, Array], probe: Array, people: Array) -> dict[str, Array]:
    """Scores that are 0 at the two sides' mean level, and still 1 for the same picture."""
    level = (probe + people) / 2
    return {
        name: (raw[name] - level[..., index]) / (1 - level[..., index])
        for index, name in enumerate(SOURCES)
        if name in raw
    }


def _level(scores: Array | None) -> float:
    known = np.empty(0) if scores is None else scores[np.isfinite(scores)]
    nearest = max(round(_NEAREST_SHARE * len(known)), _LEAST_NEAREST)
    # The cap leaves room to divide by for a face that is itself in the cohort.
    return min(float(np.sort(known)[-nearest:].mean()), 0.9) if len(known) else np.nan
