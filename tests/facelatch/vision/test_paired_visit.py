"""Two cameras, through the whole door loop."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from facelatch.api import Facelatch
from facelatch.hardware.camera.frame import Frame
from facelatch.hardware.camera.source import open_camera
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings.camera import CameraSettings
from facelatch.vision.pair_guide import PairGuide, load_geometry, save_geometry
from facelatch.vision.setup import inspect_camera, watch_cameras
from facelatch_tools.simulation.actors import Follower, Recording, slides
from facelatch_tools.simulation.pairs import FLAT_ATTACKS, Pair, Scene, still_pair
from facelatch_tools.simulation.rig import Rig, head_depth, placed
from tests.clips import write_clip
from tests.facelatch.vision.conftest import Texture

RIG = Rig(0.1, aim=(-3, 2, 1))


def staged(cast, geometry=None, live=1.0):
    stage = cast.stage()
    stage.liveness.texture, stage.geometry = Texture(lambda _: live), geometry
    return stage


def views(face, rig=RIG, metres=0.6, at=(0.58, 0.5), looks_like=None):
    """A head at that distance, as large as one would look from `looks_like` metres."""
    face = placed(face, looks_like or metres, at)
    return face.image, rig.second_camera(head_depth(face, metres))(face.image)


def pair(first, second, skew=0.0):
    return still_pair(first, second, random.Random(0), skew)


def prompted(performance):
    return any(prompt is Reason.LOOK_AT_CAMERA for _, prompt in performance.prompts)


@pytest.fixture(scope="module")
def geometry(door):
    guide = PairGuide(door.recogniser, 0.0)
    chance = random.Random(0)
    while not guide.done:
        at = chance.uniform(0.45, 0.7), chance.uniform(0.38, 0.62)
        first, second = views(door.other_member, metres=chance.uniform(0.45, 0.8), at=at)
        guide.see(Frame(first, guide.next_look, Frame(second, guide.next_look)))
    return guide.geometry()


@pytest.mark.parametrize("order", [1, -1])
def test_a_member_gets_in_once_with_no_prompts_and_no_set_up(door, order):
    performance = staged(door, live=0.3).play(pair(*views(door.member)[::order]), 3, verdicts=9)
    [verdict] = performance.verdicts
    assert (performance.admitted, performance.prompts, performance.health) == (1, [], [])
    assert verdict.captured <= 0.4


def test_a_stranger_is_refused(door):
    [verdict] = staged(door).play(pair(*views(door.stranger))).verdicts
    assert (verdict.reason, verdict.failed) == (Reason.NO_MATCH, True)


def test_the_passive_check_keeps_a_veto_when_it_is_sure(door):
    assert staged(door, live=0.01).play(pair(*views(door.member))).admitted is None


@pytest.mark.parametrize("attack", FLAT_ATTACKS)
def test_no_print_or_screen_passes_as_depth(door, attack):
    scene = Scene(door.member, random.Random(attack))
    [verdict] = staged(door).play(FLAT_ATTACKS[attack](scene)).verdicts
    assert not verdict.challenge_passed


@pytest.mark.parametrize("frames_late", [1, -1, 0.5])
def test_a_video_that_turns_between_the_exposures_is_not_depth(door, frames_late):
    head = door.head(door.member)
    # Still until the burst, so that only the burst can tell.
    video = Recording(
        lambda now: head.turned(np.clip(200 * (now - 0.2), -3, 27) if now > 0.15 else -3)
    )
    actor = Pair(video, video, frames_late / 30, stamped=False)
    assert staged(door).play(actor, seconds=2).admitted is None


def test_a_screen_that_flickers_in_step_with_skewed_cameras_is_not_depth(door):
    screen = slides([door.head(door.member).turned(yaw) for yaw in (0, 10)], 1 / 60, start=0.004)
    performance = staged(door).play(Pair(screen, screen, skew=1 / 60))
    assert not performance.verdicts[0].challenge_passed
    assert "different moments" in performance.health[0].text


def test_cameras_at_unequal_rates_let_a_member_in(door):
    actor = pair(*views(door.member))
    level = actor.frame
    actor.frame = lambda now: replace(
        level(now), second=replace(level(now).second, time=round(now * 25 + 0.1) / 25 - 0.004)
    )
    assert staged(door).play(actor).admitted == 1


def test_each_lens_must_see_the_same_person(door):
    actor = pair(views(door.member)[0], views(door.other_member)[1])
    assert staged(door).play(actor).verdicts[0].person is None


@pytest.mark.parametrize("working", [0, 1])
@pytest.mark.parametrize("trouble", ["covered", "covered by a pattern", "failed"])
def test_with_one_camera_out_a_face_needs_the_challenge_and_a_card(door, working, trouble):
    member = Follower(door.head(door.member).turned, random.Random(1))
    cover = door.empty
    if trouble == "covered by a pattern":
        cover = cv2.resize(
            np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8), (640, 480)
        )
    actor = Pair(*(member, slides([cover], 1))[:: -1 if working else 1])
    actor.hear = member.hear
    if trouble == "failed":
        actor.frame = lambda now: Frame(member.picture(now), now, fault="No cable", camera=working)
    performance = staged(door).play(actor)
    [verdict] = performance.verdicts
    assert (verdict.person, verdict.challenge_passed, verdict.needs_second_factor) == (
        1,
        True,
        True,
    )
    assert performance.health[-1].reason is Reason.SECOND_CAMERA_FAULT


@pytest.mark.parametrize("metres", [0.45, 0.85])
def test_geometry_learnt_from_one_face_admits_another(door, geometry, metres):
    assert staged(door, geometry).play(pair(*views(door.member, metres=metres))).admitted == 1


def test_a_face_too_small_for_its_distance_opens_nothing(door, geometry):
    doll = pair(*views(door.member, metres=0.4, looks_like=0.75))
    assert staged(door).play(doll).admitted == 1
    performance = staged(door, geometry).play(doll)
    assert (performance.admitted, prompted(performance)) == (None, True)


def test_a_knocked_camera_is_noticed_and_pauses_nobody(door, geometry):
    knocked = pair(*views(door.member, RIG._replace(aim=(-3, 6, 1))))
    performance = staged(door, geometry).play(knocked, seconds=12, verdicts=2)
    assert performance.admitted is None
    assert "been moved" in performance.health[0].text
    assert not any(verdict.failed for verdict in performance.verdicts)


def test_geometry_is_kept_for_its_own_cameras_and_a_damaged_file_is_a_fault(geometry, tmp_path):
    home, cameras = Home(tmp_path), CameraSettings(second_source="picamera2:1")
    save_geometry(home, cameras, geometry)
    assert load_geometry(home, cameras) == (geometry, False)
    assert load_geometry(home, CameraSettings(second_source="/dev/video0")) == (None, False)
    home.camera_pair.write_text("{")
    assert watch_cameras(home, cameras).report().geometry == "knocked"


def test_a_card_names_whom_to_compare_a_face_with_that_was_just_refused(door, monkeypatch):
    identify = door.roster.identify
    refuse = lambda frames: identify(frames)._replace(person=None, reason=Reason.NO_MATCH)  # noqa: E731
    monkeypatch.setattr(door.roster, "identify", refuse)

    def verdicts(card):
        def show_card(doorway, now):
            if round(now * 30) == 54:
                doorway.expect([card])

        played = staged(door).play(pair(*views(door.member)), 2.1, 9, show_card)
        return [(verdict.person, verdict.needs_second_factor) for verdict in played.verdicts]

    assert verdicts(1) == [(None, False), (1, True)]
    assert {person for person, _ in verdicts(2)} == {None}


def test_inspection_finds_a_covered_lens_and_a_slow_camera(door, tmp_path, monkeypatch):
    monkeypatch.setattr("facelatch.vision.setup.open_camera", partial(open_camera, fast=True))
    seen, blank = (
        str(write_clip(tmp_path / f"{name}.avi", [picture] * 30, rate=10))
        for name, picture in (("seen", door.member.image), ("blank", door.empty))
    )
    report = inspect_camera(None, CameraSettings(source=blank, second_source=seen))
    assert (report.fault, report.cameras) == (Reason.SECOND_CAMERA_FAULT, 2)
    slow = str(write_clip(tmp_path / "slow.avi", [door.member.image] * 9, rate=3))
    report = inspect_camera(None, CameraSettings(source=slow))
    assert (report.fault, round(report.frames_a_second)) == (Reason.POOR_CAMERA, 3)


def test_the_real_door_opens_for_two_files_and_not_for_one_twice(door_bundle, shared, tmp_path):
    photos = [shared / folder / "muct/214/t-fn.jpg" for folder in ("faces", "second_camera")]
    first, second = (
        write_clip(tmp_path / f"{index}.avi", [cv2.imread(str(photo))] * 20, rate=30)
        for index, photo in enumerate(photos)
    )
    copy = tmp_path / "copy.avi"
    copy.write_bytes(first.read_bytes())
    with Facelatch(Home(tmp_path / "home"), create=True) as api:
        api.install_bundle(door_bundle.path)
        api.enrol("Ada", [shared / "faces/muct/214/u-fn.jpg"])

    def decisions(one, other):
        options = [
            "--lock",
            "simulated",
            "--fast",
            "--json",
            "--source",
            one,
            "--second-source",
            other,
        ]
        command = [sys.executable, "-m", "facelatch", "--home", tmp_path / "home", "run", *options]
        events = map(json.loads, subprocess.check_output(command).splitlines())
        return [e["reason"] for e in events if e["event"] in ("denied", "unlocked")]

    assert decisions(second, first) == ["match"]
    assert decisions(first, copy) == ["not_live"]
