"""Remembers posters, so that one which is hidden and shown again is not taken for a newcomer."""

import math
from collections import deque

from facelatch.face.detect import Box
from facelatch.matching.ensemble import Ensemble
from facelatch.numeric.arrays import Array
from facelatch.vision.track import Track

#: A refused face that keeps its place and pose for this many seconds may be a poster.
_MOTIONLESS = 5.0
#: It is the same one while it is within this share of its width, and this alike by the ensemble.
_SAME_PLACE, _SAME_PICTURE = 0.03, 0.85
_MOST_POSTERS = 8


class Scenery:
    """Held in memory only."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        self._posters = deque[tuple[Box, Array]](maxlen=_MOST_POSTERS)

    def note_refused(self, track: Track) -> None:
        if min(track.still_for, track.steady_for) >= _MOTIONLESS and not self.holds(track):
            self._posters.append((track.box, track.signature))

    def holds(self, track: Track) -> bool:
        return any(
            math.dist(box, track.box) <= _SAME_PLACE * box.width
            and self._ensemble.similarity(signature, track.signature) >= _SAME_PICTURE
            for box, signature in self._posters
        )

    def forget(self) -> None:
        self._posters.clear()
