"""That the benchmark runs and reports truly. No test here depends on how long anything takes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from facelatch.errors import FacelatchError
from facelatch.face.finder import FaceFinder
from facelatch.matching.embedding import Embedder
from facelatch_tools.bench import door, jobs
from facelatch_tools.bench.figures import amount, at_most, beside, race
from facelatch_tools.bench.peers import GaborBank, StockLoop
from facelatch_tools.commands.bench import TITLES
from facelatch_tools.evaluation.table import check_markers, paste
from facelatch_tools.main import main
from facelatch_tools.simulation.stage import at_the_door


@pytest.mark.parametrize(
    ("ours", "theirs", "times", "words", "met"),
    [
        (2, 30, 10, "15.0 times less", True),
        (4, 30, 10, "7.5 times less", False),
        (31, 30, 1, "1.0 times more", False),
        (9, 1, 1 / 10, "9.0 times more", True),
        (11, 1, 1 / 10, "11.0 times more", False),
        (1, 2, None, "2.0 times less", None),
    ],
)
def test_a_ratio_is_held_against_its_target(ours, theirs, times, words, met):
    row = beside("", ours, "the peer", theirs, times)
    assert words in row.peer
    assert row.met is met


def test_amounts_and_limits():
    assert [amount(v, "ms") for v in np.array([0.567, 56.7, 5670])] == [
        "0.57 ms",
        "56.7 ms",
        "5,670 ms",
    ]
    assert [at_most("", value, "s", 2).met for value in (2, 2.001, np.inf)] == [True, False, False]


def test_a_race_gives_each_work_its_own_mean(monkeypatch):
    spent = []
    monkeypatch.setattr("time.process_time", lambda: sum(spent))
    assert race([spent.append, lambda cost: spent.append(2 * cost)], [1, 3]) == [2000, 4000]


def test_pasting_changes_only_its_own_section(tmp_path):
    path = tmp_path / "page.md"
    path.write_text("a <!-- x -->old<!-- end --> b <!-- y -->\nkept\n<!-- end -->")
    paste(path, "x", r"| \1 |")
    assert path.read_text() == (
        "a <!-- x -->\n\n| \\1 |\n\n<!-- end --> b <!-- y -->\nkept\n<!-- end -->"
    )
    path.write_text("<!-- x --> unclosed <!-- y --><!-- end -->")
    with pytest.raises(FacelatchError, match="<!-- x"):
        check_markers(path, ["x"])


def test_the_manual_has_a_place_for_every_section():
    check_markers(Path(__file__).parents[3] / "docs/performance.md", TITLES)


@pytest.mark.parametrize("shrink", [1, 2])
def test_the_stock_loop_really_recognises(door_bundle, orl, shrink):
    finder = FaceFinder(door_bundle)
    face = at_the_door(finder, finder.face_in_photo(orl / "s5/1.pgm"))
    [[theirs]] = StockLoop(shrink)(face.image)
    assert Embedder(door_bundle).embed(face).direction @ theirs / np.linalg.norm(theirs) > 0.8


def test_the_gabor_bank_answers_to_the_right_wave():
    stripes = 100 * np.cos(np.pi / 4 * np.indices((80, 64))[0])
    shares = [
        magnitudes[40, 32] / 2 ** (place // 8)  # Each scale's kernel has twice the area.
        for place, magnitudes in enumerate(GaborBank(2 * np.pi)(stripes))
    ]
    assert divmod(np.argmax(shares), 8) == (2, 4)


@pytest.mark.slow
def test_the_command_runs_on_a_few_faces(door_bundle, orl, tmp_path, monkeypatch):
    for person in ("s5", "s6", "s10"):
        shutil.copytree(orl / person, tmp_path / person, ignore=shutil.ignore_patterns("[4-9]*"))
    monkeypatch.setattr(door, "_CLIP_SECONDS", 5)
    monkeypatch.setattr(door, "_QUICK_COMMANDS", [["people"]])
    monkeypatch.setattr(jobs, "_LARGE_PHOTO", (800, 600))
    options = [f"--bundle={door_bundle.path}", f"--visitors={tmp_path}", f"--crowd={tmp_path}"]
    sections = ["--only=door", "--only=steps", "--only=jobs"]
    result = CliRunner().invoke(main, ["bench", *options, *sections])
    assert result.exit_code == 0, result.output
    for words in ("The 2 visits", "1 `no_match`", "Matching 10,000", "LGBP", "of the 3 enrolled"):
        assert words in result.output
