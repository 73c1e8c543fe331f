"""Chooses the cohort, the fusions and the thresholds, on people that no projection has seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facelatch.matching.calibration import AIM, HOUSEHOLD, TRIES_PER_VISIT, Calibration, Source
from facelatch.matching.cohort import Cohort
from facelatch.matching.embedding import Lengths
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.fusion import fuse
from facelatch.numeric.arrays import Array
from facelatch_tools.profiles import FUSIONS, PROFILES
from facelatch_tools.training.cohort import NEAREST_SHARE, Stacks, with_door_faces
from facelatch_tools.training.scenes import PLAIN, SCENES, Photos
from facelatch_tools.training.trials import Trials, run_trials
from facelatch_tools.training.weighing import weigh_ensemble, weigh_sources

# The tail is fitted between these ranks. Above them, a few wrong labels would decide it.
_TAIL_RANKS = (30, 1000)
# High scores come from strangers of one sex and ethnic group. Those are taken to be this share of
# the calibration's pairs, and at a door they may be everyone.
_ALIKE_SHARE = 0.3
# At a door, the embedding matches so well that another matcher's poor day is a larger conflict.
_CONFLICT_QUANTILE, _CONFLICT_ROOM = 0.999, 1.1
_ROSTER_STEPS = (0, 10, 20, 50, 100, 200)
# A roster is supported while its threshold is at most this far past what the counts can show.
_MOST_EXTRAPOLATION = 25
# In steps of the tail: how far a household's threshold stays above the nearest strangers at a
# door, and how far above it two "strangers" are taken to be one person in two folders.
_CLEARANCE, _ONE_PERSON = 0.5, 4
_FOLDS = 3


class Scoring(NamedTuple):
    """All that turns templates into normalised scores."""

    ensemble: Ensemble
    stacks: Stacks
    lengths: Lengths | None
    nearest_share: float = NEAREST_SHARE


def calibrate(
    photos: Photos, door: Photos, stacks: Stacks, lengths: Lengths | None, seed: int
) -> dict[str, Calibration]:
    """A calibration for each profile whose sources the templates hold.

    `stacks` is the cohort without the `door` faces, which join it.
    """
    local_weights, global_weight = weigh_ensemble(photos, seed)
    scoring = Scoring(Ensemble(np.asarray, local_weights, global_weight), stacks, lengths)
    _set_levels(photos, scoring._replace(stacks=with_door_faces(stacks, door)))
    trials = [run_trials(photos, scene, scoring.ensemble, lengths) for scene in SCENES]
    fusions = {
        column: weigh_sources(trials, fusion)
        for column, fusion in FUSIONS.items()
        if set(fusion.sources) <= set(trials[0].genuine)
    }
    comparisons = len(trials[0].impostor["hec"])
    basis = (
        f"It is extrapolated from {comparisons:,} comparisons among {len(set(photos.people)):,} "
        f"people in photos, under the worst of {len(SCENES)} lights and cameras, and not measured "
        "at a door."
    )
    calibrations = {}
    for name in (name for name in PROFILES if name in fusions):
        profile, (start, step) = PROFILES[name], worst_tail(trials, fusions[name])
        calibrations[name] = Calibration(
            profile=name,
            local_weights=local_weights,
            global_weight=global_weight,
            fusions=fusions,
            tail_start=round(start, 4),
            tail_step=round(step, 4),
            margin=round(step / 2, 4),
            most_conflict=_most_conflict(trials, fusions[name], start + 4 * step),
            same_person=round(start + profile.same_person_decades * step, 4),
            supported_roster=supported_roster(comparisons) if profile.face_alone else 0,
            basis=f"{basis} {profile.caveat}",
            nearest_share=NEAREST_SHARE,
        )
    return calibrations


def raised_for_door(
    calibrations: Mapping[str, Calibration],
    door: Photos,
    stacks: Stacks,
    lengths: Lengths | None,
    say: Callable[[str], None],
) -> dict[str, Calibration]:
    """The same, with thresholds that clear every pair of strangers among the `door` faces.

    Thresholds never fall: one door's faces are too few to vouch for a lower one.
    """
    any_one = next(iter(calibrations.values()))
    ensemble = Ensemble(np.asarray, any_one.local_weights, any_one.global_weight)
    folds = np.unique(door.people, return_inverse=True)[1] % _FOLDS
    for fold in range(_FOLDS):  # Nobody is normalised against their own pictures.
        others = with_door_faces(stacks, door.where(folds != fold))
        scoring = Scoring(ensemble, others, lengths, any_one.nearest_share)
        _set_levels(door.where(folds == fold), scoring)
    strangers = run_trials(door, PLAIN, ensemble, lengths).impostor
    raised = {}
    for name, calibration in calibrations.items():
        scores = fuse(strangers, calibration.sources).mass.genuine
        threshold, step = calibration.threshold(1), calibration.tail_step
        doubtful = scores > threshold + _ONE_PERSON * step
        if doubtful.any():
            say(f"{name}: left out {doubtful.sum()} scores that suggest one person in two folders")
        nearest = float(scores[~doubtful].max(initial=0))
        rise = max(nearest + _CLEARANCE * step - threshold, 0)
        raised[name] = replace(calibration, tail_start=round(calibration.tail_start + rise, 4))
        say(
            f"{name}: the nearest strangers score {nearest:.3f}, and a household's threshold is "
            f"{threshold + rise:.3f}" + (f", up from {threshold:.3f}" if rise else "")
        )
    return raised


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


def _set_levels(photos: Photos, scoring: Scoring) -> None:
    cohort = Cohort(scoring.stacks, scoring.ensemble, scoring.nearest_share)
    for template in photos.templates():
        template["levels"] = cohort.levels(template)


def _most_conflict(trials: Sequence[Trials], sources: Mapping[str, Source], good: float) -> float:
    """The conflict that almost no genuine face with a `good` score goes past."""
    fused = [fuse(scene.genuine, sources) for scene in trials]
    scores = np.concatenate([one.mass.genuine for one in fused])
    conflicts = np.concatenate([one.conflict for one in fused])
    matched = conflicts[scores >= min(good, np.median(scores))]
    return round(_CONFLICT_ROOM * float(np.quantile(matched, _CONFLICT_QUANTILE)), 4)
