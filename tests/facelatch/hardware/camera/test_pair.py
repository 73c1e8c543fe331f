import threading
import time

import numpy as np
import pytest
from pydantic import ValidationError

from facelatch.hardware.camera import pair
from facelatch.hardware.camera.frame import Camera, CameraError, Frame
from facelatch.settings.camera import CameraSettings


class FreeRunning(Camera):
    """Gives a frame every thirtieth of a second from `start`, on a clock of its own."""

    def __init__(self, number, start=0.0):
        self.number, self.next_time = number, start
        self.broken = False
        self.running = threading.Event()
        self.running.set()
        self.reads, self.shifts = 0, []

    def open(self):
        if self.broken:
            raise CameraError(f"Camera {self.number} is unplugged")
        return self

    def read(self, not_before=0.0, *, both=True):
        self.running.wait()
        self.open()
        self.reads += 1
        self.next_time += 1 / 30
        return Frame(np.full((2, 2, 3), self.number), self.next_time)

    def shift_timing(self, seconds, now):
        self.shifts.append(seconds)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(pair, "RETRY_SECONDS", 0.01)


def pair_of(*cameras):
    return pair.CameraPair({str(camera.number): camera.open for camera in cameras})


def until_both(camera):
    give_up = time.monotonic() + 30
    while not (frame := camera.read()).second and time.monotonic() < give_up:
        time.sleep(0.005)
    return frame


@pytest.mark.parametrize(("start", "skew"), [(0.01, 0.01), (0.03, -0.0033), (-0.07, -0.0033)])
def test_views_are_each_others_nearest_and_the_second_camera_is_steered(start, skew):
    follower = FreeRunning(1, start)
    with pair_of(FreeRunning(0), follower) as camera:
        frame = camera.read()
    assert [view.image[0, 0, 0] for view in frame.views] == [0, 1]
    assert frame.second.time - frame.time == pytest.approx(skew, abs=1e-4)
    assert follower.shifts == [frame.time - frame.second.time]


@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_the_other_camera_goes_on_says_why_and_the_pair_mends(failing, from_the_start):
    cameras = [FreeRunning(0), FreeRunning(1)]
    cameras[failing].broken = from_the_start
    with pair_of(*cameras) as camera:
        cameras[failing].broken = True
        for frame in (camera.read(), camera.read(both=False)):
            assert (frame.second, frame.fault) == (None, f"Camera {failing} is unplugged")
            assert frame.image[0, 0, 0] == frame.camera == 1 - failing
        cameras[failing].broken = False
        frame = until_both(camera)
    assert (len(frame.views), frame.fault, frame.camera) == (2, None, 0)


def test_a_camera_that_hangs_does_not_stop_the_other():
    hanging = FreeRunning(1)
    with pair_of(FreeRunning(0), hanging) as camera:
        hanging.running.clear()
        assert all("1 is not answering" in camera.read().fault for _ in range(20))
        hanging.running.set()
        assert until_both(camera).second


def test_with_both_cameras_out_it_is_an_error():
    cameras = [FreeRunning(0), FreeRunning(1)]
    with pair_of(*cameras) as camera:
        cameras[0].broken = cameras[1].broken = True
        with pytest.raises(CameraError, match="0 is unplugged"):
            camera.read()
    with pytest.raises(CameraError, match="0 is unplugged"):
        pair_of(*cameras)


def test_the_second_camera_rests_while_one_view_will_do(monkeypatch):
    monkeypatch.setattr(pair, "_CHECK_SECONDS", 1000)
    with pair_of(FreeRunning(0), FreeRunning(1)) as camera:
        frames = [camera.read(both=False) for _ in range(3)]
    assert [(len(frame.views), frame.fault) for frame in frames] == [
        (2, None),
        (1, None),
        (1, None),
    ]


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("picamera2", "picamera2:0", "same camera"),
        ("2", "/dev/video2", "same camera"),
        ("picamera2", "clip.mp4", "file cannot be paired"),
        ("rtsp://camera.invalid", "0", "cannot be kept in step"),
    ],
)
def test_sources_that_cannot_make_a_pair_are_refused(first, second, cause):
    with pytest.raises(ValidationError, match=cause):
        CameraSettings(source=first, second_source=second)


def test_a_pair_captures_faces_large():
    assert CameraSettings().capture_size == (640, 480)
    assert CameraSettings(second_source="0").capture_size == (1280, 960)
    assert CameraSettings(second_source="0", width=1920, height=1080).capture_size == (1920, 1080)
    assert CameraSettings(second_source="side-by-side", height=360).capture_size == (2560, 720)
