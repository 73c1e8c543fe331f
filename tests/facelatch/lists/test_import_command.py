import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from facelatch.cli.main import main

MEMBERS = "name,card\n" + "".join(f"Member {n},1:{n}\n" for n in range(1, 6))


@pytest.fixture
def run(api, tmp_path):
    def run(text, *options, code=0, typed=None):
        (file := tmp_path / "list.csv").write_text(text)
        line = ["--home", str(api.home.path), "import", str(file), *options]
        result = CliRunner().invoke(main, line, typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def test_an_unknown_column_stops_a_script_until_it_is_explained_once(run, api):
    text = "name,card,Dues\nAnn,1:1,x\nBo,1:2,\n"
    assert '--column "Dues=ANSWER"' in run(text, code=1).stderr
    assert api.people() == []
    run(text, "--column", "Dues=active", "--group", "Staff")
    assert [(p.suspended, p.groups) for p in api.people()] == [
        (False, ("Staff",)), (True, ("Staff",)),
    ]  # fmt: skip
    assert "2 unchanged" in run(text, "--sync", "--yes").stdout


def test_a_terminal_is_asked_what_a_column_means(api, tmp_path):
    (file := tmp_path / "list.csv").write_text("name,card,Tier\nAnn,1:1,gold\nBo,1:2,tin\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"active\nactive\nsuspended\n")
    command = [sys.executable, "-m", "facelatch", "--home", api.home.path, "import", file]
    try:
        subprocess.run(command, stdin=terminal, capture_output=True, check=True, timeout=120)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert [person.suspended for person in api.people()] == [False, True]


def test_the_count_tells_new_people_from_the_rest(run):
    run(MEMBERS)
    text = MEMBERS.replace("1:5", "2:5") + "Joiner,1:9\n"
    assert "Enrolled 1 of 6 people; 1 updated; 4 unchanged" in run(text, "--add").stdout


def test_a_sync_shows_its_changes_and_asks(run, api):
    run(MEMBERS)
    text = MEMBERS.replace("1:5", "2:5")
    for options, typed, code in (((), None, 1), ((), "n\n", 1), (("--preview",), None, 0)):
        shown = run(text, "--sync", *options, typed=typed, code=code).stdout
        assert "Row 6, Member 5: changed; cards: 1:5 -> 2:5" in shown
        assert api.person("Member 5").cards == ("1:5",)
    run(text, "--sync", typed="y\n")
    assert api.person("Member 5").cards == ("2:5",)


def test_yes_alone_does_not_save_a_cut_off_list(run, api):
    run(MEMBERS)
    cut = MEMBERS[: MEMBERS.index("Member 4")]
    assert "--shut-out 2" in run(cut, "--sync", "--yes", code=1).stderr
    run(cut, "--sync", typed="y\n", code=1)
    assert not any(person.suspended for person in api.people())
    lines = run(cut, "--sync", "--yes", "--shut-out", "2", "--json").stdout.splitlines()
    assert [json.loads(line)["change"] for line in lines] == ["suspended"] * 2
    assert api.person("Member 5").suspended
