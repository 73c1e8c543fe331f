"""Follows one face from frame to frame, and notices when another takes its place."""

import math
from enum import Enum, auto

from facelatch.face.detect import Box, Detection
from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.quality import Quality, assess
from facelatch.liveness.turn import nose_offset
from facelatch.numeric.arrays import Image
from facelatch.recogniser import Recogniser
from facelatch.vision.identity import is_one_face

#: Two frames in a row are of one face if the ensemble finds them this alike. Strangers average 0.1.
LEAST_LIKENESS = 0.4
#: Nor may the likeness fall by more than this at once, so a cut between stills stands out.
_SUDDEN_FALL = 0.42
#: A turning head changes more, so both bars drop by its change of nose offset, up to this much.
_MOST_TURN_ALLOWANCE = 0.15
#: A face has stood still while it stays within this share of its width.
_SWAY = 0.15
#: A head is steady while its nose offset changes by no more than this.
_STEADY_OFFSET = 0.06
_SAME_PLACE = 0.4


class Followed(Enum):
    SAME = auto()
    MISSING = auto()
    CHANGED = auto()


class Track:
    def __init__(self, recogniser: Recogniser, face: Face, now: float) -> None:
        self._recogniser = recogniser
        #: What the ensemble makes of the newest frame.
        self.signature = recogniser.ensemble.describe(face)
        self._resting_place, self._rested_since = face.box, now
        self._steady_offset, self._steady_since = nose_offset(face), now
        self._likeness = LEAST_LIKENESS
        self._quality: Quality | None = None
        self._take(face, now)

    @property
    def still_for(self) -> float:
        """Seconds for which the face has kept its place."""
        return self.seen - self._rested_since

    @property
    def steady_for(self) -> float:
        """Seconds for which the head has not turned."""
        return self.seen - self._steady_since

    @property
    def quality(self) -> Quality:
        """Measured only when asked for, which during a turn it is not."""
        self._quality = self._quality or assess(self.face)
        return self._quality

    def is_at(self, box: Box) -> bool:
        return self.box.overlap(box) > _SAME_PLACE

    def follow(self, image: Image, now: float) -> Followed:
        """Look for the face where it last was. Only `SAME` moves the track on."""
        face = self._recogniser.finder.follow(image, self.face)
        if face is None or not self._continues(face):
            # A quick move throws the mesh off, so the detector gets a say.
            face = self._find_again(image)
            if face is None:
                return Followed.MISSING
            if not (self._continues(face) or self._is_same_person(face)):
                return Followed.CHANGED
        self._take(face, now)
        return Followed.SAME

    def _find_again(self, image: Image) -> Face | None:
        finder = self._recogniser.finder
        near = next((d for d in finder.detect(image) if self.is_at(d.box)), None)
        return fit_face(finder, image, near) if near else None

    def _continues(self, face: Face) -> bool:
        ensemble = self._recogniser.ensemble
        signature = ensemble.describe(face)
        likeness = ensemble.similarity(self.signature, signature)
        allowance = min(abs(nose_offset(face) - nose_offset(self.face)), _MOST_TURN_ALLOWANCE)
        if not likeness >= max(LEAST_LIKENESS, self._likeness - _SUDDEN_FALL) - allowance:
            return False
        self.signature, self._likeness = signature, likeness
        return True

    def _is_same_person(self, face: Face) -> bool:
        """The slow, sure comparison, for a head that has turned far between two frames."""
        recogniser = self._recogniser
        if not is_one_face(recogniser, [recogniser.describe(one) for one in (self.face, face)]):
            return False
        self.signature, self._likeness = recogniser.ensemble.describe(face), LEAST_LIKENESS
        return True

    def _take(self, face: Face, now: float) -> None:
        self.face, self.box, self.seen = face, face.box, now
        self._quality = None
        rest = self._resting_place
        moved = math.dist(self.box.centre, rest.centre) + abs(self.box.height - rest.height)
        if moved > _SWAY * rest.width:
            self._resting_place, self._rested_since = self.box, now
        if abs(nose_offset(face) - self._steady_offset) > _STEADY_OFFSET:
            self._steady_offset, self._steady_since = nose_offset(face), now


def fit_face(finder: FaceFinder, image: Image, detection: Detection) -> Face | None:
    """The mesh is fitted twice, since the detector's box is too rough for a steady first fit."""
    rough = finder.refine(image, detection)
    return (finder.follow(image, rough) or rough) if rough else None
