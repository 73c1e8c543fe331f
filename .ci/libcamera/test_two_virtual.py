import time
from pathlib import Path

import pytest
from picamera2 import Picamera2

from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings

COLOURS = [(200, 60, 40), (40, 60, 200)]
PAIR = CameraSettings(second_source="picamera2:1")


def until(camera, views):
    give_up = time.monotonic() + 30
    while len((frame := camera.read(time.monotonic() + 0.1)).views) != views:
        assert time.monotonic() < give_up, frame.fault
    return frame


def test_each_view_is_large_and_from_its_own_camera():
    with open_camera(PAIR) as camera:
        frame = until(camera, 2)
    for view, colour in zip(frame.views, COLOURS, strict=True):
        assert view.image.shape == (960, 1280, 3)
        assert view.image[480, 640].tolist() == pytest.approx(colour, abs=25)


def test_keeping_in_step_opens_no_network_socket():
    with open_camera(PAIR) as camera:
        until(camera, 2)
        held = [str(path.readlink()) for path in Path("/proc/self/fd").iterdir() if path.exists()]
        tables = "".join(Path(f"/proc/net/{kind}").read_text() for kind in ("udp", "tcp")).split()
    assert not [name for name in held if name.startswith("socket:") and name[8:-1] in tables]


def test_a_camera_that_another_program_held_joins_when_it_is_free():
    other = Picamera2(0)
    with open_camera(PAIR) as camera:
        frame = camera.read()
        assert "busy" in frame.fault
        assert frame.image[480, 640].tolist() == pytest.approx(COLOURS[1], abs=25)
        other.close()
        assert until(camera, 2).fault is None
