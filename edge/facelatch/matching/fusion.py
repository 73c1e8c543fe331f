"""From normalised scores to each source's evidence, and their Dempster-Shafer combination."""

from collections.abc import Mapping

from facelatch.matching.calibration import Source
from facelatch.matching.dempster_shafer import (
    Combination,
    Mass,
    combine,
    discounted_mass,
    min_max,
)
from facelatch.numeric.arrays import Array


def masses(scores: Mapping[str, Array], sources: Mapping[str, Source]) -> dict[str, Mass]:
    return {
        name: discounted_mass(min_max(scores[name], source.low, source.high), source.reliability)
        for name, source in sources.items()
    }


def fuse(scores: Mapping[str, Array], sources: Mapping[str, Source]) -> Combination:
    """The fused score is the belief in a match: `.mass.genuine`."""
    return combine(masses(scores, sources).values())
