"""The weights and thresholds that training chose. Light to import: no NumPy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from facelatch.bundle import Bundle

#: The chance a visit that thresholds aim to leave a stranger.
AIM = 1e-4
#: How often a visit may be judged, each time by the mean score of any of its frames.
TRIES_PER_VISIT = 2
#: A smaller roster gets no lower threshold than this one, as its strangers are often relatives.
HOUSEHOLD = 10


class Source(NamedTuple):
    """One matcher in a fusion: its min-max bounds, and how far it is believed."""

    low: float
    high: float
    reliability: float


@dataclass(frozen=True)
class Calibration:
    #: The name of the fusion that decides.
    profile: str
    #: The ensemble's w_L (eq. 11) and w_G (eq. 12).
    local_weights: list[float]
    global_weight: float
    #: The sources of each fused score.
    fusions: dict[str, dict[str, Source]]
    #: A stranger reaches `tail_start + n * tail_step` in one comparison of 10 to the n.
    tail_start: float
    tail_step: float
    #: How far the best person must lead the runner-up.
    margin: float
    most_conflict: float
    #: Two views of one face, taken together, are at least this alike.
    same_person: float
    #: The most people that a face alone may let in.
    supported_roster: int
    #: What the stranger's chance rests on, as a sentence.
    basis: str
    tries_per_visit: int = TRIES_PER_VISIT
    #: The share of the cohort that counts as a face's nearest strangers.
    nearest_share: float = 0.015

    @classmethod
    def of(cls, bundle: Bundle) -> "Calibration":
        return cls.from_fields(bundle.facts["calibration"])

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Calibration":
        """The reverse of `dataclasses.asdict`, after a trip through JSON."""
        fusions = {
            column: {name: Source(*source) for name, source in sources.items()}
            for column, sources in fields["fusions"].items()
        }
        return cls(**{**fields, "fusions": fusions})

    @property
    def sources(self) -> dict[str, Source]:
        """The matchers whose fusion decides."""
        return self.fusions[self.profile]

    def threshold(self, roster_size: int) -> float:
        """The score to reach, allowing for every person and every try of a visit."""
        comparisons = max(roster_size, HOUSEHOLD) * self.tries_per_visit
        return self.tail_start + self.tail_step * math.log10(comparisons / AIM)

    def stranger_chance(self, roster_size: int) -> float:
        """The extrapolated chance that a stranger's visit opens a door with this many people."""
        decades = (self.threshold(roster_size) - self.tail_start) / self.tail_step
        return float(max(roster_size, 1) * self.tries_per_visit * 10**-decades)
