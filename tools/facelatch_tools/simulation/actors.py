"""People and recordings that move: some follow the prompts, and some cannot hear them."""

import math
import random
from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np

from facelatch.face.landmarks import Face
from facelatch.liveness.challenge import PROMPTS
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch_tools.simulation.head import Head

#: The picture for each angle, in degrees to the visitor's left.
Poses = Callable[[float], Image]

REACTION_SECONDS = (0.3, 1.0)
TURN_DEGREES = (25.0, 35.0)
TURN_SECONDS = (0.35, 0.6)
_SWAY_PIXELS = 4
_SIDES = {prompt: side for side, prompt in PROMPTS.items()}


def eased(share: float) -> float:
    """How far along a movement is after that share of its time: the minimum-jerk curve."""
    share = min(max(share, 0.0), 1.0)
    return share**3 * (10 - 15 * share + 6 * share**2)


class Follower:
    """Does as prompted, with a person's delay, using a head or whatever stands in for one."""

    def __init__(
        self, poses: Poses, chance: random.Random, degrees: tuple[float, float] = TURN_DEGREES
    ) -> None:
        self._degrees = degrees
        self._poses = lru_cache(maxsize=16)(poses)
        self._chance = chance
        self._phase = chance.uniform(0, 2 * math.pi)
        self._aim = 0.0
        #: When each movement starts, how long it takes and how far it goes.
        self._movements: list[tuple[float, float, float]] = []

    def hear(self, prompt: Reason, now: float) -> None:
        aim = _SIDES.get(prompt, 0) * self._chance.uniform(*self._degrees)
        degrees, self._aim = aim - self._aim, aim
        start = now + self._chance.uniform(*REACTION_SECONDS)
        seconds = self._chance.uniform(*TURN_SECONDS) * math.sqrt(max(abs(degrees) / 40, 1))
        self._movements.append((start, seconds, degrees))

    def picture(self, now: float) -> Image:
        yaw = sum(far * eased((now - start) / long) for start, long, far in self._movements)
        sway = np.sin(np.array([1.9, 1.3, 2.3]) * now + self._phase)
        return shifted(self._poses(round(yaw + 1.5 * sway[2])), *(_SWAY_PIXELS * sway[:2]))


class Recording:
    """Shows the same whatever is asked."""

    def __init__(self, picture: Callable[[float], Image]) -> None:
        self._picture = picture

    def picture(self, now: float) -> Image:
        return self._picture(now)

    def hear(self, prompt: Reason, now: float) -> None:
        pass


def visitor(face: Face, chance: random.Random) -> Follower:
    """The simulated visitor, from a face that is `at_the_door`."""
    return Follower(Head(face).turned, chance)


def slides(pictures: Sequence[Image], seconds: float, start: float = 0.0) -> Recording:
    """Each picture for so many seconds, round and round."""
    return Recording(lambda now: pictures[int((start + now) / seconds) % len(pictures)])


def shifted(picture: Image, right: float, down: float) -> Image:
    """By whole pixels, so that the picture's grain is kept."""
    height, width = picture.shape[:2]
    x, y = round(right), round(down)
    margins = max(y, 0), max(-y, 0), max(x, 0), max(-x, 0)
    padded: Image = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_REPLICATE)
    return padded[margins[1] :, margins[3] :][:height, :width]
