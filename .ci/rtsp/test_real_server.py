"""The RTSP source against GStreamer's server."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings

BLUE = [255, 0, 0]


@contextmanager
def serving(*password, key_seconds=1, half_speed=False):
    """The server's process, and its address after any login."""
    pipeline = (
        f"videotestsrc pattern=blue is-live={not half_speed} "
        "! video/x-raw,format=I420,width=320,height=240,framerate=25/1 "
        f"! identity sleep-time={80_000 * half_speed} "
        f"! x264enc tune=zerolatency speed-preset=ultrafast key-int-max={25 * key_seconds}"
    )
    command = ["/usr/bin/python3", Path(__file__).with_name("server.py"), pipeline, *password]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, f"127.0.0.1:{int(server.stdout.readline())}/live"
        finally:
            server.kill()


def watch(address):
    return open_camera(CameraSettings(source=f"rtsp://{address}"))


def read_for(camera, seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        frame = camera.read()
    return frame


@pytest.mark.parametrize("typed", ["my#pa@s/s+", "my%23pa%40s%2Fs%2B"])
def test_a_password_works_as_typed_or_encoded(typed):
    with serving("my#pa@s/s+") as (_, address), watch(f"door:{typed}@{address}") as camera:
        assert camera.read().image[0, 0].tolist() == pytest.approx(BLUE, abs=30)


def test_a_wrong_password_is_named_as_a_cause_and_not_shown():
    with serving("right") as (_, address), pytest.raises(CameraError, match="password") as error:
        watch(f"door:wr#ong@{address}")
    assert "ong" not in str(error.value)


def test_joining_twelve_seconds_before_a_key_frame():
    began = time.monotonic()
    with serving(key_seconds=12) as (_, address), watch(address) as camera:
        frame = camera.read()
    assert frame.time > began + 11
    assert frame.image[0, 0].tolist() == pytest.approx(BLUE, abs=30)


def test_a_stream_that_falls_behind_its_stamps_is_an_error():
    with (
        serving(half_speed=True) as (_, address),
        watch(address) as camera,
        pytest.raises(CameraError, match="fallen behind"),
    ):
        read_for(camera, 20)


def test_a_server_that_dies_is_an_error():
    with serving() as (server, address), watch(address) as camera:
        camera.read()
        server.kill()
        with pytest.raises(CameraError, match="stopped giving frames"):
            read_for(camera, 20)
