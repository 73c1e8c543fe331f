import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from facelatch.home import Home
from facelatch.store import Store, StoreError, database
from facelatch.store.schema import MIGRATIONS


def test_only_the_owner_can_read_anything(tmp_path):
    umask = os.umask(0)
    try:
        with Store(Home(tmp_path / "a?b#c %41"), create=True) as store:
            store.people.add("Ann")
            paths = [store.home.path, *store.home.path.rglob("*")]
            assert {path.stat().st_mode & 0o077 for path in paths} == {0}
    finally:
        os.umask(umask)


def test_a_mistyped_home_is_not_created(tmp_path):
    with pytest.raises(StoreError, match="no home"):
        Store(Home(tmp_path / "typo"))
    assert not (tmp_path / "typo").exists()


def test_the_door_sees_changes_without_writing_or_waiting(api, store):
    def files():
        lasting = (f for f in api.home.path.rglob("*") if not f.name.endswith("-shm"))
        return {file: file.stat().st_mtime_ns for file in lasting}

    with Store(api.home, patience=0) as door:
        before = door.revision()
        ann = api.add_person("Ann", cards=["1:2"])
        written = files()
        assert door.revision().faces == before.faces
        assert door.log.prune(90) == 0
        assert files() == written
        with store.transaction():
            api.remove("Ann")
            assert door.credentials.card_holder("1:2") == ann.id
        assert door.people.find(ann.id) is None


def test_many_can_create_and_write_at_once(tmp_path):
    def add(number):
        with Store(Home(tmp_path)) as store:
            store.log.record("person_added", "tester", store.people.add(f"Person {number}"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(24)))
    with Store(Home(tmp_path)) as store:
        assert len(store.people.all()) == 24
        assert store.log.verify()[:2] == (24, None)


def test_a_migration_is_whole_or_not_at_all(api, monkeypatch):
    api.add_person("Ann")
    step = ["ALTER TABLE people ADD nickname TEXT"]
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, [*step, "NOT SQL"]])
    with pytest.raises(StoreError):
        Store(api.home)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, step])
    with Store(api.home) as store:
        assert store.database.rows("SELECT name, nickname FROM people") == [("Ann", None)]
    monkeypatch.undo()
    with pytest.raises(StoreError, match="upgrade facelatch"):
        Store(api.home)


def test_a_damaged_or_foreign_file_is_named_and_left_alone(tmp_path):
    home = Home(tmp_path)
    home.database.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="restore a backup"):
        Store(home)
    home.database.unlink()
    with closing(sqlite3.connect(home.database)) as other:
        other.execute("CREATE TABLE recipes (name)")
    before = home.database.read_bytes()
    with pytest.raises(StoreError, match="not facelatch's"):
        Store(home)
    assert home.database.read_bytes() == before


def test_the_interface_imports_no_picture_library():
    code = "import sys, facelatch.api; print({'numpy', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_spare_room_is_given_up_to_open_on_a_full_disk_and_taken_back(api, monkeypatch):
    api.add_person("Ann")
    connect = sqlite3.connect

    def full_until_then(*arguments, **options):
        if not api.home.spare_room.exists():
            return connect(*arguments, **options)
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorname = "SQLITE_IOERR_SHMSIZE"
        raise error

    monkeypatch.setattr(sqlite3, "connect", full_until_then)
    with Store(api.home) as store:
        assert store.people.find("Ann")
    assert api.home.spare_room.stat().st_size > 0


def test_a_disk_with_no_room_at_all_is_read_unless_that_could_miss_a_change(api, monkeypatch):
    connect = sqlite3.connect

    def full(address, *arguments, **options):
        if "immutable" in address:
            return connect(address, *arguments, **options)
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorname = "SQLITE_IOERR_SHMSIZE"
        raise error

    api.add_person("Ann")
    monkeypatch.setattr(sqlite3, "connect", full)
    with pytest.raises(StoreError, match="may be full"):
        Store(api.home)
    api.store.close()  # The last to close moves every change into the main file.
    with Store(api.home) as cramped:
        assert cramped.people.find("Ann")
        monkeypatch.undo()
        api.remove("Ann")
        assert cramped.people.find("Ann") is None
