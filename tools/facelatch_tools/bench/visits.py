"""The door loop's cost over whole visits, beside the stock loop's on the same pictures."""

import math
import time
from collections import Counter
from statistics import fmean
from typing import NamedTuple

from facelatch.face.landmarks import Face
from facelatch.hardware.camera.frame import Frame
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.settings.liveness import LivenessSettings
from facelatch.system.parallel import progress
from facelatch.vision.doorway import Doorway
from facelatch_tools.bench.figures import race
from facelatch_tools.bench.peers import StockLoop
from facelatch_tools.bench.scenery import empty_doorway
from facelatch_tools.bench.setting import Setting
from facelatch_tools.simulation.actors import visitor
from facelatch_tools.simulation.stage import RATE, Actor, Stage

_FRAMES_FOR_PEERS = 5
_PATIENCE_SECONDS = 4


class Visits(NamedTuple):
    """Times are milliseconds a frame."""

    frames: list[float]
    #: For each stock loop, in the order given.
    peers: list[float]
    outcomes: Counter[str]


class _Filmed:
    """An actor whose pictures are kept for the peers."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self.pictures: list[Image] = []

    def hear(self, prompt: Reason, now: float) -> None:
        self._actor.hear(prompt, now)

    def picture(self, now: float) -> Image:
        self.pictures.append(self._actor.picture(now))
        return self.pictures[-1]


def play_visits(setting: Setting, peers: list[StockLoop]) -> Visits:
    """The peers run after each visit, so that a change in the machine's load touches all alike."""
    stage = Stage(setting.recogniser, setting.roster, LivenessSettings())
    frames, theirs, outcomes = [], [], Counter[str]()
    for face in progress(setting.faces, "Visits"):
        actor = _Filmed(visitor(face, stage.random))
        performance = stage.play(actor)
        frames += [1000 * seconds for seconds in performance.cpu]
        outcomes[performance.reason or "no verdict"] += 1
        sample = actor.pictures[:: len(actor.pictures) // _FRAMES_FOR_PEERS + 1]
        theirs.append(race(peers, sample, rounds=1))
    return Visits(frames, [fmean(times) for times in zip(*theirs, strict=True)], outcomes)


def slowest_notice(setting: Setting) -> float:
    """The most milliseconds from a face's appearing in an empty doorway to its being tracked."""
    delays = (_notice(setting, face, RATE // 2 + late) for late, face in enumerate(setting.faces))
    return 1000 * max(delays)


def _notice(setting: Setting, face: Face, arrives: int) -> float:
    doorway = Doorway(setting.recogniser, setting.roster, None, lambda _: None)
    for index, image in enumerate(empty_doorway(_PATIENCE_SECONDS, face, arrives)):
        began = time.thread_time()
        doorway.see(Frame(image, index / RATE))
        if doorway.track:
            # It may have come just after the frame before the first that shows it.
            return (index - arrives + 1) / RATE + time.thread_time() - began
    return math.inf
