"""A visit with liveness on. Nothing that the visitor can see depends on who they are."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Sequence

from facelatch.bundle import Bundle
from facelatch.face.landmarks import Face
from facelatch.liveness.challenge import Challenge, Plan, Side, plans
from facelatch.liveness.evidence import Evidence, Sample, Turn
from facelatch.liveness.relief import relief
from facelatch.liveness.texture import NETS, TextureCheck
from facelatch.liveness.turn import nose_offset, turn_from
from facelatch.matching.roster import Roster
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.track import Track
from facelatch.vision.visit import WATCHING, WATCHING_CLOSELY, Outcome, Visit

#: Frames judged on each side of the challenge. The last one before it shares the first pause.
SAMPLES = 3
_RELIEFS_A_TURN = 3
#: The furthest turn, in full turns, at which a frame is judged.
_FACING = 0.6
#: Seconds to wait for frames that are good enough.
_PATIENCE = 2.0
#: Whoever turns away and leaves within this many seconds of stopping was only passing by.
_PASSING = 2.0

#: In full turns a second: a head that is being held still, and one that needs every frame.
_STILL, _SWINGING = 0.7, 7.0

_log = logging.getLogger(__name__)


class Liveness:
    """What every visit's check needs. `draw` is for simulations, which must repeat."""

    def __init__(
        self,
        bundle: Bundle,
        settings: LivenessSettings,
        draw: Callable[[Sequence[Plan]], Plan] = secrets.choice,
    ) -> None:
        self._settings = settings
        self._draw = draw
        self.texture: TextureCheck | None = None
        self.broken = False
        # A classic bundle never opens a real lock alone, so it may rely on the challenge.
        if bundle.profile != "classic" or any(net.part in bundle for net in NETS):
            try:
                self.texture = TextureCheck(bundle)
            except Exception as error:
                _log.error("The passive liveness check cannot be loaded: %s", error)
                self.broken = True

    def challenge(self, now: float) -> Challenge:
        plan = self._draw(plans(self._settings.steps))
        return Challenge(plan, self._settings.answer_seconds, now)


class ChallengedVisit(Visit):
    prompt = Reason.LOOK_AT_CAMERA

    def __init__(self, recogniser: Recogniser, track: Track, liveness: Liveness) -> None:
        super().__init__(recogniser, track)
        self._liveness = liveness
        self._facing = track.face
        self._start = nose_offset(track.face)
        self._challenge: Challenge | None = None
        self._evidence = Evidence()
        #: Costly work on earlier looks, done one piece a look so that no frame is slow.
        self._chores: deque[Callable[[], None]] = deque()
        self._reliefs_wanted = 0
        self._waiting_since = self._began
        self._last_look = (self._began, 0.0)

    def observe(self, roster: Roster) -> Outcome | None:
        if not self._liveness.broken:
            try:
                return self._observe(roster)
            except Exception as error:
                _log.error("The liveness check failed: %r", error)
        return Outcome(Reason.LIVENESS_UNAVAILABLE)

    def cut_short(self, changed: bool) -> Outcome | None:
        if not self._challenge:
            return None
        if not (changed or self._evidence.turns) and self.track.seen - self._began < _PASSING:
            return None
        interruption = Reason.FACE_CHANGED if changed else Reason.CHALLENGE_ABANDONED
        return Outcome(self._challenge.failure or interruption)

    def _observe(self, roster: Roster) -> Outcome | None:
        now = self.track.seen
        turn = turn_from(self._start, nose_offset(self.track.face))
        self.furthest_turn = max(self.furthest_turn, abs(turn))
        self._pace(turn, now)
        challenge = self._challenge
        if challenge is None:
            self._sample(self._evidence.before, turn)
            if len(self._evidence.before) == SAMPLES - 1:
                self._challenge = self._liveness.challenge(now)
                self._challenge.observe(turn, now)
                self.prompt = self._challenge.prompt
                return None
            return self._out_of_patience(failed=False)
        if not challenge.passed and challenge.failure is None:
            self._follow_answer(challenge, turn)
            self._waiting_since = now
        if challenge.failure is None:
            return self._conclude(roster, turn, passed=True) if challenge.passed else None
        # Someone who cannot turn their head may still go on with a card or PIN.
        unable = challenge.failure is Reason.CHALLENGE_TIMEOUT and not challenge.attempted
        if unable and self._liveness.texture:
            self.prompt = Reason.LOOK_AT_CAMERA
            return self._conclude(roster, turn, passed=False)
        self.prompt = Reason.PROMPT_ENDED
        # A head that is still turned away may be that of a passer-by, about to leave.
        leaving = abs(turn) > _FACING / 2 and now - self._began < _PASSING
        return None if leaving else Outcome(challenge.failure)

    def _pace(self, turn: float, now: float) -> None:
        (then, turn_then), self._last_look = self._last_look, (now, turn)
        change, seconds = abs(turn - turn_then), now - then
        waiting = len(self._evidence.before) == SAMPLES and not self._evidence.after
        if change > _SWINGING * seconds:
            self.interval = 0.0
        else:
            self.interval = WATCHING if waiting and change < _STILL * seconds else WATCHING_CLOSELY

    def _follow_answer(self, challenge: Challenge, turn: float) -> None:
        side, face = challenge.side, self.track.face
        challenge.observe(turn, self.track.seen)
        self.prompt, self.attempted = challenge.prompt, challenge.attempted
        if challenge.side not in (side, Side.AHEAD):
            record = Turn()
            self._evidence.turns.append(record)
            self._reliefs_wanted = _RELIEFS_A_TURN
            self._chores.append(lambda: record.templates.append(self._recogniser.describe(face)))
        if self._reliefs_wanted and turn * challenge.side >= 1:
            self._reliefs_wanted -= 1
            self._plan_relief(self._evidence.turns[-1], face, challenge.side)
        if not challenge.attempted:
            self._sample(self._evidence.before, turn)
        elif self._chores:
            self._chores.popleft()()

    def _plan_relief(self, record: Turn, face: Face, side: Side) -> None:
        self._chores.append(lambda: record.reliefs.append(side * relief(self._facing, face)))

    def _conclude(self, roster: Roster, turn: float, passed: bool) -> Outcome | None:
        self._sample(self._evidence.after, turn)
        if len(self._evidence.after) < SAMPLES:
            return self._out_of_patience(failed=True)
        while self._chores:
            self._chores.popleft()()
        reason, match = self._evidence.judge(self._recogniser, roster)
        # An unanswered challenge counts even for a member: else a recording could wait, at no
        # cost, for the one plan that it fits.
        succeeded = passed and reason is Reason.MATCH
        return Outcome(reason, match, failed=not succeeded, challenge_passed=succeeded)

    def _sample(self, samples: list[Sample], turn: float) -> None:
        if len(samples) < SAMPLES and self.track.quality.reason is None and abs(turn) <= _FACING:
            face, texture = self.track.face, self._liveness.texture
            live = texture.score(face) if texture else None
            samples.append(Sample(self._recogniser.describe(face), live))
            self.live_score = self._evidence.live_score

    def _out_of_patience(self, failed: bool) -> Outcome | None:
        if self.track.seen - self._waiting_since <= _PATIENCE:
            return None
        return Outcome(self.track.quality.reason or Reason.TURNED, failed=failed)
