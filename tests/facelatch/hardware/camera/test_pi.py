import math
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


def test_a_failure_that_is_not_another_program_is_not_called_busy(board):
    board.refusal = PermissionError("Permission denied: /dev/media0")
    with pytest.raises(CameraError, match=r"could not be opened \(Permission denied"):
        open_camera(CameraSettings())
    with pytest.raises(CameraError, match="Pi camera 1 was not found"):
        open_camera(CameraSettings(source="picamera2:1"))


def test_the_tuning_file_reaches_libcamera_before_it_starts(board):
    with open_camera(CameraSettings(tuning_file="imx219_noir.json")):
        assert board.camera.tuning == {"name": "imx219_noir.json"}


@pytest.mark.parametrize("applied", ["YUYV", "MJPEG"])
def test_a_webcam_gives_true_colours_and_is_asked_for_no_control_it_lacks(board, applied):
    board.only_format, board.controls = applied, set()
    with open_camera(CameraSettings()) as camera:
        assert camera.read().image[0, 0].tolist() == pytest.approx([200, 0, 0], abs=2)
        assert not camera.expose_for(20, 0)


def test_a_format_that_cannot_be_read_is_refused_and_the_camera_freed(board):
    board.only_format = "SRGGB10"
    with pytest.raises(CameraError, match="only SRGGB10"):
        open_camera(CameraSettings())
    assert board.camera is None


def test_no_exposure_outlasts_a_thirtieth_of_a_second(board):
    with open_camera(CameraSettings()):
        assert board.camera.controls["FrameDurationLimits"] == (33_333, 33_333)


def test_exposure_is_reported_as_settling_until_a_change_can_show(board):
    with open_camera(CameraSettings()) as camera:
        settling = [camera.expose_for(*seen) for seen in [(120, 0), (40, 1), (40, 1.2), (120, 2)]]
    assert settling == [False, True, True, False]


@pytest.mark.parametrize("skew", [-0.016, -0.004, 0.009, 0.016, 0.04])
@pytest.mark.parametrize("frames_between_reads", [2, 33])
@pytest.mark.parametrize("other_rate", [30, 29.97])
def test_shifting_brings_a_camera_into_step(board, skew, frames_between_reads, other_rate):
    with pi.PiCamera("picamera2", CameraSettings()) as camera:
        for frame in range(0, 900, frames_between_reads):
            camera.shift_timing(-skew, frame / 30)
            longer_by = board.camera.controls["FrameDurationLimits"][0] / 1e6 - 1 / other_rate
            skew += frames_between_reads * longer_by
    assert abs(math.remainder(skew, 0.033333)) < 0.0002


def test_beside_a_usb_camera_it_keeps_a_rate_of_its_own(board):
    with pi.PiCamera("picamera2", CameraSettings(source="0", second_source="picamera2")) as camera:
        camera.shift_timing(0.01, 0)
        assert board.camera.controls["FrameDurationLimits"] == (27_778, 27_778)
