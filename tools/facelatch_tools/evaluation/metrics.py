"""Error rates, as pure functions of genuine and impostor scores.

A score at or above the threshold is accepted. NaN, as from a missed face, is never accepted.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from facelatch.numeric.arrays import Array

CONFIDENCE = 0.95
#: A false-accept rate is stated only if this many errors are expected at it (the rule of three).
MIN_EXPECTED_ERRORS = 3


@dataclass(frozen=True)
class Curve:
    """The errors at each corner of the ROC staircase, from the lowest threshold up."""

    thresholds: Array
    false_accepts: Array
    false_rejects: Array
    impostor_trials: float
    genuine_trials: float

    @property
    def far(self) -> Array:
        return self.false_accepts / self.impostor_trials

    @property
    def frr(self) -> Array:
        return self.false_rejects / self.genuine_trials

    @property
    def equal_error_rate(self) -> float:
        """Where the two rates cross. With very many missed faces they never do: then, the FRR."""
        frr = self.frr
        gap = frr - self.far
        after = int(np.argmax(gap >= 0))
        if after == 0:
            return float(frr[0])
        around = slice(after - 1, after + 1)
        return float(np.interp(0, gap[around], frr[around]))

    def corner_at(self, far: float) -> int:
        """The index of the lowest threshold that accepts at most this share of impostors."""
        return int(np.argmax(self.false_accepts <= far * self.impostor_trials * (1 + 1e-9)))


class Ranking:
    """Two sets of scores sorted once, to give a curve under any weighting of the trials."""

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        sides = [np.asarray(side, np.float64).ravel() for side in (genuine, impostor)]
        if not all(side.size for side in sides):
            raise ValueError("Error rates need both genuine and impostor scores")
        # The staircase turns only at a genuine score and just above it.
        steps = sides[0][np.isfinite(sides[0])]
        ends = [np.finfo(np.float64).min, np.inf]
        self._thresholds = np.unique(np.concatenate([steps, np.nextafter(steps, np.inf), ends]))
        self._genuine, self._impostor = (
            np.where(np.isfinite(side), np.searchsorted(self._thresholds, side, "right"), 0)
            for side in sides
        )

    def curve(self, genuine: Array | None = None, impostor: Array | None = None) -> Curve:
        """`genuine` and `impostor` say how many times each trial counts; once by default."""
        size = len(self._thresholds)
        rejected = np.bincount(self._genuine, genuine, size).cumsum()
        stopped = np.bincount(self._impostor, impostor, size).cumsum()
        totals = float(stopped[-1]), float(rejected[-1])
        return Curve(self._thresholds, stopped[-1] - stopped, rejected, *totals)


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike) -> float:
    return Ranking(genuine, impostor).curve().equal_error_rate


def false_reject_rate(genuine: ArrayLike, impostor: ArrayLike, far: float) -> float:
    """The share of genuine trials refused where at most `far` of the impostors are accepted."""
    curve = Ranking(genuine, impostor).curve()
    return float(curve.frr[curve.corner_at(far)])


def supports(rate: float, trials: float) -> bool:
    """Whether there are enough trials to speak of so small a rate."""
    return rate * trials >= MIN_EXPECTED_ERRORS


def upper_bound(errors: int, trials: int) -> float:
    """The one-sided 95% Clopper-Pearson bound on a rate, if the trials are independent."""
    return float(betaincinv(errors + 1, trials - errors, CONFIDENCE)) if errors < trials else 1.0


def resampled_people(people: int, draws: int) -> Array:
    """How often each person (column) is drawn in each resampling (row). Always the same draws."""
    return np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), draws)


def interval(estimates: ArrayLike) -> tuple[float, float]:
    """The central 95% of resampled estimates."""
    low, high = np.nanquantile(np.asarray(estimates), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
