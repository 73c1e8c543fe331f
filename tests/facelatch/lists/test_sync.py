import time

import pytest

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError, Refusal

HEADER = "member id,name,card,pin,groups,status,until"
ANN, BO = "1,Ann Ek,1:1,48291375,Staff,active,", "2,Bo Li,1:2,59302486,Club,active,2037-03-31"


def sheet_of(api, *rows, header=HEADER, answers=None):
    return api.read_sheet("\n".join([header, *rows]).encode(), answers=answers)


def sync(api, *rows, header=HEADER, **options):
    return api.sync(sheet_of(api, *rows, header=header), **{"shut_out": 99} | options)


def holder(api, card=None, pin=None):
    credentials = api.store.credentials
    key = credentials.card_holder(card) if card else credentials.pin_holder(pin)
    return key and api.person(key).name


@pytest.fixture
def synced(api):
    sync(api, ANN, BO)
    return api


def test_the_same_list_again_changes_and_logs_nothing(synced):
    before = synced.log(), [person.version for person in synced.people()]
    plan = sync(synced, ANN, BO)
    assert (plan.changes, plan.unchanged, plan.warnings) == ([], 2, [])
    assert (synced.log(), [person.version for person in synced.people()]) == before


def test_a_member_id_follows_a_new_surname_and_parts_namesakes(synced):
    ann = synced.person("Ann Ek").id
    sync(synced, ANN.replace("1,Ann Ek", "001,Ann Berg"), BO, "3,Bo Li,1:3,,,active,")
    assert synced.person(ann).name == "Ann Berg"
    assert [p.cards for p in synced.people("Bo Li")] == [("1:2",), ("1:3",)]


def test_an_id_that_passes_to_someone_else_does_not_bring_its_last_holders_card(synced):
    synced.add_card("Ann Ek", "9:9")
    plan = sync(synced, "1,Cy Oh,1:7,,Staff,active,", BO, preview=True)
    assert "belongs to Ann Ek" in plan.problems[0].message


def test_replaced_and_emptied_cells_take_effect_and_what_an_admin_added_stays(synced):
    synced.add_card("Ann Ek", "9:9")
    synced.join_group("Newsletter", ["Bo Li"])
    synced.add_person("Owner", cards=["9:8"])
    sync(synced, "1,Ann Ek,1:5,73918264,Staff,active,", "2,Bo Li,,,,active,")
    ann, bo, owner = synced.people()
    assert (ann.cards, holder(synced, pin="73918264")) == (("1:5", "9:9"), "Ann Ek")
    assert holder(synced, pin="48291375") is None
    assert (bo.cards, bo.has_pin, bo.valid_until) == ((), False, None)
    assert (bo.groups, bo.hours, owner.suspended) == (("Newsletter",), (), False)
    sync(synced, ANN, BO)
    assert holder(synced, "1:2") == holder(synced, pin="59302486") == "Bo Li"


def test_a_column_that_the_list_lacks_changes_nothing(synced):
    sync(synced, ANN, BO.replace("active", "lapsed"))
    assert sync(synced, "Ann Ek", "Bo Li", header="name").changes == []


@pytest.mark.parametrize("bo", [[], [BO.replace("active", "lapsed")]])
def test_a_leaver_is_suspended_and_their_card_and_pin_pass_to_a_joiner(synced, bo):
    sync(synced, ANN, *bo, cy := "3,Cy Oh,1:2,59302486,Club,active,")
    assert synced.person("Bo Li").suspended_by == ("list",)
    assert holder(synced, "1:2") == holder(synced, pin="59302486") == "Cy Oh"
    assert sync(synced, ANN, *bo, cy).changes == []
    sync(synced, ANN, cy, "2,Bo Li,1:4,,Club,active,")
    assert not synced.person("Bo Li").suspended


def test_two_members_can_swap_cards(synced):
    sync(synced, ANN.replace("1:1", "1:2"), BO.replace("1:2", "1:1"))
    assert (holder(synced, "1:1"), holder(synced, "1:2")) == ("Bo Li", "Ann Ek")


def test_what_an_admin_took_away_stays_away_whatever_the_list_does(synced):
    synced.remove("Ann Ek")
    synced.set_access("Bo Li", suspended=True, groups=[], valid_until=(soon := time.time() + 99))
    synced.remove_card("Bo Li", "1:2")
    synced.clear_pin("Bo Li")
    for rows in ([ANN, BO], ["2,Bo Li,,,,lapsed,"], [ANN, BO.replace("2037", "2038")]):
        plan = sync(synced, *rows)
        (bo,) = synced.people()
        assert (bo.suspended, bo.cards, bo.has_pin, bo.groups) == (True, (), False, ())
        assert bo.valid_until == soon
    assert len(plan.warnings) == 6
    sync(synced, "7,Bo Li,1:7,,Club,active,")
    assert holder(synced, "1:7") is None


def test_the_preview_saves_nothing_and_puts_first_what_gives_access(api):
    rows = [f"{n},Member {n},2:{n},,Staff,active,2037-03-31" for n in range(1, 7)]
    sync(api, *rows)
    before = api.people(), api.log()
    rows[0] = rows[0].replace("2037", "2036")
    rows[2] = rows[2].replace("2037", "2038")
    rows[5] = "9,Joiner,2:9,48291375,,active,"
    plan = sync(api, *rows, preview=True)
    assert [(change.name, change.change, change.gives_access) for change in plan.changes] == [
        ("Member 3", "changed", True),
        ("Joiner", "added", True),
        ("Member 1", "changed", False),
        ("Member 6", "suspended", False),
    ]
    assert plan.changes[0].differences == [("until", "2037-03-31", "2038-03-31")]
    assert ("hours", "", "any time") in plan.changes[1].differences
    assert (plan.unchanged, (api.people(), api.log())) == (3, before)
    assert "48291375" not in repr(plan)
    assert sync(api, *rows, expected=plan.digest, shut_out=0).changes == plan.changes


def test_a_preview_that_has_gone_stale_is_not_saved(synced):
    plan = sync(synced, ANN, BO, cy := "3,Cy Oh,1:3,,,active,", preview=True)
    sync(synced, ANN)
    with pytest.raises(Refusal, match="changed since the preview"):
        sync(synced, ANN, BO, cy, expected=plan.digest)
    assert synced.person("Bo Li").suspended


@pytest.mark.parametrize(
    "faulty",
    ["4,Di,oops,,,active,", "4,Di,,,Staf,active,", "4,Di,1:1,,,active,", "1,Di,,,,active,"],
)
def test_one_faulty_row_saves_nothing(synced, faulty):
    before = synced.people(), synced.log()
    with pytest.raises(Refusal, match="row 4"):
        sync(synced, ANN, "3,Cy Oh,1:3,,,active,", faulty)
    with Facelatch(synced.home) as reopened:
        assert (reopened.people(), reopened.log()) == before


def test_shutting_out_over_a_fifth_needs_its_own_confirmation(api):
    rows = [f"{n},Member {n},2:{n},,,active," for n in range(1, 11)]
    sync(api, *rows)
    without_cards = [f"{n},Member {n},,,,active," for n in range(1, 11)]
    for damaged in (rows[:7], without_cards):
        with pytest.raises(Refusal, match="of 10 members"):
            sync(api, *damaged, shut_out=2)
    assert sync(api, *rows[:8], shut_out=0).shut_out == 2
    assert sync(api, *rows[:5], shut_out=3).saved


def test_meanings_are_remembered_but_a_columns_place_only_for_the_same_header(api):
    with pytest.raises(Refusal, match="Dues"):
        sync(api, "Ann,x,1:1", header="name,Dues,")
    answers = {"Dues": "active", "column 3": "card"}
    api.sync(sheet_of(api, "Ann,x,1:1", header="name,Dues,", answers=answers))
    sync(api, "Ann,,1:1", "Bo,x,1:2", header="name,Dues,")
    assert [person.suspended for person in api.people()] == [True, False]
    other = sheet_of(api, "x,Ann,barred", header="Dues,name,")
    assert [question.key for question in other.questions] == ["column 3"]


def test_an_export_imports_again_unchanged(synced, tmp_path):
    synced.set_group("Wood, metal", "Days")
    synced.add_person("=Zoë; -1", cards=["3:1", "3:2"], groups=["Wood, metal", "Club"])
    synced.add_person("Bo Li", member_id="9", schedule="Days", entry=["card+pin"], suspended=True)
    synced.add_person("Courier", valid_from=2e9, valid_until=2e9 + 90.5, uses_left=2)
    synced.add_person("Nobody", cards=["3:3"], any_time=False)
    data = b"".join(synced.people_csv())
    assert synced.sync(synced.read_sheet(data)).changes == []
    with Facelatch(tmp_path / "other", create=True) as other:
        for schedule in synced.schedules():
            other.set_schedule(schedule.name, schedule.text)
        for group in synced.groups():
            other.set_group(group.name, group.schedule)
        assert all(o.enrolled for o in other.import_people(other.read_sheet(data).candidates))
        assert b"".join(other.people_csv()) == data
        assert [p.hours for p in other.people()] == [p.hours for p in synced.people()]


def test_no_list_is_taken_between_losing_the_database_and_restoring_it(synced):
    synced.close()
    for file in synced.home.path.glob(f"{synced.home.database.name}*"):
        file.unlink()
    with Facelatch(synced.home) as api:
        sheet = api.read_sheet(b"name,card\nAnn Ek,1:1")
        with pytest.raises(FacelatchError, match="restore a backup"):
            api.sync(sheet)
        with pytest.raises(FacelatchError, match="restore a backup"):
            api.import_people(sheet.candidates)


def test_a_new_spelling_of_a_suspended_name_gets_neither_card_nor_pin(api):
    api.sync(api.read_sheet(b"name,card,pin\nJon Ek,1:1,48291375"))
    api.set_access("Jon Ek", suspended=True)
    for _ in range(2):
        plan = api.sync(api.read_sheet(b"name,card,pin\nJohn Ek,1:1,48291375"))
        john = api.person("John Ek")
        assert (john.cards, john.has_pin, len(plan.warnings)) == ((), False, 2)


def test_the_first_sync_names_those_whom_it_will_never_suspend(api):
    api.add_person("Lea", cards=["1:2"])
    sheet = api.read_sheet(b"name,card\nAnn,1:1")
    assert [warning.split(":")[0] for warning in api.sync(sheet).warnings] == ["Lea"]
    assert api.sync(sheet).warnings == []
