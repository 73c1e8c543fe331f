"""The SFace embedding: 128 numbers that stay alike across days and lamps."""

import time

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE, View
from facelatch.numeric.arrays import Array, Image
from facelatch.numeric.runtime import LiteModel, OnnxModel

#: The variants agree closely enough to share one calibration and each other's templates.
TRUNKS = {"int8": "embedding/trunk_int8.onnx", "float": "embedding/trunk_float.tflite"}
HEAD = "embedding/head.onnx"
VARIANTS = tuple(TRUNKS)
#: The gain and offset that take pixels to what the float trunk expects.
PIXEL_SCALING = (1 / 128, -127.5 / 128)

_INNER_FACE = np.s_[28:104:2, 24:88:2]
# What a dim face's brightest and middle levels are lifted to, and how hard at most.
_HIGHLIGHT, _MIDTONE = 200, 90
_MOST_GAIN, _LEAST_GAMMA = 16, 0.5
_TIMED_RUNS = 5


class Embedder:
    """Runs one variant of the network: int8 unless told otherwise."""

    def __init__(self, bundle: Bundle, variant: str | None = None) -> None:
        self.variant = variant or VARIANTS[0]
        self._head = OnnxModel(bundle.read(HEAD))
        runtime = LiteModel if self.variant == "float" else OnnxModel
        self._trunk = runtime(bundle.read(TRUNKS[self.variant]))

    def embed(self, view: View) -> Array:
        """A float32 vector of length one, so that a dot product is a cosine."""
        return self.embed_aligned(aligned_for_embedding(view))

    def embed_aligned(self, crop: Image) -> Array:
        """The same from a 112 x 112 BGR face that already lies on `STANDARD_POINTS`."""
        crop = brightened(crop)
        if isinstance(self._trunk, LiteModel):
            [features] = self._trunk(crop, *PIXEL_SCALING)
        else:
            [features] = self._trunk(cv2.cvtColor(crop, cv2.COLOR_BGR2BGRA)[None])
        vector: Array = self._head(features)[0][0]
        return vector / float(np.linalg.norm(vector))


def aligned_for_embedding(view: View) -> Image:
    """Black beyond the picture: a smeared edge makes strangers look alike to the network."""
    return view.aligned(STANDARD_POINTS, (STANDARD_SIDE, STANDARD_SIDE), cv2.BORDER_CONSTANT)


def brightened(crop: Image) -> Image:
    """Lifts a dim face and its shadows, which the network reads poorly, above all in 8 bits."""
    levels = np.sort(crop[_INNER_FACE], axis=None, kind="stable")
    midtone, highlight = (max(int(levels[int(share * len(levels))]), 1) for share in (0.5, 0.99))
    gain = np.clip(_HIGHLIGHT / highlight, 1, _MOST_GAIN)
    midtone_share = min(gain * midtone, _MIDTONE) / 255
    gamma = max(np.log(_MIDTONE / 255) / np.log(midtone_share), _LEAST_GAMMA)
    curve = 255 * np.minimum(gain * np.arange(256) / 255, 1) ** gamma
    return cv2.LUT(crop, np.rint(curve).astype(np.uint8))


def fastest_variant(bundle: Bundle) -> str:
    """Time each variant on this processor: a Pi 5 has 8-bit dot products, and a Pi 4 has not."""
    crop = np.random.default_rng(0).integers(0, 256, (STANDARD_SIDE, STANDARD_SIDE, 3), np.uint8)

    def best_time(variant: str) -> float:
        embedder, times = Embedder(bundle, variant), []
        for _ in range(_TIMED_RUNS):
            start = time.thread_time()
            embedder.embed_aligned(crop)
            times.append(time.thread_time() - start)
        return min(times)

    return min(VARIANTS, key=best_time)
