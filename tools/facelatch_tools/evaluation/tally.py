"""Keeps what the error rates need from any number of scores, in bounded memory.

Every genuine trial is kept. Of the impostor trials, each matcher's highest are kept, which make
the low false-accept rates exact, and a random sample stands for the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation.protocol import Block, Protocol

SAMPLE, TAIL = 400_000, 150_000
# An array costs a hundred bytes however little it holds, so small ones are joined in time.
_MOST_PARTS = 500


class Trials(NamedTuple):
    #: Sample numbers. A reference goes by its first image.
    probes: Array
    references: Array
    #: A row for each trial.
    scores: Array

    def where(self, chosen: Array) -> "Trials":
        return Trials(*(field[chosen] for field in self))


def joined(parts: Sequence[Trials]) -> Trials:
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))


class _Highest:
    """The `size` trials with the highest keys."""

    def __init__(self, size: int) -> None:
        self._size, self._held, self._floor = size, 0, -np.inf
        self._keys: list[Array] = []
        self._parts: list[Trials] = []

    def add(self, keys: Array, trials: Trials) -> None:
        high = np.flatnonzero(keys > self._floor)
        if len(high) or not self._parts:
            self._keys.append(keys[high])
            self._parts.append(trials.where(high))
            self._held += len(high)
        if self._held > 1.5 * self._size or len(self._parts) > _MOST_PARTS:
            self.trials()

    def trials(self) -> Trials:
        keys, trials = np.concatenate(self._keys), joined(self._parts)
        if len(keys) > self._size:
            kept = np.argpartition(keys, -self._size)[-self._size :]
            keys, trials = keys[kept], trials.where(kept)
            self._floor = keys.min()
        self._keys, self._parts, self._held = [keys], [trials], len(keys)
        return trials


class Tally:
    def __init__(self, protocol: Protocol, people: Array, columns: Sequence[str]) -> None:
        """`people` holds the number of each sample's person."""
        self.protocol, self.people, self.columns = protocol, people, list(columns)
        self.impostor_trials = 0
        #: For each matcher, how many impostor trials it gave a score.
        self.impostors_scored = np.zeros(len(columns), np.int64)
        self._genuine: list[Trials] = []
        self._random = np.random.default_rng(0)
        self._sample = _Highest(SAMPLE)
        self._tails = [_Highest(TAIL) for _ in columns]
        # Each sample's best scores against its own person and against others, and whether it
        # has met its own person.
        self._best = np.full((2, len(people), len(columns)), -np.inf, np.float32)
        self._mated = np.zeros(len(people), bool)

    def add(self, block: Block, scores: Array) -> Trials:
        """Count a block's probes x references x matchers. Returns the trials that counted."""
        rows = np.array(block.probes, np.int32)
        columns = np.array([reference[0] for reference in block.references], np.int32)
        probes, references = np.broadcast_arrays(
            rows[:, None], columns[:, None] if block.paired else columns
        )
        both_ways = self.protocol.kind == "all pairs"
        counted = probes > references if both_ways else np.ones(probes.shape, bool)
        same = self.people[probes] == self.people[references]
        ranked = () if block.paired else ((1, rows), (0, columns))[: 1 + both_ways]
        for axis, samples in ranked:
            self._mated[samples] |= (counted & same).any(axis)
            for best, side in zip(self._best, (counted & same, counted & ~same), strict=True):
                top = np.fmax.reduce(np.where(side[..., None], scores, -np.inf), axis)
                best[samples] = np.fmax(best[samples], top)
        trials = Trials(probes, references, scores)
        if (genuine := counted & same).any():
            self._genuine.append(trials.where(genuine))
        self._add_impostors(trials.where(counted & ~same))
        return trials.where(counted)

    def genuine(self) -> Trials:
        self._genuine = [joined(self._genuine)]
        return self._genuine[0]

    def sampled_impostors(self) -> Trials:
        return self._sample.trials()

    def impostors(self, column: int) -> tuple[Trials, Array]:
        """One matcher's impostor trials, and how many trials each stands for."""
        sample = self.sampled_impostors()
        sample = sample._replace(scores=sample.scores[:, column])
        if len(sample.scores) == self.impostor_trials:
            return sample, np.ones(self.impostor_trials)
        tail = self._tails[column].trials()
        # Trials that tie with the tail's lowest may not all be in it, so they go with the rest.
        edge = tail.scores.min() if len(tail.scores) == TAIL else -np.inf
        tail, rest = tail.where(tail.scores > edge), sample.where(~(sample.scores > edge))
        share = (self.impostor_trials - len(tail.scores)) / len(rest.scores)
        weights = np.repeat([1.0, share], [len(tail.scores), len(rest.scores)])
        return joined([tail, rest]), weights

    def ranked_first(self, column: int) -> tuple[Array, Array]:
        """The people of the probes that met their own person, and whether that one scored best."""
        own, others = self._best[:, self._mated, column]
        return self.people[self._mated], own > others

    def _add_impostors(self, trials: Trials) -> None:
        self.impostor_trials += len(trials.scores)
        self.impostors_scored += np.isfinite(trials.scores).sum(axis=0)
        self._sample.add(self._random.random(len(trials.scores)), trials)
        for tail, scores in zip(self._tails, trials.scores.T, strict=True):
            tail.add(scores, trials._replace(scores=scores))
