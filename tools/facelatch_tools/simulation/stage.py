"""Plays an actor before the real door loop, on a clock that waits for nothing."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import cv2
import numpy as np

from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.view import warp
from facelatch.hardware.camera.frame import Frame
from facelatch.ipc.messages import CameraHealth, Prompt, Report, Verdict
from facelatch.liveness.challenge import Plan
from facelatch.liveness.geometry import Geometry
from facelatch.matching.roster import Roster
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.doorway import Doorway
from facelatch.vision.visit import Liveness

WIDTH, HEIGHT, RATE = 640, 480, 30
#: Eye distances, in pixels, of someone within about an arm's length of the camera.
_AT_THE_DOOR = (45, 90)
_NOISE_LEVELS = 1.5


class Actor(Protocol):
    """Hears only the public prompts, and gives only pixels."""

    def hear(self, prompt: Reason, now: float) -> None: ...

    def picture(self, now: float) -> Image: ...


class PairActor(Protocol):
    """The same before two cameras."""

    def hear(self, prompt: Reason, now: float) -> None: ...

    def frame(self, now: float) -> Frame: ...


@dataclass
class Performance:
    verdicts: list[Verdict] = field(default_factory=list)
    prompts: list[tuple[float, Reason]] = field(default_factory=list)
    health: list[CameraHealth] = field(default_factory=list)
    #: The door loop's CPU seconds for each camera frame; 0 for one that it did not ask for.
    cpu: list[float] = field(default_factory=list)
    #: When the last frame had been dealt with, counting the stage's `slowdown`.
    seconds: float = 0.0

    @property
    def reason(self) -> Reason | None:
        return self.verdicts[0].reason if self.verdicts else None

    @property
    def admitted(self) -> int | None:
        """The person for whom a face alone would have opened the door, with liveness on."""
        alone = (v for v in self.verdicts if v.challenge_passed and not v.needs_second_factor)
        return next((verdict.person for verdict in alone), None)

    @property
    def outcome(self) -> Reason | None:
        """`reason`, but for a match that opens nothing by itself."""
        if self.admitted is not None:
            return Reason.MATCH
        if self.reason is not Reason.MATCH:
            return self.reason
        turned = self.verdicts[0].challenge_passed
        return Reason.SECOND_FACTOR_NEEDED if turned else Reason.CHALLENGE_TIMEOUT


class Stage:
    """`liveness` None switches it off."""

    def __init__(
        self,
        recogniser: Recogniser,
        roster: Roster,
        liveness: LivenessSettings | None,
        seed: int = 0,
    ) -> None:
        self.random = random.Random(seed)
        self._recogniser = recogniser
        self.roster = roster
        #: The plan of every challenge, in place of a random one.
        self.plan: Plan | None = None
        self.liveness = Liveness(recogniser.bundle, liveness, self._draw) if liveness else None
        self.rate = RATE
        #: How many times over the door loop's CPU time delays it. With 0, visits repeat exactly.
        self.slowdown = 0.0
        self.geometry: Geometry | None = None
        noise = np.random.default_rng(seed).normal(0, _NOISE_LEVELS, (2 * WIDTH, WIDTH, 3))
        self._brighter = np.maximum(noise, 0).round().astype(np.uint8)
        self._darker = np.maximum(-noise, 0).round().astype(np.uint8)

    def doorway(self, send: Callable[[Report], None]) -> Doorway:
        doorway = Doorway(self._recogniser, self.roster, self.liveness, send)
        doorway.cameras.learnt(self.geometry)
        return doorway

    def play(
        self,
        actor: Actor | PairActor,
        seconds: float = 12.0,
        verdicts: int = 1,
        before_frame: Callable[[Doorway, float], None] = lambda *_: None,
    ) -> Performance:
        """From time zero, until there have been that many verdicts or the time is up."""
        performance, now = Performance(), 0.0
        reports: list[Report] = []
        doorway = self.doorway(reports.append)
        while len(performance.verdicts) < verdicts and now < seconds:
            spent = 0.0
            before_frame(doorway, now)
            # A busy door takes the newest frame once it is free, and misses those before.
            if now >= doorway.next_look and now + 1 / self.rate > performance.seconds:
                frame = self.film(actor, now)
                began = time.thread_time()
                doorway.see(frame)
                spent = time.thread_time() - began
                performance.seconds = max(performance.seconds, now) + self.slowdown * spent
            performance.cpu.append(spent)
            if len(performance.cpu) / self.rate >= seconds:
                doorway.finish()
            for report in reports:
                if isinstance(report, Verdict):
                    performance.verdicts.append(report)
                elif isinstance(report, CameraHealth):
                    performance.health.append(report)
                elif isinstance(report, Prompt):
                    performance.prompts.append((now, report.reason))
                    actor.hear(report.reason, now)
            reports.clear()
            now = len(performance.cpu) / self.rate
        return performance

    def film(self, actor: Actor | PairActor, now: float) -> Frame:
        frame = Frame(actor.picture(now), now) if hasattr(actor, "picture") else actor.frame(now)
        second = frame.second and replace(frame.second, image=self._noisy(frame.second.image))
        return replace(frame, image=self._noisy(frame.image), second=second)

    def _draw(self, plans: Sequence[Plan]) -> Plan:
        return self.plan or self.random.choice(plans)

    def _noisy(self, picture: Image) -> Image:
        top = self.random.randrange(WIDTH)
        part = np.s_[top : top + picture.shape[0], : picture.shape[1]]
        return cv2.subtract(cv2.add(picture, self._brighter[part]), self._darker[part])


def within_frame(picture: Image) -> Image:
    """Reduced, if need be, to the stage's longest side."""
    zoom = WIDTH / max(picture.shape[:2])
    if zoom >= 1:
        return picture
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def at_the_door(finder: FaceFinder, face: Face) -> Face:
    """The same face in a camera frame. A picture that already suits keeps its own pixels."""
    frame, size = np.array([WIDTH, HEIGHT]), np.array(face.image.shape[1::-1])
    filling = max(frame / size) * face.eye_distance
    suits = _AT_THE_DOOR[0] <= filling <= _AT_THE_DOOR[1]
    zoom = (filling if suits else np.clip(face.eye_distance, *_AT_THE_DOOR)) / face.eye_distance
    spare = frame - zoom * size
    shift = np.clip(frame / 2 - zoom * face.box.centre, np.minimum(spare, 0), np.maximum(spare, 0))
    matrix = np.column_stack([zoom * np.eye(2), shift.round()])
    return finder.main_face(warp(face.image, matrix, (WIDTH, HEIGHT)))
