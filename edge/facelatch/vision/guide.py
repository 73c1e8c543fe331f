"""Keeps the best views of each pose that a person shows, and tells them which to show next."""

from collections import Counter
from typing import NamedTuple

from facelatch.errors import Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.hardware.camera.frame import Frame
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.vision.client import Progress

#: Seconds between views: any closer, and they are the same view.
INTERVAL = 0.2
_SLIGHT_TURN = 9.0  # degrees
_VIEWS_A_POSE = 3
#: Seconds given to each turn, so that someone who cannot make it is enrolled all the same.
_TURN_SECONDS = 6.0
_LONGEST = 25.0

AHEAD, LEFT, RIGHT = 0, 1, -1
_REQUESTS = {
    AHEAD: Reason.LOOK_AT_CAMERA.text,
    LEFT: "Turn your head a little to your left",
    RIGHT: "Turn your head a little to your right",
}


class _Scored(NamedTuple):
    score: float
    view: View


class Album:
    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._poses: dict[int, list[_Scored]] = {pose: [] for pose in _REQUESTS}
        self._faults: Counter[Reason] = Counter()

    def offer(self, image: Image) -> Reason | None:
        """Keep the picture's main face if it is among the best, or say what is wrong with it."""
        try:
            face = self._finder.main_face(image)
            quality = assess(face)
            if quality.enrolment_reason:
                raise Refusal(quality.enrolment_reason)
        except Refusal as refusal:
            self._faults[refusal.reason] += 1
            return refusal.reason
        pose = AHEAD if abs(quality.yaw) < _SLIGHT_TURN else LEFT if quality.yaw > 0 else RIGHT
        views = [*self._poses[pose], _Scored(quality.score, face.cropped())]
        self._poses[pose] = _best_first(views)[:_VIEWS_A_POSE]
        return None

    def count(self, pose: int) -> int:
        return len(self._poses[pose])

    def views(self) -> list[View]:
        """Best first. Raises `Refusal`, with the commonest fault, if there are none."""
        kept = _best_first([view for views in self._poses.values() for view in views])
        # The odd frame in which only one of two people was found does not say who is meant.
        if self._faults[Reason.SEVERAL_FACES] > 3 * len(kept):
            raise Refusal(Reason.SEVERAL_FACES, f"{Reason.SEVERAL_FACES.text}; film one person")
        if not kept:
            faults = (reason for reason, _ in self._faults.most_common())
            raise Refusal(next((f for f in faults if f is not Reason.NO_FACE), Reason.NO_FACE))
        return [scored.view for scored in kept]


class Guide:
    """Give it frames from `next_look` on, until it is `done`."""

    def __init__(self, finder: FaceFinder, now: float) -> None:
        self.album = Album(finder)
        self.next_look = now
        self._wanted = list(_REQUESTS)
        self._asked, self._deadline = now, now + _LONGEST

    @property
    def done(self) -> bool:
        return not self._wanted or self.next_look > self._deadline

    def see(self, frame: Frame) -> Progress:
        self.next_look = frame.time + INTERVAL
        fault = self.album.offer(frame.image)
        pose = self._wanted[0]
        given_up = pose != AHEAD and frame.time - self._asked > _TURN_SECONDS
        if given_up or self.album.count(pose) == _VIEWS_A_POSE:
            self._wanted.pop(0)
            self._asked = frame.time
        request = _REQUESTS[self._wanted[0]] if self._wanted else "Thank you"
        have = sum(self.album.count(pose) for pose in _REQUESTS)
        return Progress(fault.text if fault else request, have, len(_REQUESTS) * _VIEWS_A_POSE)


def _best_first(views: list[_Scored]) -> list[_Scored]:
    return sorted(views, key=lambda scored: -scored.score)
