"""A visit before two cameras: a short burst of frames shows whether the face is solid."""

from facelatch.face.landmarks import Face
from facelatch.face.quality import assess
from facelatch.hardware.camera.frame import Frame
from facelatch.liveness.cues import first_refusal
from facelatch.liveness.turn import nose_offset
from facelatch.liveness.two_cameras import BURST, DEPTH_CUES, PASSIVE_CUES, Burst, FacePair
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.vision.cameras import CameraWatch
from facelatch.vision.challenged_visit import ChallengedVisit
from facelatch.vision.identity import Candidates, is_one_face
from facelatch.vision.track import Track, fit_face
from facelatch.vision.visit import (
    BETWEEN_TRIES,
    EVERY_FRAME,
    LONGEST_VISIT,
    WATCHING_CLOSELY,
    Liveness,
    Visit,
    VisitResult,
)

_MOST_BURSTS = 3
#: Seconds after which a face that only one camera sees is given the challenge instead.
_ONE_VIEW_PATIENCE = 1.0
_MOST_FACES = 4
#: The nose offset, about 20 degrees, within which the face must look at one of the cameras.
_FACING = 0.2


class PairedVisit(Visit):
    def __init__(
        self, recogniser: Recogniser, track: Track, liveness: Liveness, cameras: CameraWatch
    ) -> None:
        super().__init__(recogniser, track)
        self._liveness, self._cameras = liveness, cameras
        #: The burst being gathered, and the tracked face in its first frame.
        self._frames: list[Frame] = []
        self._face = track.face
        self._next_burst = self._seen_by_both = self._began
        self._refusals: list[VisitResult] = []
        self._fault: Reason | None = None

    def sets_aside(self, frame: Frame) -> bool:
        # No work is done until the burst is whole, so that a slow computer drops none of it.
        if not self._frames or frame.second is None:
            self._frames = []
            return False
        self._frames.append(frame)
        return len(self._frames) < BURST

    def observe(self, frame: Frame, candidates: Candidates) -> VisitResult | Visit | None:
        now, frames, self._frames = frame.time, self._frames, []
        if len(frames) >= BURST:
            self._next_burst = now + BETWEEN_TRIES
            if result := self._try(frames[:BURST], candidates):
                return result
        elif frame.second and now >= self._next_burst:
            if fault := self.track.quality.reason:
                self._fault, self._seen_by_both = fault, now
            else:
                self._frames, self._face = [frame], self.track.face
        self.prompt = self._fault or Reason.PROMPT_ENDED
        self.interval = EVERY_FRAME if self._frames else WATCHING_CLOSELY
        if self._frames:
            return None
        if frame.fault or now - self._seen_by_both > _ONE_VIEW_PATIENCE:
            self._cameras.saw_in_one_only(self.track.face)
            return self._challenge_instead()
        if now - self._began > LONGEST_VISIT:
            return self.cut_short(False) or VisitResult(self._fault or Reason.BLURRED, failed=False)
        return None

    def cut_short(self, changed: bool) -> VisitResult | None:
        return max(reversed(self._refusals), key=lambda refusal: refusal.failed, default=None)

    def _challenge_instead(self) -> Visit:
        """For a pair that cannot be relied on. The face will need a card or PIN as well."""
        return ChallengedVisit(self._recogniser, self.track, self._liveness, self._cameras)

    def _try(self, frames: list[Frame], candidates: Candidates) -> VisitResult | Visit | None:
        """The visit's result, or None if another burst may do better."""
        pairs = self._face_pairs(frames)
        if not pairs:
            return None
        self._seen_by_both = frames[-1].time
        self._cameras.saw_in_both()
        self._fault = assess(pairs[0].second).reason
        if len(pairs) < BURST or self._fault not in (None, Reason.TURNED):
            return None
        if min(abs(nose_offset(face)) for face in pairs[0][:2]) > _FACING:
            self._fault = Reason.TURNED
            return None
        burst = Burst(pairs, self._liveness.texture)
        self.relief = abs(burst.relief.shown)
        if burst.is_sheet:  # No failure: it had no chance, and may be a poster.
            return VisitResult(Reason.NOT_LIVE, failed=False)
        passive = PASSIVE_CUES if self._liveness.texture else []
        if refusal := first_refusal([*DEPTH_CUES, *passive], burst):
            result = VisitResult(refusal, failed=refusal is Reason.NOT_LIVE)
        else:
            self.live_score = burst.live
            if not self._cameras.trusts(pairs[0], burst.both_ways[0].angle, burst.is_in_step):
                return self._challenge_instead()
            result = self._identified(pairs[0], candidates)
        if result.person is not None:
            return result
        self._refusals.append(result)
        tries = sum(refusal.match is not None for refusal in self._refusals)
        spent = tries >= self._recogniser.calibration.tries_per_visit
        return self.cut_short(False) if spent or len(self._refusals) >= _MOST_BURSTS else None

    def _identified(self, pair: FacePair, candidates: Candidates) -> VisitResult:
        faces = [pair.first, pair.second]
        templates = [self._recogniser.describe(face) for face in faces]
        if not is_one_face(self._recogniser, templates):
            return VisitResult(Reason.VIEWS_DISAGREE)
        if self._fault:  # The second view is turned too far to say who it is.
            del faces[1], templates[1]
        return VisitResult.of(candidates.identify(templates), faces, templates, live=True)

    def _face_pairs(self, frames: list[Frame]) -> list[FacePair]:
        """The face in both views of each frame, for as long as it can be followed."""
        finder = self._recogniser.finder
        pairs: list[FacePair] = []
        for own, other in (frame.views for frame in frames):
            if pairs:
                first = finder.follow(own.image, pairs[-1].first)
                second = finder.follow(other.image, pairs[-1].second)
            else:
                first, second = self._face, counterpart(self._recogniser, self._face, other.image)
            if first is None or second is None:
                break
            pairs.append(FacePair(first, second, other.time - own.time))
        return pairs


def counterpart(recogniser: Recogniser, face: Face, image: Image) -> Face | None:
    """Of the faces in the other camera's picture, the one that is most like this one."""
    finder, ensemble = recogniser.finder, recogniser.ensemble
    detections = finder.detect(image) or finder.detect(image, far=True)
    faces = [f for d in detections[:_MOST_FACES] if (f := fit_face(finder, image, d))]
    if len(faces) < 2:
        return next(iter(faces), None)
    signature = ensemble.describe(face)
    return max(faces, key=lambda other: ensemble.similarity(signature, ensemble.describe(other)))
