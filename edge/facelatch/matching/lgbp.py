"""Local Gabor binary patterns (Chen et al., section 3.2), in integers.

The histograms are compared after FDA, as the paper's abstract has it. That makes far fewer
errors than histogram intersection, which is kept for the comparison.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH, frontal
from facelatch.face.view import View
from facelatch.matching import cells, gabor, lighting
from facelatch.matching.cells import Description, RegionGallery
from facelatch.matching.fixed_point import INTEGERS, Constants, Ops, Value, quantised
from facelatch.numeric.arrays import Array, Image

BANK = gabor.Bank("gabor", scales=range(gabor.SCALES), stride=2, side=40, sigma=np.pi)
#: The side of a histogram's region, in samples of a map.
CELL = 4
BINS = 8
#: Neighbour p, which has the weight 2**p, as (down, across): clockwise from the top left.
NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))

_ROWS, _COLUMNS = HEIGHT // BANK.stride, WIDTH // BANK.stride
CELLS = _ROWS * _COLUMNS // CELL**2
CELL_SIZE = gabor.FILTERS * BINS


def _bin_of_code() -> Array:
    """Merges the 256 codes by the neighbour towards which their ones lie."""
    ones = np.arange(256)[:, None] >> np.arange(8) & 1
    apart = (np.arange(8)[:, None] - np.arange(8)) % 8
    pull = np.array([10, 7, 0, -7, -10, -7, 0, 7])[apart]
    # Half of all codes lie between two neighbours; those go to the next one clockwise.
    return np.asarray((ones @ (8 * pull + np.roll(pull, 1, axis=1))).argmax(axis=1), np.uint8)


BIN_OF_CODE = _bin_of_code()
_ROOTS = quantised(255 * np.sqrt(np.arange(CELL**2 + 1)) / CELL, np.uint8)
_CELL_OF = np.arange(_ROWS)[:, None] // CELL * (_COLUMNS // CELL) + np.arange(_COLUMNS) // CELL
_FIRST_BIN = (_CELL_OF * gabor.FILTERS + np.arange(gabor.FILTERS)[:, None, None]) * BINS


def maps(ops: Ops, face: Value, constants: Constants) -> Value:
    """The 40 Gabor magnitude pictures (eq. 4), squared, which changes no pattern."""
    energies = BANK.energies(ops, lighting.normalise(ops, face, constants), constants)
    return ops.rows(ops.reshape(energies, (-1, _ROWS, _COLUMNS)), BANK.order)


def design() -> dict[str, Array]:
    return lighting.design() | BANK.design()


def patterns(magnitudes: Array) -> Array:
    """Eqs. 5 and 6 on every map. Beyond its border a map repeats its edge."""
    padded = np.pad(magnitudes, ((0, 0), (1, 1), (1, 1)), "edge")
    rows, columns = magnitudes.shape[1:]
    codes = np.zeros(magnitudes.shape, np.uint8)
    for down, across in reversed(NEIGHBOURS):
        codes += codes
        codes += padded[:, 1 + down :, 1 + across :][:, :rows, :columns] >= magnitudes
    return codes


def histograms(magnitudes: Array) -> Array:
    """Eqs. 7-10: for each cell, the 40 maps' histograms of `BINS` counts one after another."""
    bins = _FIRST_BIN + BIN_OF_CODE.take(patterns(magnitudes))
    counts = np.bincount(bins.ravel(), minlength=CELLS * CELL_SIZE)
    return counts.astype(np.uint8).reshape(CELLS, -1)


def intersection(first: Array, second: Array) -> Array:
    """The share of their counts that two faces' histograms have in common. Needs no training."""
    common = np.minimum(first, second).sum(axis=(-2, -1), dtype=np.uint32)
    return np.asarray(common / _FIRST_BIN.size)


def features(magnitudes: Array) -> Array:
    """What FDA is given: the counts' square roots, whose noise is the same at every size."""
    return _ROOTS.take(histograms(magnitudes))


class Lgbp:
    """Describes faces. `filters` is a quicker form of `maps`, as `fixed_point.load` gives."""

    def __init__(
        self, weights: Mapping[str, Array], filters: Callable[[Image], Array] | None = None
    ) -> None:
        self._weights = weights
        self._filters = filters or partial(maps, INTEGERS, constants=design())

    def describe(self, view: View) -> dict[str, Array]:
        magnitudes = self._filters(frontal(view))
        # Blank faces all have the same patterns, which must not make them the same person.
        return {"lgbp": cells.reduce(features(magnitudes), self._weights) * magnitudes.any()}


class LgbpGallery:
    """Scores a probe against everyone by cosine. A blank face is no evidence: NaN."""

    def __init__(self, people: Iterable[Sequence[Description]]) -> None:
        self._gallery = RegionGallery([[view["lgbp"] for view in own] for own in people])

    def scores(self, probe: Description) -> dict[str, Array]:
        views, means = self._gallery.cosines(probe["lgbp"])
        scores = self._gallery.by_person(views.mean(axis=0), means.mean(axis=0))
        return {"lgbp": np.where(self._gallery.has_evidence & probe["lgbp"].any(), scores, np.nan)}
