"""Everyone enrolled, and the decision on who a face is."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facelatch.matching import cohort
from facelatch.matching.calibration import Calibration
from facelatch.matching.dempster_shafer import Mass
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.fusion import fuse, masses
from facelatch.matching.galleries import Gallery, galleries, gallery_makers, raw_scores
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Array
from facelatch.reasons import Reason

#: Up to this many people, it is quicker to fuse everyone than to draw up a shortlist.
MOST_FUSED = {"door": 256, "classic": 8}
#: On a larger roster, only the people nearest by the leading source are fused.
SHORTLIST = 8
# For each profile: the array that the leading source reads, and its score.
_LEADERS = {"door": ("embedding", "embedding"), "classic": ("ensemble", "hec")}


class Match(NamedTuple):
    #: None unless `reason` is `Reason.MATCH`.
    person: int | None
    reason: Reason
    score: float
    threshold: float
    #: The person behind `score`. For explaining to an owner; never for a visitor or the log.
    nearest: int | None


class LookAlike(NamedTuple):
    person: int
    #: Whether the door would take the one for the other.
    same: bool


class Roster:
    def __init__(
        self,
        people: Iterable[tuple[int, Sequence[Template]]],
        ensemble: Ensemble,
        calibration: Calibration,
    ) -> None:
        self._views = {person: views for person, views in people if views}
        self.people = list(self._views)
        self._ensemble, self._calibration = ensemble, calibration
        self._sources = calibration.fusions[calibration.profile]
        self._threshold = calibration.threshold(len(self))
        self._levels = np.array([cohort.person_levels(views) for views in self._views.values()])
        self._is_large = len(self) > MOST_FUSED[calibration.profile]
        if self._is_large:
            make = gallery_makers(ensemble)[_LEADERS[calibration.profile][0]]
            self._leader = make(list(self._views.values()))
        else:
            _ = self._galleries  # Now, so that they do not hold up a visit's frame.

    def __len__(self) -> int:
        return len(self.people)

    def scores(self, probe: Template) -> dict[str, Array]:
        """Every score that the templates allow, for each of `people`. NaN is no evidence."""
        raw = raw_scores(self._galleries.items(), probe)
        levelled = self._levelled(raw, probe)
        return raw | {
            column: fuse(levelled, sources).mass.genuine
            for column, sources in self._calibration.fusions.items()
            if sources.keys() <= levelled.keys()
        }

    def normalised(self, probe: Template) -> dict[str, Array]:
        """The sources' scores after cohort normalisation, as they enter a fusion."""
        return self._levelled(raw_scores(self._galleries.items(), probe), probe)

    def match(self, probe: Template, only: int | None = None) -> Match:
        """Who one picture shows. With `only`, whether it shows that person."""
        return self.identify([probe]) if only is None else self.confirm([probe], [only])

    def identify(self, frames: Sequence[Template]) -> Match:
        """Which of everyone the frames of one visit show, by their mean score."""
        if not self.people:
            return Match(None, Reason.NOBODY_ENROLLED, 0.0, self._threshold, None)
        return self._shortlist(frames[0], None)._decide(frames, self._threshold)

    def confirm(self, frames: Sequence[Template], people: Iterable[int]) -> Match:
        """Whether the frames show a person that a card or PIN has named. Others play no part."""
        named = self._among([person for person in people if person in self._views])
        return named.identify(frames)

    def _decide(self, frames: Sequence[Template], threshold: float) -> Match:
        fused = [fuse(self.normalised(frame), self._sources) for frame in frames]
        scores = np.mean([frame.mass.genuine for frame in fused], axis=0)
        conflict = np.mean([frame.conflict for frame in fused], axis=0)
        place = int(scores.argmax())
        score, runner_up = float(scores[place]), np.delete(scores, place).max(initial=0)
        # Each test is put so that NaN fails it.
        passes = {
            Reason.NO_MATCH: score >= threshold,
            Reason.AMBIGUOUS: score - runner_up >= self._calibration.margin,
            Reason.CONFLICT: conflict[place] <= self._calibration.most_conflict,
        }
        reason = next((reason for reason, passed in passes.items() if not passed), Reason.MATCH)
        person = self.people[place]
        return Match(person if reason is Reason.MATCH else None, reason, score, threshold, person)

    def evidence(self, probe: Template, person: int) -> tuple[dict[str, Mass], float]:
        """Each source's masses for one person, and the conflict between them."""
        scores = {name: one[0] for name, one in self._among([person]).normalised(probe).items()}
        return masses(scores, self._sources), float(fuse(scores, self._sources).conflict)

    def look_alikes(self, views: Sequence[Template]) -> list[LookAlike]:
        """The people whom a newcomer with these views is, or nearly is, taken for."""
        found: dict[int, list[float]] = {}
        for view in views if self.people else ():
            near = self._shortlist(view, None)
            scores = fuse(near.normalised(view), self._sources).mass.genuine
            for person, score in zip(near.people, scores.tolist(), strict=True):
                found.setdefault(person, []).append(score)
        warning = self._threshold - 2 * self._calibration.tail_step
        return [
            LookAlike(person, max(scores) >= self._threshold)
            for person, scores in sorted(found.items(), key=lambda item: -max(item[1]))
            if max(scores) >= warning
        ]

    @cached_property
    def _galleries(self) -> dict[str, Gallery]:
        return galleries(list(self._views.values()), self._ensemble)

    def _levelled(self, raw: dict[str, Array], probe: Template) -> dict[str, Array]:
        return cohort.normalised(raw, probe["levels"], self._levels) if raw else {}

    def _shortlist(self, probe: Template, also: int | None) -> "Roster":
        if not self._is_large:
            return self
        column = _LEADERS[self._calibration.profile][1]
        scores = self._levelled(self._leader.scores(probe), probe)[column]
        places = np.argpartition(-scores, SHORTLIST)[:SHORTLIST]
        nearest = [self.people[place] for place in places[np.argsort(-scores[places])]]
        return self._among(nearest if also is None or also in nearest else [*nearest[:-1], also])

    def _among(self, people: Sequence[int]) -> "Roster":
        chosen = ((person, self._views[person]) for person in people)
        return Roster(chosen, self._ensemble, self._calibration)
