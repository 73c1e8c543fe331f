import time

import pytest

from facelatch.api import NotFound
from facelatch.reasons import Reason

SHEET = """\
name,card,pin,groups,active,until
Eve,1:1,48291375,Staff,yes,2037-03-31
Sam,1:2,59302486,Staff,yes,2037-03-31
Lou,1:3,73918264,Staff,yes,2037-03-31
"""


def add(api, text, **options):
    candidates = api.read_sheet(text.encode()).candidates
    return list(api.import_people(candidates, **{"add": True} | options))


@pytest.fixture
def imported(api):
    add(api, SHEET)
    return api


def test_the_same_list_undoes_no_revocation(imported):
    imported.remove("Eve")
    imported.set_access("Sam", suspended=True)
    imported.remove_card("Lou", "1:3")
    imported.set_pin("Lou", "82640173")
    imported.set_access("Lou", groups=[], valid_until=time.time() + 60)
    before = imported.people()
    eve, sam, lou = add(imported, SHEET)
    assert (eve.reason, sam.effect, lou.effect) == (Reason.REMOVED, "unchanged", "unchanged")
    assert (len(sam.warnings), len(lou.warnings), imported.people()) == (1, 2, before)
    assert imported.store.credentials.pin_holder("73918264") is None
    assert add(imported, SHEET, add=False)[0].reason is Reason.REMOVED


def test_an_old_list_does_not_undo_a_sync(imported):
    newer = b"name,card,pin,groups,until\nEve,1:9,82640173,Club,2030-01-01"
    imported.sync(imported.read_sheet(newer), shut_out=2)
    before = imported.people()
    assert [outcome.effect for outcome in add(imported, SHEET)] == ["unchanged"] * 3
    assert imported.people() == before
    assert imported.store.credentials.pin_holder("48291375") is None


def test_someone_renamed_by_hand_is_not_added_again(api):
    add(api, "name\nSam")
    api.rename("Sam", "Samuel")
    assert [outcome.name for outcome in add(api, "name\nSam")] == ["Samuel"]


def test_another_group_gives_no_more_hours_than_its_own(imported):
    days, evenings = (schedule.windows for schedule in imported.schedules())
    add(imported, "name,groups\nEve,Newsletter\nSam,Club")
    eve, sam = imported.person("Eve"), imported.person("Sam")
    assert (eve.groups, eve.hours) == (("Newsletter", "Staff"), days)
    assert (sam.groups, sam.hours) == (("Club",), evenings)


@pytest.mark.parametrize("row", ["Sam,lapsed,", "Sam,left,", "Sam,Cancelled,not a card"])
def test_a_lapsed_member_is_suspended_even_by_a_faulty_row(imported, row):
    add(imported, f"name,status,card\n{row}", preview=True)
    assert not imported.person("Sam").suspended
    add(imported, f"name,status,card\n{row}")
    assert imported.person("Sam").suspended


def test_each_outcome_says_whether_anything_changed(imported):
    text = SHEET.replace("1:2", "1:8") + "Cy,1:4\n"
    for preview in (True, False):
        outcomes = add(imported, text, preview=preview)
        assert [o.effect for o in outcomes] == ["unchanged", "updated", "unchanged", "added"]
        assert outcomes[1].changes == ["cards: 1:2 -> 1:2, 1:8"]


def test_what_only_the_log_shows_as_revoked_is_not_given_back(api):
    lou = api.add_person("Lou", pin="82640173")
    for event in ("card_removed", "pin_set"):  # All that database format 1 kept of them.
        api.store.log.record(event, "admin", lou.id)
    text = "name,card,pin\nLou,1:3,73918264"
    assert len(add(api, text)[0].warnings) == 2
    assert api.sync(api.read_sheet(text.encode())).changes == []
    assert add(api, "name,card,pin\nLou,1:4,59302486")[0].changes == [
        "cards: none -> 1:4", "PIN: set -> replaced",
    ]  # fmt: skip


def test_a_row_that_fails_halfway_leaves_nothing_and_costs_the_others_nothing(imported):
    imported.remove_card("Lou", "1:3")
    outcomes = add(imported, "name,card\nLou,1:3\nAnn,1:4\nBo,1:5;1:1\nCy,1:6")
    assert [o.effect for o in outcomes] == ["unchanged", "added", None, "added"]
    assert len(outcomes[0].warnings) == 1
    assert [person.name for person in imported.people()] == ["Ann", "Cy", "Eve", "Lou", "Sam"]
    assert imported.store.credentials.card_holder("1:5") is None


def test_a_failing_row_undoes_the_callers_own_transaction(api):
    with pytest.raises(NotFound, match="Staf"), api.transaction():
        add(api, "name,groups\nAnn,Staff\nBo,Staf")
    assert api.people() == []


@pytest.mark.parametrize("sync", [False, True])
def test_a_pass_in_an_erased_members_name_does_not_bring_them_back(imported, sync):
    imported.remove("Eve")
    guest, _ = imported.issue_pass("Eve", valid_until=time.time() + 60)
    if sync:
        imported.sync(imported.read_sheet(SHEET.encode()))
    else:
        add(imported, SHEET)
    assert imported.person("Eve") == guest


def test_a_row_with_a_guests_pin_is_about_that_guest(api):
    _, pin = api.issue_pass("Eve", valid_until=time.time() + 60)
    assert add(api, f"name,card,pin\nEve,1:1,{pin}")[0].effect == "updated"


def test_a_row_that_only_names_a_guest_does_not_make_them_the_lists(api):
    guest, _ = api.issue_pass("Eve", valid_until=time.time() + 60)
    assert api.sync(api.read_sheet(b"name,until\nEve,")).unchanged == 1
    assert add(api, "name,card\nEve,1:1")[0].reason is Reason.NAME_TAKEN
    assert api.person("Eve") == guest


@pytest.mark.parametrize("member_id", ["", "7"])
def test_someone_whom_a_later_row_bars_gets_no_working_card(api, member_id):
    add(api, f"id,name,card,status\n{member_id},Ann,1:1,active\n{member_id},Ann,1:1,cancelled")
    assert api.person("Ann").suspended
