"""What earlier releases saved must open whole. `build_formats.py` made these files."""

import shutil
from pathlib import Path

import pytest

from facelatch.api import Facelatch, LogFilter
from facelatch.store.backup_file import FORMAT_VERSION
from facelatch.store.restore import Restore

SAVED = sorted((Path(__file__).parent / "formats").iterdir())
PASSPHRASE = "a pinned passphrase"
SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


def assert_whole(api):
    zoe, li = api.people()
    assert (zoe.id, zoe.name, zoe.entry, zoe.groups) == (2, "Zoë", ("face+pin",), ("Staff",))
    assert (zoe.hours, zoe.consent) == (((4, 1320, 1560),), (1.8e9, "owner", "Signed"))
    assert (li.name, li.schedule, li.suspended) == ("李", "Days", True)
    assert (li.valid_from, li.valid_until) == (1.8e9, 1.9e9)
    assert api.person("ZOË") == zoe
    store = api.store
    assert store.credentials.pin_holder("048291") == store.credentials.card_holder("12:345") == 2
    assert store.faces.looks(2) == [(b"crop 1", b"template 1"), (b"crop 2", b"template 2")]
    assert list(store.people.removed().values()) == [1]
    [entry] = api.log(LogFilter(events=["unlocked"]))
    assert entry[1:8] == (1.8e9 + 0.25, "unlocked", "match", 2, None, "é", "Zoë")
    assert store.log.verify().fault is None


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_saved_home_opens_whole(folder, tmp_path, store):
    shutil.unpack_archive(folder / "home.zip", tmp_path / "saved")
    with Facelatch(tmp_path / "saved") as api:
        assert_whole(api)
        assert api.store.state.get("pinned") == {"kept": True}
        assert api.store.faces.installed().path.read_bytes() == b"stands for a bundle"
        # Fails if a released migration was edited.
        assert api.store.database.rows(SCHEMA) == store.database.rows(SCHEMA)


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_saved_backup_restores_whole(folder, api, store):
    with (folder / "door.backup").open("rb") as file, store.transaction():
        backup = Restore(store, file, PASSPHRASE)
        assert list(backup.parts(b"bundle")) == [[b"stands for a bundle"]]
        store.faces.switch(backup.bundle, None)
        backup.apply(set(), {}, "tester")
    assert_whole(api)


def test_today_s_formats_are_among_those_saved(tmp_path, store):
    shutil.unpack_archive(SAVED[-1] / "home.zip", tmp_path / "saved")
    header = (tmp_path / "saved" / "facelatch.db").read_bytes()
    assert int.from_bytes(header[60:64]) == store.database.value("PRAGMA user_version")
    assert int.from_bytes((SAVED[-1] / "door.backup").read_bytes()[17:19]) == FORMAT_VERSION
