"""Measures the range of each of SFace's channels, which its 8-bit variant is built on."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError, Refusal
from facelatch.face.finder import FaceFinder
from facelatch.matching.embedding import aligned_for_embedding, brightened
from facelatch.numeric.arrays import Array, Image
from facelatch.numeric.runtime import LiteModel
from facelatch.system.files import visible_entries
from facelatch.system.parallel import progress
from facelatch_tools.networks.sface import PIXEL_SCALING, float_trunk, read_sface

#: The share of faces, in percent, that must fit a channel's range at every pixel.
COVERAGE = 99.7
MOST_PEOPLE = 500


def sample_crops(folder: Path, bundle: Bundle) -> list[Image]:
    """One aligned face of each person in a folder of people."""
    finder, crops = FaceFinder(bundle), []
    people = [entry for entry in visible_entries(folder) if entry.is_dir()]
    for person in progress(people[:MOST_PEOPLE], "Finding faces"):
        for photo in visible_entries(person):
            with suppress(Refusal):
                crops.append(aligned_for_embedding(finder.face_in_photo(photo)))
                break
    if not crops:
        raise FacelatchError(f"{folder} has no faces; give it one subfolder of photos per person")
    return crops


def measure_ranges(crops: list[Image]) -> bytes:
    """The contents of the ranges file, from aligned faces and relit copies of them."""
    layers = read_sface().trunk
    network = LiteModel(float_trunk(layers, tapped=True))
    seen = []
    for crop in _with_relit_copies(progress(crops, "Measuring")):
        taps = network(brightened(crop), *PIXEL_SCALING)
        summaries = [_summary(tap, layer.slopes) for tap, layer in zip(taps, layers, strict=True)]
        seen.append(np.hstack(summaries))
    lows, highs, means = np.stack(seen, axis=1)
    ranges = [
        np.percentile(lows, 100 - COVERAGE, axis=0),
        np.percentile(highs, COVERAGE, axis=0),
        means.mean(axis=0),
    ]
    file = io.BytesIO()
    np.savez_compressed(file, ranges=np.array(ranges, np.float16))
    return file.getvalue()


def _summary(tap: Array, slopes: Array | None) -> Array:
    values = tap.reshape(-1, tap.shape[-1])
    negative = np.minimum(values, 0).mean(axis=0)
    mean = values.mean(axis=0) - negative + slopes * negative
    return np.array([values.min(axis=0), values.max(axis=0), mean], np.float32)


def _with_relit_copies(crops: Iterable[Image]) -> Iterator[Image]:
    """Each face, then the same lit from one side, darkened and, half of the time, grey."""
    random = np.random.default_rng(0)
    for crop in crops:
        yield crop
        rows, columns = np.indices(crop.shape[:2]) / len(crop) - 0.5
        angle, hardness, gain = random.uniform([0, 2, 0.25], [2 * np.pi, 20, 1.5])
        light = 1 / (1 + np.exp(hardness * (columns * np.cos(angle) + rows * np.sin(angle))))
        if random.random() < 0.5:
            crop = cv2.cvtColor(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        yield np.clip(crop * (gain * (0.1 + 0.9 * light))[..., None], 0, 255).astype(np.uint8)
