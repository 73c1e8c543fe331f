"""Each rule of liveness, through the whole door loop."""

import math
import random

import pytest

from facelatch.bundle import write_bundle
from facelatch.liveness.challenge import Move, Side
from facelatch.liveness.relief import Relief
from facelatch.liveness.texture import NETS
from facelatch.reasons import Reason
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision import challenged_visit
from facelatch.vision.challenged_visit import SAMPLES
from facelatch.vision.visit import Liveness
from facelatch_tools.simulation.actors import Follower, Recording, eased, shifted, slides
from facelatch_tools.simulation.attacks import ATTACKS
from facelatch_tools.simulation.stage import at_the_door
from tests.facelatch.vision.conftest import Texture

LEFT_AND_BACK = (Move(0, Side.LEFT), Move(0, Side.AHEAD))
BOTH_SIDES = (Move(1, Side.RIGHT), Move(0, Side.LEFT), Move(0, Side.AHEAD))


def staged(cast, plan=LEFT_AND_BACK, texture=None):
    stage = cast.stage()
    stage.liveness = Liveness(cast.recogniser.bundle, LivenessSettings(), lambda _: plan)
    stage.liveness.texture = texture or Texture()
    return stage


@pytest.fixture(autouse=True)
def in_colour(monkeypatch):
    """ORL's photos are grey, for which every doubt would be put down to the camera."""
    monkeypatch.setattr("facelatch.vision.cameras._is_of_one_hue", lambda _: False)


def with_passive_parts(cast, parts, folder):
    bundle = cast.recogniser.bundle
    rest = {name: bundle.read(name) for name in bundle.hashes if not name.startswith("liveness/")}
    return write_bundle(folder / "changed.bundle", bundle.profile, rest | parts, bundle.facts)


def follower(cast, face=None):
    return Follower(cast.head(face or cast.member).turned, random.Random(1))


def only(performance):
    [verdict] = performance.verdicts
    return verdict.reason, verdict.person, verdict.challenge_passed, verdict.failed


@pytest.mark.parametrize("plan", [LEFT_AND_BACK, BOTH_SIDES])
def test_a_member_who_follows_the_prompts_is_proposed_once(door, plan):
    performance = staged(door, plan).play(follower(door), seconds=9, verdicts=2)
    assert only(performance) == (Reason.MATCH, 1, True, False)
    assert performance.verdicts[0].roster_supported


def test_a_classic_bundle_with_no_passive_check_needs_the_challenge(classic, tmp_path):
    stage = classic.stage()
    stage.liveness = Liveness(with_passive_parts(classic, {}, tmp_path), LivenessSettings(), min)
    performance = stage.play(follower(classic))
    assert only(performance) == (Reason.MATCH, 1, True, False)
    assert not performance.verdicts[0].roster_supported
    still = stage.play(slides([classic.member.image], 1))
    assert only(still) == (Reason.CHALLENGE_TIMEOUT, None, False, False)


def test_strangers_and_pictures_get_the_very_prompts_that_members_get(door):
    member = staged(door, BOTH_SIDES).play(follower(door))
    picture = staged(door, BOTH_SIDES, Texture(lambda _: 0.0)).play(follower(door))
    stage = staged(door, BOTH_SIDES)
    stage.roster = door.recogniser.roster([(3, [door.recogniser.describe(door.stranger)])])
    stranger = stage.play(follower(door))
    assert member.prompts == picture.prompts == stranger.prompts
    assert only(picture) == (Reason.NOT_LIVE, None, False, True)
    assert only(stranger) == (Reason.NO_MATCH, None, False, True)


@pytest.mark.parametrize(("shown", "reason"), [("live", Reason.MATCH), ("ipad", Reason.NOT_LIVE)])
def test_the_passive_check_stops_a_tablet_that_plays_the_right_answer(door, shared, shown, reason):
    recogniser, finder = door.recogniser, door.recogniser.finder
    victim, face = (
        at_the_door(finder, finder.face_in_photo(shared / "spoofs/msu" / kind / "02.jpg"))
        for kind in ("live", shown)
    )
    stage = door.stage()
    stage.roster = recogniser.roster([(1, [recogniser.describe(victim)])])
    assert stage.play(follower(door, face)).reason is reason


def test_the_passive_check_and_the_embedding_see_the_same_frames(door, monkeypatch):
    texture, described, describe = Texture(), [], door.recogniser.describe
    monkeypatch.setattr(door.recogniser, "describe", lambda f: described.append(f) or describe(f))
    staged(door, texture=texture).play(follower(door))
    assert len(described) == SAMPLES + len(LEFT_AND_BACK)
    assert texture.faces == described


@pytest.mark.parametrize(
    "score",
    [
        lambda n: 0.3 if n <= SAMPLES else 1,
        lambda n: 1 if n <= SAMPLES else 0.15,
        lambda n: math.nan,
    ],
)
def test_the_passive_check_must_pass_both_before_and_after(door, score):
    assert staged(door, texture=Texture(score)).play(follower(door)).reason is Reason.NOT_LIVE


def test_a_part_that_crashes_denies(door, monkeypatch):
    denied = (Reason.LIVENESS_UNAVAILABLE, None, False, True)
    late_crash = Texture(lambda count: 1 / (count <= SAMPLES))
    assert only(staged(door, texture=late_crash).play(follower(door))) == denied
    monkeypatch.setattr(challenged_visit, "relief", None)
    assert only(staged(door).play(follower(door))) == denied


@pytest.mark.parametrize(
    ("profile", "parts"),
    [("door", {}), ("door", {n.part: b"junk" for n in NETS}), ("classic", {NETS[0].part: b"junk"})],
)
def test_a_part_that_is_missing_or_damaged_denies(classic, request, tmp_path, profile, parts):
    stage, bundle = (
        classic.stage(),
        with_passive_parts(request.getfixturevalue(profile), parts, tmp_path),
    )
    stage.liveness = Liveness(bundle, LivenessSettings())
    assert only(stage.play(follower(classic)))[:2] == (Reason.LIVENESS_UNAVAILABLE, None)


def test_someone_who_cannot_turn_is_named_for_a_second_factor_only(door):
    performance = staged(door).play(slides([door.member.image], 1), seconds=20, verdicts=9)
    assert [(v.person, v.challenge_passed, v.failed) for v in performance.verdicts] == [
        (1, False, False)
    ] * 2


def test_a_wrong_answer_fails_and_the_face_is_asked_again(door):
    head = door.head(door.member)
    actor = Follower(lambda yaw: head.turned(-yaw), random.Random(1))
    performance = staged(door).play(actor, seconds=25, verdicts=9)
    assert [(v.reason, v.failed) for v in performance.verdicts] == [
        (Reason.CHALLENGE_WRONG, True)
    ] * 3


@pytest.mark.parametrize(
    ("plan", "leaves", "reasons"),
    [
        (LEFT_AND_BACK, 1.4, [Reason.CHALLENGE_ABANDONED]),
        (BOTH_SIDES, 1.4, []),
        (BOTH_SIDES, 9, [Reason.CHALLENGE_EARLY]),
    ],
)
def test_turning_away_fails_unless_it_was_a_glance_in_passing(door, plan, leaves, reasons):
    head = door.head(door.member)
    actor = Recording(lambda t: door.empty if t > leaves else head.turned(40 * eased(2 * t - 1.4)))
    assert [v.reason for v in staged(door, plan).play(actor, seconds=3).verdicts] == reasons


def test_a_passer_by_is_not_prompted(door):
    actor = Recording(lambda now: shifted(door.member.image, 250 * now - 400, 0))
    performance = staged(door).play(actor, seconds=3.2)
    assert (performance.verdicts, performance.prompts) == ([], [])


@pytest.mark.parametrize("attack", ATTACKS)
def test_pictures_that_fool_the_passive_check_open_nothing(door, attack):
    chance = random.Random(attack)
    actor = Follower(ATTACKS[attack](door.member, door.stranger, chance), chance)
    performance = staged(door).play(actor, seconds=6, verdicts=9)
    assert Reason.TURN_LEFT in [prompt for _, prompt in performance.prompts]
    assert not any(verdict.challenge_passed for verdict in performance.verdicts)


def test_the_embedding_catches_a_swap_that_the_track_misses(door, monkeypatch):
    monkeypatch.setattr("facelatch.vision.track.LEAST_LIKENESS", -1)
    monkeypatch.setattr("facelatch.vision.track._SUDDEN_FALL", 2)
    chance = random.Random(0)
    poses = ATTACKS["Photo before and after a live stranger"](door.member, door.stranger, chance)
    monkeypatch.setattr(challenged_visit, "TURN_CUES", [])
    performance = staged(door).play(Follower(poses, chance))
    assert only(performance) == (Reason.FACE_CHANGED, None, False, True)
    assert Reason.LOOK_AT_CAMERA in [prompt for _, prompt in performance.prompts[1:]]


def test_the_track_ends_a_visit_at_once_when_the_face_is_swapped(door):
    member, stranger = follower(door), door.head(door.stranger)
    picture = member.picture
    member.picture = lambda now: picture(now) if now < 2.5 else stranger.turned(-40)
    performance = staged(door, (Move(0, Side.RIGHT), Move(2, Side.AHEAD))).play(member)
    assert performance.reason in (Reason.FACE_CHANGED, Reason.CHALLENGE_ABANDONED)
    assert performance.verdicts[0].captured < 2.9


def test_a_turn_without_relief_is_not_live(door, monkeypatch):
    monkeypatch.setattr(challenged_visit, "relief", lambda *_: Relief(0.02, 1, 1, 1))
    assert staged(door).play(follower(door)).reason is Reason.NOT_LIVE


def test_a_recording_cannot_wait_for_its_own_plan_at_no_cost(door):
    head = door.head(door.member)
    late = Recording(lambda now: head.turned(30 * eased(2 * (now - 2.8))))
    assert only(staged(door, (*LEFT_AND_BACK, Move(0, Side.LEFT))).play(late)) == (
        Reason.CHALLENGE_TIMEOUT,
        None,
        False,
        True,
    )


def test_a_stranger_who_does_not_turn_is_reported_as_that_and_pauses_nobody(door):
    performance = staged(door).play(slides([door.stranger.image], 1))
    assert only(performance) == (Reason.CHALLENGE_TIMEOUT, None, False, False)


@pytest.mark.parametrize(("slow_person", "admitted"), [(1, 1), (2, None)])
def test_a_longer_answer_time_is_for_that_person_alone(door, monkeypatch, slow_person, admitted):
    monkeypatch.setattr("facelatch_tools.simulation.actors.REACTION_SECONDS", (2.0, 2.0))
    stage = door.stage()
    stage.liveness = Liveness(
        door.recogniser.bundle, LivenessSettings(), lambda _: LEFT_AND_BACK, {slow_person: 3.0}.get
    )
    stage.liveness.texture = Texture()
    assert stage.play(follower(door)).admitted == admitted


def test_five_frames_a_second_are_enough(door):
    stage = staged(door, BOTH_SIDES)
    stage.rate = 5
    performance = stage.play(follower(door))
    assert (performance.admitted, performance.health) == (1, [])


def test_two_frames_a_second_are_blamed_on_the_camera(door):
    stage, head = staged(door), door.head(door.member)
    stage.rate = 2
    performance = stage.play(Follower(lambda yaw: head.turned(-yaw), random.Random(1)))
    assert only(performance) == (Reason.POOR_CAMERA, None, False, False)
    assert "too few frames" in performance.health[-1].text


def test_a_grey_picture_is_blamed_on_the_camera(door, monkeypatch):
    monkeypatch.undo()
    performance = staged(door, texture=Texture(lambda _: 0.1)).play(follower(door))
    assert only(performance) == (Reason.POOR_CAMERA, None, False, False)
    assert "no colour" in performance.health[-1].text


def test_without_a_turn_the_passive_check_is_held_to_more(door):
    stage = staged(door, texture=Texture(lambda _: 0.6))
    assert stage.play(follower(door)).admitted == 1
    assert stage.play(slides([door.member.image], 1)).verdicts[0].person is None
