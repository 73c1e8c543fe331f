import shutil
from datetime import UTC, datetime

import pytest

from facelatch.api import Facelatch
from facelatch.enrolment import neighbours
from facelatch.errors import FacelatchError
from facelatch.lists.sheet import read_sheet
from facelatch.reasons import Reason

SHEET = b"""\
First name,Surname,PIN,Card number,Groups,Expires,Status,Notes
Ann,Ek,482913.0,1:2;1:3,staff,31 March 2037,active,founder
Bob,Ek,'048291,,,-,inactive
ann,ek,739182,,,,active
Cy,Ek,482913
Di,Ek,,65538
Ed,Ek,,,Staf
Flo,Ek,,,,03/04/2037
Gus,Ek,1234
,,739182
Hal,Ek,,9:9
Ida,Ek,582047
"""
REASONS = [
    "enrolled", "enrolled", "name_taken", "pin_taken", "card_taken", "bad_details", "bad_details",
    "bad_details", "bad_details", "card_taken", "pin_taken",
]  # fmt: skip


def test_a_sheet_is_imported_as_its_preview_says(tmp_path):
    with Facelatch(tmp_path) as api:
        api.set_group("Staff")
        api.add_person("Owner", pin="582047", cards=["9:9"])
        sheet, before = api.read_sheet(SHEET), (api.people(), api.log())
        assert sheet.ignored == ["Notes"]
        preview = list(api.import_people(sheet.candidates, preview=True))
        assert (api.people(), api.log()) == before
        outcomes = list(api.import_people(sheet.candidates))
        assert [o.reason for o in preview] == [o.reason for o in outcomes] == REASONS
        assert [o.row for o in outcomes] == list(range(2, 13))
        assert "482913" not in repr((sheet, outcomes))
        ann, bob, _ = api.people()
        assert (ann.name, ann.cards, ann.groups) == ("Ann Ek", ("1:2", "1:3"), ("Staff",))
        assert (ann.suspended, bob.suspended, bob.valid_until) == (False, True, None)
        assert api.store.credentials.pin_holder("048291") == bob.id


def test_a_pass_runs_to_the_end_of_its_last_day():
    [guest] = read_sheet(b"name,until\nAnn,2037-03-31", None, UTC).candidates
    assert guest.access == {"valid_until": datetime(2037, 4, 1, tzinfo=UTC).timestamp()}


def test_what_a_spreadsheet_adds_is_not_taken_for_people_or_blanks():
    data = b'name,card,until\nAnn,"8,106,606"\nBob,1,#N/A\n#REF!\nTotal,8106607\n'
    ann, *rest = read_sheet(data, None, UTC).candidates
    assert (ann.cards, ann.problem) == (["8106606"], None)
    assert [bool(candidate.problem) for candidate in rest] == [True] * 3


def test_photos_are_read_only_from_a_folder_that_was_given_and_with_consent(tmp_path):
    data = b"name,photos,consent\nAnn,a\\1.jpg; b,yes\nBob,c,No\n"
    ann, bob = read_sheet(data, tmp_path, None).candidates
    assert ann.photos == [tmp_path / "a" / "1.jpg", tmp_path / "b"]
    assert "no consent" in bob.problem
    uploaded = read_sheet(data, None, None)
    assert (uploaded.ignored, uploaded.candidates[0].photos) == (["photos"], [])


@pytest.mark.parametrize("data", [b"name\n", b"pin,card\n482913,1\n"])
def test_a_sheet_without_names_is_refused(data):
    with pytest.raises(FacelatchError, match="The file has no"):
        read_sheet(data, None, None)


def test_folders_are_imported_as_their_preview_says(api, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_LATEST", 1)
    folders = {
        "Ann": photos("s5", 1, 2),
        "Bob": photos("s6", 1, 2),
        "Cy": photos("s10", 1, 2),
        "Empty": [],
        "Second Ann": photos("s5", 3, 4),
        "Second Cy": photos("s10", 3, 4),
        "李 O'Neil": photos("s11", 1, 2),
    }
    for name, files in folders.items():
        (folder := tmp_path / "people" / name).mkdir(parents=True)
        (folder / "Thumbs.db").touch()
        for file in files:
            shutil.copy(file, folder / file.name.upper())
    candidates = api.read_folder(tmp_path / "people")
    twice = [Reason.ALREADY_ENROLLED] * 2
    reasons = [*[Reason.ENROLLED] * 3, Reason.NO_USABLE_PHOTO, *twice, Reason.ENROLLED]
    assert [o.reason for o in api.import_people(candidates, preview=True)] == reasons
    assert api.people() == []
    assert [o.reason for o in api.import_people(candidates)] == reasons
    assert api.verify(*photos("s11", 3)).person.name == "李 O'Neil"
    api.erase_face("Ann")
    assert [o.reason for o in api.import_people(candidates[:1])] == [Reason.NAME_TAKEN]
    assert [o.reason for o in api.import_people(candidates[:1], add=True)] == [Reason.REMOVED]
    sheet = api.read_sheet(b"name,photos,card\nAnn,Ann,1:2", tmp_path / "people")
    (ann,) = api.import_people(sheet.candidates, add=True)
    assert (ann.effect, "erased" in ann.warnings[0]) == ("updated", True)
    assert api.person("Ann").looks == 0
    assert [o.effect for o in api.import_people(candidates[1:2], add=True)] == ["unchanged"]


def test_a_blank_among_consents_stores_no_face(api, photos):
    (ann,), (bo,) = photos("s5", 1), photos("s6", 1)
    data = f"name,photo,consent\nAnn,{ann},x\nBo,{bo},".encode()
    outcomes = list(api.import_people(api.read_sheet(data, ann.parent).candidates))
    assert [outcome.enrolled for outcome in outcomes] == [True, False]
    assert "consent is blank" in outcomes[1].message


@pytest.mark.slow
def test_a_long_import_gives_each_person_their_own_photos(api, orl, photos):
    outcomes = list(api.import_people(api.read_folder(orl)))
    assert [outcome.enrolled for outcome in outcomes] == [True] * 13
    for outcome in outcomes:
        assert {photo.name for photo in outcome.photos} == set(
            map(str, (orl / outcome.name).iterdir())
        )
        assert api.verify(*photos(outcome.name, 1)).person.name == outcome.name
