import sys
import time

import pytest

from facelatch.hardware.camera import pi
from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings
from tests.facelatch.hardware.camera.fake_picamera2 import FIXED_FOCUS, Board, boot_nanoseconds


@pytest.fixture
def board(monkeypatch):
    board = Board()
    monkeypatch.setitem(sys.modules, "picamera2", board.module())
    return board


def test_frames_are_bgr_and_buffers_are_given_back(board):
    with open_camera(CameraSettings()) as camera:
        frames = [camera.read() for _ in range(10)]
    assert frames[-1].image.shape == (480, 640, 3)
    assert tuple(frames[-1].image[0, 0]) == (200, 0, 0)


def test_a_frame_is_never_one_held_back_from_before(board):
    with open_camera(CameraSettings()) as camera:
        camera.read()
        time.sleep(0.1)
        asked = time.monotonic()
        assert camera.read().time > asked - 0.05


def test_a_failed_cable_is_an_error_and_the_camera_can_be_opened_again(board):
    with open_camera(CameraSettings()) as camera:
        board.cable_good = False
        with pytest.raises(CameraError, match="ribbon cable"):
            camera.read()
    board.cable_good = True
    with open_camera(CameraSettings()) as camera:
        assert camera.read()


@pytest.mark.parametrize("fault", ["repeated", "old"])
def test_repeated_and_old_frames_are_not_passed_on(board, monkeypatch, fault):
    with open_camera(CameraSettings()) as camera:
        stamp = boot_nanoseconds()
        if fault == "repeated":
            board.stamp = lambda: stamp
            camera.read()
        else:
            board.stamp = lambda: boot_nanoseconds() - 10**9
        monkeypatch.setattr(pi, "FRAME_DEADLINE", 0.05)
        with pytest.raises(CameraError, match="new frames"):
            camera.read()


@pytest.mark.parametrize(
    ("model", "sensor"),
    [
        ("imx708_wide_noir", {"output_size": (2304, 1296)}),
        ("imx219", {"output_size": (1640, 1232)}),
        ("imx477", {}),
    ],
)
def test_the_sensor_mode_sees_the_whole_view(board, model, sensor):
    board.model = model
    with open_camera(CameraSettings()):
        assert board.camera.configuration["sensor"] == sensor


def test_only_a_movable_lens_is_focused(board):
    with open_camera(CameraSettings(focus_metres=0.5)):
        assert board.camera.controls["LensPosition"] == 2
    board.controls = FIXED_FOCUS
    with open_camera(CameraSettings()):
        assert "LensPosition" not in board.camera.controls


def test_rotation_is_done_in_software(board):
    with open_camera(CameraSettings(rotation=90)) as camera:
        assert camera.read().image.shape == (640, 480, 3)


def test_exposure_follows_a_backlit_face_within_limits_and_then_lets_go(board):
    with open_camera(CameraSettings()) as camera:
        for second in range(5):
            camera.expose_for(20, second)
        assert board.camera.controls["ExposureValue"] == 2.5
        camera.expose_for(None, 6)
        assert board.camera.controls["ExposureValue"] == 0


def test_each_failure_to_open_names_its_cause(board, monkeypatch):
    with open_camera(CameraSettings()), pytest.raises(CameraError, match="busy"):
        open_camera(CameraSettings())
    with pytest.raises(CameraError, match="no camera tuning file"):
        open_camera(CameraSettings(tuning_file="typo.json"))
    board.attached = False
    with pytest.raises(CameraError, match="No Pi camera"):
        open_camera(CameraSettings())
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(CameraError, match="apt install python3-picamera2"):
        open_camera(CameraSettings())
