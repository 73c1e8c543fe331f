"""The calibration faces as doors would see them: as they are, under a lamp, through one camera.

Photos from the web each have their own camera and light. A door has one of each, which makes
strangers more alike than such photos suggest, so thresholds are also set through made-up cameras.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.matching.matchers import Matchers
from facelatch.matching.template import Template
from facelatch_tools.training.relight import Lamps


class Camera(NamedTuple):
    eye_distance: float
    #: How far past the eyes and the mouth the picture reaches, in eye distances.
    room: float
    grey: bool
    gain: float


CAMERAS = {
    "far camera": Camera(eye_distance=26, room=1.2, grey=False, gain=0.6),
    "close grey camera": Camera(eye_distance=60, room=0.45, grey=True, gain=1.0),
}
PLAIN, LAMP = "plain", "lamp"
SCENES = (PLAIN, LAMP, *CAMERAS)


@dataclass
class Studio:
    """As a `setup` for `in_parallel`."""

    bundle: Path
    lamps: Lamps
    seed: int

    def __call__(self) -> tuple["Studio", Matchers]:
        return self, Matchers(Bundle(self.bundle), "onnx", None)


def describe_scenes(
    tools: tuple[Studio, Matchers], numbered_crop: tuple[int, bytes]
) -> dict[str, Template]:
    """A template for each scene in which the door would not refuse the picture."""
    (studio, matchers), (number, crop) = tools, numbered_crop
    plain = View.from_bytes(crop)
    lit = studio.lamps.relit(plain, np.random.default_rng([studio.seed, number]))
    views = {LAMP: lit} | {name: _through(camera, plain) for name, camera in CAMERAS.items()}
    usable = {scene: view for scene, view in views.items() if assess(view).reason is None}
    return {
        scene: matchers.describe(view, every_matcher=True)
        for scene, view in ({PLAIN: plain} | usable).items()
    }


def _through(camera: Camera, view: View) -> View:
    reach = camera.room * view.eye_distance
    low, high = view.points.min(axis=0) - reach, view.points.max(axis=0) + reach
    framed = view.part(low, high, camera.eye_distance / view.eye_distance)
    image = cv2.convertScaleAbs(framed.image, alpha=camera.gain)
    if camera.grey:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return View(image, framed.points)
