import queue
import time

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.hardware.camera import stream
from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings, source_kind, source_label

RTSP = CameraSettings(source="rtsp://admin:secret@camera.invalid/live?password=secret")
USB = CameraSettings(source="/dev/null")


class Driver:
    """Queues frames as V4L2 and FFmpeg do. Each frame's pixels hold its number; 0 ends them."""

    def __init__(self):
        self.waiting = queue.Queue()
        self.opened = True
        self.asked = {}
        self.grabbed = self.decoded = 0
        self.isOpened = lambda: self.opened

    def grab(self):
        self.grabbed = self.waiting.get()
        return self.grabbed > 0

    def retrieve(self):
        self.decoded += 1
        return True, np.full((4, 4, 3), self.grabbed, np.uint8)

    def get(self, _):
        return 0

    def set(self, name, value):
        self.asked[name] = value

    def release(self):
        self.opened = False


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: driver)
    yield driver
    driver.waiting.put(0)


def test_a_slow_reader_gets_the_newest_frame_and_the_rest_are_not_decoded(driver):
    for number in range(1, 50):
        driver.waiting.put(number)
    camera = open_camera(USB)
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
    driver.waiting.put(1)
    if ends:
        driver.waiting.put(0)
    with pytest.raises(CameraError, match=r"camera\.invalid stopped") as error:
        open_camera(RTSP).read()
    assert "secret" not in str(error.value)


def test_a_camera_that_does_not_answer_or_sends_no_key_frame(driver):
    driver.waiting.put(0)
    with pytest.raises(CameraError, match="key frame interval"):
        open_camera(RTSP)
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


def ages(arrivals, interval=0.1):
    clock = stream.StreamClock()
    return [arrival - clock.captured(n * interval, arrival) for n, arrival in enumerate(arrivals)]


def test_a_stream_at_half_speed_grows_old_by_its_own_stamps():
    assert ages([500 + n * 0.2 for n in range(81)])[-1] == pytest.approx(8, abs=0.01)


def test_frames_queued_while_a_stream_opened_are_never_fresh():
    queued, live = [503 + n / 1000 for n in range(30)], [503.1 + n / 10 for n in range(30)]
    seen = ages(queued + live)
    assert min(seen[:30]) > 2
    assert seen[-1] == pytest.approx(0, abs=1e-6)


def test_a_camera_whose_crystal_is_slow_stays_fresh_for_days():
    assert max(ages([n * 60 * 1.0001 for n in range(5000)], interval=60)[1:]) < 0.01


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(0, 5), min_size=1, max_size=30))
def test_a_frame_is_as_old_as_its_delay(delays):
    delays = [0, *delays]
    arrivals = np.maximum.accumulate([n * 0.1 + delay for n, delay in enumerate(delays)])
    true_ages = arrivals - 0.1 * np.arange(len(delays))
    assert ages(arrivals)[1:] == pytest.approx(true_ages[1:], abs=0.01)


def test_a_slow_reader_is_told_the_cameras_own_rate(driver, monkeypatch):
    stamps = iter(range(10**9))
    driver.grab = lambda: time.sleep(0.002) or driver.waiting.empty()
    monkeypatch.setattr(stream, "OLDEST_FRAME", 1000)
    began = time.monotonic()
    driver.get = lambda _: 1000 * (began - 1) + next(stamps)
    with open_camera(USB) as camera:
        camera.read()
        assert camera.read(time.monotonic() + 0.05).interval == pytest.approx(0.001, abs=1e-6)


def test_old_video_is_never_read(driver, monkeypatch):
    monkeypatch.setattr(stream, "_FIRST_FRAME_SECONDS", 0.3)
    clock = iter(range(10**9))
    driver.grab = lambda: time.sleep(0.001) or driver.waiting.empty()
    driver.get = lambda _: min(next(clock), 5) * 0.1 - 10_000 * (next(clock) > 20)
    with open_camera(RTSP) as camera:
        while next(clock) < 40:
            time.sleep(0.01)
        with pytest.raises(CameraError, match="fallen behind"):
            camera.read()


@pytest.mark.parametrize(
    ("camera", "compressed"),
    [
        ({}, False),
        ({"width": 1280, "height": 720}, True),
        ({"second_source": "side-by-side"}, True),
    ],
)
def test_large_usb_pictures_are_asked_for_compressed(driver, camera, compressed):
    driver.waiting.put(1)
    open_camera(CameraSettings(source="/dev/null", **camera))
    assert (next(iter(driver.asked)) == cv2.CAP_PROP_FOURCC) == compressed


@pytest.mark.parametrize(
    ("first", "rates", "rate"),
    [("/dev/zero", (30, 20, 10), 20), ("/dev/zero", (30, 15), 30), ("picamera2", (30, 25), 30)],
)
def test_the_second_of_two_usb_cameras_runs_slower(driver, first, rates, rate):
    driver.get = lambda name: min(rates, key=lambda r: abs(r - driver.asked[name]))
    driver.waiting.put(1)
    stream.StreamCamera("/dev/null", CameraSettings(source=first, second_source="/dev/null"))
    assert driver.get(cv2.CAP_PROP_FPS) == rate


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("door:my#pa@ss@host:554/s", "door:my%23pa%40ss@host:554/s"),
        ("door:a/b?c@host", "door:a%2Fb%3Fc@host"),
        ("door:123#4@host/s", "door:123%234@host/s"),
        ("door:my%23pass@host/s", "door:my%23pass@host/s"),
        ("door:pw@host/s?user=a@b", "door:pw@host/s?user=a@b"),
        ("[fe80::1]:554/s", "[fe80::1]:554/s"),
    ],
)
def test_a_password_works_as_it_was_typed(typed, sent):
    assert stream.escape_password(f"rtsp://{typed}") == f"rtsp://{sent}"
