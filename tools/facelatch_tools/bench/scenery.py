"""An empty doorway, with sensor noise and changing light."""

from collections.abc import Iterator

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.liveness.texture import surroundings
from facelatch.numeric.arrays import Image
from facelatch_tools.simulation.stage import HEIGHT, RATE, WIDTH

_NOISE_LEVELS = 4
_LAMP_SECONDS = 4


def empty_doorway(seconds: float, face: Face | None = None, arrives: int = 0) -> Iterator[Image]:
    """Daylight drifts by a fifth and a lamp goes on and off. `face` is there from that frame."""
    random = np.random.default_rng(0)
    blocks = random.integers(40, 170, (9, 12, 3), np.uint8)
    scene = cv2.resize(blocks, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    noise = random.normal(0, _NOISE_LEVELS, (2 * HEIGHT, WIDTH, 3)).round().astype(np.int8)
    for index in range(round(seconds * RATE)):
        if face and index == arrives:
            surroundings(scene, face.box, 1.6)[:] = surroundings(face.image, face.box, 1.6)
        now, top = index / RATE, random.integers(HEIGHT)
        light = 1 + 0.2 * np.sin(now) + 0.25 * (now // _LAMP_SECONDS % 2)
        lit = cv2.convertScaleAbs(scene, alpha=light)
        yield cv2.add(lit, noise[top : top + HEIGHT], dtype=cv2.CV_8U)
