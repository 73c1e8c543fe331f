from dataclasses import replace

import pytest
from click.testing import CliRunner
from PIL import Image

from facelatch.api import Verification
from facelatch.reasons import Reason
from facelatch_tools import assets
from facelatch_tools.demo import bundle, show, visits
from facelatch_tools.main import main


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """Runs the command with the fewest people that it can show."""
    for module in (show, visits):
        monkeypatch.setattr(module, "MEMBERS", ["s5"])
        monkeypatch.setattr(module, "STRANGERS", ["s22"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "160")
    return lambda *options: CliRunner().invoke(main, ["demo", *options])


@pytest.mark.slow
def test_without_the_hub_it_says_so_and_runs_the_classic_profile(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "export", without_the_hub(bundle.export))
    result = demo()
    assert result.exit_code == 0, result.output
    assert "out of reach, so this uses the classic profile" in result.output
    [member] = (line for line in result.output.splitlines() if "s5, enrolled" in line)
    [stranger] = (line for line in result.output.splitlines() if "s22, a stranger" in line)
    assert "Unlocked for s5" in member
    assert "Stayed locked" in stranger
    assert Reason.NO_MATCH.text in stranger
    assert [path.name for path in tmp_path.iterdir()] == ["facelatch-demo.png"]
    with Image.open("facelatch-demo.png") as picture:
        assert picture.format == "PNG"


def without_the_hub(export):
    def exporting(path, profile="door"):
        if profile == "door":
            raise assets.AssetUnavailable("Cannot download SFace")
        return export(path, profile)

    return exporting


@pytest.mark.parametrize(("admitted", "words"), [("s5", "the wrong person"), (None, "nobody")])
def test_it_fails_if_the_door_does(demo, classic_bundle, orl, monkeypatch, admitted, words):
    verification = Verification(None, Reason.NO_FACE, "")
    member = visits.Visit("s5", True, orl / "s5/6.pgm", admitted, Reason.MATCH, verification)
    outcomes = [member, replace(member, name="s22", member=False)]
    monkeypatch.setattr(show, "visit_in_turn", lambda *_: outcomes)
    result = demo("--bundle", str(classic_bundle.path))
    assert result.exit_code == 2
    assert f"opened for {words}" in result.output


def test_a_picture_that_cannot_be_saved_is_refused_before_any_work(demo):
    result = demo("--out", "missing/demo.png")
    assert result.exit_code == 2
    assert "does not exist" in result.output
    assert "Exporting" not in result.output
