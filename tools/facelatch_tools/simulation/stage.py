"""Plays an actor before the real door loop, on a clock that waits for nothing."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.view import warp
from facelatch.hardware.camera.frame import Frame
from facelatch.ipc.messages import Prompt, Report, Verdict
from facelatch.liveness.challenge import Plan
from facelatch.matching.roster import Roster
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.challenged_visit import Liveness
from facelatch.vision.doorway import Doorway

WIDTH, HEIGHT, RATE = 640, 480, 30
#: Eye distances, in pixels, of someone within about an arm's length of the camera.
_AT_THE_DOOR = (45, 90)
_NOISE_LEVELS = 1.5


class Actor(Protocol):
    """Hears only the public prompts, and gives only pixels."""

    def hear(self, prompt: Reason, now: float) -> None: ...

    def picture(self, now: float) -> Image: ...


@dataclass
class Performance:
    verdicts: list[Verdict] = field(default_factory=list)
    prompts: list[tuple[float, Reason]] = field(default_factory=list)
    #: The door loop's CPU seconds for each camera frame; 0 for one that it did not ask for.
    cpu: list[float] = field(default_factory=list)

    @property
    def reason(self) -> Reason | None:
        return self.verdicts[0].reason if self.verdicts else None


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
        noise = np.random.default_rng(seed).normal(0, _NOISE_LEVELS, (2 * HEIGHT, WIDTH, 3))
        self._brighter = np.maximum(noise, 0).round().astype(np.uint8)
        self._darker = np.maximum(-noise, 0).round().astype(np.uint8)

    def play(self, actor: Actor, seconds: float = 12.0, verdicts: int = 1) -> Performance:
        """From time zero, until there have been that many verdicts or the time is up."""
        performance, now = Performance(), 0.0
        reports: list[Report] = []
        doorway = Doorway(self._recogniser, self.roster, self.liveness, reports.append)
        while len(performance.verdicts) < verdicts and now < seconds:
            spent = 0.0
            if now >= doorway.next_look:
                frame = Frame(self._film(actor.picture(now)), now)
                began = time.thread_time()
                doorway.see(frame)
                spent = time.thread_time() - began
            performance.cpu.append(spent)
            if len(performance.cpu) / RATE >= seconds:
                doorway.finish()
            for report in reports:
                if isinstance(report, Verdict):
                    performance.verdicts.append(report)
                elif isinstance(report, Prompt):
                    performance.prompts.append((now, report.reason))
                    actor.hear(report.reason, now)
            reports.clear()
            now = len(performance.cpu) / RATE
        return performance

    def _draw(self, plans: Sequence[Plan]) -> Plan:
        return self.plan or self.random.choice(plans)

    def _film(self, picture: Image) -> Image:
        top = self.random.randrange(HEIGHT)
        rows = np.s_[top : top + HEIGHT]
        return cv2.subtract(cv2.add(picture, self._brighter[rows]), self._darker[rows])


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
