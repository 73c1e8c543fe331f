"""Setup with two cameras."""

import random

import numpy as np
import pytest

from facelatch.api import Facelatch
from facelatch.doctor import camera_check, on_site, setup
from facelatch.doctor.finding import ok, warning
from facelatch.errors import FacelatchError
from facelatch.ipc.messages import Verdict
from facelatch.reasons import Reason
from facelatch.settings import load_settings
from facelatch.vision import setup as vision_setup
from facelatch_tools.simulation.rig import Rig, head_depth, placed
from tests.clips import write_clip
from tests.facelatch.doctor.answers import ENTER, UP_TO_THE_CAMERA, answer

pytestmark = pytest.mark.usefixtures("quick_setup", "board")

TWO_PI_CAMERAS = ["pi", "90", "pi", ENTER]
OUTSIDE_DOOR = [ENTER, ENTER, ENTER]
UP_TO_THE_TEST = [*UP_TO_THE_CAMERA, *TWO_PI_CAMERAS, *OUTSIDE_DOOR, ENTER]
TWO_FACTORS = ("face+card", "face+pin")


def verdict(reason=Reason.MATCH, person=1, **details):
    details = {"challenge_passed": reason is Reason.MATCH} | details
    return Verdict(1, 0.0, reason, person if reason is Reason.MATCH else None, **details)


OWNER, VIDEO = verdict(), verdict(Reason.NOT_LIVE)


@pytest.fixture
def visits(monkeypatch):
    """The verdicts that the cameras will give, in turn. The owner is person 1."""
    visits, geometry = [], [warning("not learnt", "setup")]
    monkeypatch.setattr(vision_setup, "watch_visit", lambda *_: visits.pop(0))
    monkeypatch.setattr(vision_setup, "learn_geometry", lambda *_: geometry.append(ok("learnt")))
    monkeypatch.setattr(setup, "check_geometry", lambda *_: geometry[-1])
    monkeypatch.setattr(on_site, "_enrolled_owner", lambda api: api.add_person("Ada"))
    return visits


def test_a_face_alone_is_offered_once_the_owner_is_admitted_and_the_video_refused(home, visits):
    visits += [None, OWNER, verdict(Reason.TOO_DARK), VIDEO]
    result = answer(home, *UP_TO_THE_TEST, "y", ENTER, "y", ENTER, ENTER, "y", ENTER, ENTER)
    assert result.exit_code == 0, result.output
    settings = load_settings(home)
    assert (settings.ways(), visits) == (("face", *TWO_FACTORS), [])
    assert (settings.camera.sources, settings.camera.capture_size) == (
        ("picamera2", "picamera2:1"),
        (1920, 1080),
    )
    assert answer(home, *[ENTER] * 40).exit_code == 0
    assert load_settings(home).ways() == settings.ways()


@pytest.mark.parametrize(
    "seen",
    [
        [verdict(Reason.NO_MATCH)],
        [verdict(person=2)],
        [verdict(needs_second_factor=True)],
        [verdict(challenge_passed=False)],
        [OWNER, None],
        [OWNER, verdict(Reason.NO_MATCH)],
    ],
)
def test_a_test_that_proves_nothing_offers_nothing(home, visits, seen):
    visits += seen
    result = answer(home, *UP_TO_THE_TEST, "y", *[ENTER] * len(seen), "n", *"yyy")
    assert (result.exit_code, visits, load_settings(home).ways()) == (0, [], TWO_FACTORS)


def test_a_video_that_gets_in_has_no_second_try(home, visits):
    visits += [OWNER, OWNER, VIDEO]
    result = answer(home, *UP_TO_THE_TEST, *"yyyyyy")
    assert "The video was taken for you" in result.output
    assert (visits, load_settings(home).ways()) == ([VIDEO], TWO_FACTORS)


def test_there_is_no_test_until_the_mounting_is_learnt(home, visits, monkeypatch):
    def fail(*_):
        raise FacelatchError("Only one camera sees you")

    monkeypatch.setattr(vision_setup, "learn_geometry", fail)
    result = answer(home, *UP_TO_THE_TEST, "n", *"yyyy")
    assert "Only one camera sees you" in result.output
    assert "that test" not in result.output


@pytest.mark.parametrize("change", ["other cameras", "moved"])
def test_changed_cameras_lose_a_face_alone_until_they_pass_again(home, visits, change):
    visits += [OWNER, VIDEO]
    answer(home, *UP_TO_THE_TEST, "y", ENTER, ENTER, "y")
    assert "face" in load_settings(home).ways()
    up_to_the_camera = [ENTER] * 16
    if change == "moved":
        result = answer(home, *up_to_the_camera, *[ENTER] * 7, "y", ENTER, ENTER)
    else:
        result = answer(home, *up_to_the_camera, ENTER, ENTER, "usb", *[ENTER] * 9)
    assert (result.exit_code, load_settings(home).ways()) == (0, TWO_FACTORS)


@pytest.mark.slow
def test_the_whole_of_it_on_a_rendered_head(home, door_bundle, shared, tmp_path, monkeypatch):
    with Facelatch(home, create=True) as api:
        api.install_bundle(door_bundle.path)
        finder = api.verifier.models().recogniser.finder
    face = finder.face_in_photo(shared / "faces/muct/214/t-fn.jpg")
    rig, chance = Rig(0.1), random.Random(0)

    def head(metres=0.6, at=(0.58, 0.5)):
        near = placed(face, metres, at)
        return near.image, rig.second_camera(head_depth(near, metres))(near.image)

    def moved():
        at = chance.uniform(0.45, 0.7), chance.uniform(0.38, 0.62)
        return head(chance.uniform(0.45, 0.8), at)

    files = [tmp_path / "first.avi", tmp_path / "second.avi"]
    standing = head()
    flat = standing[0], np.roll(standing[0], -60, axis=1)
    scenes = iter([[moved() for _ in range(40)], [standing] * 15, [standing] * 15, [flat] * 15])

    def next_scene(request, step, until_it_works=on_site._until_it_works):
        for file, pictures in zip(files, zip(*next(scenes), strict=True), strict=True):
            write_clip(file, pictures)
        return until_it_works(request, step)

    monkeypatch.setattr(on_site, "_until_it_works", next_scene)
    sources = {"source": str(files[0]), "second_source": str(files[1])}
    monkeypatch.setattr(setup, "ask_camera", lambda *_: sources)
    test = [ENTER, "y", "Ada", "y", ENTER, ENTER, ENTER, ENTER]
    result = answer(home, *UP_TO_THE_CAMERA, *OUTSIDE_DOOR, *test)
    assert result.exit_code == 0, result.output
    settings = load_settings(home)
    assert "face" in settings.ways()
    assert camera_check.check_geometry(home, settings.camera).status == "ok"
