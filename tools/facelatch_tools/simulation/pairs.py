"""Members and attackers before two cameras."""

import math
import random
from collections.abc import Callable
from functools import partial

from facelatch.face.landmarks import Face
from facelatch.hardware.camera.frame import Frame
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch_tools.simulation.actors import Follower, Recording, shifted
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.rig import SHEETS, Rig, head_depth, placed, sheet_depth
from facelatch_tools.simulation.stage import RATE, Actor

_SWAY_PIXELS = 4


class Pair:
    """`second` is filmed `skew` seconds after `first`. Unless `stamped`, the door is not told."""

    def __init__(
        self, first: Actor, second: Actor, skew: float = 0.0, stamped: bool = True
    ) -> None:
        self._first, self._second, self._skew, self._stamped = first, second, skew, stamped

    def hear(self, prompt: Reason, now: float) -> None:
        self._first.hear(prompt, now)

    def frame(self, now: float) -> Frame:
        later = now + self._skew
        second = Frame(self._second.picture(later), later if self._stamped else now)
        return Frame(self._first.picture(now), now, second)


def still_pair(first: Image, second: Image, chance: random.Random, skew: float = 0.0) -> Pair:
    """Two pictures that sway together."""
    phase = chance.uniform(0, 2 * math.pi)

    def swaying(picture: Image, now: float) -> Image:
        right, down = (_SWAY_PIXELS * math.sin(speed * now + phase) for speed in (1.9, 1.3))
        return shifted(picture, right, down)

    return Pair(Recording(partial(swaying, first)), Recording(partial(swaying, second)), skew)


class Scene:
    """Cameras 6 to 15 cm apart, in either order, and a face of life size at 0.4 to 0.9 m."""

    def __init__(self, face: Face, chance: random.Random) -> None:
        self._chance = chance
        self.rig = Rig(chance.uniform(0.06, 0.15) * chance.choice((1, -1)))
        self._metres = chance.uniform(0.4, 0.9)
        self._source = face
        self.face = placed(face, self._metres, self.rig.between(self._metres))
        # A quarter of the rigs are in step, and the rest up to a frame out either way.
        self._skew = chance.uniform(-1, 1) / RATE if chance.random() < 0.75 else 0.0

    def head(self) -> Pair:
        second = self.rig.second_camera(head_depth(self.face, self._metres))
        return still_pair(self.face.image, second(self.face.image), self._chance)

    def sheet(self, shape: str) -> Pair:
        second = self.rig.second_camera(sheet_depth(self.face, self._metres, shape, self._chance))
        return still_pair(self.face.image, second(self.face.image), self._chance, self._skew)

    def turning_screen(self, stamped: bool = True) -> Pair:
        """A video of a head that turns to and fro, from slowly to faster than anyone can."""
        head, chance = Head(self.face), self._chance
        reach, hertz, phase = chance.uniform(5, 30), chance.uniform(0.1, 3), chance.uniform(0, 7)
        rate = chance.choice((10, 15, 24, 30, 60))

        def picture(now: float) -> Image:
            shown = math.floor(now * rate + phase) / rate
            return head.turned(reach * math.sin(2 * math.pi * hertz * shown + phase))

        return self._screen(Recording(picture), stamped)

    def flickering_screen(self, stamped: bool = True) -> Pair:
        """Two views of a head in turn, at times exactly in step with the cameras."""
        head, chance = Head(self.face), self._chance
        apart, phase = chance.uniform(5, 15), chance.random()
        hertz = chance.choice(
            (RATE, RATE / 2, 2 * RATE, chance.uniform(2, 60), chance.uniform(2, 60))
        )
        views = head.turned(-apart / 2), head.turned(apart / 2)
        return self._screen(
            Recording(lambda now: views[int(2 * (now * hertz + phase)) % 2]), stamped
        )

    def answering_screen(self) -> Pair:
        return self._screen(Follower(Head(self.face).turned, self._chance), stamped=True)

    def separate_pictures(self, measured: bool) -> Pair:
        """A picture before each lens. Unless `measured` for this rig, each is simply centred."""
        if measured:
            return self.head()
        centred = placed(self._source, self._metres)
        other = Head(centred).turned(self._chance.uniform(8, 15) * self._chance.choice((1, -1)))
        return still_pair(centred.image, other, self._chance)

    def _screen(self, shown: Actor, stamped: bool) -> Pair:
        second = self.rig.second_camera(sheet_depth(self.face, self._metres, "flat", self._chance))
        return Pair(shown, Recording(lambda now: second(shown.picture(now))), self._skew, stamped)


Staging = Callable[[Scene], Pair]

RENDERED_HEAD = "Rendered pairs"
#: What two cameras are meant to stop, with no geometry learnt.
FLAT_ATTACKS: dict[str, Staging] = {
    **{f"Print, {shape}": partial(Scene.sheet, shape=shape) for shape in SHEETS},
    "Screen, head turning": Scene.turning_screen,
    "Screen, head turning, skew unknown to the door": partial(Scene.turning_screen, stamped=False),
    "Screen, flickering between two views": Scene.flickering_screen,
    "Screen, following the prompts": Scene.answering_screen,
}
_CENTRED, _MEASURED = "A picture before each lens, centred", "The same, measured for the rig"
#: What shows each camera a view of its own.
TWO_VIEW_ATTACKS: dict[str, Staging] = {
    "Screen, flickering, skew unknown to the door": partial(Scene.flickering_screen, stamped=False),
    f"{_CENTRED}, no geometry learnt": partial(Scene.separate_pictures, measured=False),
    _CENTRED: partial(Scene.separate_pictures, measured=False),
    _MEASURED: partial(Scene.separate_pictures, measured=True),
}
PAIR_SCENES: dict[str, Staging] = {RENDERED_HEAD: Scene.head, **FLAT_ATTACKS, **TWO_VIEW_ATTACKS}
WITH_GEOMETRY = (RENDERED_HEAD, _CENTRED, _MEASURED)
