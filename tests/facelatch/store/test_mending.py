"""Backups and restores of a home that is damaged, or that has gone its own way."""

import io
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from facelatch.api import Facelatch, LogFilter
from facelatch.doctor.store_checks import check_database
from facelatch.settings import load_settings, update_settings
from facelatch.store import StoreError
from facelatch.store.backup_file import BackupError
from facelatch.store.hours import format_hours
from facelatch.store.office import Office
from facelatch.store.records import Records
from facelatch.store.restore import Restore
from tests.facelatch.store import mishaps
from tests.facelatch.store.mishaps import PASSPHRASE, backup, give_face, restore

FORMAT_1 = Path(__file__).parent / "formats" / "1"


@pytest.fixture
def new(tmp_path):
    with Facelatch(tmp_path / "new", create=True) as api:
        yield api


def empty_the_salts(api):
    for name in api.store.credentials.salts():
        (api.home.keys / f"{name}.key").write_bytes(b"")


def restore_format_1(api):
    with (FORMAT_1 / "door.backup").open("rb") as file, api.transaction():
        api.store.faces.switch("pinned", None)
        return Restore(api.store, file, "a pinned passphrase").apply(set(), {}, "tester")


def test_a_format_1_backup_mends_an_emptied_salt(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "home.zip", tmp_path)
    with Facelatch(tmp_path) as api:
        empty_the_salts(api)
        restore_format_1(api)
        assert api.store.credentials.pin_holder("048291") == api.person("Zoë").id


def test_a_format_1_backup_undoes_nothing_that_was_revoked_before_the_upgrade(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "home.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "facelatch.db")) as old:
        tables = ("cards", "pins", "templates", "looks", "faces")
        old.executescript("".join(f"DELETE FROM {table};" for table in tables))
        old.executescript("UPDATE people SET valid_until = 1.85e9")
    with mishaps.move_aside(Facelatch(tmp_path)) as api:
        restore_format_1(api)
        zoe = api.person("Zoë")
        assert (zoe.cards, zoe.has_pin, zoe.looks, zoe.valid_until) == ((), False, 0, 1.85e9)
        assert format_hours(zoe.hours) == "Fri 22:00-02:00"


def test_a_pin_that_cannot_be_compared_is_named_and_never_opens_for_the_wrong_person(new):
    new.add_person("Cy", pin="048291")
    [note] = restore_format_1(new).notes
    assert note.endswith("set a new PIN for Cy")
    assert new.store.credentials.pin_holder("048291") is None
    new.remove("Cy")
    assert new.store.credentials.pin_holder("048291") is None
    new.set_pin("Zoë", "048291")
    assert new.store.credentials.pin_holder("048291") == new.person("Zoë").id


@pytest.mark.usefixtures("quick_hashes")
class TestToday:
    def test_an_emptied_salt_is_reported_and_a_restore_mends_it(self, api):
        ann = api.add_person("Ann", pin="482913")
        file = backup(api)
        empty_the_salts(api)
        [finding] = check_database(api)
        assert (finding.status, finding.fix) == ("fault", "restore a backup, or set new PINs")
        assert api.standing(ann).code == "no_way_in"
        with pytest.raises(StoreError, match="salt"):
            api.store.credentials.pin_holder("482913")
        bob = api.add_person("Bob", pin="739182")
        assert api.store.credentials.pin_holder("739182") == bob.id
        backup(api)
        restore(api, file)
        assert (api.store.credentials.pin_holder("482913"), api.damage()) == (ann.id, [])

    def test_one_damaged_face_key_costs_the_backup_that_face_alone(self, api, new):
        api.add_person("Ann", cards=["1:2"])
        give_face(api, "Ann")
        [key] = api.store.faces.key_names()
        give_face(api, api.add_person("Bob").name)
        (api.home.keys / f"{key}.key").write_bytes(b"")
        assert restore(new, backup(api)).notes == [
            "The backup lacks the face of Ann; enrol it again"
        ]
        assert [(p.cards, p.looks) for p in new.people()] == [(("1:2",), 0), ((), 1)]

    def test_someone_enrolled_again_keeps_their_history_and_stays_one_person(self, api, new):
        api.add_person("Bob", cards=["1:2"])
        file = backup(api)
        new.add_person("bob")
        assert "Bob was left out" in new.plan_restore(file, PASSPHRASE).clashes[0]
        restore(new, file)
        assert [entry.person for entry in new.log(LogFilter(events=["card_added"]))] == ["bob"]
        new.rename("bob", "Robert")
        assert restore(new, file).people == []
        new.remove("Robert")
        assert restore(new, file).people == []

    def test_someone_added_anew_after_a_loss_and_then_erased_stays_erased(self, api):
        api.add_person("Bob")
        file = backup(api)
        api.set_access("Bob", keyholder=True)
        with mishaps.move_aside(api) as after:
            after.remove(after.add_person("Bob").id)
            assert restore(after, file).people == []

    def test_a_later_backup_takes_away_what_an_earlier_one_gave(self, api, new):
        api.set_schedule("Day", "Mon 08:00-18:00")
        api.add_person("Eve")
        api.add_person("Lou", cards=["1:2", "1:3"], pin="482913")
        api.add_person("Sam", schedule="Day")
        give_face(api, "Lou")
        early = backup(api)
        api.remove("Eve")
        api.remove_card("Lou", "1:2")
        api.clear_pin("Lou")
        api.erase_face("Lou")
        api.set_access("Lou", schedule="Day")
        api.set_access("Sam", suspended=True)
        api.set_schedule("Day", "Mon 09:00-10:00")
        for file in (early, backup(api), early):
            restore(new, file)
        here, there = ([replace(p, version=0) for p in home.people()] for home in (new, api))
        assert here == there

    def test_a_backup_can_be_taken_from_a_full_disk(self, api, new):
        api.add_person("Ann")
        with mishaps.full_disk(api):
            file = backup(api)
        assert restore(new, file).people == ["Ann"]
        assert api.log()[0].event == "backup_made"

    def test_a_group_or_schedule_of_the_same_name_gives_nobody_more_hours(self, api, new):
        for home, hours in ((api, "Mon 09:00-10:00"), (new, "daily 00:00-24:00")):
            home.set_schedule("Day", hours)
            home.set_group("Staff", "Day")
        api.add_person("Ann", groups=["Staff"])
        file = backup(api)
        clashes = new.plan_restore(file, PASSPHRASE).clashes
        assert len(clashes) == 2
        assert [group.name for group in new.groups()] == ["Staff"]
        assert restore(new, file).notes == clashes
        assert format_hours(new.person("Ann").hours) == "Mon 09:00-10:00"
        restore(new, file)
        assert [group.name for group in new.groups()] == ["Staff", "Staff (restored)"]

    def test_removal_destroys_the_key_that_a_lost_database_left(self, api):
        give_face(api, api.add_person("Ann").name)
        secret = api.store.keys.read(*api.store.faces.key_names())
        file = backup(api)
        with mishaps.move_aside(api) as after:
            restore(after, file)
            after.remove("Ann")
            assert secret not in [key.read_bytes() for key in api.home.keys.iterdir()]
            assert after.verify_log().fault is None

    def test_a_preview_refuses_a_file_that_is_cut_off(self, api):
        api.add_person("Ann")
        with pytest.raises(BackupError, match="cut off"):
            api.plan_restore(io.BytesIO(backup(api).getvalue()[:-40]), PASSPHRASE)

    @pytest.mark.parametrize("database", ["kept", "lost"])
    def test_a_door_in_use_gets_back_no_setting_that_its_owner_deleted(self, api, database):
        deleted = {"dry_run": True, "one_factor_without_camera": True}
        api.add_person("Ann")
        update_settings(api.home, {"door": deleted})
        file = backup(api)
        update_settings(api.home, {"door": dict.fromkeys(deleted)})
        before = load_settings(api.home)
        with api if database == "kept" else mishaps.move_aside(api) as door:
            door.restore(file, PASSPHRASE)
        assert load_settings(api.home) == before

    def test_another_door_s_people_bring_only_its_stricter_ways_in(self, api, new):
        api.add_person("Ann")
        new.add_person("Bob")
        update_settings(api.home, {"door": {"entry": ["face+card"], "unlock_seconds": 20.0}})
        new.restore(backup(api), PASSPHRASE)
        assert load_settings(new.home).door.model_fields_set == {"entry"}

    def test_one_bad_setting_in_a_backup_does_not_cost_the_others(self, api, new):
        api.home.settings.write_text('[door]\nentry = ["face+card"]\nlog_days = 0\n')
        new.restore(backup(api), PASSPHRASE)
        assert load_settings(new.home).door.model_fields_set == {"entry"}

    def test_a_backup_carries_every_field_and_an_office_s_site(self, api, new):
        api.set_schedule("Day", "Mon 08:00-18:00", exceptions="2031-12-24 closed", holidays="DE")
        api.set_group("Staff", "Day", doors=["Front"])
        switches = dict.fromkeys(("guest", "pin_alone", "skip_challenge", "keyholder"), True)
        limits = {"uses_left": 3, "unlock_seconds": 20, "answer_seconds": 5, "member_id": "7"}
        api.add_person("Ann", groups=["Staff"], **switches, **limits)
        api.set_listed("Ann", {"cards": []})
        api.set_lapsed("Ann", True)
        api.bar("Ann")
        api.store.office.set(Office("Front"))
        with api.transaction():
            Records(api.store.database, "site").set("secret", api.store.keys.create(b"k" * 32))
            Records(api.store.database, "list").set("Paid", "status")
        restore(new, backup(api))
        assert replace(new.person("Ann"), version=0) == replace(api.person("Ann"), version=0)
        assert new.person("Ann").dated_hours
        assert new.store.keys.read(Records(new.store.database, "site").get("secret")) == b"k" * 32
        assert Records(new.store.database, "list").all() == {"Paid": "status"}
