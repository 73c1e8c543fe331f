"""Follows one face from frame to frame, and notices when another takes its place."""

import math
from enum import Enum, auto

from facelatch.face.detect import Box
from facelatch.face.landmarks import Face
from facelatch.face.quality import Quality, assess
from facelatch.liveness.turn import nose_offset
from facelatch.numeric.arrays import Image
from facelatch.recogniser import Recogniser

#: Two looks in a row are of one face if the ensemble finds them this alike. Strangers average 0.1.
TIE = 0.4
#: Nor may the likeness fall by more than this at once, so a cut between stills stands out.
_SUDDEN_FALL = 0.42
#: A turning head changes more. The tie gives way by this much for each unit of nose offset.
_GIVE, _MOST_GIVE = 1.0, 0.15
#: A face has stood still while it stays within this share of its width.
_SWAY = 0.15
_SAME_PLACE = 0.4


class Sighting(Enum):
    SAME = auto()
    MISSING = auto()
    CHANGED = auto()


class Track:
    def __init__(self, recogniser: Recogniser, face: Face, now: float) -> None:
        self._recogniser = recogniser
        self._signature = recogniser.ensemble.describe(face)
        self._resting_place, self._rested_since = face.box, now
        self._likeness = TIE
        self._quality: Quality | None = None
        self._take(face, now)

    @property
    def still_for(self) -> float:
        """Seconds for which the face has kept its place."""
        return self.seen - self._rested_since

    @property
    def quality(self) -> Quality:
        """Measured only when asked for, which during a turn it is not."""
        self._quality = self._quality or assess(self.face)
        return self._quality

    def is_at(self, box: Box) -> bool:
        return self.box.overlap(box) > _SAME_PLACE

    def follow(self, image: Image, now: float) -> Sighting:
        """Look for the face where it last was. Only `SAME` moves the track on."""
        face = self._recogniser.finder.follow(image, self.face)
        if face is not None and self._accepts(face, now):
            return Sighting.SAME
        # A quick move throws the mesh off, so the detector gets a say before the tie is broken.
        found = self._find_again(image)
        if found is not None:
            return Sighting.SAME if self._accepts(found, now) else Sighting.CHANGED
        return Sighting.MISSING

    def _find_again(self, image: Image) -> Face | None:
        finder = self._recogniser.finder
        near = next((d for d in finder.detect(image) if self.is_at(d.box)), None)
        face = finder.refine(image, near) if near else None
        return finder.follow(image, face) if face else None

    def _accepts(self, face: Face, now: float) -> bool:
        ensemble = self._recogniser.ensemble
        signature = ensemble.describe(face)
        likeness = ensemble.similarity(self._signature, signature)
        give = min(_GIVE * abs(nose_offset(face) - nose_offset(self.face)), _MOST_GIVE)
        if not likeness >= max(TIE, self._likeness - _SUDDEN_FALL) - give:
            return False
        self._signature, self._likeness = signature, likeness
        self._take(face, now)
        return True

    def _take(self, face: Face, now: float) -> None:
        self.face, self.box, self.seen = face, face.box, now
        self._quality = None
        rest = self._resting_place
        moved = math.dist(self.box.centre, rest.centre) + abs(self.box.height - rest.height)
        if moved > _SWAY * rest.width:
            self._resting_place, self._rested_since = self.box, now
