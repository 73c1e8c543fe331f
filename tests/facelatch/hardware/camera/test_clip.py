import time

import numpy as np
import pytest

from facelatch.hardware.camera.frame import CameraError
from facelatch.hardware.camera.source import open_camera
from facelatch.settings.camera import CameraSettings
from tests.clips import write_clip


@pytest.fixture
def clip(tmp_path):
    pictures = np.zeros((20, 48, 64, 3), np.uint8)
    pictures[:, :, :32] = np.arange(1, 21)[:, None, None, None]
    return str(write_clip(tmp_path / "à la porte: 1.avi", pictures))


def test_fast_gives_every_frame_on_the_clips_own_clock(clip):
    with open_camera(CameraSettings(source=clip), fast=True) as camera:
        frames = list(iter(camera.read, None))
    assert [frame.image[0, 0, 0] for frame in frames] == list(range(1, 21))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 10)


def test_frames_before_the_time_asked_for_are_skipped(clip):
    with open_camera(CameraSettings(source=clip), fast=True) as camera:
        assert camera.read(0.45).image[0, 0, 0] == 6


def test_real_time_drops_frames_for_a_slow_reader(clip):
    with open_camera(CameraSettings(source=clip)) as camera:
        camera.read()
        time.sleep(0.45)
        frame = camera.read()
    assert frame is None or frame.image[0, 0, 0] >= 5


def test_a_mirror_image_is_turned_back(clip):
    with open_camera(CameraSettings(source=clip, mirrored=True), fast=True) as camera:
        assert tuple(camera.read().image[0, [0, -1], 0]) == (0, 1)


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 100])
def test_a_file_that_is_missing_or_no_video_gets_one_line(tmp_path, content):
    path = tmp_path / "clip.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(CameraError, match=r"no video file|not a video"):
        open_camera(CameraSettings(source=str(path)))
