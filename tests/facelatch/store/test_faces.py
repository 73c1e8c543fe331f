import pytest

from facelatch.store import Store
from facelatch.store.faces import BundleChanged, Look
from facelatch.store.keys import KeyLost, Keys
from facelatch.store.person import Consent

LOOK = Look(b"a crop of a face " * 99, b"a template of a face " * 9)


def enrol(store, name):
    if not store.faces.installed():
        store.faces.switch("one", None)
    person = store.people.add(name)
    store.faces.add(person, [LOOK], "one", Consent.now("tester", f"{name} signed"))
    return person


def everything(home):
    return b"".join(file.read_bytes() for file in home.path.rglob("*") if file.is_file())


def key_file(store, person):
    name = store.database.value("SELECT key FROM faces WHERE person = ?", (person,))
    return store.home.keys / f"{name}.key"


def test_faces_are_encrypted_on_disk(store):
    person = enrol(store, "Ann")
    assert store.faces.looks(person) == [LOOK]
    assert b"of a face" not in everything(store.home)


def test_removal_leaves_no_key_and_no_name_while_the_door_has_the_store_open(api, store, tmp_path):
    gone, kept = enrol(store, "Wilhelmina"), enrol(store, "Bob")
    key = key_file(store, gone).read_bytes()
    (tmp_path / "same-blocks").hardlink_to(key_file(store, gone))
    with Store(api.home) as door:
        door.revision()
        api.remove("Wilhelmina")
        assert key not in everything(api.home)
        assert b"wilhelmina" not in everything(api.home).lower()
        assert list(door.faces.templates("one")) == [(kept, [LOOK.template])]
    assert not any((tmp_path / "same-blocks").read_bytes())
    assert api.log()[0].person == f"Removed person {gone}"
    assert store.log.verify().fault is None


def test_a_removal_that_was_cut_short_is_finished_at_the_next_opening(api, store, monkeypatch):
    file = key_file(store, enrol(store, "Ann"))
    with monkeypatch.context() as patch:
        patch.setattr(Keys, "_shred", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            api.remove("Ann")
    assert file.exists()
    Store(api.home).close()
    assert not file.exists()


def test_what_is_undone_keeps_the_old_key_and_leaves_no_new_one(store):
    person = enrol(store, "Ann")
    before = set(store.home.keys.iterdir())
    with store.rehearsal():
        store.people.remove(person)
        enrol(store, "Bob")
    assert set(store.home.keys.iterdir()) == before
    assert store.faces.looks(person) == [LOOK]


def test_withdrawing_consent_keeps_the_card(api, store):
    file = key_file(store, enrol(store, "Ann"))
    api.add_card("Ann", "1:2")
    api.erase_face("Ann")
    ann = api.person("Ann")
    assert (ann.looks, ann.consent, ann.cards, file.exists()) == (0, None, ("1:2",), False)


def test_one_lost_key_keeps_only_that_person_out(store):
    lost, kept = enrol(store, "Ann"), enrol(store, "Bob")
    key_file(store, lost).unlink()
    assert [person for person, _ in store.faces.templates("one")] == [kept]
    assert ["Ann" in fault for fault in store.check()] == [True]
    with pytest.raises(KeyLost, match="Ann"):
        store.faces.looks(lost)


def test_a_face_moved_to_another_person_opens_nothing(store):
    ann, bob = enrol(store, "Ann"), store.people.add("Bob")
    store.database.change("INSERT INTO faces SELECT ?, key, 0, '', '', 0 FROM faces", (bob,))
    store.database.change("UPDATE looks SET person = ? WHERE person = ?", (bob, ann))
    assert list(store.faces.templates("one")) == []


def test_templates_of_another_bundle_are_neither_taken_nor_given(store):
    person = enrol(store, "Ann")
    with pytest.raises(BundleChanged):
        store.faces.add(person, [LOOK], "two", Consent.now("tester", None))
    with pytest.raises(BundleChanged):
        list(store.faces.templates("two"))
