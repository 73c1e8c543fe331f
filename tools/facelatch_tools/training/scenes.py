"""The calibration faces as doors would see them: as they are, under a lamp, through one camera.

Photos from the web each have their own camera and light. A door has one of each, which makes
strangers more alike than such photos suggest, so thresholds are also set through made-up cameras.
"""

from collections.abc import Iterator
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
from facelatch.numeric.arrays import Array
from facelatch_tools.training import damage
from facelatch_tools.training.relight import Lamps


class Camera(NamedTuple):
    eye_distance: float
    #: How far past the eyes and the mouth the picture reaches, in eye distances.
    room: float
    grey: bool
    gain: float
    #: The lens's blur in eye distances, and the sensor's noise in grey levels.
    blur: float = 0
    noise: float = 0


CAMERAS = {
    "far camera": Camera(eye_distance=26, room=1.2, grey=False, gain=0.6),
    "close grey camera": Camera(eye_distance=60, room=0.45, grey=True, gain=1.0),
    "soft webcam": Camera(eye_distance=60, room=1.2, grey=False, gain=1.3, blur=0.02, noise=4),
}
PLAIN, LAMP = "plain", "lamp"
SCENES = (PLAIN, LAMP, *CAMERAS)
#: For the cohort alone, so that a poor picture which is not refused still needs a higher score.
DAMAGED = ("damaged", "damaged again", "damaged a third time")


class Photos(NamedTuple):
    #: Each photo's template in each scene, and the number of its person.
    described: list[dict[str, Template]]
    people: Array

    def templates(self) -> Iterator[Template]:
        return (template for photo in self.described for template in photo.values())

    def where(self, chosen: Array) -> "Photos":
        return Photos([self.described[n] for n in np.flatnonzero(chosen)], self.people[chosen])


@dataclass
class Studio:
    """As a `setup` for `in_parallel`."""

    bundle: Path
    lamps: Lamps
    seed: int

    def __call__(self) -> tuple["Studio", Matchers]:
        return self, Matchers(Bundle(self.bundle), "onnx", None)


def describe_scenes(
    tools: tuple[Studio, Matchers], job: tuple[int, bytes, tuple[str, ...]]
) -> dict[str, Template]:
    """A numbered crop's template in each of some scenes, unless the door would refuse it there."""
    (studio, matchers), (number, crop, scenes) = tools, job
    plain, random = View.from_bytes(crop), np.random.default_rng([studio.seed, number])
    templates = {}
    for scene in scenes:
        view = _staged(scene, plain, studio.lamps, random)
        if scene in (PLAIN, *DAMAGED) or assess(view).reason is None:
            templates[scene] = matchers.describe(view, every_matcher=scene not in DAMAGED[1:])
    return templates


def _staged(scene: str, view: View, lamps: Lamps, random: np.random.Generator) -> View:
    if scene in CAMERAS:
        return _through(CAMERAS[scene], view, random)
    if scene in DAMAGED:
        return damage.any_kind(view, random)
    return lamps.relit(view, random) if scene == LAMP else view


def _through(camera: Camera, view: View, random: np.random.Generator) -> View:
    reach = camera.room * view.eye_distance
    low, high = view.points.min(axis=0) - reach, view.points.max(axis=0) + reach
    framed = view.part(low, high, camera.eye_distance / view.eye_distance)
    image = framed.image
    if camera.blur:
        image = cv2.GaussianBlur(image, (0, 0), camera.blur * camera.eye_distance)
    noise = camera.noise * random.standard_normal(image.shape, np.float32)
    image = (camera.gain * image + noise).clip(0, 255).round().astype(np.uint8)
    if camera.grey:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return View(image, framed.points)
