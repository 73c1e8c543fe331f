"""What two cameras have seen in a few frames in a row, and the cues that judge it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from facelatch.face.landmarks import Face
from facelatch.liveness.cues import Cue
from facelatch.liveness.parallax import Reference
from facelatch.liveness.relief import LEAST_LIKENESS, SOLID, Relief, relief
from facelatch.liveness.texture import TextureCheck
from facelatch.reasons import Reason

#: Frames in a burst.
BURST = 4
#: A video on a screen turns by at most one frame's worth between the two exposures, so what the
#: face turned from frame to frame is taken from its relief, with this margin.
_MOTION_MARGIN = 1.5
_LEAST_SHAPE_EACH, _LEAST_MEAN_SHAPE, _LEAST_MEAN_SHARE = 0.27, 0.35, 0.28
#: Two pictures that are this alike, with less than this angle between them, are of one sheet.
_SHEET_LIKENESS, _SHEET_ANGLE = 0.94, 0.015
#: Seconds of skew that count as none, and changes of skew that show unequal frame rates. A larger
#: change is only the step to another nearest frame.
_NO_SKEW, _SKEW_CHANGE = 0.001, (0.003, 0.028)


class FacePair(NamedTuple):
    first: Face
    second: Face
    #: Seconds by which the second picture was captured after the first.
    skew: float

    def swapped(self) -> "FacePair":
        return FacePair(self.second, self.first, -self.skew)


class Burst:
    """A few pairs in a row. All but the first are measured only when a cue asks."""

    def __init__(self, pairs: Sequence[FacePair], texture: TextureCheck | None) -> None:
        self._texture = texture
        first, second, _ = pairs[0]
        references = Reference(first), Reference(second)
        #: The first pair's relief, measured from the first picture and from the second.
        self.both_ways = relief(references[0], second), relief(references[1], first)
        # The rest are compared with whichever of those two pictures served better.
        better = int(self.both_ways[1].shape > self.both_ways[0].shape)
        self._reference, self.relief = references[better], self.both_ways[better]
        self.pairs = [pair.swapped() for pair in pairs] if better else pairs

    @cached_property
    def across(self) -> list[Relief]:
        """Of each of the other camera's pictures."""
        return [self.relief, *(relief(self._reference, pair.second) for pair in self.pairs[1:])]

    @cached_property
    def onwards(self) -> list[Relief]:
        """Of each of the reference camera's own pictures: how the head turned meanwhile."""
        later = (relief(self._reference, pair.first) for pair in self.pairs[1:])
        return [Relief(0.0, 0.0, 1.0, 0.0), *later]

    @cached_property
    def live(self) -> float | None:
        texture = self._texture
        return fmean(map(texture.score, self.pairs[0][:2])) if texture else None

    @property
    def is_sheet(self) -> bool:
        """Whether it is plainly a picture, which more frames could not put right."""
        return all(
            way.likeness >= _SHEET_LIKENESS and abs(way.angle) < _SHEET_ANGLE
            for way in self.both_ways
        )

    @property
    def is_in_step(self) -> bool:
        """Whether the timing leaves a flickering screen no way to show each camera its own view."""
        skews = [pair.skew for pair in self.pairs]
        changes = [abs(later - earlier) for earlier, later in pairwise(skews)]
        sweeping = sum(_SKEW_CHANGE[0] <= change <= _SKEW_CHANGE[1] for change in changes) >= 2
        return sweeping or min(map(abs, skews)) <= _NO_SKEW


def _mutual_relief(burst: Burst) -> float:
    """The mean of the relief measured both ways, or 0 unless both bear it out.

    The mesh of a slanted sheet follows its fold, so that one way alone can be fooled.
    """
    there, back = burst.both_ways
    shaped = (
        there.angle * back.angle < 0
        and min(there.shape, back.shape) >= _LEAST_SHAPE_EACH
        and fmean((there.shape, back.shape)) >= _LEAST_MEAN_SHAPE
        and fmean((there.share, back.share)) >= _LEAST_MEAN_SHARE
    )
    return abs(there.angle - back.angle) / 2 if shaped else 0.0


def _lasting_relief(burst: Burst) -> float | None:
    """The least relief of any pair, less all that movement between the exposures could explain."""
    if len(burst.pairs) < BURST or min(own.likeness for own in burst.onwards) < LEAST_LIKENESS:
        return None
    side = np.sign(burst.relief.angle)
    across = side * np.array([other.shown for other in burst.across])
    onwards = side * np.array([own.angle for own in burst.onwards])
    least = min(across.min(), (across - onwards).min())
    return float(least - _MOTION_MARGIN * np.abs(np.diff(onwards)).max())


def _moving_together(burst: Burst) -> float:
    """1 less the distance, in eye distances, by which the face moved otherwise in one view."""
    first, second = (
        (end.mesh.mean(axis=0) - start.mesh.mean(axis=0))[:2] / start.eye_distance
        for start, end in zip(burst.pairs[0][:2], burst.pairs[-1][:2], strict=True)
    )
    return float(1 - np.linalg.norm(first - second))


DEPTH_CUES: list[Cue[Burst]] = [
    Cue(_mutual_relief, SOLID),
    Cue(_moving_together, 0.85, Reason.VIEWS_DISAGREE),
    Cue(_lasting_relief, SOLID),
]
#: Depth has been shown by then, so the passive check stops only what it is all but sure of.
PASSIVE_CUES: list[Cue[Burst]] = [Cue(lambda burst: burst.live, 0.05)]
