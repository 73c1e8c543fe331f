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
        frame = camera.read(0.45)
    assert (frame.image[0, 0, 0], frame.interval) == (6, 0.1)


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


def numbered(path, count, rate=10):
    pictures = np.ones((count, 48, 64, 3), np.uint8) * np.arange(count)[:, None, None, None]
    return str(write_clip(path, pictures.astype(np.uint8), rate))


def play(first, second, **settings):
    settings = CameraSettings(source=first, second_source=second, **settings)
    with open_camera(settings, fast=True) as camera:
        return list(iter(camera.read, None))


def test_two_files_play_in_step_and_end_together(tmp_path):
    frames = play(numbered(tmp_path / "a.avi", 6), numbered(tmp_path / "b.avi", 6))
    assert [[view.image[0, 0, 0] for view in f.views] for f in frames] == [[n, n] for n in range(6)]
    assert all(f.second.time == pytest.approx(f.time) and f.fault is None for f in frames)


def test_files_of_different_rates_give_the_nearest_views_with_their_own_times(tmp_path):
    frames = play(numbered(tmp_path / "a.avi", 10), numbered(tmp_path / "b.avi", 24, rate=24))
    assert [f.second.image[0, 0, 0] for f in frames[:5]] == [0, 2, 5, 7, 10]
    assert frames[1].second.time == pytest.approx(2 / 24)
    frames = play(str(tmp_path / "b.avi"), str(tmp_path / "a.avi"))
    assert [f.image[0, 0, 0] for f in frames[:5]] == [0, 2, 5, 7, 10]
    assert [f.second.image[0, 0, 0] for f in frames[:5]] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("short_is_first", [True, False])
def test_when_one_file_ends_the_other_goes_on_and_says_why(tmp_path, short_is_first):
    files = [numbered(tmp_path / "long.avi", 5), numbered(tmp_path / "short.avi", 3)]
    frames = play(*(files[::-1] if short_is_first else files))
    assert [f.image[0, 0, 0] for f in frames] == [0, 1, 2, 3, 4]
    assert [len(f.views) for f in frames] == [2, 2, 2, 1, 1]
    assert frames[-1].fault == "short.avi has ended before the other file"
    assert frames[-1].camera == short_is_first


def test_a_side_by_side_picture_is_split_before_it_is_turned(clip):
    frame = play(clip, "side-by-side", rotation=90)[2]
    assert [view.image.shape for view in frame.views] == [(32, 48, 3)] * 2
    assert (frame.image.min(), frame.second.image.max(), frame.second.time) == (3, 0, frame.time)


def test_the_second_camera_may_be_mounted_another_way_up(clip):
    frame = play(clip, clip, second_rotation=180)[0]
    assert [tuple(view.image[0, [0, -1], 0]) for view in frame.views] == [(1, 0), (0, 1)]
