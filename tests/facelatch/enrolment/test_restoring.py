import io
from dataclasses import replace

import pytest

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings, update_settings
from facelatch.store import backup_file
from facelatch.store.backup_file import BackupError, pack, unpack

PASSPHRASE = "naïve horse battery staple"


@pytest.fixture(autouse=True)
def quick_key(monkeypatch):
    monkeypatch.setattr(backup_file, "_KIBIBYTES", 8)


@pytest.fixture
def old(tmp_path):
    with Facelatch(tmp_path / "old", create=True) as api:
        api.set_schedule("Day", "Mon 8-18")
        api.set_group("Staff", "Day")
        api.remove(api.add_person("Gone").id)
        api.add_person("Ann", pin="482913", cards=["1:2"], groups=["Staff"], entry=["card+pin"])
        api.add_person("Bob", cards=["1:3"], valid_until=2e9, suspended=True)
        yield api


@pytest.fixture
def new(tmp_path):
    with Facelatch(tmp_path / "new", create=True) as api:
        yield api


def backup(api):
    return io.BytesIO(b"".join(api.backup(PASSPHRASE)))


def unversioned(api):
    return [replace(person, version=0) for person in api.people()]


def test_a_new_pi_gets_everything(old, new):
    file = backup(old)
    assert b"Staff" not in file.getvalue()
    assert new.restore(file, "nai\u0308ve horse battery staple ") == (["Ann", "Bob"], [])
    assert unversioned(new) == unversioned(old)
    assert [group[:-1] for group in new.groups()] == [group[:-1] for group in old.groups()]
    assert new.store.credentials.pin_holder("482913") == new.person("Ann").id
    assert new.log()[1:] == old.log()
    assert new.restore(file, PASSPHRASE).people == []
    assert new.store.log.verify()[:2] == (len(old.log()) + 2, None)


def test_faces_and_the_bundle_come_along(classic, new, photos):
    ann = classic.enrol("Ann", photos("s5", 1, 2)).person
    new.restore(backup(classic), PASSPHRASE)
    assert new.store.faces.looks(ann.id) == classic.store.faces.looks(ann.id)
    assert new.verify(*photos("s5", 1)).person.uid == ann.uid


def test_templates_are_rebuilt_for_the_bundle_that_is_here(classic, new, door_bundle, photos):
    classic.enrol("Ann", photos("s5", 1, 2, 3))
    new.install_bundle(door_bundle.path)
    new.restore(backup(classic), PASSPHRASE)
    assert new.store.faces.installed().id == door_bundle.id
    assert new.verify(*photos("s5", 4)).person.name == "Ann"


def test_a_lost_key_is_made_good_but_withdrawn_consent_stands(classic, photos):
    classic.enrol("Ann", photos("s5", 1))
    keys = set(classic.home.keys.iterdir())
    classic.enrol("Bob", photos("s6", 1))
    file = backup(classic)
    (set(classic.home.keys.iterdir()) - keys).pop().unlink()
    classic.erase_face("Ann")
    classic.restore(file, PASSPHRASE)
    assert [len(classic.store.faces.looks(person.id)) for person in classic.people()] == [0, 1]


def test_later_changes_stand_and_the_removed_return_only_when_asked_for(old):
    file, bob = backup(old), old.remove("Bob")
    old.remove_card("Ann", "1:2")
    old.set_access("Ann", suspended=True)
    old.add_person("Cy", cards=["1:3"])
    before = old.people()
    assert old.plan_restore(file, PASSPHRASE).removed == [(bob.uid, "Bob")]
    assert old.restore(file, PASSPHRASE).people == []
    assert old.people() == before
    restored = old.restore(file, PASSPHRASE, bring_back=[bob.uid])
    assert restored == (["Bob"], ["Card 1:3 belongs to Cy now, so Bob did not get it back"])
    assert (old.person("Bob").id, old.person("Bob").suspended) == (bob.id, True)


def test_a_newer_backup_remembers_who_was_removed(old, new):
    older = backup(old)
    old.remove("Bob")
    new.restore(backup(old), PASSPHRASE)
    assert [person.name for person in new.plan_restore(older, PASSPHRASE).removed] == ["Bob"]


def test_two_homes_merge_without_mixing_anyone_up(old, new):
    cy = new.add_person("Cy", pin="739182")
    new.add_person("Bob")
    assert "Bob was left out" in new.restore(backup(old), PASSPHRASE).notes[0]
    holder = new.store.credentials.pin_holder
    assert (holder("739182"), holder("482913")) == (cy.id, new.person("Ann").id)
    assert {e.person for e in new.log() if e.event == "pin_set"} == {"Ann", "Cy"}
    new.add_person("Di", pin="582047")
    assert new.store.log.verify().fault is None


def test_a_pin_that_two_homes_both_gave_out_stays_with_its_holder_here(old, new):
    cy, file = new.add_person("Cy", pin="482913"), backup(old)
    clashes = ["Ann needs a new PIN, since Cy has the same one here"]
    assert new.plan_restore(file, PASSPHRASE).clashes == clashes
    assert new.restore(file, PASSPHRASE).notes == clashes
    assert new.store.credentials.pin_holder("482913") == cy.id
    assert not new.person("Ann").has_pin


def test_a_restore_does_not_launder_an_altered_log(old, new):
    old.store.database.change("DELETE FROM log WHERE id = 3")
    new.restore(backup(old), PASSPHRASE)
    assert "missing" in new.store.log.verify().fault


def test_the_rules_of_entry_are_restored_and_the_wiring_is_not(old, new):
    rules = {"entry": ["face+pin"], "unlock_seconds": 9.0, "trust_clock": True}
    update_settings(old.home, {"door": rules, "lock": {"pin": 5, "active": "low"}})
    update_settings(new.home, {"door": {"unlock_seconds": 2.0}})
    wiring = load_settings(new.home).lock
    new.restore(backup(old), PASSPHRASE)
    settings = load_settings(new.home)
    door = settings.door
    assert (door.entry, door.unlock_seconds, door.trust_clock) == (["face+pin"], 2.0, False)
    assert settings.lock == wiring
    assert new.home.restored_settings.read_bytes() == old.home.settings.read_bytes()


def test_the_copy_of_the_settings_holds_no_broker_password(old, new):
    update_settings(old.home, {"mqtt": {"username": "door", "password": "s3cret # = x"}})
    new.restore(backup(old), PASSPHRASE)
    copy = new.home.restored_settings.read_text()
    assert 'username = "door"' in copy
    assert "s3cret" not in copy


def test_any_damage_is_noticed_and_changes_nothing(old, new):
    data = backup(old).getvalue()
    header, frames = data[:41], unpack(data[41:])
    damaged = [header + pack(frames[:-1]), header + pack(frames[:1] + frames[2:])]
    for at in range(0, len(data), 23):
        damaged += [data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]]
    for bad in damaged:
        with pytest.raises(BackupError):
            new.restore(io.BytesIO(bad), PASSPHRASE)
    with pytest.raises(BackupError, match="passphrase is wrong"):
        new.restore(io.BytesIO(data), "not the passphrase")
    assert new.people() == new.log() == new.groups() == []


@pytest.mark.parametrize("weak", ["", "hunter2", "aaaaaaaaaaaaaaaa", "short      \n"])
def test_a_weak_passphrase_is_refused(old, weak):
    with pytest.raises(FacelatchError, match="passphrase needs"):
        old.backup(weak)
