"""Each matcher's raw scores of one probe against many people. Higher is more alike."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from facelatch.matching.cells import Description, unit
from facelatch.matching.ensemble import Ensemble, unit_parts
from facelatch.matching.lgbp import LgbpGallery
from facelatch.matching.projection import GLOBAL_SIZE
from facelatch.matching.sift import SiftGallery
from facelatch.numeric.arrays import Array

People = Sequence[Sequence[Description]]


class Gallery(Protocol):
    def scores(self, probe: Description) -> dict[str, Array]: ...


class EmbeddingGallery:
    """The cosine with each person's mean vector, which beats their best single one."""

    def __init__(self, people: People) -> None:
        self._means = unit(_sums(people, "embedding"))

    def scores(self, probe: Description) -> dict[str, Array]:
        return {"embedding": self._means @ unit(probe["embedding"])}


class EnsembleGallery:
    def __init__(self, people: People, ensemble: Ensemble) -> None:
        self._means = unit_parts(_sums(people, "ensemble"))
        self._ensemble = ensemble

    def scores(self, probe: Description) -> dict[str, Array]:
        parts, weights = unit_parts(probe["ensemble"]), self._ensemble.weights
        whole = self._means[:, -GLOBAL_SIZE:] @ parts[-GLOBAL_SIZE:]
        local = self._means @ (weights["lec"] * parts)
        share = self._ensemble.global_weight
        return {"gc": whole, "lec": local, "hec": share * whole + (1 - share) * local}


def gallery_makers(ensemble: Ensemble) -> dict[str, Callable[[People], Gallery]]:
    """For each matcher, named by an array that it puts in a template, what builds its gallery."""
    return {
        "ensemble": lambda people: EnsembleGallery(people, ensemble),
        "embedding": EmbeddingGallery,
        "lgbp": LgbpGallery,
        "sift_regions": SiftGallery,
    }


def galleries(people: People, ensemble: Ensemble) -> dict[str, Gallery]:
    """The gallery of each matcher that has described every one of these views."""
    return {
        key: make(people)
        for key, make in gallery_makers(ensemble).items()
        if people and all(key in view for views in people for view in views)
    }


def raw_scores(built: Iterable[tuple[str, Gallery]], probe: Description) -> dict[str, Array]:
    found = (gallery.scores(probe) for key, gallery in built if key in probe)
    return {column: values for scores in found for column, values in scores.items()}


def _sums(people: People, key: str) -> Array:
    views = np.array([view[key] for views in people for view in views])
    starts = np.cumsum([0, *map(len, people)])[:-1]
    return np.add.reduceat(views, starts, dtype=np.float32)
