"""What each part adds: the sweep of the global weight, and each fusion without one source."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from facelatch.matching.calibration import Calibration, Source
from facelatch.matching.fusion import fuse
from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation.metrics import Ranking, equal_error_rate
from facelatch_tools.evaluation.rates import percent
from facelatch_tools.evaluation.scoring import normalised
from facelatch_tools.evaluation.table import Table
from facelatch_tools.evaluation.tally import Tally

COMPARED_AT = 1e-3
HEADER = ("Source", "Reliability", "EER alone", "EER without", "EER with", "Put right", "Put wrong")
NOTE = (
    "Each source enters after cohort normalisation. The last columns count the trials whose "
    "decision it changes, with each threshold set to accept at most 1 in "
    f"{1 / COMPARED_AT:,.0f} of these impostor trials."
)


class _Outcome(NamedTuple):
    equal_error_rate: float
    #: Whether each trial is decided rightly.
    right: Array


def global_weight_sweep(tally: Tally) -> tuple[list[float], list[float]]:
    """Weights w_G, and the ensemble's equal error rate at each (Chen et al., eq. 12)."""
    sides = _sides(tally)
    weights = np.linspace(0, 1, 21).tolist()
    mixed = ([w * side["gc"] + (1 - w) * side["lec"] for side in sides] for w in weights)
    return weights, [equal_error_rate(*scores) for scores in mixed]


def contributions(calibration: Calibration, tally: Tally) -> Table:
    rows = [
        [fusion, *row]
        for fusion in dict.fromkeys([calibration.profile, "classic"])
        for row in source_rows(calibration.fusions[fusion], tally)
    ]
    return Table("Each matcher's contribution", ["Fusion", *HEADER], rows, NOTE)


def source_rows(sources: Mapping[str, Source], tally: Tally) -> list[list[str]]:
    sides = [{name: side[normalised(name)] for name in sources} for side in _sides(tally)]

    def fused(chosen: Mapping[str, Source]) -> _Outcome:
        masses = (fuse(side, chosen).mass for side in sides)
        # With no evidence at all, as for a missed face, there is no score.
        return _outcome(*(np.where(mass.either < 1, mass.genuine, np.nan) for mass in masses))

    whole, rows = fused(sources), []
    for name, source in sources.items():
        alone = _outcome(*(side[name] for side in sides))
        without = fused({other: kept for other, kept in sources.items() if other != name})
        rates = (percent(outcome.equal_error_rate) for outcome in (alone, without, whole))
        changes = (whole.right & ~without.right).sum(), (without.right & ~whole.right).sum()
        rows.append([name, f"{source.reliability:.3f}", *rates, *(f"{n:,}" for n in changes)])
    return rows


def _sides(tally: Tally) -> list[dict[str, Array]]:
    both = tally.genuine(), tally.sampled_impostors()
    return [dict(zip(tally.columns, trials.scores.T, strict=True)) for trials in both]


def _outcome(genuine: Array, impostor: Array) -> _Outcome:
    curve = Ranking(genuine, impostor).curve()
    threshold = curve.thresholds[curve.corner_at(COMPARED_AT)]
    accepted = [side.astype(np.float64) >= threshold for side in (genuine, impostor)]
    return _Outcome(curve.equal_error_rate, np.concatenate([accepted[0], ~accepted[1]]))
