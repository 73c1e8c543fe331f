import queue
import time

import cv2
import numpy as np
import pytest

from facelatch.hardware.camera import stream
from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings, source_kind, source_label

RTSP = CameraSettings(source="rtsp://admin:secret@camera.invalid/live?password=secret")


class Driver:
    """Queues frames as V4L2 and FFmpeg do. Each frame's pixels hold its number; 0 ends them."""

    def __init__(self):
        self.waiting = queue.Queue()
        self.opened = True
        self.grabbed = self.decoded = 0
        self.isOpened = lambda: self.opened

    def grab(self):
        self.grabbed = self.waiting.get()
        return self.grabbed > 0

    def retrieve(self):
        self.decoded += 1
        return True, np.full((4, 4, 3), self.grabbed, np.uint8)

    def set(self, *_):
        pass

    def release(self):
        self.opened = False


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: driver)
    yield driver
    driver.waiting.put(0)


def test_a_slow_reader_gets_the_newest_frame_and_the_rest_are_not_decoded(driver):
    camera = open_camera(RTSP)
    for number in range(1, 50):
        driver.waiting.put(number)
    while driver.grabbed < 49:
        time.sleep(0.01)
    driver.waiting.get = lambda: 50
    driver.waiting.put(50)
    assert camera.read().image[0, 0, 0] >= 49
    camera.close()
    assert driver.decoded == 1


@pytest.mark.parametrize("ends", [True, False])
def test_a_stream_that_ends_or_hangs_is_an_error_without_its_password(driver, monkeypatch, ends):
    monkeypatch.setattr(stream, "_FIRST_FRAME_SECONDS", 0.05)
    if ends:
        driver.waiting.put(0)
    with pytest.raises(CameraError, match=r"camera\.invalid stopped") as error:
        open_camera(RTSP).read()
    assert "secret" not in str(error.value)


def test_a_camera_that_does_not_answer(driver):
    driver.opened = False
    with pytest.raises(CameraError, match="did not answer"):
        open_camera(RTSP)


def test_a_usb_camera_that_is_busy_or_absent(driver):
    driver.waiting.put(0)
    with pytest.raises(CameraError, match="busy"):
        open_camera(CameraSettings(source="/dev/null"))
    with pytest.raises(CameraError, match="no camera at /dev/video987"):
        open_camera(CameraSettings(source="987"))


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://u:secret@host/a",
        "rtsp://u:sec/ret@host",
        "RTSPS://host;secret",
        "rtsp://u:a@secret@h",
    ],
)
def test_labels_hide_passwords(source):
    assert source_kind(source) == "rtsp"
    assert "sec" not in source_label(source)
