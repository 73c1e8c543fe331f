"""The door loop: frames in, prompts and verdicts out. It has no clock but the frames' own."""

import logging
import math
from collections.abc import Callable, Collection

from facelatch.hardware.camera.frame import Camera, Frame
from facelatch.ipc.messages import CameraHealth, Prompt, Report, Verdict
from facelatch.matching.roster import Roster
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.vision.cameras import CameraWatch
from facelatch.vision.challenged_visit import ChallengedVisit
from facelatch.vision.client import VisitReading
from facelatch.vision.identity import Candidates
from facelatch.vision.motion import MotionGate
from facelatch.vision.paired_visit import PairedVisit
from facelatch.vision.scenery import Scenery
from facelatch.vision.track import Track
from facelatch.vision.visit import (
    EVERY_FRAME,
    WATCHING,
    WATCHING_CLOSELY,
    Liveness,
    PlainVisit,
    Visit,
    VisitResult,
)
from facelatch.vision.visitor import Visitor
from facelatch.vision.visitors import GONE, Visitors

#: The motion gate is blind to light, so a face that dawn or a lamp reveals needs this.
_LOOK_ANYWAY = 1.5
#: Seconds out of sight that end a visit.
_INTERRUPTED = 0.25
#: Seconds for which a card or PIN names whom to expect, and a live face may be judged again.
_EXPECTING, _STILL_LIVE = 20.0, 10.0
#: The most seconds that a new face waits for the exposure to suit it.
_EXPOSURE_PATIENCE = 1.5
#: The furthest nose offset from which a visit can start: about 20 degrees, and 35 with two cameras.
_FACING_ONE, _FACING_TWO = 0.2, 0.42

_log = logging.getLogger(__name__)


class Doorway:
    """With `liveness` None, identity alone decides."""

    def __init__(
        self,
        recogniser: Recogniser,
        roster: Roster,
        liveness: Liveness | None,
        send: Callable[[Report], None],
        verdicts_so_far: int = 0,
        cameras: CameraWatch | None = None,
    ) -> None:
        self.recogniser = recogniser
        self.roster = roster
        self.cameras = cameras or CameraWatch()
        self.motion = MotionGate()
        #: Frames before this time are not needed, and `see` passes over them.
        self.next_look = -math.inf
        self.verdicts = verdicts_so_far
        self.reading: VisitReading | None = None
        #: Whether a change of exposure has yet to show in the frames.
        self.exposure_settling = False
        #: Hears each verdict's number and result, before the controller does.
        self.on_result: Callable[[int, VisitResult], None] = lambda *_: None
        self._liveness = liveness
        self._send = send
        self._visitors = Visitors(recogniser, self._on_arrival, self._on_leaving)
        self._scenery = Scenery(recogniser.ensemble)
        self._visit: Visit | None = None
        self._prompt = Reason.PROMPT_ENDED
        self._admitted: tuple[int, Track] | None = None
        self._expected: Collection[int] = ()
        self._expected_until = self._closed_until = -math.inf
        self._lead = self.cameras.lead
        self._now = self._looked = self._looked_across = -math.inf

    @property
    def track(self) -> Track | None:
        """The face that has the door's attention, else the nearest one in sight."""
        in_sight = [visitor.track for visitor in self._visitors.in_sight]
        if self._visit and self._visit.track in in_sight:
            return self._visit.track
        return next(iter(in_sight), None)

    @property
    def visiting(self) -> bool:
        return self._visit is not None

    @property
    def needs_both_views(self) -> bool:
        return self._is_busy() or self.cameras.lead != 0

    def see(self, frame: Frame) -> None:
        if frame.time < self.next_look:
            return
        arrived, frame = frame.time, self._lead_view(frame)
        # The two cameras' times differ a little, and a verdict's must never go back.
        self._now = max(self._now, frame.time)
        if self._visit and self._visit.sets_aside(frame):
            self.next_look = arrived + EVERY_FRAME
            return
        moved = self._visit is None and self.motion.moved(frame.image, self._now)
        if moved or self._is_busy() or self._now - self._looked >= _LOOK_ANYWAY:
            self._looked = self._now
            self._follow(frame)
            if self._visit is None:
                self._visitors.search(frame.image, frame.time, moved)
                self._begin_visit()
            self._attend(frame)
            self._show(self._wanted_prompt())
        self._report_health()
        interval = WATCHING_CLOSELY if self._is_busy() else WATCHING
        self.next_look = arrived + (self._visit.interval if self._visit else interval)

    def steer_exposure(self, camera: Camera, now: float) -> None:
        """Suit the exposure to the nearest face. It is left alone while a face is judged."""
        if not self.visiting:
            brightness = self.track.quality.brightness if self.track else None
            self.exposure_settling = camera.expose_for(brightness, now)

    def use_roster(self, roster: Roster) -> None:
        """Whoever was not recognised may have just been enrolled, and gets another visit."""
        if roster is self.roster:
            return
        newcomers = set(roster.people) - set(self.roster.people)
        self.roster = roster
        if newcomers:
            self._scenery.forget()
        for visitor in self._visitors:
            unknown = visitor.result is None or visitor.result.person is None
            if unknown and (newcomers or not visitor.is_poster):
                visitor.renew()

    def expect(self, people: Collection[int]) -> None:
        """These people's card or PIN is waiting for a face, which may be here already."""
        self._expected, self._expected_until = people, self._now + _EXPECTING
        for visitor in self._visitors:
            if people and not visitor.is_poster:
                visitor.renew()

    def close_until(self, time: float) -> None:
        """Call off any visit, and begin none before that time. All who wait then start afresh."""
        self._closed_until, self._visit = time, None
        for visitor in self._visitors:
            visitor.renew()

    def finish(self) -> None:
        """There will be no more frames: everyone leaves."""
        for visitor in self._visitors:
            self._visitors.drop(visitor)
        self._show(Reason.PROMPT_ENDED)

    @property
    def _candidates(self) -> Candidates:
        return Candidates(self.roster, self._expected if self._now < self._expected_until else ())

    def _is_busy(self) -> bool:
        return self.visiting or any(v.eager or v.missed is not None for v in self._visitors)

    def _lead_view(self, frame: Frame) -> Frame:
        """The frame as the camera in which faces are tracked saw it."""
        cameras, view = self.cameras, self.cameras.see(frame)
        if view.second and not self.track and view.time - self._looked_across >= _LOOK_ANYWAY:
            # Something held over the lead camera must not hide everyone.
            self._looked_across = view.time
            if not self._shows_a_face(view.second):
                cameras.prefer_first()
            elif not self._shows_a_face(view):
                cameras.lead = 1 - cameras.lead
        if cameras.lead != self._lead:
            self._lead, self._visit, self._looked = cameras.lead, None, -math.inf
            self.finish()
        return cameras.arranged(frame)

    def _shows_a_face(self, view: Frame) -> bool:
        finder = self.recogniser.finder
        detections = finder.detect(view.image) or finder.detect(view.image, far=True)
        return any(finder.refine(view.image, detection) for detection in detections)

    def _follow(self, frame: Frame) -> None:
        for visitor in self._visitors:
            track, visit = visitor.track, self._visit
            if visit and visit.track is not track:
                continue
            self._visitors.follow(visitor, frame.image, frame.time)
            if frame.time - track.seen > _INTERRUPTED + self.cameras.delay:
                self._interrupt(visitor, changed=False)
            elif visitor.missed is None and not visit:
                visitor.update()
                self._check_for_poster(visitor)

    def _check_for_poster(self, visitor: Visitor) -> None:
        if visitor.is_poster and not self._scenery.holds(visitor.track):
            if visitor.track.still_for == 0 or visitor.track.steady_for == 0:
                visitor.renew()
        elif visitor.result and visitor.result.person is None:
            self._scenery.note_refused(visitor.track)

    def _on_arrival(self, track: Track) -> Visitor:
        facing = _FACING_TWO if self.cameras.paired else _FACING_ONE
        visitor = Visitor(track, bool(self._liveness), facing if self._liveness else math.inf)
        if self._admitted and 0 < track.seen - self._admitted[1].seen < GONE:
            visitor.follows = self._admitted[0]
        if self._scenery.holds(track):
            visitor.mark_as_poster()
        return visitor

    def _on_leaving(self, visitor: Visitor, changed: bool) -> None:
        self._interrupt(visitor, changed)
        if self._visit is None and (refusal := visitor.refusal(leaving=True)):
            self._announce(refusal)

    def _interrupt(self, visitor: Visitor, changed: bool) -> None:
        if self._visit and self._visit.track is visitor.track:
            self._end_visit(visitor, self._visit, self._visit.cut_short(changed))

    def _begin_visit(self) -> None:
        if self._now <= self._closed_until:
            return
        for visitor in self._visitors.in_sight:
            if self.exposure_settling and self._now - visitor.arrived < _EXPOSURE_PATIENCE:
                continue
            if not visitor.finished and (result := self._judged_again(visitor)):
                visitor.record_visit(result, moved=True)
                self._announce(result)
                return
            if visitor.ready:
                self._visit = self._new_visit(visitor.track)
                return
            if visitor.track is self.track and (refusal := visitor.refusal()):
                self._announce(refusal)
                return

    def _judged_again(self, visitor: Visitor) -> VisitResult | None:
        """A match for a live face that was refused just before its card or PIN was shown."""
        last, candidates = visitor.result, self._candidates
        if not (last and last.live and last.person is None and candidates.expected):
            return None
        if visitor.track.seen < self._now or self._now - visitor.result_time > _STILL_LIVE:
            return None
        identity = candidates.identify(last.templates)
        if identity.match.person is None:
            return None
        return VisitResult.of(identity, (), (), live=True, needs_second_factor=True)

    def _new_visit(self, track: Track) -> Visit:
        if self._liveness is None:
            return PlainVisit(self.recogniser, track)
        kind = PairedVisit if self.cameras.paired else ChallengedVisit
        return kind(self.recogniser, track, self._liveness, self.cameras)

    def _attend(self, frame: Frame) -> None:
        visit = self._visit
        if visit is None or visit.track.seen != frame.time:
            return
        step = self._observe(visit, frame)
        self._note(visit, None)
        if isinstance(step, Visit):
            self._visit = step
        elif step:
            visitor = next(v for v in self._visitors if v.track is visit.track)
            self._end_visit(visitor, visit, step)

    def _observe(self, visit: Visit, frame: Frame) -> VisitResult | Visit | None:
        if self._liveness is None:
            return visit.observe(frame, self._candidates)
        if not self._liveness.broken:
            try:
                return visit.observe(frame, self._candidates)
            except Exception as error:
                _log.error("The liveness check failed: %r", error)
        return VisitResult(Reason.LIVENESS_UNAVAILABLE)

    def _end_visit(self, visitor: Visitor, visit: Visit, result: VisitResult | None) -> None:
        self._visit = None
        if result is None:
            self.reading = None
            return
        if self._liveness:
            result = self.cameras.excuse(result)
        visitor.record_visit(result, visit.attempted)
        self._note(visit, result)
        self._admitted = None if result.person is None else (result.person, visit.track)
        # Without a challenge to answer, a track that broke and began again must not unlock twice.
        repeated = result.person is not None and result.person == visitor.follows
        visitor.follows = None
        if not repeated or isinstance(visit, ChallengedVisit) or self._candidates.expected:
            self._announce(result)

    def _announce(self, result: VisitResult) -> None:
        self.verdicts += 1
        self._closed_until = max(self._closed_until, self._now)  # One verdict a frame.
        self._show(Reason.PROMPT_ENDED)
        self._report_health()
        self.on_result(self.verdicts, result)
        self._send(
            Verdict(
                sequence=self.verdicts,
                captured=self._now,
                reason=result.reason,
                person=result.person,
                failed=result.failed and len(self.roster) > 0,
                challenge_passed=result.live and result.person is not None,
                needs_second_factor=result.needs_second_factor,
                roster_supported=len(self.roster) <= self.recogniser.calibration.supported_roster,
            )
        )

    def _report_health(self) -> None:
        reason, text = self.cameras.health
        if reason is Reason.POOR_CAMERA and not self._liveness:
            reason, text = None, ""
        if (reason, text) != self.cameras.reported:
            self.cameras.reported = reason, text
            self._send(CameraHealth(reason=reason, text=text))

    def _note(self, visit: Visit, result: VisitResult | None) -> None:
        match = result and result.match
        self.reading = VisitReading(
            self.verdicts + 1,
            result.reason if result else None,
            match.score if match else None,
            match.threshold if match else None,
            visit.live_score,
            visit.furthest_turn,
            visit.relief,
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
