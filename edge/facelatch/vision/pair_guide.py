"""Guides one person before two cameras, to learn the pair's geometry, and keeps that on disk."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facelatch.errors import FacelatchError, Refusal
from facelatch.hardware.camera.frame import Frame
from facelatch.home import Home
from facelatch.liveness.geometry import Geometry, Sighting
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.camera import CameraSettings
from facelatch.vision.client import ONE_CAMERA, Progress
from facelatch.vision.paired_visit import counterpart

_INTERVAL, _LONGEST = 0.15, 60.0
#: The nearest sighting must be this many times as large as the furthest.
_SIZE_RANGE = 1.4
#: In face sizes: how far the sightings must spread each way, and how far apart two must be.
_SPREAD, _APART = (2.0, 1.0), 0.1
_LEAST_SIGHTINGS = 15
_REQUESTS = (
    "Face the cameras from 40 cm, then step slowly back to 80 cm",
    "Move slowly to your left and to your right",
    "Bend your knees slowly, and stand up again",
    "Keep moving slowly",
)


class PairGuide:
    """Give it frames from `next_look` on, until it is `done`."""

    def __init__(self, recogniser: Recogniser, now: float) -> None:
        self.next_look = now
        self._recogniser = recogniser
        self._deadline = now + _LONGEST
        self._sightings: list[Sighting] = []
        self._trouble = ""

    @property
    def done(self) -> bool:
        return all(self._steps_done) or self.next_look > self._deadline

    def see(self, frame: Frame) -> Progress:
        self.next_look = frame.time + _INTERVAL
        try:
            self._keep(self._sighting(frame))
            self._trouble = ""
        except FacelatchError as error:
            self._trouble = str(error)
        return Progress(self._trouble or self._request, sum(self._steps_done), len(_REQUESTS))

    def geometry(self) -> Geometry:
        """Raises `FacelatchError`, with the cause and the fix."""
        if not all(self._steps_done):
            cause = self._trouble or f'The step "{self._request}" was not finished; try again'
            raise FacelatchError(cause)
        return Geometry.learn(self._sightings)

    @property
    def _request(self) -> str:
        undone = (ask for ask, done in zip(_REQUESTS, self._steps_done, strict=True) if not done)
        return next(undone, "Thank you")

    @property
    def _steps_done(self) -> list[bool]:
        if not self._sightings:
            return [False] * len(_REQUESTS)
        x, y, size = np.array([sighting.first for sighting in self._sightings]).T
        return [
            bool(size.max() >= _SIZE_RANGE * size.min()),
            bool(np.ptp(x / size) >= _SPREAD[0]),
            bool(np.ptp(y / size) >= _SPREAD[1]),
            len(size) >= _LEAST_SIGHTINGS,
        ]

    def _sighting(self, frame: Frame) -> Sighting:
        if frame.second is None:
            raise FacelatchError(frame.fault or ONE_CAMERA)
        first = self._recogniser.finder.main_face(frame.image)
        second = counterpart(self._recogniser, first, frame.second.image)
        if second is None or not (first.is_whole and second.is_whole):
            raise Refusal(Reason.COVERED, "One camera does not see the face; stand between the two")
        return Sighting.of(first, second)

    def _keep(self, sighting: Sighting) -> None:
        """Standing still would outweigh the rest, so only new places count."""
        x, y, size = sighting.first
        others = ((kept.first.x, kept.first.y, 3 * kept.first.size) for kept in self._sightings)
        if all(math.dist((x, y, 3 * size), other) >= _APART * size for other in others):
            self._sightings.append(sighting)


class _Saved(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: int = Field(default=1, le=1)
    sources: tuple[str, str | None]
    x: list[float] = Field(min_length=7, max_length=7)
    y: list[float] = Field(min_length=7, max_length=7)


def save_geometry(home: Home, camera: CameraSettings, geometry: Geometry) -> None:
    saved = _Saved(sources=(camera.source, camera.second_source), x=geometry.x, y=geometry.y)
    home.write(home.camera_pair, saved.model_dump_json().encode())


def load_geometry(home: Home, camera: CameraSettings) -> tuple[Geometry | None, bool]:
    """What was learnt for these very cameras, if anything, and whether its file is damaged."""
    try:
        saved = _Saved.model_validate_json(home.camera_pair.read_bytes())
    except FileNotFoundError:
        return None, False
    except (OSError, ValidationError):
        return None, camera.paired
    same = saved.sources == (camera.source, camera.second_source)
    return Geometry(saved.x, saved.y) if same else None, False
