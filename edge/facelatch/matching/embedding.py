"""A neural embedding: a few hundred numbers that stay alike across days and lamps."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE, View
from facelatch.matching.fixed_point import quantised, read_arrays
from facelatch.numeric.arrays import Array, Image
from facelatch.numeric.runtime import LiteModel, OnnxModel

WHITENING = "embedding/whitening.npz"

_CONVERSIONS = {"RGB": cv2.COLOR_BGR2RGB, "BGRA": cv2.COLOR_BGR2BGRA}
# In a unit vector's parts, this many standard deviations fill a signed byte.
_SPREADS_KEPT = 3.74
# What a dim face's brightest and middle levels are lifted to, and how hard at most.
_HIGHLIGHT, _MIDTONE = 200, 90
_MOST_GAIN, _LEAST_GAMMA = 16, 0.5
_TIMED_RUNS = 5


@dataclass(frozen=True)
class Variant:
    """One way to run the network. A bundle's variants share its thresholds and templates."""

    #: The bundle's parts, each of which feeds the next.
    parts: list[str]
    #: "BGR", "RGB" or "BGRA".
    channels: str
    channels_first: bool = False
    #: The gain and offset that take pixels to floats. None leaves them as bytes.
    scaling: tuple[float, float] | None = None


@dataclass(frozen=True)
class Lengths:
    """What the length of the network's output says. It grows with how much of a face shows."""

    #: Shorter ones say too little to be matched, or to be enrolled.
    to_match: float
    to_enrol: float
    #: Two faces that are both below `weak` are alike in their faults. Two that are both above
    #: `strong` would match very well if they were one person's. Either pair must score more.
    weak: float
    strong: float
    #: What each unit of length past those two adds to the pair's cohort level.
    slope: float

    def surcharge(self, probe: Array, people: Array) -> Array:
        """A person's length is NaN if an earlier release made their templates."""
        below = np.nan_to_num(self.weak - np.maximum(probe, people))
        above = np.fmin(probe, people) - self.strong
        return np.asarray(self.slope * np.maximum(np.maximum(below, above), 0))


@dataclass(frozen=True)
class Network:
    """What a bundle's manifest says of its embedding."""

    #: The side of the square picture that it takes, and how many numbers it gives.
    side: int
    size: int
    variants: dict[str, Variant]
    lengths: Lengths | None = None

    @classmethod
    def of(cls, bundle: Bundle) -> "Network | None":
        facts: dict[str, Any] | None = bundle.facts.get("embedding")
        if facts is None:
            return None
        variants = {name: Variant(**fields) for name, fields in facts["variants"].items()}
        lengths = Lengths(**facts["lengths"]) if facts.get("lengths") else None
        return cls(facts["side"], facts["size"], variants, lengths)


class Embedding(NamedTuple):
    #: Of length one, so that a dot product is a cosine.
    direction: Array
    length: float


class Embedder:
    """Runs one variant of the network: the first, unless told otherwise."""

    def __init__(self, bundle: Bundle, variant: str | None = None) -> None:
        if (network := Network.of(bundle)) is None:
            raise ValueError("The bundle has no embedding")
        self.network = network
        self.variant = variant or next(iter(network.variants))
        self._input = network.variants[self.variant]
        first, *rest = self._input.parts
        self._first = (LiteModel if first.endswith(".tflite") else OnnxModel)(bundle.read(first))
        self._rest = [OnnxModel(bundle.read(part)) for part in rest]
        self._whitening = read_arrays(bundle.read(WHITENING)) if WHITENING in bundle else {}

    def describe(self, view: View) -> dict[str, Array]:
        direction, length = self.embed(view)
        return {
            "embedding": in_bytes(direction, self._whitening),
            "length": np.array([length], np.float32),
        }

    def embed(self, view: View) -> Embedding:
        return self.embed_aligned(aligned_for_embedding(view, self.network.side))

    def embed_aligned(self, crop: Image) -> Embedding:
        """The same from a BGR face that `aligned_for_embedding` has cut out."""
        values = self._run_first(brightened(crop))
        for model in self._rest:
            values = model(values)[0]
        length = float(np.linalg.norm(values))
        return Embedding(values.ravel() / max(length, 1e-9), length)

    def _run_first(self, crop: Image) -> Array:
        wanted = self._input
        if wanted.channels in _CONVERSIONS:
            crop = cv2.cvtColor(crop, _CONVERSIONS[wanted.channels])
        if isinstance(self._first, LiteModel):
            return self._first(crop, *(wanted.scaling or (1, 0)))[0]
        if wanted.scaling:
            crop = crop * np.float32(wanted.scaling[0]) + np.float32(wanted.scaling[1])
        return self._first((crop.transpose(2, 0, 1) if wanted.channels_first else crop)[None])[0]


def in_bytes(direction: Array, whitening: Mapping[str, Array]) -> Array:
    """A direction as a template holds it.

    Whitening shrinks what whole groups of people share, which leaves more to tell them apart by.
    """
    if whitening:
        direction = (direction - whitening["mean"]) @ whitening["matrix"]
    spread = max(float(np.sqrt(np.mean(direction**2))), 1e-9)
    return quantised(direction * (127 / _SPREADS_KEPT / spread), np.int8)


def aligned_for_embedding(view: View, side: int = STANDARD_SIDE) -> Image:
    """Black beyond the picture: a smeared edge makes strangers look alike to the network."""
    points = STANDARD_POINTS * (side / STANDARD_SIDE)
    return view.aligned(points, (side, side), cv2.BORDER_CONSTANT)


def brightened(crop: Image) -> Image:
    """Lifts a dim face and its shadows, which the network reads poorly, above all in 8 bits."""
    top, bottom, left, right = (n * len(crop) // STANDARD_SIDE for n in (28, 104, 24, 88))
    levels = np.sort(crop[top:bottom:2, left:right:2], axis=None, kind="stable")
    midtone, highlight = (max(int(levels[int(share * len(levels))]), 1) for share in (0.5, 0.99))
    gain = np.clip(_HIGHLIGHT / highlight, 1, _MOST_GAIN)
    midtone_share = min(gain * midtone, _MIDTONE) / 255
    gamma = max(np.log(_MIDTONE / 255) / np.log(midtone_share), _LEAST_GAMMA)
    curve = 255 * np.minimum(gain * np.arange(256) / 255, 1) ** gamma
    return cv2.LUT(crop, np.rint(curve).astype(np.uint8))


def fastest_variant(bundle: Bundle) -> str | None:
    """Time each variant on this processor: a Pi 5 has 8-bit dot products, and a Pi 4 has not."""
    if (network := Network.of(bundle)) is None:
        return None
    crop = np.random.default_rng(0).integers(0, 256, (network.side, network.side, 3), np.uint8)

    def best_time(variant: str) -> float:
        embedder, times = Embedder(bundle, variant), []
        for _ in range(_TIMED_RUNS):
            start = time.thread_time()
            embedder.embed_aligned(crop)
            times.append(time.thread_time() - start)
        return min(times)

    return min(network.variants, key=best_time)
