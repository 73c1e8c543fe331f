"""The door loop: frames in, prompts and verdicts out. It has no clock but the frames' own."""

import math
from collections.abc import Callable

from facelatch.hardware.camera.frame import Frame
from facelatch.ipc.messages import Prompt, Report, Verdict
from facelatch.matching.roster import Roster
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.vision.challenged_visit import ChallengedVisit, Liveness
from facelatch.vision.client import VisitReading
from facelatch.vision.motion import MotionGate
from facelatch.vision.track import Sighting, Track
from facelatch.vision.visit import WATCHING, WATCHING_CLOSELY, Outcome, PlainVisit, Visit
from facelatch.vision.visitor import Visitor

#: The motion gate is blind to light, so a face that dawn or a lamp reveals needs this.
_LOOK_ANYWAY = 1.5
_LOOK_FOR_OTHERS, _LOOK_FAR = 0.5, 1.0
#: Seconds out of sight that end a visit, and after which a face that returns has come anew.
_INTERRUPTED, _GONE = 0.25, 1.0
_MOST_VISITORS = 3


class Doorway:
    """With `liveness` None, identity alone decides. `roster` may be replaced at any time."""

    def __init__(
        self,
        recogniser: Recogniser,
        roster: Roster,
        liveness: Liveness | None,
        send: Callable[[Report], None],
        verdicts_so_far: int = 0,
    ) -> None:
        self.recogniser = recogniser
        self.roster = roster
        self.motion = MotionGate()
        #: Frames before this time are not needed, and `see` passes over them.
        self.next_look = -math.inf
        self.verdicts = verdicts_so_far
        self.reading: VisitReading | None = None
        self._liveness = liveness
        self._send = send
        self._visitors: list[Visitor] = []
        self._visit: Visit | None = None
        self._prompt = Reason.PROMPT_ENDED
        self._admitted: tuple[int, Track] | None = None
        self._closed_until = -math.inf
        self._now = self._looked = self._searched = self._searched_far = -math.inf

    @property
    def track(self) -> Track | None:
        """The face that has the door's attention, else the nearest one in sight."""
        in_sight = [visitor.track for visitor in self._visitors if visitor.missed is None]
        if self._visit and self._visit.track in in_sight:
            return self._visit.track
        return max(in_sight, key=lambda track: track.box.height, default=None)

    @property
    def visiting(self) -> bool:
        return self._visit is not None

    def see(self, frame: Frame) -> None:
        if frame.time < self.next_look:
            return
        self._now = now = frame.time
        moved = self._visit is None and self.motion.moved(frame.image, now)
        if moved or self._is_busy() or now - self._looked >= _LOOK_ANYWAY:
            self._looked = now
            self._follow(frame)
            if self._visit is None:
                self._search(frame, moved)
                self._begin_visit()
            self._attend()
            self._show(self._wanted_prompt())
        interval = WATCHING_CLOSELY if self._is_busy() else WATCHING
        self.next_look = now + (self._visit.interval if self._visit else interval)

    def close_until(self, time: float) -> None:
        """Call off any visit, and begin none before that time."""
        self._closed_until, self._visit = time, None

    def finish(self) -> None:
        """There will be no more frames: everyone leaves."""
        for visitor in list(self._visitors):
            self._drop(visitor, changed=False)
        self._show(Reason.PROMPT_ENDED)

    def _is_busy(self) -> bool:
        return self.visiting or any(v.eager or v.missed is not None for v in self._visitors)

    def _follow(self, frame: Frame) -> None:
        for visitor in list(self._visitors):
            sighting = visitor.track.follow(frame.image, frame.time)
            if sighting is Sighting.CHANGED:
                self._drop(visitor, changed=True)
            elif sighting is Sighting.MISSING:
                self._miss(visitor)
            elif self._is_double(visitor):
                self._drop(visitor, changed=False)
            else:
                visitor.missed = None
                if not self.visiting:
                    visitor.update()

    def _is_double(self, visitor: Visitor) -> bool:
        """Whether this track has slid onto a face that an older one is following."""
        older = self._visitors[: self._visitors.index(visitor)]
        return any(v.missed is None and v.track.is_at(visitor.track.box) for v in older)

    def _miss(self, visitor: Visitor) -> None:
        if visitor.missed is None:
            visitor.missed, self._searched = self._now, -math.inf
        if self._now - visitor.track.seen > _INTERRUPTED:
            self._interrupt(visitor, changed=False)
        if self._now - visitor.missed >= _GONE:
            self._drop(visitor, changed=False)

    def _drop(self, visitor: Visitor, changed: bool) -> None:
        self._interrupt(visitor, changed)
        if self._visit is None and (refusal := visitor.refusal(leaving=True)):
            self._announce(refusal)
        self._visitors.remove(visitor)
        self._searched = self._searched_far = -math.inf

    def _interrupt(self, visitor: Visitor, changed: bool) -> None:
        if self._visit and self._visit.track is visitor.track:
            self._end_visit(visitor, self._visit, self._visit.cut_short(changed))

    def _search(self, frame: Frame, moved: bool) -> None:
        in_sight = self.track is not None
        if in_sight and self._now - self._searched < _LOOK_FOR_OTHERS:
            return
        self._searched = self._now
        finder = self.recogniser.finder
        detections = finder.detect(frame.image)
        if (
            moved
            and not in_sight
            and not detections
            and self._now - self._searched_far >= _LOOK_FAR
        ):
            self._searched_far = self._now
            detections = finder.detect(frame.image, far=True)
        for detection in detections[:_MOST_VISITORS]:
            if any(v.missed is None and v.track.is_at(detection.box) for v in self._visitors):
                continue
            if (rough := finder.refine(frame.image, detection)) is not None:
                self._welcome(
                    Track(self.recogniser, finder.follow(frame.image, rough) or rough, self._now)
                )
                return

    def _welcome(self, track: Track) -> None:
        visitor = Visitor(track, challenged=self._liveness is not None)
        if self._admitted and 0 < self._now - self._admitted[1].seen < _GONE:
            visitor.follows = self._admitted[0]
        self._visitors.append(visitor)
        if len(self._visitors) > _MOST_VISITORS:
            least = min(self._visitors, key=lambda v: (v.missed is None, v.track.box.height))
            self._visitors.remove(least)

    def _begin_visit(self) -> None:
        if self._now <= self._closed_until:
            return
        for visitor in sorted(self._visitors, key=lambda v: -v.track.box.height):
            if visitor.ready:
                self._visit = (
                    ChallengedVisit(self.recogniser, visitor.track, self._liveness)
                    if self._liveness
                    else PlainVisit(self.recogniser, visitor.track)
                )
                return
            if visitor.track is self.track and (refusal := visitor.refusal()):
                self._announce(refusal)
                return

    def _attend(self) -> None:
        visit = self._visit
        if visit and visit.track.seen == self._now:
            outcome = visit.observe(self.roster)
            self._note(visit, None)
            if outcome:
                visitor = next(v for v in self._visitors if v.track is visit.track)
                self._end_visit(visitor, visit, outcome)

    def _end_visit(self, visitor: Visitor, visit: Visit, outcome: Outcome | None) -> None:
        self._visit = None
        if outcome is None:
            self.reading = None
            return
        visitor.visited(outcome, visit.attempted)
        self._note(visit, outcome)
        self._admitted = None if outcome.person is None else (outcome.person, visit.track)
        # Without a challenge to answer, a track that broke and began again must not unlock twice.
        if self._liveness or outcome.person is None or outcome.person != visitor.follows:
            self._announce(outcome)

    def _announce(self, outcome: Outcome) -> None:
        self.verdicts += 1
        self._closed_until = max(self._closed_until, self._now)  # One verdict a frame.
        self._show(Reason.PROMPT_ENDED)
        self._send(
            Verdict(
                sequence=self.verdicts,
                captured=self._now,
                reason=outcome.reason,
                person=outcome.person,
                failed=outcome.failed and len(self.roster) > 0,
                challenge_passed=outcome.challenge_passed,
                roster_supported=len(self.roster) <= self.recogniser.calibration.supported_roster,
            )
        )

    def _note(self, visit: Visit, outcome: Outcome | None) -> None:
        match = outcome and outcome.match
        self.reading = VisitReading(
            self.verdicts + 1,
            outcome.reason if outcome else None,
            match.score if match else None,
            match.threshold if match else None,
            visit.live_score,
            visit.furthest_turn,
        )

    def _wanted_prompt(self) -> Reason:
        if self._visit:
            return self._visit.prompt
        hints = (v.hint for v in self._visitors if v.track is self.track)
        return next(hints, None) or Reason.PROMPT_ENDED

    def _show(self, prompt: Reason) -> None:
        if prompt is not self._prompt:
            self._prompt = prompt
            self._send(Prompt(reason=prompt))
