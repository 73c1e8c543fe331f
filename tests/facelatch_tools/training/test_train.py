import shutil
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

from facelatch.face.photo import people_in
from facelatch.matching.calibration import Source
from facelatch.recogniser import Recogniser
from facelatch_tools.evaluation.metrics import equal_error_rate
from facelatch_tools.export import export
from facelatch_tools.main import main
from facelatch_tools.training.calibrate import fit_tail, supported_roster, worst_tail
from facelatch_tools.training.fisher import fit_fisher
from facelatch_tools.training.split import Role, role
from facelatch_tools.training.trials import Trials


def test_fisher_finds_what_tells_people_apart_under_larger_noise():
    random, people = np.random.default_rng(0), np.arange(200).repeat(6)
    features = random.normal(size=(1200, 8)) * [0.1, 9, 9, 9, 9, 9, 9, 9] + 50
    features[:, 0] += random.normal(size=200)[people]
    fisher = fit_fisher(features, people, size=2, shrinkage=0)
    first = fisher.directions[:, 0]
    assert first[0] / np.linalg.norm(first) > 0.999
    by_person = fisher.project(features).reshape(200, 6, 2)
    assert by_person.var(axis=1).mean(axis=0) == pytest.approx(1, abs=0.01)


def test_roles_are_drawn_in_their_shares_and_by_the_seed():
    names = [f"person {number}" for number in range(4000)]
    shares = Counter(role(name, photos=3) for name in names)
    assert shares.keys() == {Role.FITTING, Role.CALIBRATION, Role.HELD_OUT}
    assert shares[Role.HELD_OUT] == pytest.approx(600, abs=70)
    assert Role.FITTING not in {role(name, photos=1) for name in names}
    assert [role(name, 3, seed=1) for name in names] != [role(name, 3) for name in names]


def test_the_tail_fit_is_right_for_a_slow_tail_and_cautious_for_a_quick_one():
    random = np.random.default_rng(0)
    start, step = fit_tail(random.exponential(size=1_000_000))
    assert start + 7 * step == pytest.approx(7 * np.log(10), rel=0.05)
    start, step = fit_tail(random.normal(size=1_000_000))
    assert start + 7 * step > 5.199


def test_the_threshold_holds_in_the_worst_scene_where_every_stranger_is_of_one_kind():
    random = np.random.default_rng(0)
    alike, unlike = random.exponential(0.04, 300_000), random.exponential(0.01, 700_000)
    scenes = [Trials({}, {"a": scores}) for scores in (unlike, np.concatenate([alike, unlike]))]
    start, step = worst_tail(scenes, {"a": Source(low=0, high=1, reliability=1)})
    assert (alike > start + 3 * step).mean() == pytest.approx(1e-3, rel=0.2)


def test_few_comparisons_vouch_for_nobody():
    assert [supported_roster(count) for count in (2_000, 30_000, 1_200_000)] == [0, 10, 200]


def test_too_few_people_get_one_line_and_no_file(orl, tmp_path):
    result = CliRunner().invoke(main, ["train", str(orl), "--out", str(tmp_path / "w.npz")])
    assert result.exit_code == 2
    assert "train on 40 people" in result.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_trained_weights_tell_unseen_people_apart(shared, orl, tmp_path):
    faces, weights = tmp_path / "Gesichter für Türen", tmp_path / "weights.npz"
    for name, photos in list(people_in(shared / "faces/cfp").items())[:50]:
        (faces / name).mkdir(parents=True)
        for photo in photos[:3]:
            shutil.copy(photo, faces / name)
        (faces / name / "cut.JPG").write_bytes(photos[0].read_bytes()[:900])
    result = CliRunner().invoke(main, ["train", str(faces), "--out", str(weights)])
    assert result.exit_code == 0, result.output
    assert "cut.JPG: cannot be read" in result.stderr
    recogniser = Recogniser(export(tmp_path / "own.bundle", "door", weights))
    assert recogniser.calibration.supported_roster == 0
    people = [
        [recogniser.describe(recogniser.finder.face_in_photo(p), True) for p in own[:4]]
        for own in people_in(orl).values()
    ]
    roster = recogniser.roster(enumerate(own[:2] for own in people))
    rows = [roster.scores(view) for own in people for view in own[2:]]
    same = np.eye(len(people), dtype=bool).repeat(2, axis=0)
    for column in ("hec", "classic", "door"):
        scores = np.array([row[column] for row in rows])
        assert equal_error_rate(scores[same], scores[~same]) < 0.1
