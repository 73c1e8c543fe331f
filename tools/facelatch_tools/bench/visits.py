"""The door loop's cost over whole visits, beside the stock loop's on the same pictures."""

import math
import time
from collections import Counter
from statistics import fmean, median
from typing import NamedTuple

from facelatch.face.landmarks import Face
from facelatch.hardware.camera.frame import Frame
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.settings.liveness import LivenessSettings
from facelatch.system.parallel import progress
from facelatch.vision.doorway import Doorway
from facelatch_tools.bench.figures import Row, at_most, race
from facelatch_tools.bench.peers import StockLoop
from facelatch_tools.bench.scenery import empty_doorway
from facelatch_tools.bench.setting import Setting
from facelatch_tools.simulation.actors import visitor
from facelatch_tools.simulation.pairs import Scene
from facelatch_tools.simulation.stage import RATE, Actor, Performance, Stage

_FRAMES_FOR_PEERS = 5
_PATIENCE_SECONDS = 4
#: About how many times longer a Pi 4 takes than a workstation's core.
_PI_SLOWDOWN = 10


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


def two_camera_rows(setting: Setting) -> list[Row]:
    """Each member's entry before two cameras, from the first frame that shows their face."""
    stage = Stage(setting.recogniser, setting.roster, LivenessSettings())
    entries: dict[int, list[Performance]] = {1: [], _PI_SLOWDOWN: []}
    for face in progress(setting.faces, "Two cameras"):
        pair = Scene(face, stage.random).head()
        for slowdown, some in entries.items():
            stage.slowdown = slowdown
            if (performance := stage.play(pair)).admitted is not None:
                some.append(performance)
    if not all(entries.values()):
        return [Row("Two cameras", "no member got in; give colour pictures of visitors", met=False)]
    here, on_a_pi = (median(entry.seconds for entry in some) for some in entries.values())
    cpu = 1000 * median(sum(entry.cpu) for entry in entries[1])
    return [
        at_most("Two cameras: first frame to verdict", here, "s", 0.4),
        at_most("The same with computing time counted ten times", on_a_pi, "s", 1),
        at_most("Two cameras: CPU for one entry", cpu, "ms", 90),
    ]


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
