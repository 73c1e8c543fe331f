import cv2
import numpy as np
import pytest

from facelatch.api import Facelatch
from facelatch.errors import Refusal
from facelatch.face.view import View
from facelatch.hardware.camera.frame import Frame
from facelatch.home import Home
from facelatch.liveness.turn import nose_offset
from facelatch.reasons import Reason
from facelatch.settings import update_settings
from facelatch.vision.enrolment import views_from_camera, views_from_clip
from facelatch.vision.guide import Guide
from facelatch_tools.simulation.actors import shifted
from tests.clips import write_clip


def guided(cast, picture):
    """Runs the guide on `picture(request)`. Returns it, with the seconds and requests it took."""
    guide, requests = Guide(cast.recogniser.finder, 0), [""]
    while not guide.done:
        requests.append(guide.see(Frame(picture(requests[-1]), guide.next_look)).prompt)
    return guide, guide.next_look, list(dict.fromkeys(requests[1:]))


def test_someone_who_follows_the_guide_gives_three_poses(classic):
    head = classic.head(classic.member)
    guide, seconds, requests = guided(
        classic, lambda asked: head.turned(15 * ("left" in asked) - 15 * ("right" in asked))
    )
    offsets = [nose_offset(view) for view in guide.album.views()]
    assert (len(offsets), len(requests)) == (9, 4)
    assert min(offsets) < -0.1 < 0.1 < max(offsets)
    assert seconds < 3


def test_someone_who_cannot_turn_is_enrolled_all_the_same(classic):
    guide, seconds, _ = guided(classic, lambda _: classic.head(classic.member).turned(0))
    assert len(guide.album.views()) == 3
    assert seconds < 15


def test_the_guide_gives_up_within_thirty_seconds_and_says_why(classic):
    guide, seconds, requests = guided(classic, lambda _: classic.member.image // 7)
    assert (requests, seconds < 27) == ([Reason.TOO_DARK.text], True)
    with pytest.raises(Refusal, match="too dark"):
        guide.album.views()


def test_with_no_door_running_the_camera_is_opened_directly(classic, tmp_path):
    clip = write_clip(tmp_path / "camera.avi", [classic.member.image] * 8)
    home, told = Home(tmp_path / "home"), []
    update_settings(home, {"camera": {"source": str(clip)}})
    assert isinstance(views_from_camera(home, classic.recogniser, told.append)[0], View)
    assert (told[0].have, told[0].need) == (1, 9)


def test_a_clip_gives_its_best_views_first(classic, tmp_path):
    sharp = classic.member.image
    clip = write_clip(tmp_path / "a.avi", [cv2.blur(sharp, (5, 5))] * 8 + [sharp] * 2, rate=4)
    detail = [
        cv2.Laplacian(v.image, cv2.CV_32F).std() for v in views_from_clip(clip, classic.recogniser)
    ]
    assert min(detail[:2]) > max(detail[2:])


def test_clips_that_cannot_be_used_are_refused_with_the_reason(classic, tmp_path):
    faces = (classic.member, classic.stranger)
    pair = np.hstack([shifted(f.image, 160 - f.box.centre[0], 0)[:, :320] for f in faces])
    (tmp_path / "junk.mp4").write_text("junk")
    for clip, reason in {
        write_clip(tmp_path / "pair.avi", [pair] * 3): Reason.SEVERAL_FACES,
        write_clip(tmp_path / "empty.avi", [classic.empty] * 3): Reason.NO_FACE,
        tmp_path / "junk.mp4": Reason.UNREADABLE,
    }.items():
        with pytest.raises(Refusal) as refusal:
            views_from_clip(clip, classic.recogniser)
        assert refusal.value.reason is reason


def test_a_camcorder_clip_can_be_enrolled_from(classic, classic_bundle, tmp_path):
    stream = tmp_path / "clip.ts"
    writer = cv2.VideoWriter(
        str(stream), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mpg2"), 25, (640, 480)
    )
    for _ in range(15):
        writer.write(classic.member.image)
    writer.release()
    with Facelatch(Home(tmp_path / "home"), create=True) as api:
        api.install_bundle(classic_bundle.path)
        api.enrol("Ada", [stream.rename(tmp_path / "00001.MTS")])
        assert api.store.faces.count() == 1
