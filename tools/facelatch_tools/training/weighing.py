"""How much each classifier and each source counts, measured on people that no FDA has seen."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize, nnls

from facelatch.matching.calibration import Source
from facelatch.matching.ensemble import part_scores
from facelatch.matching.fusion import fuse
from facelatch.matching.projection import PATCH_GRID, PATCHES
from facelatch.numeric.arrays import Array
from facelatch_tools.evaluation.metrics import equal_error_rate
from facelatch_tools.profiles import Fusion
from facelatch_tools.training.scenes import LAMP, PLAIN, Photos
from facelatch_tools.training.trials import Trials

# The joint classifier counts as much as the patches that it reads.
_JOINT_WEIGHT = 0.5
# Photos from the web would bear more, but at one camera strangers share their coarse shading.
_GLOBAL_WEIGHTS = (0.05, 0.1)
_LOW_QUANTILE = 0.01
_IMPOSTORS_USED = 100_000


def weigh_ensemble(photos: Photos, seed: int) -> tuple[list[float], float]:
    """The local weights of eq. 11 and the global weight of eq. 12."""
    described, people = photos
    first, second = np.nonzero(np.triu(people[:, None] == people, 1))
    others = np.random.default_rng(seed).integers(len(people), size=len(first))
    strangers = people[first] != people[others]

    def scores(left: Array, right: Array) -> Array:
        return np.array(
            [
                part_scores(described[a][PLAIN]["ensemble"], described[b][scene]["ensemble"])
                for a, b in zip(left, right, strict=True)
                for scene in (PLAIN, LAMP)
                if scene in described[b]
            ]
        )

    genuine, impostor = scores(first, second), scores(first[strangers], others[strangers])
    both = np.concatenate([genuine, impostor])[:, :PATCHES]
    sides = np.repeat([1 / len(genuine), -1 / len(impostor)], [len(genuine), len(impostor)])
    fitted = nnls(both - both.mean(axis=0), sides * len(both))[0] + 1e-9
    grid = fitted.reshape(PATCH_GRID) / fitted.sum()
    # Halfway to equal weights, and alike left and right, as so few people make them noisy.
    patches = (grid + grid[:, ::-1]).ravel() / 4 + grid.mean() / 2
    local = np.append((1 - _JOINT_WEIGHT) * patches, _JOINT_WEIGHT)

    def error(share: float) -> float:
        weights = np.append((1 - share) * local, share)
        return equal_error_rate(genuine @ weights, impostor @ weights)

    return local.round(5).tolist(), float(min(_GLOBAL_WEIGHTS, key=error))


def weigh_sources(trials: Sequence[Trials], fusion: Fusion) -> dict[str, Source]:
    """Bounds, and the reliabilities that refuse fewest faces at the fusion's false-accept rate."""
    names = list(fusion.sources)

    def pooled(sides: list[dict[str, Array]]) -> dict[str, Array]:
        return {name: np.concatenate([side[name] for side in sides]) for name in names}

    genuine, impostor = pooled([t.genuine for t in trials]), pooled([t.impostor for t in trials])
    lows = [float(np.nanquantile(impostor[name], _LOW_QUANTILE)) for name in names]
    rank = round(fusion.weighed_at * len(impostor[names[0]])) + 1
    hardest = _hardest(impostor, max(_IMPOSTORS_USED, 4 * rank))

    def sources(reliabilities: Array) -> dict[str, Source]:
        # The upper bound is the same picture's score, so that no two good matches tie.
        return {
            name: Source(round(low, 3), 1.0, round(float(reliability), 3))
            for name, low, reliability in zip(names, lows, reliabilities, strict=True)
        }

    def refused(reliabilities: Array) -> float:
        ours, theirs = (fuse(s, sources(reliabilities)).mass.genuine for s in (genuine, hardest))
        threshold = np.partition(theirs, -rank)[-rank:].mean()
        # A soft count, which gives the search a slope to follow.
        return float(np.tanh((threshold - ours) / (0.2 * ours.std())).mean())

    bounds = list(fusion.sources.values())
    start = np.mean(bounds, axis=1)
    options = {"xtol": 0.02, "ftol": 1e-3}
    return sources(minimize(refused, start, method="Powell", bounds=bounds, options=options).x)


def _hardest(scores: Mapping[str, Array], count: int) -> dict[str, Array]:
    """The comparisons that any source scores among its highest; no fusion accepts the rest."""
    share = count // len(scores)
    highest = [np.argsort(np.nan_to_num(column, nan=-9))[-share:] for column in scores.values()]
    places = np.unique(np.concatenate(highest))
    return {name: column[places] for name, column in scores.items()}
