"""Fits the network of `facelatch.face.condition` on real faces with made-up damage."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facelatch.bundle import Bundle
from facelatch.errors import Refusal
from facelatch.face.condition import CLASSES, features, forward
from facelatch.face.frontal import frontal
from facelatch.face.view import View
from facelatch.numeric.arrays import Array, Image
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.system.parallel import in_parallel, progress
from facelatch_tools.training import damage
from facelatch_tools.training.dataset import Sample
from facelatch_tools.training.relight import Lamps

_MOST_FACES = 3200
_HIDDEN, _EPOCHS, _BATCH = 128, 24, 256
_RATE, _DECAY, _DROPPED = 2e-3, 0.05, 0.15
# A damaged face whose embedding keeps less than the first cosine with its own is ruined. One that
# keeps more than the second is still clear. Those between teach nothing.
_RUINED, _STILL_CLEAR = 0.68, 0.8
# Further than this from the true points, in eye distances, the mesh has misfitted.
_MISFIT = 0.3

Example = tuple[Image, int]


@dataclass
class _Setup:
    bundle: Path
    lamps: Lamps

    def __call__(self) -> tuple[Recogniser, Lamps]:
        return Recogniser(Bundle(self.bundle)), self.lamps


def examples(samples: Sequence[Sample], bundle: Path, seed: int) -> list[Example]:
    """Frontal faces, each with its place in `CLASSES`."""
    lamps = Lamps(np.mean([sample.mesh for sample in samples], axis=0), seed)
    crops = [([seed, number], sample.crop) for number, sample in enumerate(samples)]
    crops = crops[:: math.ceil(len(crops) / _MOST_FACES)]
    made = in_parallel(_examples_of, crops, _Setup(bundle, lamps), "Damaging faces")
    return [example for own in made for example in own]


def fit_condition(made: Sequence[Example], seed: int) -> dict[str, Array]:
    """One hidden layer, fitted by Adam with weight decay and dropped inputs."""
    random = np.random.default_rng(seed)
    copies = ((face, _exposed(face[:, ::-1], random), _exposed(face, random)) for face, _ in made)
    rows = np.array([features(copy) for own in copies for copy in own])
    wanted = np.eye(len(CLASSES), dtype=np.float32)[[label for _, label in made]].repeat(3, axis=0)
    weights = {
        "hidden": 0.05 * random.standard_normal((rows.shape[1], _HIDDEN), np.float32),
        "hidden_bias": np.zeros(_HIDDEN, np.float32),
        "output": 0.1 * random.standard_normal((_HIDDEN, len(CLASSES)), np.float32),
        "output_bias": np.zeros(len(CLASSES), np.float32),
    }
    means = {name: np.zeros_like(values) for name, values in weights.items()}
    squares = {name: np.full_like(values, 1e-4) for name, values in weights.items()}
    for epoch in progress(range(_EPOCHS), "Fitting"):
        rate = _RATE * (1 - epoch / _EPOCHS)
        for batch in np.array_split(random.permutation(len(rows)), len(rows) // _BATCH + 1):
            kept = random.random(rows[batch].shape, np.float32) > _DROPPED
            slopes = _gradients(rows[batch] * kept / (1 - _DROPPED), wanted[batch], weights)
            for name, slope in slopes.items():
                means[name] += 0.1 * (slope - means[name])
                squares[name] += 0.01 * (slope**2 - squares[name])
                step = means[name] / (np.sqrt(squares[name]) + 1e-8)
                weights[name] -= rate * (step + _DECAY * weights[name])
    return {name: values.astype(np.float16) for name, values in weights.items()}


def _exposed(face: Image, random: Generator) -> Image:
    """Darker or lighter, up to half burnt out, so that neither skin nor exposure is a fault."""
    curved = (face / 255) ** np.exp(random.uniform(-0.5, 0.9))
    midtone = random.uniform(30, 110) if random.random() < 0.5 else random.uniform(110, 275)
    pixels = curved * min(midtone / (np.median(curved) + 1e-3), 1500) + random.uniform(0, 15)
    return np.asarray(pixels.clip(0, 255).astype(np.uint8))


def _gradients(rows: Array, wanted: Array, weights: dict[str, Array]) -> dict[str, Array]:
    """Of the mean cross-entropy."""
    hidden, chances = forward(rows, weights)
    errors = (chances - wanted) / len(rows)
    back = errors @ weights["output"].T * (hidden > 0)
    return {
        "hidden": rows.T @ back,
        "hidden_bias": back.sum(axis=0),
        "output": hidden.T @ errors,
        "output_bias": errors.sum(axis=0),
    }


def _examples_of(tools: tuple[Recogniser, Lamps], item: tuple[list[int], bytes]) -> list[Example]:
    (recogniser, lamps), (seed, crop) = tools, item
    random, plain = np.random.default_rng(seed), View.from_bytes(crop)
    embedder = recogniser.matchers.embedder
    assert embedder is not None
    lit, own = lamps.relit(plain, random), embedder.embed(plain).direction
    clear = (plain, lit, _tightly_cut(lit if random.random() < 0.5 else plain, random))
    made = [(frontal(view), 0) for view in clear]
    for image, fault in _pictures(plain, lambda: lamps.relit(plain, random), random):
        with suppress(Refusal):
            face = recogniser.finder.main_face(image)
            if fault is Reason.UPSIDE_DOWN and face.points[0, 0] > face.points[1, 0]:
                continue  # The mesh found it the right way up.
            if fault is None:
                kept = embedder.embed(face).direction @ own
                missed = abs(face.points - plain.points).max() > _MISFIT * plain.eye_distance
                if not missed and _RUINED <= kept <= _STILL_CLEAR:
                    continue
                fault = Reason.POOR_PICTURE if missed or kept < _RUINED else None
            made.append((frontal(face), CLASSES.index(fault)))
    return made


def _pictures(
    plain: View, relit: Callable[[], View], random: Generator
) -> Iterator[tuple[Image, Reason | None]]:
    """Damaged pictures, each with its fault, or with None if the embedding must tell."""

    def start() -> View:
        return relit() if random.random() < 0.15 else plain

    def softened(image: Image) -> Image:
        return damage.blocks(View(image, plain.points), random, random.uniform(0, 0.2))

    if random.random() < 0.4:
        yield cv2.flip(start().image, -1), Reason.UPSIDE_DOWN
    if random.random() < 0.1:
        yield 255 - plain.image, Reason.POOR_PICTURE
    if random.random() < 0.5:
        yield softened(damage.mask(start(), random)), Reason.MASKED
    for choice in random.choice(len(damage.COVERS), 2, replace=False):
        cover = damage.COVERS[choice]
        fault = Reason.MASKED if cover is damage.mask else Reason.COVERED
        yield softened(cover(start(), random)), fault
    for choice in random.choice(len(damage.FAULTS), 3, replace=False):
        yield damage.FAULTS[choice](plain, random, random.uniform(0.15, 1)), None


def _tightly_cut(view: View, random: Generator) -> View:
    """As some public sets are. How much room a face needs is for `quality` to say."""
    low, high = view.eye_distance * random.uniform([0.3, 0.45], 0.7, (2, 2))
    return view.part(view.points.min(axis=0) - low, view.points.max(axis=0) + high, zoom=1)
