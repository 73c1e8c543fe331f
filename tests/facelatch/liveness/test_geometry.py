"""Against a model of two pinhole cameras."""

import cmath
from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.errors import FacelatchError
from facelatch.liveness.geometry import Geometry, Place, Sighting

WALK = list(product((-0.08, 0, 0.08), (-0.04, 0.04), (0.45, 0.55, 0.7)))


def sighting(head, second=(0.1, 0, 0), aim=(0, 0, 0), zoom=1.0, size=1.0):
    def place(point, lens):
        return Place(*(lens * np.array([*point[:2], 0.058 * size]) / point[2]))

    turned = cv2.Rodrigues(np.radians(aim))[0] @ np.subtract(head, second)
    return Sighting(place(head, 1), place(turned, zoom), cmath.rect(zoom, np.radians(aim[2])))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    baseline=st.floats(0.06, 0.15),
    side=st.sampled_from((1, -1)),
    aim=st.tuples(st.floats(-5, 5), st.floats(-10, 10), st.floats(-5, 5)),
    zoom=st.floats(0.7, 1.4),
    head=st.tuples(st.floats(-0.12, 0.12), st.floats(-0.12, 0.12), st.floats(0.4, 0.9)),
    size=st.floats(0.82, 1.15),
)
def test_any_head_anywhere_fits_what_one_walk_taught(baseline, side, aim, zoom, head, size):
    rig = {"second": (side * baseline, 0, 0), "aim": aim, "zoom": zoom}
    geometry = Geometry.learn([sighting(place, **rig) for place in WALK])
    assert geometry.explains(sighting(head, size=size, **rig))
    assert geometry.allows(-side * 0.1)
    assert not geometry.allows(side * 0.1)


@pytest.mark.parametrize(
    "change", [{"size": 0.55}, {"size": 1.6}, {"aim": (3, 0, 0)}, {"aim": (0, 5, 0)}]
)
def test_a_face_of_the_wrong_size_or_a_knocked_camera_does_not_fit(change):
    geometry = Geometry.learn([sighting(place) for place in WALK])
    assert not geometry.explains(sighting((0, 0, 0.6), **change))


@pytest.mark.parametrize(("second", "words"), [((0.02, 0, 0), "too close"), ((0, 0.1, 0), "above")])
def test_a_pair_that_cannot_work_is_refused(second, words):
    with pytest.raises(FacelatchError, match=words):
        Geometry.learn([sighting(place, second) for place in WALK])
