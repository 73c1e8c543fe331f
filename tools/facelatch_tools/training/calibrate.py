"""Chooses every weight and threshold, on people apart from those that the FDAs were fitted on."""

from collections.abc import Mapping, Sequence

import numpy as np

from facelatch.matching.calibration import AIM, HOUSEHOLD, TRIES_PER_VISIT, Calibration, Source
from facelatch.matching.cohort import Cohort
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.fusion import FUSIONS, fuse
from facelatch.numeric.arrays import Array
from facelatch_tools.training.scenes import PLAIN, SCENES
from facelatch_tools.training.trials import Described, Trials, run_trials
from facelatch_tools.training.weighing import weigh_ensemble, weigh_sources

# The false-accept rate at which each fusion's sources are weighed.
_WEIGHED_AT = {"sift_ds": 1e-2, "classic": 1e-3, "door": 1e-4}
# One stranger's view in ten to this power passes for the same person's.
_SAME_PERSON_DECADES = {"classic": 2.5, "door": 4.0}
# The tail is fitted between these ranks. Above them, a few wrong labels would decide it.
_TAIL_RANKS = (30, 1000)
# High scores come from strangers of one sex and ethnic group. Those are taken to be this share of
# the calibration's pairs, and at a door they may be everyone.
_ALIKE_SHARE = 0.4
_CONFLICT_QUANTILE = 0.999
_ROSTER_STEPS = (0, 10, 20, 50, 100, 200)
# A roster is supported while its threshold is at most this far past what the counts can show.
_MOST_EXTRAPOLATION = 25
_CAVEATS = {
    "door": "Close relatives have a better chance.",
    "classic": "Do not rely on it: in studio light the classic profile takes strangers for "
    "members.",
}


def calibrate(
    photos: Sequence[Described], people: Array, cohort_stacks: Mapping[str, Array], seed: int
) -> dict[str, Calibration]:
    """A calibration for each profile whose sources the templates hold."""
    local_weights, global_weight = weigh_ensemble(photos, people, seed)
    ensemble = Ensemble(np.asarray, local_weights, global_weight)
    cohort = Cohort(cohort_stacks, ensemble)
    for template in (template for photo in photos for template in photo.values()):
        template["levels"] = cohort.levels(template)
    trials = {scene: run_trials(photos, people, scene, ensemble) for scene in SCENES}
    fusions = {
        column: weigh_sources(list(trials.values()), names, _WEIGHED_AT[column])
        for column, names in FUSIONS.items()
        if set(names) <= set(trials[PLAIN].genuine)
    }
    comparisons = len(trials[PLAIN].impostor["hec"])
    basis = (
        f"It is extrapolated from {comparisons:,} comparisons among {len(set(people)):,} people in "
        f"photos, under the worst of {len(SCENES)} lights and cameras, and not measured at a door."
    )

    def for_profile(profile: str) -> Calibration:
        start, step = worst_tail(list(trials.values()), fusions[profile])
        return Calibration(
            profile=profile,
            local_weights=local_weights,
            global_weight=global_weight,
            fusions=fusions,
            tail_start=round(start, 4),
            tail_step=round(step, 4),
            margin=round(step / 2, 4),
            most_conflict=_most_conflict(list(trials.values()), fusions[profile], start + 4 * step),
            same_person=round(start + _SAME_PERSON_DECADES[profile] * step, 4),
            supported_roster=supported_roster(comparisons) if profile == "door" else 0,
            basis=f"{basis} {_CAVEATS[profile]}",
        )

    return {profile: for_profile(profile) for profile in ("classic", "door") if profile in fusions}


def fit_tail(impostor: Array) -> tuple[float, float]:
    """The line `start + step * n` through the scores that one stranger in 10 to the n reaches.

    An exponential tail falls more slowly than a Gaussian one, so it errs towards refusing.
    """
    ranks = np.geomspace(*_TAIL_RANKS, 12) * min(len(impostor) / (5 * _TAIL_RANKS[1]), 1)
    rates = ranks / len(impostor)
    step, start = np.polyfit(-np.log10(rates), np.quantile(impostor, 1 - rates), 1)
    return float(start), float(step)


def supported_roster(comparisons: int) -> int:
    least_rate = 3 / comparisons / _MOST_EXTRAPOLATION
    return max(size for size in _ROSTER_STEPS if size * TRIES_PER_VISIT * least_rate <= AIM)


def worst_tail(trials: Sequence[Trials], sources: Mapping[str, Source]) -> tuple[float, float]:
    """`fit_tail` in the worst scene, for strangers who are all of the member's own kind."""
    decades = np.log10(HOUSEHOLD * TRIES_PER_VISIT / AIM)
    tails = (fit_tail(fuse(scene.impostor, sources).mass.genuine) for scene in trials)
    start, step = max(tails, key=lambda tail: tail[0] + decades * tail[1])
    return start - step * float(np.log10(_ALIKE_SHARE)), step


def _most_conflict(trials: Sequence[Trials], sources: Mapping[str, Source], good: float) -> float:
    """The conflict that almost no genuine face with a `good` score goes past."""
    fused = [fuse(scene.genuine, sources) for scene in trials]
    scores = np.concatenate([one.mass.genuine for one in fused])
    conflicts = np.concatenate([one.conflict for one in fused])
    matched = conflicts[scores >= min(good, np.median(scores))]
    return round(float(np.quantile(matched, _CONFLICT_QUANTILE)), 4)
