import os
import time

import libcamera
import pytest
from picamera2 import Picamera2

from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings

BLUE = (200, 60, 40)
COLOURS = [BLUE]


def test_the_tuning_is_in_place_when_libcamera_starts(monkeypatch):
    seen, start = [], libcamera.CameraManager.singleton

    def spy():
        seen.append("LIBCAMERA_RPI_TUNING_FILE" in os.environ)
        return start()

    monkeypatch.setattr(libcamera.CameraManager, "singleton", spy)
    monkeypatch.setattr(Picamera2, "load_tuning_file", lambda name: {"version": 2.0})
    with open_camera(CameraSettings(tuning_file="imx219_noir.json")):
        assert seen[0]


def test_frames_are_new_and_in_true_colours_whatever_format_was_applied():
    with open_camera(CameraSettings()) as camera:
        began = time.monotonic()
        frames = [camera.read() for _ in range(10)]
    assert frames[-1].image.shape == (480, 640, 3)
    assert frames[-1].image[240, 320].tolist() == pytest.approx(BLUE, abs=25)
    times = [frame.time for frame in frames]
    assert times == sorted(set(times))
    assert began - 0.5 < times[0] < times[-1] < time.monotonic()


def test_a_camera_without_exposure_control_is_left_alone():
    with open_camera(CameraSettings()) as camera:
        assert not camera.expose_for(20, 0)
        assert camera.read()


def test_each_failure_to_open_names_its_cause():
    with open_camera(CameraSettings()), pytest.raises(CameraError, match="busy"):
        open_camera(CameraSettings())
    with pytest.raises(CameraError, match="Pi camera 1 was not found"):
        open_camera(CameraSettings(source="picamera2:1"))


def test_a_camera_that_goes_silent_is_an_error_and_opens_again(monkeypatch):
    with monkeypatch.context() as patch, open_camera(CameraSettings()) as camera:
        # As after a failed cable, no request completes any more.
        patch.setattr(Picamera2, "process_requests", lambda *_: time.sleep(0.01))
        time.sleep(0.2)
        with pytest.raises(CameraError, match="ribbon cable"):
            camera.read()
        patch.undo()
    with open_camera(CameraSettings()) as camera:
        assert camera.read()


def test_a_pair_that_lacks_its_second_camera_goes_on_and_says_why():
    with open_camera(CameraSettings(second_source="picamera2:1")) as camera:
        frame = camera.read()
    assert frame.second is None
    assert "Pi camera 1 was not found" in frame.fault
