"""Grants, passes, stale saves, sites and a person's own data."""

import io
import json
import time
import zipfile
from dataclasses import replace
from datetime import date

import pytest

from facelatch.api import Facelatch, FollowsOffice, NotFound, Stale
from facelatch.errors import FacelatchError, Refusal
from facelatch.settings import update_settings
from facelatch.store.faces import Look
from facelatch.store.office import Office
from tests.facelatch.store.mishaps import PASSPHRASE, backup, give_face

pytestmark = pytest.mark.usefixtures("quick_hashes")

MONDAY = ((0, 480, 1080),)


@pytest.fixture
def api(api):
    api.set_schedule("Day", "Mon 08:00-18:00")
    api.set_group("Staff", "Day")
    api.set_group("Newsletter")
    return api


@pytest.fixture
def follower(tmp_path):
    with Facelatch(tmp_path / "follower", create=True) as door:
        door.store.office.set(Office("Back", True, "https://office.example"))
        yield door


def tomorrow():
    return time.time() + 86_400


@pytest.mark.parametrize("groups", [[], ["Newsletter"]])
def test_losing_one_s_only_hours_leaves_no_access_until_some_is_granted(api, groups):
    assert api.add_person("Ann", groups=["Staff"]).hours == MONDAY
    assert api.set_access("Ann", groups=groups).hours == ()
    assert api.set_access("Ann", any_time=True).hours is None


def test_a_group_s_first_schedule_limits_its_members_and_its_loss_frees_nobody(api):
    assert api.add_person("Ann", groups=["Newsletter"]).any_time
    api.set_group("Newsletter", "Day")
    assert api.person("Ann").hours == MONDAY
    api.set_group("Newsletter", None)
    assert api.person("Ann").hours == ()


def test_a_group_opens_only_its_doors_even_for_someone_with_a_schedule_of_their_own(api):
    api.set_group("Makers", doors=["Workshop"])
    api.add_person("Ann", groups=["Makers"])
    api.add_person("Bob", groups=["Makers"], schedule="Day")
    for door, hours in (("workshop", [None, MONDAY]), ("Front", [(), ()]), (None, [(), ()])):
        api.store.office.set(Office(door))
        assert [person.hours for person in api.people()] == hours
    assert [person.doors for person in api.leave_group("Makers", ["Ann", "Bob"])] == [(), ()]


def test_exceptions_and_holidays_reach_the_person_and_stay_when_the_hours_change(api):
    year = time.localtime().tm_year
    api.set_schedule("Day", exceptions=f"{year}-12-24 09:00-12:00", holidays="DE")
    api.set_schedule("Day", "daily 08:00-18:00")
    dated = api.add_person("Ann", groups=["Staff"]).dated_hours
    assert [window[1:] for window in dated[date(year, 12, 24)]] == [(540, 720)]
    assert dated[date(year, 12, 25)] == ()


def test_a_stale_save_is_refused(api):
    opened = api.add_person("Ann", valid_until=2e9)
    api.set_access("Ann", valid_until=1.9e9, version=opened.version)
    with pytest.raises(Stale):
        api.update_person("Ann", name="Anne", valid_until=2e9, version=opened.version)
    assert api.person("Ann").valid_until == 1.9e9
    group, schedule = api.find_group("staff"), api.find_schedule("day")
    api.set_group("Staff", None, version=group.version)
    api.set_schedule("Day", "Mon 09:00-10:00", version=schedule.version)
    with pytest.raises(Stale):
        api.set_group("Staff", "Day", version=group.version)
    with pytest.raises(Stale):
        api.set_schedule("Day", "Mon 08:00-18:00", version=schedule.version)
    with pytest.raises(Refusal):
        api.set_group("STAFF", new=True)


def test_namesakes_need_member_ids_and_are_then_told_apart_by_them(api):
    first = api.add_person("John Smith", member_id="7")
    for member_id in (None, "7"):
        with pytest.raises(Refusal):
            api.add_person("John Smith", member_id=member_id)
    api.add_person("John Smith", member_id="8")
    with pytest.raises(FacelatchError, match='"#7" or "#8"'):
        api.remove("John Smith")
    with pytest.raises(Refusal):
        api.set_access("#8", member_id=None)
    assert api.person("#7") == first


@pytest.mark.parametrize("typed", ["muller", "MÜL", "123:45678", "0008106606", "45678", "#m-7"])
def test_search_ignores_accents_and_finds_cards_and_member_ids(api, typed):
    api.add_person("Bystander", cards=["1:2"], groups=["Staff"])
    wanted = api.add_person("Müller", cards=["123:45678"], member_id="M-7")
    assert api.people(typed) == [wanted]
    assert api.people(typed, group="Staff") == []


def test_a_pass_counts_its_uses_and_a_new_one_replaces_it(api):
    guest, first = api.issue_pass("Courier", valid_until=tomorrow(), uses_left=2, cards=["1:2"])
    assert [api.store.people.spend_use(guest.id) for _ in range(3)] == [True, True, False]
    again, second = api.issue_pass("courier", valid_until=tomorrow())
    assert (again.id, again.guest, again.uses_left, again.cards) == (guest.id, True, None, ())
    assert [api.store.credentials.pin_holder(pin) for pin in (first, second)] == [None, guest.id]


def test_a_pass_that_could_not_work_or_would_undo_something_is_refused(api):
    api.add_person("Ann")
    api.set_access(api.issue_pass("Rude", valid_until=tomorrow())[0].id, suspended=True)
    before = api.people()
    for name, until, cause in (
        ("New", time.time() - 1, "ended already"),
        ("Ann", tomorrow(), "not a guest"),
        ("Rude", tomorrow(), "suspended"),
    ):
        with pytest.raises(FacelatchError, match=cause):
            api.issue_pass(name, valid_until=until)
    update_settings(api.home, {"door": {"entry": ["face+pin"]}})
    with pytest.raises(FacelatchError, match="PIN alone"):
        api.issue_pass("New", valid_until=tomorrow())
    assert api.people() == before
    assert api.issue_pass("New", valid_until=tomorrow(), pin_alone=True)[0].pin_alone


def test_a_pass_under_an_erased_person_s_name_lets_no_import_bring_them_back(api):
    api.remove(api.add_person("Eve").id)
    guest, _ = api.issue_pass("Eve", valid_until=tomorrow())
    rows = api.read_sheet(b"name,card,until\nEve,1:2,2050-01-01").candidates
    list(api.import_people(rows, add=True))
    assert api.people() == [guest]


def test_someone_renamed_and_then_erased_does_not_return_under_the_list_s_name(api):
    rows = api.read_sheet(b"name,card\nBo Li,1:1").candidates
    list(api.import_people(rows))
    api.remove(api.rename("Bo Li", "Bo Ek").id)
    list(api.import_people(rows))
    assert api.people() == []


def test_the_list_s_suspension_and_the_admin_s_are_apart(api):
    api.add_person("Ann", suspended=True)
    api.for_list().set_lapsed("Ann", True)
    assert api.person("Ann").suspended_by == ("admin", "list")
    api.for_list().set_lapsed("Ann", False)
    assert api.person("Ann").suspended_by == ("admin",)


def test_a_follower_refuses_edits_and_says_where_to_go(api, follower):
    api.add_person("Ann", cards=["1:2"])
    follower.store.roster.put(**api.store.roster.export())
    assert "followed an office" in api.plan_restore(backup(follower), PASSPHRASE).clashes[0]
    for edit in (
        lambda: follower.add_person("Bob"),
        lambda: follower.set_access("Ann", suspended=False),
        lambda: follower.remove_card("Ann", "1:2"),
        lambda: follower.set_group("Staff", None),
        lambda: follower.enrolling("Ann", "add"),
        lambda: follower.restore(backup(api), PASSPHRASE),
    ):
        with pytest.raises(FollowsOffice, match=r"office\.example"):
            edit()


def test_a_roster_swaps_credentials_and_keeps_this_door_s_bars_and_spent_uses(api, follower):
    def follow(*gone):
        roster = api.store.roster.export()
        follower.store.roster.put(**roster | {"people": roster["people"] | dict.fromkeys(gone)})

    ann = api.add_person("Ann", cards=["1:1"], pin="482913", member_id="1", uses_left=2)
    api.add_person("Bob", cards=["1:2"], groups=["Staff"])
    cy = api.add_person("Cy")
    follow()
    follower.bar("Ann")
    follower.store.people.spend_use(follower.person("Ann").id)
    api.remove("Cy")
    api.remove_card("Ann", "1:1")
    api.clear_pin("Ann")
    api.update_person("Ann", name="Anne", member_id=None)
    api.set_access("Bob", member_id="1")
    api.add_card("Bob", "1:1")
    api.set_pin("Bob", "482913")
    follow(cy.uid)
    anne, bob = follower.people()
    assert (anne.uid, anne.cards, anne.suspended_by, anne.uses_left) == (ann.uid, (), ("door",), 1)
    assert replace(bob, id=0, version=0) == replace(api.person("Bob"), id=0, version=0)
    assert follower.store.credentials.pin_holder("482913") == bob.id
    assert follower.verify_log().fault is None


def test_learnt_looks_are_bounded_and_can_be_deleted_and_erasure_takes_them(api):
    ann, faces = api.add_person("Ann").id, api.store.faces
    give_face(api, "Ann")
    for crop in (b"1", b"2", b"3", b"4"):
        assert faces.learn(ann, Look(crop, crop), "stand-in", most=3)
    assert list(faces.all_templates("stand-in")) == [(ann, [b"template"], [b"2", b"3", b"4"])]
    assert api.forget_looks("Ann", api.learnt_looks("Ann")[1].id) == 1
    assert [look.crop for look in api.learnt_looks("Ann")] == [b"2", b"4"]
    with pytest.raises(NotFound):
        api.forget_looks("Ann", next(iter(faces.crops(ann))))
    assert (api.person("Ann").looks, api.person("Ann").learnt_looks) == (1, 2)
    api.erase_face("Ann")
    assert not faces.learn(ann, Look(b"5", b"5"), "stand-in", most=3)
    assert api.learnt_looks("Ann") == []


def test_a_person_s_export_has_their_pictures_and_log_and_nobody_else_s(api):
    ann = api.add_person("Zoë", cards=["1:2"], groups=["Staff"])
    api.add_person("Bystander")
    give_face(api, "Zoë", bytes(40) + b"enrolled jpeg")
    api.store.faces.learn(ann.id, Look(bytes(40) + b"learnt jpeg", b"t"), "stand-in", 5)
    with zipfile.ZipFile(io.BytesIO(api.export_person("Zoë"))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    pictures = [data for name, data in files.items() if name.endswith(".jpg")]
    assert pictures == [b"enrolled jpeg", b"learnt jpeg"]
    person, log = json.loads(files["person.json"]), json.loads(files["log.json"])
    assert (person["name"], person["cards"], person["hours"]) == ("Zoë", ["1:2"], "Mon 08:00-18:00")
    assert [entry["event"] for entry in log].count("person_added") == 1
    assert log[-1]["event"] == "data_exported"
