"""One face in the doorway, and whether it is due a visit."""

import math

from facelatch.liveness.turn import nose_offset
from facelatch.reasons import Reason
from facelatch.vision.track import Track
from facelatch.vision.visit import VisitResult

#: Seconds for which a face must keep its place. A passer-by never does.
STOPPED = 0.19
_HINT_AFTER, _REFUSE_AFTER, _REFUSE_ON_LEAVING_AFTER = 0.4, 2.5, 0.8
_RETRY_AFTER = 2.5
#: A head that will not keep steady is judged all the same after this many seconds.
_LONGEST_UNSTEADY = 1.5
#: With liveness on, a face that stays has this many visits. One in which it does not move uses
#: two, so that a courier or a poster is soon left alone.
_VISITS, _UNMOVED_COST = 3, 2


class Visitor:
    """`furthest_offset` is the nose offset beyond which the face is turned too far to start."""

    def __init__(self, track: Track, checks_liveness: bool, furthest_offset: float) -> None:
        self.track = track
        #: When the face was first missed, or None while it is in sight.
        self.missed: float | None = None
        #: Who was let in just before this track began, so perhaps from the same face.
        self.follows: int | None = None
        #: The latest visit's result, and when it ended.
        self.result: VisitResult | None = None
        self.result_time = -math.inf
        self.arrived = track.seen
        self._checks_liveness, self._furthest_offset = checks_liveness, furthest_offset
        #: Whether it has been given any result, after which poor quality is no news.
        self._answered = False
        self._fault: Reason | None = None
        self._fault_since = self._usable_at = track.seen
        self.renew()
        self.update()

    def renew(self) -> None:
        """Give it its visits afresh, starting now."""
        self._visits_left = _VISITS if self._checks_liveness else 1
        self._next_visit = -math.inf
        self.is_poster = False

    def update(self) -> None:
        """Call after each look that found the face, unless a visit is under way."""
        fault = self.track.quality.reason
        if not fault and abs(nose_offset(self.track.face)) > self._furthest_offset:
            fault = Reason.TURNED
        if fault is not self._fault:
            self._fault, self._fault_since = fault, self.track.seen
        if not fault:
            self._usable_at = self.track.seen

    @property
    def finished(self) -> bool:
        return self._visits_left <= 0

    @property
    def _due(self) -> bool:
        return self.missed is None and not self.finished and self.track.seen >= self._next_visit

    @property
    def ready(self) -> bool:
        track = self.track
        steady = track.steady_for >= STOPPED or track.still_for >= _LONGEST_UNSTEADY
        stopped = track.still_for >= STOPPED and (steady or not self._checks_liveness)
        return self._due and not self._fault and stopped

    @property
    def eager(self) -> bool:
        """Whether to watch it closely. A poster that is too small to use soon is not."""
        fresh = not self._answered and self.track.seen - self.arrived <= 2 * _REFUSE_AFTER
        return self._due and (fresh or not self._fault)

    @property
    def hint(self) -> Reason | None:
        lasted = min(self.track.seen - self._fault_since, self.track.still_for)
        return self._fault if self.eager and lasted >= _HINT_AFTER else None

    def refusal(self, leaving: bool = False) -> VisitResult | None:
        """For someone who waited with a face that could not be used. It is no failure of theirs."""
        waited = min(self.track.seen - self._usable_at, self.track.still_for)
        enough = _REFUSE_ON_LEAVING_AFTER if leaving else _REFUSE_AFTER
        if self._answered or not self._fault or waited < enough:
            return None
        self._answered = True
        return VisitResult(self._fault, failed=False)

    def mark_as_poster(self) -> None:
        self.is_poster, self._answered, self._visits_left = True, True, 0

    def record_visit(self, result: VisitResult, moved: bool) -> None:
        self.result, self.result_time = result, self.track.seen
        self._answered, self._next_visit = True, self.track.seen + _RETRY_AFTER
        if result.live and result.person is not None:
            self._visits_left = 0
        else:
            self._visits_left -= 1 if moved else _UNMOVED_COST
