"""Hard light, made up: one lamp on the average head, with its cast shadows and a camera's noise."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from facelatch.face.landmarks import Face
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE, View, similarity, transform
from facelatch.numeric.arrays import Array, Image

_SHADOW_STEPS = np.arange(2, 50, 1.5)


def standard_mesh(face: Face) -> Array:
    """The mesh moved onto the standard five points, with its depth scaled alike."""
    matrix = similarity(face.points, STANDARD_POINTS)
    depth = face.mesh[:, 2] * np.hypot(*matrix[0, :2])
    return np.column_stack([transform(face.mesh[:, :2], matrix), depth]).astype(np.float32)


class Lamps:
    def __init__(self, mesh: Array, seed: int, count: int = 400) -> None:
        """`mesh` is a mean of `standard_mesh`."""
        side = np.arange(STANDARD_SIDE)
        places = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
        surface = RBFInterpolator(mesh[:, :2], -mesh[:, 2], smoothing=20)
        height = surface(places).reshape(STANDARD_SIDE, STANDARD_SIDE).astype(np.float32)
        random = np.random.default_rng(seed)
        # Deeper and flatter heads, so that no one shadow's edge is learnt.
        self._shadings = [
            _shading(height * random.uniform(0.8, 1.4), *random.uniform([-100, -45], [100, 70]))
            for _ in range(count)
        ]

    def relit(self, view: View, random: np.random.Generator) -> View:
        back = similarity(STANDARD_POINTS + random.normal(0, 1.5, 2), view.points)
        shading = self._shadings[random.integers(len(self._shadings))]
        size = view.image.shape[1::-1]
        light = cv2.warpAffine(shading, back, size, borderMode=cv2.BORDER_REPLICATE)
        ambient, response = random.uniform(0.02, 0.2), random.uniform(0.6, 1.2)
        gain = (light + ambient) ** response * random.uniform(0.5, 1.5)
        noise = random.standard_normal(gain.shape, np.float32) * random.uniform(0.5, 2.5)
        pixels: Image = view.image * gain[..., None] + noise[..., None]
        return View(pixels.clip(0, 255).round().astype(np.uint8), view.points)


def _shading(height: Array, azimuth: float, elevation: float) -> Array:
    """How much of a lamp at these angles, in degrees, each pixel of a matt surface returns."""
    turn, rise = np.radians([azimuth, elevation]).tolist()
    x, y, z = np.sin(turn) * np.cos(rise), -np.sin(rise), np.cos(turn) * np.cos(rise)
    down, across = np.gradient(height)
    facing = (z - across * x - down * y) / np.sqrt(1 + across**2 + down**2)
    lit = np.ones_like(height)
    for step in _SHADOW_STEPS:
        shift = np.array([[1, 0, -step * x], [0, 1, -step * y]])
        nearer = cv2.warpAffine(height, shift, height.shape[::-1], borderValue=(-1000,))
        lit[nearer > height + step * z + 0.5] = 0
    shading: Array = facing.clip(0) * cv2.GaussianBlur(lit, (0, 0), 1)
    return shading.astype(np.float32)
