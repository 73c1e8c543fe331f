"""A visit: from a face that stops before the camera to one result."""

import logging
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from facelatch.bundle import Bundle
from facelatch.face.landmarks import Face
from facelatch.hardware.camera.frame import Frame
from facelatch.liveness.challenge import Challenge, Plan, plans
from facelatch.liveness.texture import NETS, TextureCheck
from facelatch.matching.calibration import Calibration
from facelatch.matching.roster import Match
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.identity import Candidates, Identity
from facelatch.vision.track import Track

#: The least seconds between looks: every third, every second and every frame at 30 a second.
WATCHING, WATCHING_CLOSELY, EVERY_FRAME = 0.09, 0.055, 0.001
#: Spreading the tries lets a blink or a grimace pass.
BETWEEN_TRIES = 0.19
LONGEST_VISIT = 3.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VisitResult:
    reason: Reason
    #: The comparison behind it, which names the person only if `reason` is `Reason.MATCH`.
    match: Match | None = None
    #: Whether it counts towards the pause.
    failed: bool = True
    #: Whether liveness was shown, by the challenge or by two cameras.
    live: bool = False
    needs_second_factor: bool = False
    #: The frames whose identity was judged.
    faces: Sequence[Face] = ()
    templates: Sequence[Template] = ()

    @property
    def person(self) -> int | None:
        return self.match.person if self.match and self.reason is Reason.MATCH else None

    @classmethod
    def of(
        cls,
        identity: Identity,
        faces: Sequence[Face],
        templates: Sequence[Template],
        *,
        live: bool,
        needs_second_factor: bool = False,
    ) -> "VisitResult":
        """The result of a visit that came as far as asking who it is."""
        match, one_to_one = identity
        needs_second_factor |= one_to_one
        failed = match.person is None and match.reason is not Reason.POOR_PICTURE
        return cls(match.reason, match, failed, live, needs_second_factor, faces, templates)


class Liveness:
    """What every visit's check needs. `draw` is for simulations, which must repeat."""

    def __init__(
        self,
        bundle: Bundle,
        settings: LivenessSettings,
        draw: Callable[[Sequence[Plan]], Plan] = secrets.choice,
        answer_seconds_of: Callable[[int], float | None] = lambda _: None,
    ) -> None:
        self._settings = settings
        self._draw = draw
        self._answer_seconds_of = answer_seconds_of
        self.texture: TextureCheck | None = None
        self.broken = False
        # Only a bundle that never opens a real lock by a face alone may lack the passive check.
        if any(net.part in bundle for net in NETS) or Calibration.of(bundle).supported_roster > 0:
            try:
                self.texture = TextureCheck(bundle)
            except Exception as error:
                _log.error("The passive liveness check cannot be loaded: %s", error)
                self.broken = True

    def challenge(self, now: float, person: int | None, camera_delay: float) -> Challenge:
        own = None if person is None else self._answer_seconds_of(person)
        seconds = (own or self._settings.answer_seconds) + camera_delay
        return Challenge(self._draw(plans(self._settings.steps)), seconds, now)


class Visit(ABC):
    prompt = Reason.PROMPT_ENDED
    #: Seconds until the visit needs another look.
    interval = WATCHING_CLOSELY
    #: Whether the visitor has moved in answer to a prompt.
    attempted = False
    #: For the on-site test: the passive check's mean, the furthest turn, and the relief.
    live_score: float | None = None
    furthest_turn = 0.0
    relief: float | None = None

    def __init__(self, recogniser: Recogniser, track: Track) -> None:
        self.track = track
        self._recogniser = recogniser
        self._began = track.seen

    def sets_aside(self, frame: Frame) -> bool:
        """Whether it keeps this frame for later, and wants the next before any work is done."""
        return False

    @abstractmethod
    def observe(self, frame: Frame, candidates: Candidates) -> "VisitResult | Visit | None":
        """Take in the track's newest frame. The visit ends, gives way to another, or goes on."""

    @abstractmethod
    def cut_short(self, changed: bool) -> VisitResult | None:
        """The face has gone, or `changed` to another. None means that it was a passer-by."""


class PlainVisit(Visit):
    """With liveness off: identity alone, over a few frames."""

    def __init__(self, recogniser: Recogniser, track: Track) -> None:
        super().__init__(recogniser, track)
        self._refusals: list[VisitResult] = []
        self._templates: list[Template] = []
        self._next_try = self._began

    def observe(self, frame: Frame, candidates: Candidates) -> VisitResult | None:
        if frame.time >= self._next_try and self.track.quality.reason is None:
            self._next_try = frame.time + BETWEEN_TRIES
            self._templates.append(self._recogniser.describe(self.track.face))
            result = VisitResult.of(candidates.identify(self._templates), (), (), live=False)
            if result.person is not None:
                return result
            self._refusals.append(result)
        spent = len(self._refusals) >= self._recogniser.calibration.tries_per_visit
        return self._refusals[-1] if spent or frame.time - self._began > LONGEST_VISIT else None

    def cut_short(self, changed: bool) -> VisitResult | None:
        return self._refusals[-1] if len(self._refusals) > 1 else None
