import numpy as np
import pytest

from facelatch.hardware.camera.frame import Frame
from facelatch.reasons import Reason
from facelatch.vision.cameras import CameraWatch

PICTURE = np.random.default_rng(0).integers(0, 255, (15, 20, 3), np.uint8)


@pytest.mark.parametrize(("interval", "alarm"), [(1 / 30, None), (0.5, Reason.POOR_CAMERA)])
def test_a_camera_that_is_seldom_read_is_slow_only_by_its_own_rate(interval, alarm):
    watch = CameraWatch()
    for step in range(10):
        watch.see(Frame(PICTURE, step / 2, interval=interval))
    assert watch.health[0] is alarm


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.9, 0.6, 1)])
def test_doctor_hears_of_a_night_picture_before_anyone_is_refused(tint):
    watch = CameraWatch()
    watch.see(Frame((PICTURE[..., :1] * tint).astype(np.uint8), 0))
    assert (watch.health[0], watch.report().fault) == (None, Reason.POOR_CAMERA)
    watch.see(Frame(PICTURE, 2))
    assert watch.report().fault is None
