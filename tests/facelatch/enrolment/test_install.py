import pytest

from facelatch.bundle import BundleError, write_bundle
from facelatch.enrolment import install
from facelatch.errors import FacelatchError


def state(api):
    people = api.people()
    looks = [api.store.faces.looks(person.id) for person in people]
    return people, looks, api.store.faces.installed(), sorted(api.home.bundles.iterdir())


def test_a_new_bundle_costs_no_enrolment(classic, classic_bundle, door_bundle, photos):
    classic.enrol("Ann", photos("s5", 1, 2, 3))
    before, revision = state(classic), classic.store.revision()
    done = classic.install_bundle(door_bundle.path)
    assert (done.id, done.rebuilt, done.variant in ("int8", "float")) == (door_bundle.id, 1, True)
    assert classic.store.revision().faces > revision.faces
    assert classic.verify(*photos("s5", 4)).person.name == "Ann"
    classic.install_bundle(classic_bundle.path)
    assert state(classic) == before
    assert classic.install_bundle(classic_bundle.path).rebuilt == 0


@pytest.fixture
def facts(classic_bundle):
    return classic_bundle.facts


@pytest.fixture
def parts(classic_bundle):
    return {name: classic_bundle.read(name) for name in classic_bundle.hashes} | {"new": b"part"}


def test_a_bundle_that_is_damaged_or_does_not_run_changes_nothing(
    classic, parts, facts, photos, tmp_path
):
    classic.enrol("Ann", photos("s5", 1))
    before, path = state(classic), tmp_path / "new.bundle"
    write_bundle(path, "classic", parts | {"landmarks.tflite": b"not a model"}, facts)
    with pytest.raises(BundleError, match="do not run here"):
        classic.install_bundle(path)
    path.write_bytes(path.read_bytes()[:-999])
    with pytest.raises(BundleError, match="not a whole bundle"):
        classic.install_bundle(path)
    assert state(classic) == before


def test_changes_during_an_install_are_kept(classic, parts, facts, photos, tmp_path, monkeypatch):
    classic.enrol("Ann", photos("s5", 1))
    new, templates = (
        write_bundle(tmp_path / "new.bundle", "classic", parts, facts),
        install._templates,
    )

    def meanwhile(*arguments):
        monkeypatch.undo()
        classic.remove("Ann")
        classic.enrol("Bob", photos("s6", 1))
        with pytest.raises(FacelatchError, match="at work"):
            classic.install_bundle(new.path)
        return templates(*arguments)

    monkeypatch.setattr(install, "_templates", meanwhile)
    classic.install_bundle(new.path)
    [(person, theirs)] = classic.store.faces.templates(new.id)
    assert (classic.person(person).name, len(theirs)) == ("Bob", 1)


@pytest.mark.parametrize(("shift", "fault"), [(0.6, "refuses 4 of 4"), (-0.6, "takes 4 of 4")])
def test_a_bundle_that_fails_the_stored_people_is_refused_unless_forced(
    classic, parts, facts, photos, tmp_path, shift, fault
):
    classic.enrol("Ann", photos("s5", 1, 2, 3))
    classic.enrol("Bob", photos("s6", 1))
    moved = facts["calibration"] | {"tail_start": facts["calibration"]["tail_start"] + shift}
    bad = write_bundle(tmp_path / "bad.bundle", "classic", parts, {"calibration": moved})
    before = state(classic)
    with pytest.raises(BundleError, match=fault):
        classic.install_bundle(bad.path)
    assert state(classic) == before
    assert classic.install_bundle(bad.path, force=True).id == bad.id


def test_a_bundle_from_too_few_people_does_not_end_entry_by_face(
    api, door_bundle, photos, tmp_path
):
    api.enrol("Ann", photos("s5", 1))
    parts = {name: door_bundle.read(name) for name in door_bundle.hashes}
    weak = {"calibration": door_bundle.facts["calibration"] | {"supported_roster": 0}}
    bundle = write_bundle(tmp_path / "weak.bundle", "door", parts, door_bundle.facts | weak)
    with pytest.raises(BundleError, match="too few people"):
        api.install_bundle(bundle.path)
    assert "classic" not in api.install_bundle(bundle.path, force=True).warnings[0]
