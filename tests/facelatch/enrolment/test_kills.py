"""500 kills in all. After each, the store opens and holds the whole change or none of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from facelatch.bundle import write_bundle
from facelatch.store import backup_file

pytestmark = pytest.mark.slow

PASSPHRASE = "correct horse battery staple"


@pytest.fixture
def home(classic, photos):
    classic.enrol("Ann", photos("s5", 1))
    classic.enrol("Bob", photos("s6", 1))
    classic.add_card("Bob", "1:2")
    classic.set_pin("Bob")
    return classic.home.path


def survives(api, kills, *arguments, home=None):
    api.close()
    script = Path(__file__).with_name("killing.py")
    done = subprocess.run(
        [sys.executable, script, home or api.home.path, str(kills), *arguments],
        env=os.environ | {"FACELATCH_PASSPHRASE": PASSPHRASE, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen.keys() == {"before", "after"}
    assert sum(seen.values()) == kills


@pytest.mark.usefixtures("home")
class TestKills:
    def test_enrol(self, classic, photos):
        survives(classic, 90, "enroll", "Cy", *photos("s10", 1))

    def test_replace(self, classic, photos):
        survives(classic, 90, "enroll", "Bob", "--replace", *photos("s6", 2))

    def test_remove(self, classic):
        survives(classic, 200, "remove", "Bob")

    def test_restore(self, classic, tmp_path, monkeypatch):
        monkeypatch.setattr(backup_file, "_KIBIBYTES", 8)
        (tmp_path / "backup").write_bytes(b"".join(classic.backup(PASSPHRASE)))
        (tmp_path / "new").mkdir()
        survives(classic, 60, "restore", tmp_path / "backup", home=tmp_path / "new")

    def test_install(self, classic, classic_bundle, tmp_path):
        parts = {name: classic_bundle.read(name) for name in classic_bundle.hashes}
        new = write_bundle(
            tmp_path / "new.bundle", "classic", parts | {"new": b"part"}, classic_bundle.facts
        )
        survives(classic, 60, "models", "install", new.path)
