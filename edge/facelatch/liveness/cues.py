"""A cue is one sign that a person is really there. A check is a list of cues that must all pass."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from facelatch.reasons import Reason

Seen = TypeVar("Seen")


@dataclass(frozen=True)
class Cue(Generic[Seen]):
    #: Scores what a visit has shown. Higher is more surely live, and None is no score.
    score: Callable[[Seen], float | None]
    bar: float
    refusal: Reason = Reason.NOT_LIVE


def first_refusal(cues: Iterable[Cue[Seen]], seen: Seen) -> Reason | None:
    """The refusal of the first cue that misses its bar, or that gives no score or NaN."""
    for cue in cues:
        score = cue.score(seen)
        if score is None or not score >= cue.bar:
            return cue.refusal
    return None
