import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.face.view import STANDARD_POINTS, View
from facelatch.liveness.turn import FULL_TURN, nose_offset, turn_from

PICTURE = np.zeros((1, 1, 3), np.uint8)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.floats(-0.45, 0.45), min_size=4, max_size=4))
def test_no_affine_warp_changes_the_offset(entries):
    points = STANDARD_POINTS + [[0, 0], [0, 0], [7, 0], [0, 0], [0, 0]]  # noqa: RUF005
    warped = points @ (np.eye(2) + np.reshape(entries, (2, 2))) + 50
    assert nose_offset(View(PICTURE, warped)) == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize(
    ("start", "offset", "beyond"),
    [(0, 0.3, 0.3), (0.1, 0.3, 0.2), (0.1, 0.06, 0), (0.1, -0.15, -0.2), (-0.1, -0.3, -0.2)],
)
def test_straightening_up_is_hardly_a_turn(start, offset, beyond):
    assert turn_from(start, offset) * FULL_TURN == pytest.approx(beyond)
