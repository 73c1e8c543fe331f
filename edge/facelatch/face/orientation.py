"""Which way up a camera is."""

from contextlib import suppress

import numpy as np

from facelatch.errors import Refusal
from facelatch.face.condition import condition_of
from facelatch.face.finder import FaceFinder
from facelatch.face.quality import ENROLMENT
from facelatch.numeric.arrays import Image


def turn_needed(finder: FaceFinder, image: Image) -> int | None:
    """The degrees clockwise that stand the face upright: 0, 90, 180 or 270.

    None if no clear face shows any way up.
    """
    for degrees in (0, 180, 90, 270):
        with suppress(Refusal):
            face = finder.main_face(np.ascontiguousarray(np.rot90(image, -degrees // 90)))
            across, down = face.points[1] - face.points[0]
            if across > abs(down) and condition_of(face).obstructed <= ENROLMENT.obstructed:
                return degrees
    return None
