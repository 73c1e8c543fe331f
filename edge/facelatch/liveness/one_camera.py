"""What one camera has seen during a challenge, and the cues that judge it."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from facelatch.face.landmarks import Face
from facelatch.liveness.challenge import Side
from facelatch.liveness.cues import Cue
from facelatch.liveness.relief import SOLID
from facelatch.matching.template import Template
from facelatch.reasons import Reason


class Sample(NamedTuple):
    """Who one frame shows and how live it looks: never the one from a frame without the other."""

    face: Face
    template: Template
    #: The passive check's score. None with a bundle that has no passive check.
    live: float | None


@dataclass
class ChallengeRecord:
    #: Taken while the head faced the camera, and as it arrived at each place that was asked for.
    facing: list[Sample] = field(default_factory=list)
    moved: list[Sample] = field(default_factory=list)
    #: For each side that was reached, the most relief shown towards it.
    reliefs: dict[Side, float] = field(default_factory=dict)
    #: How far the nose was from where it started, in every frame.
    offsets: list[float] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        return self.facing + self.moved


def mean_live(samples: list[Sample]) -> float | None:
    scores = [sample.live for sample in samples if sample.live is not None]
    return fmean(scores) if scores else None


def _least_relief(record: ChallengeRecord) -> float | None:
    return min(record.reliefs.values(), default=None)


def _gradualness(record: ChallengeRecord) -> float | None:
    """The nearest that any frame came to the middle of a turn: 0.5 at best, and 0 for a cut."""
    shares = []
    for side in record.reliefs:
        furthest = max(side * offset for offset in record.offsets)
        shares += [side * offset / furthest for offset in record.offsets]
    return max((min(share, 1 - share) for share in shares), default=None)


#: For a head that has shown its depth. Real faces at a plain webcam often score only 0.5 to 0.7.
PASSIVE_CUES: list[Cue[ChallengeRecord]] = [
    Cue(lambda record: mean_live(record.samples), 0.45),
    Cue(lambda record: mean_live(record.facing), 0.35),
    Cue(lambda record: mean_live(record.moved), 0.2),
]
#: For one that has not turned, which nothing else tells from a photo.
UNTURNED_CUES: list[Cue[ChallengeRecord]] = [
    *PASSIVE_CUES,
    Cue(lambda record: mean_live(record.samples), 0.7),
]
TURN_CUES: list[Cue[ChallengeRecord]] = [
    Cue(_least_relief, SOLID),
    Cue(_gradualness, 0.22, Reason.FACE_CHANGED),
]
