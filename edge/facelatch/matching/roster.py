"""Everyone enrolled, and the decision on who a face is."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facelatch.matching.calibration import Calibration
from facelatch.matching.cohort import Normaliser
from facelatch.matching.dempster_shafer import Mass
from facelatch.matching.embedding import Lengths
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.fusion import fuse, masses
from facelatch.matching.galleries import Gallery, galleries, gallery_makers, raw_scores
from facelatch.matching.template import LearntTemplate, Template
from facelatch.numeric.arrays import Array
from facelatch.reasons import Reason

#: Up to this many people, it is quicker to fuse everyone than to draw up a shortlist. It goes by
#: the leading source: the embedding if there is one, else the ensemble.
MOST_FUSED = {"embedding": 256, "hec": 8}
#: On a larger roster, only the people nearest by the leading source are fused.
SHORTLIST = 8

_ARRAY_OF = {"embedding": "embedding", "hec": "ensemble"}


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
        lengths: Lengths | None = None,
    ) -> None:
        self._views = {person: views for person, views in people if views}
        self.people = list(self._views)
        self._ensemble, self._calibration, self._lengths = ensemble, calibration, lengths
        self._sources = calibration.sources
        self._threshold = calibration.threshold(len(self))
        #: Takes raw scores for `people`, and their probe.
        self.normalise = Normaliser(list(self._views.values()), lengths)
        self._leading = next(source for source in MOST_FUSED if source in self._sources)
        self._is_large = len(self) > MOST_FUSED[self._leading]
        if self._is_large:
            make = gallery_makers(ensemble)[_ARRAY_OF[self._leading]]
            self._leading_gallery = make(list(self._views.values()))
        else:
            _ = self._galleries  # Now, so that they do not hold up a visit's frame.

    def __len__(self) -> int:
        return len(self.people)

    def match(self, probe: Template, only: int | None = None) -> Match:
        """Who one picture shows. With `only`, whether it shows that person."""
        return self.identify([probe]) if only is None else self.confirm([probe], [only])

    def identify(self, frames: Sequence[Template]) -> Match:
        """Which of everyone the frames of one visit show, by their mean score."""
        if not self.people:
            return Match(None, Reason.NOBODY_ENROLLED, 0.0, self._threshold, None)
        if not (telling := [frame for frame in frames if self._is_telling(frame)]):
            return Match(None, Reason.POOR_PICTURE, 0.0, self._threshold, None)
        return self._shortlist(telling)._decide(telling, self._threshold)

    def confirm(self, frames: Sequence[Template], people: Iterable[int]) -> Match:
        """Whether the frames show a person that a card or PIN has named. Others play no part."""
        return self._among(person for person in people if person in self._views).identify(frames)

    def views_of(self, person: int) -> Sequence[Template]:
        return self._views.get(person, ())

    def best_besides(self, person: int, probe: Template) -> float:
        """The highest score of anyone else."""
        near = self._shortlist([probe])
        return float(near.fused(probe)[np.array(near.people) != person].max(initial=0))

    def scores(self, probe: Template) -> dict[str, Array]:
        """Every score that the templates allow, for each of `people`. NaN is no evidence."""
        raw = raw_scores(self._galleries.items(), probe)
        normalised = self.normalise(raw, probe)
        return raw | {
            column: fuse(normalised, sources).mass.genuine
            for column, sources in self._calibration.fusions.items()
            if sources.keys() <= normalised.keys()
        }

    def normalised(self, probe: Template) -> dict[str, Array]:
        """The sources' scores after cohort normalisation, as they enter a fusion."""
        return self.normalise(raw_scores(self._galleries.items(), probe), probe)

    def fused(self, probe: Template) -> Array:
        """The score that decides, for each of `people`."""
        return fuse(self.normalised(probe), self._sources).mass.genuine

    def evidence(self, probe: Template, person: int) -> tuple[dict[str, Mass], float]:
        """Each source's masses for one person, and the conflict between them."""
        scores = {name: one[0] for name, one in self._among([person]).normalised(probe).items()}
        return masses(scores, self._sources), float(fuse(scores, self._sources).conflict)

    def look_alikes(self, views: Sequence[Template]) -> list[LookAlike]:
        """The people whom a newcomer with these views is, or nearly is, taken for."""
        if not (self.people and views):
            return []
        near = self._shortlist(views)
        best = np.max([near.fused(view) for view in views], axis=0)
        warning = self._threshold - 2 * self._calibration.tail_step
        return [
            LookAlike(near.people[place], bool(best[place] >= self._threshold))
            for place in np.argsort(-best)
            if best[place] >= warning
        ]

    def _decide(self, frames: Sequence[Template], threshold: float) -> Match:
        fused = [fuse(self.normalised(frame), self._sources) for frame in frames]
        scores = np.mean([frame.mass.genuine for frame in fused], axis=0)
        conflict = np.mean([frame.conflict for frame in fused], axis=0)
        place = int(scores.argmax())
        person, runner_up = self.people[place], np.delete(scores, place).max(initial=0)
        score = float(np.minimum(scores[place], self._most_with_learnt_looks(person, frames)))
        # Each test is put so that NaN fails it.
        passes = {
            Reason.NO_MATCH: score >= threshold,
            Reason.AMBIGUOUS: score - runner_up >= self._calibration.margin,
            Reason.CONFLICT: conflict[place] <= self._calibration.most_conflict,
        }
        reason = next((reason for reason, passed in passes.items() if not passed), Reason.MATCH)
        return Match(person if reason is Reason.MATCH else None, reason, score, threshold, person)

    def _most_with_learnt_looks(self, person: int, frames: Sequence[Template]) -> float:
        """Learnt looks add one step at most to the score against the enrolled ones.

        So a look that is halfway to someone else cannot let that someone in.
        """
        enrolled = [view for view in self._views[person] if not isinstance(view, LearntTemplate)]
        if len(enrolled) == len(self._views[person]):
            return np.inf
        if not enrolled:
            return 0.0
        alone = Roster([(person, enrolled)], self._ensemble, self._calibration, self._lengths)
        return float(np.mean([alone.fused(f) for f in frames])) + self._calibration.tail_step

    def _is_telling(self, frame: Template) -> bool:
        return self._lengths is None or bool(frame["length"][0] >= self._lengths.to_match)

    @cached_property
    def _galleries(self) -> dict[str, Gallery]:
        return galleries(list(self._views.values()), self._ensemble)

    def _shortlist(self, frames: Sequence[Template]) -> "Roster":
        """The people who are nearest to any of the frames."""
        if not self._is_large:
            return self
        rows = [self.normalise(self._leading_gallery.scores(f), f)[self._leading] for f in frames]
        places = np.argpartition(-np.max(rows, axis=0), SHORTLIST)[:SHORTLIST]
        return self._among(self.people[place] for place in places)

    def _among(self, people: Iterable[int]) -> "Roster":
        chosen = ((person, self._views[person]) for person in people)
        return Roster(chosen, self._ensemble, self._calibration, self._lengths)
