"""A visit: from a face that stops before the camera to one outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from facelatch.matching.roster import Match, Roster
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.vision.track import Track

#: The least seconds between looks: every third and every second frame at 30 a second.
WATCHING, WATCHING_CLOSELY = 0.09, 0.055

#: Spreading the tries lets a blink or a grimace pass.
_BETWEEN_TRIES = 0.19
_LONGEST_VISIT = 3.0


@dataclass(frozen=True)
class Outcome:
    reason: Reason
    #: The try behind it, which names the person only if `reason` is `Reason.MATCH`.
    match: Match | None = None
    #: Whether it counts towards the pause.
    failed: bool = True
    challenge_passed: bool = False

    @property
    def person(self) -> int | None:
        return self.match.person if self.match and self.reason is Reason.MATCH else None


class Visit(ABC):
    prompt = Reason.PROMPT_ENDED
    #: Seconds until the visit needs another look.
    interval = WATCHING_CLOSELY
    #: Whether the visitor has tried to answer a prompt.
    attempted = False
    #: For the on-site test: the passive check's mean, and the furthest turn.
    live_score: float | None = None
    furthest_turn = 0.0

    def __init__(self, recogniser: Recogniser, track: Track) -> None:
        self.track = track
        self._recogniser = recogniser
        self._began = track.seen

    @abstractmethod
    def observe(self, roster: Roster) -> Outcome | None:
        """Take in the track's newest look. None means that the visit goes on."""

    @abstractmethod
    def cut_short(self, changed: bool) -> Outcome | None:
        """The face has gone, or `changed` to another. None means that it was a passer-by."""


class PlainVisit(Visit):
    """With liveness off: identity alone, over a few frames."""

    def __init__(self, recogniser: Recogniser, track: Track) -> None:
        super().__init__(recogniser, track)
        self._refusals: list[Match] = []
        self._next_try = self._began

    def observe(self, roster: Roster) -> Outcome | None:
        now = self.track.seen
        if now >= self._next_try and self.track.quality.reason is None:
            self._next_try = now + _BETWEEN_TRIES
            match = roster.match(self._recogniser.describe(self.track.face))
            if match.person is not None:
                return Outcome(Reason.MATCH, match, failed=False)
            self._refusals.append(match)
        spent = len(self._refusals) >= self._recogniser.calibration.tries_per_visit
        return self._refusal() if spent or now - self._began > _LONGEST_VISIT else None

    def cut_short(self, changed: bool) -> Outcome | None:
        return self._refusal() if len(self._refusals) > 1 else None

    def _refusal(self) -> Outcome:
        return Outcome(self._refusals[-1].reason, self._refusals[-1])
