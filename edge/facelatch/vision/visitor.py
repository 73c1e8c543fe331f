"""One face in the doorway, and whether it is due a visit."""

import math

from facelatch.liveness.turn import nose_offset
from facelatch.reasons import Reason
from facelatch.vision.track import Track
from facelatch.vision.visit import Outcome

#: Seconds for which a face must keep its place. A passer-by never does.
STOPPED = 0.19
#: A challenge starts from facing the camera: a nose offset of about 15 degrees at most.
_FACING = 0.16
_HINT_AFTER, _REFUSE_AFTER, _REFUSE_ON_LEAVING_AFTER = 0.4, 2.5, 0.8
_RETRY_AFTER = 2.5
#: A face that stays gets this many challenges. One that it ignores, as a courier would, costs two.
_CHALLENGES = 3


class Visitor:
    def __init__(self, track: Track, challenged: bool) -> None:
        self.track = track
        #: When the face was first missed, or None while it is in sight.
        self.missed: float | None = None
        #: Who was let in just before this track began, so perhaps from the same face.
        self.follows: int | None = None
        self._challenged = challenged
        self._arrived = track.seen
        self._visits_left = _CHALLENGES if challenged else 1
        self._next_visit = -math.inf
        #: Whether it has been given any outcome, after which poor quality is no news.
        self._answered = False
        self._fault: Reason | None = None
        self._fault_since = self._usable_at = track.seen
        self.update()

    def update(self) -> None:
        """Call after each look that found the face, unless a visit is under way."""
        fault = self.track.quality.reason
        if not fault and self._challenged and abs(nose_offset(self.track.face)) > _FACING:
            fault = Reason.TURNED
        if fault is not self._fault:
            self._fault, self._fault_since = fault, self.track.seen
        if not fault:
            self._usable_at = self.track.seen

    @property
    def _due(self) -> bool:
        return self.missed is None and self._visits_left > 0 and self.track.seen >= self._next_visit

    @property
    def ready(self) -> bool:
        return self._due and not self._fault and self.track.still_for >= STOPPED

    @property
    def eager(self) -> bool:
        """Whether to watch it closely. A poster that is too small to use soon is not."""
        fresh = not self._answered and self.track.seen - self._arrived <= 2 * _REFUSE_AFTER
        return self._due and (fresh or not self._fault)

    @property
    def hint(self) -> Reason | None:
        lasted = min(self.track.seen - self._fault_since, self.track.still_for)
        return self._fault if self.eager and lasted >= _HINT_AFTER else None

    def refusal(self, leaving: bool = False) -> Outcome | None:
        """For someone who waited with a face that could not be used. It is no failure of theirs."""
        waited = min(self.track.seen - self._usable_at, self.track.still_for)
        enough = _REFUSE_ON_LEAVING_AFTER if leaving else _REFUSE_AFTER
        if self._answered or not self._fault or waited < enough:
            return None
        self._answered = True
        return Outcome(self._fault, failed=False)

    def visited(self, outcome: Outcome, attempted: bool) -> None:
        self._answered = True
        self._visits_left -= _CHALLENGES if outcome.challenge_passed else 1 if attempted else 2
        self._next_visit = self.track.seen + _RETRY_AFTER
