"""One matcher's error rates, each with its counts and an interval resampled by person."""

from typing import NamedTuple

import numpy as np

from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation import metrics
from facelatch_tools.evaluation.metrics import Curve, Ranking
from facelatch_tools.evaluation.tally import Tally

FALSE_ACCEPT_RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
DRAWS = 300


class Rate(NamedTuple):
    value: float
    low: float
    high: float
    cases: int
    trials: int

    def __str__(self) -> str:
        return f"{percent(self.value)} ({percent(self.low)} to {percent(self.high)})"

    @property
    def counted(self) -> str:
        return f"{self.cases:,} of {self.trials:,}"


class Operating(NamedTuple):
    """The errors at one threshold."""

    threshold: float
    rejections: Rate
    false_accepts: int


class Rates(NamedTuple):
    curve: Curve
    equal_error: Operating
    #: By false-accept rate, for those that the number of impostor trials can support.
    at_far: dict[float, Operating]
    rank_one: Rate | None
    #: The equal error rate of each resampling. All matchers share the draws.
    resampled: Array


def percent(share: float) -> str:
    """In per cent, without the sign. Only zero itself reads as zero."""
    return f"{100 * share:.2f}" if share == 0 or abs(share) >= 1e-4 else f"{100 * share:.1g}"


def rate(value: float, resampled: Array | list[float], count: int, trials: int) -> Rate:
    low, high = metrics.interval(resampled)
    # Resampling cannot show an error that never happened, so the count alone bounds those.
    if count == 0:
        high = max(high, metrics.upper_bound(0, trials))
    if count == trials:
        low = min(low, 1 - metrics.upper_bound(0, trials))
    return Rate(value, low, high, count, trials)


def share(people: Array, happened: Array) -> Rate:
    """How often something `happened`, in trials of these `people`."""
    numbers = np.unique(people, return_inverse=True)[1]
    counts, trials = np.bincount(numbers, happened), np.bincount(numbers)
    draws = metrics.resampled_people(len(trials), DRAWS)
    resampled = (draws @ counts) / (draws @ trials)
    return rate(float(happened.mean()), resampled, int(happened.sum()), len(happened))


def equal_error_of(tally: Tally, matcher: str) -> float:
    """Without the interval, which takes far longer."""
    column = tally.columns.index(matcher)
    impostors, weights = tally.impostors(column)
    ranking = Ranking(tally.genuine().scores[:, column], impostors.scores)
    return ranking.curve(None, weights).equal_error_rate


def rates_of(tally: Tally, matcher: str) -> Rates:
    column = tally.columns.index(matcher)
    genuine, (impostors, weights) = tally.genuine(), tally.impostors(column)
    ranking = Ranking(genuine.scores[:, column], impostors.scores)
    curve = ranking.curve(None, weights)
    fars = [f for f in FALSE_ACCEPT_RATES if metrics.supports(f, tally.impostors_scored[column])]

    def figures(curve: Curve) -> list[float]:
        frr = curve.frr
        return [curve.equal_error_rate, *(float(frr[curve.corner_at(far)]) for far in fars)]

    own, probes, references = (
        tally.people[samples] for samples in (genuine.probes, *impostors[:2])
    )
    curves = (
        ranking.curve(drawn[own], weights * drawn[probes] * drawn[references])
        for drawn in metrics.resampled_people(tally.people.max() + 1, DRAWS).astype(float)
    )
    usable = [figures(c) for c in curves if c.genuine_trials and c.impostor_trials]
    resampled = np.transpose(usable)
    corners = [int(np.argmin(np.maximum(curve.far, curve.frr))), *map(curve.corner_at, fars)]
    equal_error, *fixed = (
        Operating(
            float(curve.thresholds[corner]),
            rate(value, draws, round(curve.false_rejects[corner]), len(own)),
            round(curve.false_accepts[corner]),
        )
        for corner, value, draws in zip(corners, figures(curve), resampled, strict=True)
    )
    rank_one = None if tally.protocol.kind == "pairs" else share(*tally.ranked_first(column))
    return Rates(curve, equal_error, dict(zip(fars, fixed, strict=True)), rank_one, resampled[0])
