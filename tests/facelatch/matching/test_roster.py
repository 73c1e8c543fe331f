from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from facelatch.face.photo import people_in
from facelatch.face.view import STANDARD_POINTS, View
from facelatch.matching.calibration import AIM, Calibration
from facelatch.matching.roster import MOST_FUSED, SHORTLIST, LookAlike, Roster
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser


@pytest.fixture(scope="module", params=["classic_bundle", "door_bundle"])
def recogniser(request):
    return Recogniser(request.getfixturevalue(request.param))


@pytest.fixture(scope="module")
def people(recogniser, orl):
    return [
        [recogniser.describe(recogniser.finder.face_in_photo(photo)) for photo in own[:7]]
        for own in people_in(orl).values()
    ]


def enrolled(people):
    return [(100 + number, views[:5]) for number, views in enumerate(people)]


@pytest.mark.parametrize("size", [1, 5, SHORTLIST + 2])
def test_members_are_named_and_strangers_are_not(recogniser, people, size):
    roster = recogniser.roster(enrolled(people[:size]))
    found = [(100 + n, roster.match(view)) for n, own in enumerate(people) for view in own[5:]]
    assert all(match.person in (None, person) for person, match in found)
    assert sum(match.person == person for person, match in found) >= 0.7 * 2 * size
    assert {match.reason for person, match in found if person >= 100 + size} == {Reason.NO_MATCH}


def test_the_shortlist_changes_no_members_score(recogniser, people, monkeypatch):
    monkeypatch.setitem(MOST_FUSED, "embedding", SHORTLIST)
    roster = recogniser.roster(enrolled(people))
    for own in people:
        best = roster.scores(own[6])[recogniser.calibration.profile].max()
        assert roster.match(own[6]).score == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("most_fused", [SHORTLIST, 100])
def test_a_claimed_name_passes_only_its_owner(recogniser, people, monkeypatch, most_fused):
    for source in MOST_FUSED:
        monkeypatch.setitem(MOST_FUSED, source, most_fused)
    roster, face = recogniser.roster(enrolled(people)), people[3][0]
    assert [person for person in roster.people if roster.match(face, person).person] == [103]
    assert roster.match(face, only=7).person is None


def test_twins_are_both_refused_until_a_card_names_one(recogniser, people):
    roster = recogniser.roster([(1, people[0][:3]), (2, people[0][:3])])
    assert roster.match(people[0][0]).reason is Reason.AMBIGUOUS
    assert [roster.confirm(people[0][:1], [twin]).person for twin in (1, 2)] == [1, 2]


def test_sources_that_disagree_deny_whatever_the_score(recogniser, people):
    lenient = replace(recogniser.calibration, tail_start=-1.0)
    roster = Roster([(1, people[0][:1])], recogniser.ensemble, lenient)
    forged = Template(people[0][0] | {"ensemble": -people[0][0]["ensemble"]})
    assert roster.match(people[0][0]).reason is Reason.MATCH
    assert roster.match(forged).reason is Reason.CONFLICT


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_is_nobody(recogniser, people, level):
    blank = recogniser.describe(View(np.full((112, 112, 3), level, np.uint8), STANDARD_POINTS))
    assert recogniser.roster(enrolled(people)).match(blank).person is None


def test_scores_that_are_not_numbers_deny(recogniser, people):
    broken = Template(people[0][0] | {"levels": np.full(5, np.nan, np.float32)})
    assert recogniser.roster(enrolled(people)).match(broken).person is None


def test_an_empty_roster_says_so(recogniser, people):
    roster = recogniser.roster([(1, [])])
    assert roster.match(people[0][0]).reason is Reason.NOBODY_ENROLLED
    assert roster.look_alikes(people[0]) == []


def test_someone_already_enrolled_is_noticed(recogniser, people):
    roster = recogniser.roster(enrolled(people[:10]))
    assert roster.look_alikes(people[2][4:])[0] == LookAlike(102, same=True)
    assert not any(found.same for found in roster.look_alikes(people[11]))


def test_thresholds_allow_for_every_person_and_try(door_bundle):
    calibration = Calibration.of(door_bundle)
    assert calibration.supported_roster >= 10
    assert calibration.threshold(1) == calibration.threshold(10) < calibration.threshold(11)
    tenfold = calibration.threshold(500) - calibration.threshold(50)
    assert tenfold == pytest.approx(calibration.tail_step)
    chances = [calibration.stranger_chance(size) for size in (1, 10, 200)]
    assert chances == pytest.approx([AIM / 10, AIM, AIM])


def test_the_classic_profile_never_vouches_for_a_face_alone(classic_bundle):
    assert Calibration.of(classic_bundle).supported_roster == 0


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.dictionaries(st.text(), arrays(st.sampled_from(["i1", "u1", "<f4"]), array_shapes())))
def test_templates_survive_storage(parts):
    restored = Template.from_bytes(Template(parts).to_bytes())
    assert list(restored) == list(parts)
    for name, array in parts.items():
        np.testing.assert_array_equal(restored[name], array, strict=True)
