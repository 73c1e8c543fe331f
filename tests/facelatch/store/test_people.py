import math

import pytest

from facelatch.api import NotFound
from facelatch.errors import FacelatchError, Refusal
from facelatch.reasons import Reason
from facelatch.store.hours import format_hours


@pytest.mark.parametrize(
    "name", ["O'Brien, Jr.", "../etc", "李小龍", "=1+1", "100%_", "42", "نیک\u200cبخت", "🙂"]
)
def test_any_printable_name_can_be_found_renamed_and_removed(api, name):
    api.add_person("Bystander")
    person = api.add_person(name)
    assert api.person(name) == person
    assert api.people(search=name) == [person]
    assert api.rename(name, f"{name} 2").id == person.id
    api.remove(f"{name} 2")
    assert [other.name for other in api.people()] == ["Bystander"]


@pytest.mark.parametrize("again", ["ZOË O'HARA", " Zoe\u0308\u00a0 O\u2019Hara\u200b"])
def test_names_that_read_alike_are_one_name(api, again):
    api.add_person("Zoë O'Hara")
    with pytest.raises(Refusal) as refusal:
        api.add_person(again)
    assert refusal.value.reason is Reason.NAME_TAKEN


@pytest.mark.parametrize(
    "name", ["", "```", " \u200d", "a\x1b[2J", "a\udcff", "a\u202eb", "x" * 101]
)
def test_what_is_not_a_name_is_refused(api, name):
    with pytest.raises(FacelatchError, match="name"):
        api.add_person(name)
    with pytest.raises(NotFound):
        api.person(name)


def test_a_near_miss_is_suggested(api):
    api.add_person("Margaret")
    with pytest.raises(NotFound, match='did you mean "Margaret"'):
        api.person("margret")


def test_ids_are_never_reused(api):
    first = api.remove(api.add_person("Ann").id)
    assert api.add_person("Ann").id > first.id


def test_hours_come_from_their_own_schedule_else_from_their_groups(api):
    for name, hours in {"Day": "Mon 8-18", "Night": "Tue 22-06", "Own": "Sun 10-11"}.items():
        api.set_schedule(name, hours)
    api.set_group("Staff", "day")
    api.set_group("Guards", "night")
    api.set_group("Choir")
    assert api.add_person("Ann", groups=["choir"]).hours is None
    both = api.set_access("Ann", groups=["Choir", "Staff", "Guards"])
    assert format_hours(both.hours) == "Mon 08:00-18:00; Tue 22:00-06:00"
    assert format_hours(api.set_access("Ann", schedule="Own").hours) == "Sun 10:00-11:00"
    assert api.set_access("Ann", schedule=None).hours == ()
    assert api.set_access("Ann", group_hours=True).hours == both.hours


def test_removing_a_schedule_or_group_never_widens_anyone_s_hours(api):
    api.set_schedule("Day", "Mon 8-18")
    api.set_group("Staff", "Day")
    api.add_person("Ann", groups=["Staff"])
    with pytest.raises(FacelatchError, match="still has"):
        api.remove_schedule("Day")
    with pytest.raises(FacelatchError, match="hours"):
        api.remove_group("Staff")
    api.remove("Ann")
    api.remove_group("Staff")
    api.remove_schedule("Day")
    assert api.groups() == api.schedules() == []


@pytest.mark.parametrize(
    "access",
    [{"groups": ["Typo"]}, {"schedule": "Typo"}, {"entry": ["key"]}, {"entry": []},
     {"valid_until": math.nan}, {"valid_until": 1e18}, {"valid_from": 5.0, "valid_until": 5.0}],
)  # fmt: skip
def test_a_bad_limit_leaves_nobody_behind_without_it(api, access):
    with pytest.raises(FacelatchError):
        api.add_person("Ann", cards=["1:2"], **access)
    assert api.people() == api.log() == []
    assert api.store.log.verify().fault is None


def test_a_change_leaves_the_rest_as_it_was(api):
    api.add_person("Ann", entry=["PIN + face, card"], valid_until=2e9)
    ann = api.acting_as("bea").set_access("Ann", suspended=True)
    assert (ann.entry, ann.valid_until, ann.suspended) == (("card", "face+pin"), 2e9, True)
    assert [(e.event, e.actor, e.person) for e in api.log(limit=1)] == [("suspended", "bea", "Ann")]
