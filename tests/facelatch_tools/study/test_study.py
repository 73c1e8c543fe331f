import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from facelatch.face.photo import people_in
from facelatch_tools.commands.study import TABLES
from facelatch_tools.evaluation.dataset import Sample
from facelatch_tools.main import main
from facelatch_tools.study import door, sets
from facelatch_tools.training.split import Role, role


def named(name, person="p"):
    return Sample(Path(name), name, person)


@pytest.mark.parametrize(
    ("lamp", "angle"), [("A+000E+00", 0), ("A-070E+00", 70), ("A+045E-45", 60), ("_Ambient", 180)]
)
def test_the_lamp_angle_comes_from_both_angles_in_the_name(lamp, angle):
    assert sets.lamp_angle(named(f"yaleB01_P00{lamp}.png")) == angle


def test_other_days_leave_out_every_day_that_was_enrolled():
    days = [named(f"1_00_00_{day}_5.jpg") for day in ("01", "01", "02", "02", "03", "01")]
    assert sets.on_other_days(days) == [4]


@pytest.mark.slow
def test_the_study_fills_every_table_of_the_manual(shared, door_bundle, tmp_path, monkeypatch):
    def copy(name, people, photos):
        for person, own in people:
            (tmp_path / name / person).mkdir(parents=True)
            for photo in own[photos]:
                shutil.copy(photo, tmp_path / name / person)

    for name, step, count in (("orl", 1, 6), ("yale_b", 9, 99), ("nuaa", 4, 28), ("london", 1, 2)):
        copy(name, list(people_in(shared / "faces" / name).items())[:2], slice(0, count, step))
    for name in ("lfw", "lfw_singles"):
        people = people_in(shared / "faces" / name).items()
        unseen = [p for p in people if role(p[0], len(p[1])) is Role.HELD_OUT]
        copy(name, sorted(unseen, key=lambda person: -len(person[1]))[:3], slice(5))
    muct = people_in(shared / "faces/muct")
    copy("muct", [(person, muct[person]) for person in ("214", "435")], slice(3))
    groups = "face_id,face_gender,face_eth\n001,female,white\n002,female,white\n"
    (tmp_path / "london_info.csv").write_text(groups)
    monkeypatch.setattr(door, "ROSTERS", (2,))
    page = tmp_path / "accuracy.md"
    text = (Path(__file__).parents[3] / "docs/accuracy.md").read_text("utf-8")
    page.write_text(re.sub(r"(?m)^\|.*\n", "", text), "utf-8")
    arguments = ["study", tmp_path, "--bundle", door_bundle.path, "--update", page]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    filled = page.read_text("utf-8")
    assert filled.count("\n| ---") == len(TABLES)
    assert re.search(r"\| ORL +\| 0\.\d{3} +\| 0 of 12 +\| 0 of 6 ", filled)
