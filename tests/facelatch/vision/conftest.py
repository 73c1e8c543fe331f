from functools import cache

import numpy as np
import pytest

from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.stage import HEIGHT, WIDTH, Stage, at_the_door


class Texture:
    """Stands in for the passive check, which rightly doubts grey ORL photos."""

    def __init__(self, score=lambda count: 1.0):
        self.faces = []
        self._score = score

    def score(self, face):
        self.faces.append(face)
        return self._score(len(self.faces))


class Cast:
    """Two members, whose ids are 1 and 2, and a stranger."""

    def __init__(self, bundle, orl):
        self.recogniser = recogniser = Recogniser(bundle)
        self.member, self.other_member, self.stranger = (
            at_the_door(recogniser.finder, recogniser.finder.face_in_photo(orl / photo))
            for photo in ("s6/1.pgm", "s22/1.pgm", "s12/1.pgm")
        )
        members = {1: self.member, 2: self.other_member}
        self.roster = recogniser.roster((k, [recogniser.describe(f)]) for k, f in members.items())
        self.head = cache(Head)
        self.empty = np.full((HEIGHT, WIDTH, 3), 70, np.uint8)

    def stage(self, liveness=True, seed=0):
        return Stage(self.recogniser, self.roster, LivenessSettings() if liveness else None, seed)


@pytest.fixture(scope="package")
def classic(classic_bundle, orl):
    return Cast(classic_bundle, orl)


@pytest.fixture(scope="package")
def door(door_bundle, orl):
    return Cast(door_bundle, orl)
