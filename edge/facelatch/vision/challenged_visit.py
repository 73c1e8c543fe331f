"""A visit before one camera: the visitor turns as prompted, and strangers get the same prompts."""

import math
from dataclasses import replace
from functools import cached_property

from facelatch.hardware.camera.frame import Frame
from facelatch.liveness.challenge import PROMPTS, Challenge, Side
from facelatch.liveness.cues import first_refusal
from facelatch.liveness.one_camera import (
    PASSIVE_CUES,
    TURN_CUES,
    UNTURNED_CUES,
    ChallengeRecord,
    Sample,
    mean_live,
)
from facelatch.liveness.parallax import Reference
from facelatch.liveness.relief import SOLID, relief
from facelatch.liveness.turn import nose_offset, turn_from
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.vision.cameras import CameraWatch
from facelatch.vision.identity import Candidates, is_one_face
from facelatch.vision.track import Track
from facelatch.vision.visit import EVERY_FRAME, WATCHING_CLOSELY, Liveness, Visit, VisitResult

#: Frames judged while the head faces the camera. The challenge begins at the first.
SAMPLES = 3
#: Relief is measured in up to this many poses on each side. In full turns: the least pose, and
#: the least difference between two.
_RELIEF_POSES, _RELIEF_FROM, _NEW_POSE = 5, 0.6, 0.25
#: Seconds for which one more move is watched, if those of the plan have not shown enough.
_EXTRA_MOVE = 1.8
#: The furthest turn, in full turns, at which a frame counts as facing the camera.
_FACING = 0.55
#: Seconds to wait for frames that are good enough.
_PATIENCE = 2.0
#: Whoever turns away and leaves within this many seconds of stopping was only passing by.
_PASSING = 2.0


class ChallengedVisit(Visit):
    prompt = Reason.LOOK_AT_CAMERA

    def __init__(
        self, recogniser: Recogniser, track: Track, liveness: Liveness, cameras: CameraWatch
    ) -> None:
        super().__init__(recogniser, track)
        self._liveness, self._cameras = liveness, cameras
        self._facing = track.face
        self._start = nose_offset(track.face)
        self._challenge: Challenge | None = None
        self._record = ChallengeRecord()
        self._reliefs = dict.fromkeys((Side.LEFT, Side.RIGHT), 0.0)
        self._relief_poses: dict[Side, list[float]] = {side: [] for side in self._reliefs}
        self._last_turn, self._answered_at = 0.0, math.inf

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self._facing)

    def observe(self, frame: Frame, candidates: Candidates) -> VisitResult | None:
        now, offset = frame.time, nose_offset(self.track.face)
        turn = turn_from(self._start, offset)
        self.furthest_turn = max(self.furthest_turn, abs(turn))
        self._record.offsets.append(offset - self._start)
        turning = abs(turn - self._last_turn) > _NEW_POSE or _FACING < abs(turn) < 1
        self.interval, self._last_turn = EVERY_FRAME if turning else WATCHING_CLOSELY, turn
        usable = not self.attempted and abs(turn) <= _FACING
        if len(self._record.facing) < SAMPLES and usable and not self.track.quality.reason:
            self._sample(self._record.facing)
        if self._challenge is None:
            if not self._record.facing:
                return self._wait_for_good_frames(now)
            # The name serves only to give someone their own answer time.
            person = candidates.identify([s.template for s in self._record.facing]).match.person
            self._challenge = self._liveness.challenge(now, person, self._cameras.delay)
        challenge = self._challenge
        self._follow_answer(challenge, turn, now)
        if challenge.passed:
            self._answered_at = min(self._answered_at, now)
            if now - self._answered_at < _EXTRA_MOVE and first_refusal(TURN_CUES, self._record):
                self.prompt = PROMPTS[Side.AHEAD if challenge.side else min(self._record.reliefs)]
                return None
            return self._conclude(candidates)
        if challenge.failure is None:
            return None
        if not challenge.attempted:
            # Watching to the end keeps a recording from waiting, at no cost, for its own plan.
            return self._conclude_unturned(candidates) if now >= challenge.last_chance else None
        self.prompt = Reason.PROMPT_ENDED
        # A head that is still turned away may be that of a passer-by, about to leave.
        leaving = abs(turn) > _FACING and now - self._began < _PASSING
        return None if leaving else VisitResult(challenge.failure)

    def cut_short(self, changed: bool) -> VisitResult | None:
        if not self._challenge:
            return None
        passing = not self._record.moved and self.track.seen - self._began < _PASSING
        if passing and not changed:
            return None
        interruption = Reason.FACE_CHANGED if changed else Reason.CHALLENGE_ABANDONED
        return VisitResult(self._challenge.failure or interruption, failed=self.attempted)

    def _wait_for_good_frames(self, now: float) -> VisitResult | None:
        if now - self._began <= _PATIENCE:
            return None
        return VisitResult(self.track.quality.reason or Reason.TURNED, failed=False)

    def _follow_answer(self, challenge: Challenge, turn: float, now: float) -> None:
        before = challenge.side
        challenge.observe(turn, now)
        self.prompt, self.attempted = challenge.prompt, challenge.attempted
        if challenge.failure:
            return
        if abs(turn) >= _RELIEF_FROM:
            self._measure_relief(turn)
        if challenge.side is not before:
            self._sample(self._record.moved)
        for side in {*self._record.reliefs, challenge.side} - {Side.AHEAD}:
            self._record.reliefs[side] = self._reliefs[side]

    def _measure_relief(self, turn: float) -> None:
        """Small turns are the easiest to follow, so it starts before the head arrives."""
        side, face = Side.LEFT if turn > 0 else Side.RIGHT, self.track.face
        poses = self._relief_poses[side]
        tried = len(poses) >= _RELIEF_POSES or any(abs(turn - pose) < _NEW_POSE for pose in poses)
        if self._reliefs[side] >= SOLID or tried:
            return
        poses.append(turn)
        # Never from the turned picture: on a slanted sheet, its mesh follows the fold.
        self.relief = self._reliefs[side] = side * relief(self._reference, face).shown

    def _sample(self, samples: list[Sample]) -> None:
        face, texture = self.track.face, self._liveness.texture
        live = texture.score(face) if texture else None
        samples.append(Sample(face, self._recogniser.describe(face), live))
        self.live_score = mean_live(self._record.samples)

    def _conclude(self, candidates: Candidates) -> VisitResult:
        passive = PASSIVE_CUES if self._liveness.texture else []
        if refusal := first_refusal([*passive, *TURN_CUES], self._record):
            return VisitResult(refusal)
        return self._identified(candidates, live=True)

    def _conclude_unturned(self, candidates: Candidates) -> VisitResult:
        """Never a failure: it may be a poster, or someone who is let off turning."""
        self._sample(self._record.moved)
        if first_refusal(UNTURNED_CUES, self._record) is None:
            result = self._identified(candidates, live=False)
            if result.person is not None:
                return result
        return VisitResult(Reason.CHALLENGE_TIMEOUT, failed=False)

    def _identified(self, candidates: Candidates, live: bool) -> VisitResult:
        faces, templates, _ = zip(*self._record.facing, strict=True)
        if not is_one_face(self._recogniser, [s.template for s in self._record.samples]):
            return VisitResult(Reason.FACE_CHANGED)
        result = VisitResult.of(candidates.identify(templates), faces, templates, live=live)
        return replace(result, needs_second_factor=True) if self._cameras.paired else result
