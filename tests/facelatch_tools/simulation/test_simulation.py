import json
import shutil
from contextlib import suppress
from itertools import product

import pytest
from click.testing import CliRunner

from facelatch.errors import Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.pose import head_angles
from facelatch.liveness.cues import first_refusal
from facelatch.liveness.parallax import Reference
from facelatch.liveness.relief import SOLID, relief
from facelatch.liveness.turn import FULL_TURN, nose_offset
from facelatch.liveness.two_cameras import BURST, DEPTH_CUES, Burst, FacePair
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.track import LEAST_LIKENESS
from facelatch_tools.commands.simulate import command
from facelatch_tools.simulation.cast import frames, people_in
from facelatch_tools.simulation.continuity import likenesses
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.loops import share_passed, sweep
from facelatch_tools.simulation.paper import Sheet
from facelatch_tools.simulation.stage import at_the_door


@pytest.fixture(scope="module")
def finder(classic_bundle):
    return FaceFinder(classic_bundle)


@pytest.mark.parametrize("person", ["s5", "s12", "s22"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_rendered_head_has_relief_and_no_sheet_has(finder, orl, person, side):
    face = at_the_door(finder, finder.face_in_photo(orl / person / "1.pgm"))

    def measured(thing):
        front, turned = (finder.main_face(thing.turned(yaw)) for yaw in (0, 25 * side))
        return side * nose_offset(turned), side * relief(Reference(front), turned).shown

    offset, depth = measured(Head(face))
    assert offset > FULL_TURN
    assert depth > SOLID
    for sheet in (Sheet(face), Sheet(face, "curved", 20), Sheet(face, "folded", 25)):
        assert measured(sheet)[1] < SOLID


@pytest.mark.slow
def test_no_steeply_slanted_sheet_shows_relief_by_chance(finder, shared):
    found = []
    for person in people_in([shared / "spoofs/msu/live"], finder):
        front = person.visits[0].face(finder)
        for bend, degrees, side in product(["folded", "curved"], [15, 30, 45], [1, -1]):
            sheet, face = Sheet(front, bend, degrees), front
            for yaw in [15, 30, 40, *range(48, 76, 3)]:
                if not (face := finder.follow(sheet.turned(side * yaw), face)):
                    break
                if side * nose_offset(face) >= FULL_TURN:
                    found.append(side * relief(Reference(front), face).shown)
    assert len(found) > 50, "these sheets should fool the mesh"
    assert max(found) < SOLID


def test_a_real_head_turn_counts_both_ways(finder, shared):
    faces = [finder.main_face(picture) for _, picture in frames(shared / "clips/head_turn.mp4")]
    front = min(faces, key=lambda face: abs(head_angles(face)[0]))
    for side in (1, -1):
        turned = [face for face in faces if 0.6 <= side * nose_offset(face) / FULL_TURN < 2.1]
        assert max(side * relief(Reference(front), face).shown for face in turned) > 2 * SOLID


def test_the_track_holds_through_a_turn_and_breaks_for_another_head(classic_bundle, finder, orl):
    people = [at_the_door(finder, finder.face_in_photo(orl / p / "1.pgm")) for p in ("s5", "s22")]
    _, own, others = likenesses(Recogniser(classic_bundle), [], people).values()
    assert min(own) > LEAST_LIKENESS > max(others)


def test_the_best_loop_passes_but_under_one_challenge_in_twenty():
    shares = [share_passed(loop, LivenessSettings()) for loop in list(sweep())[::25]]
    assert 0 < max(shares) < 0.05


def test_the_command_reports_members_and_spoofs(classic_bundle, orl, tmp_path):
    for person in ("s6", "s22"):
        shutil.copy(orl / person / "1.pgm", tmp_path / f"{person}.pgm")
    (groups := tmp_path / "groups.csv").write_text("Name;Sex\ns6;male\n")
    folder = str(tmp_path)
    options = ["--only", "members", "--only", "spoofs", "--spoofs", folder, "--visits", "2"]
    options += ["--groups", str(groups)]
    result = CliRunner().invoke(command, [folder, "--bundle", str(classic_bundle.path), *options])
    output = " ".join(result.output.split())
    assert "| All, liveness off | 2 | 2 | 100.0% |" in output
    assert "| sex: male | 1 | 1 |" in output
    assert "| 2 of 2 | 2 | 0 |" in output


def test_real_heads_get_in_with_one_camera_and_with_two(door_bundle, shared, tmp_path):
    for person in ("02", "04"):
        (tmp_path / person).symlink_to(shared / "heads" / person)
    options = ["--heads", str(tmp_path), "--bundle", str(door_bundle.path), "--visits", "4"]
    for more, longest in (([], 5), (["--only", "pairs"], 0.4)):
        output = CliRunner().invoke(command, [*options, "--json", *more]).stdout
        visits = [json.loads(line) for line in output.splitlines()]
        assert [(v["person"], v["reason"]) for v in visits] == [
            ("02", "match"),
            ("04", "match"),
        ] * 2
        assert max(visit["seconds"] for visit in visits) <= longest


def test_the_command_reports_on_two_cameras(door_bundle, shared, tmp_path):
    for person in ("214", "435"):
        (tmp_path / person).symlink_to(shared / "faces/muct" / person)
    options = [str(tmp_path), "--bundle", str(door_bundle.path), "--visits", "2"]
    options += ["--second-camera", str(shared / "second_camera/muct")]
    result = CliRunner().invoke(command, [*options, "--only", "pairs", "--only", "pair-attacks"])
    output = " ".join(result.output.split())
    assert "| Real pairs | 2 | 2 | 100.0% |" in output
    assert "| All of those | 9 | 0 |" in output


def test_a_deep_fold_at_a_slant_is_not_depth_to_two_cameras(finder, shared):
    refusals = []
    for person in people_in([shared / "spoofs/msu/live"], finder)[:8]:
        sheet = Sheet(person.visits[0].face(finder), "folded", 40)
        for yaw in (-40, -20, 20):
            with suppress(Refusal):
                pair = FacePair(*(finder.main_face(sheet.turned(yaw + by)) for by in (0, 20)), 0)
                refusals.append(first_refusal(DEPTH_CUES, Burst([pair] * BURST, None)))
    assert len(refusals) >= 15
    assert set(refusals) == {Reason.NOT_LIVE}
