import cv2
import numpy as np
import pytest

from facelatch.face.photo import photos_in
from facelatch.face.view import STANDARD_POINTS, View
from facelatch.matching.template import LearntTemplate
from facelatch.vision.learning import MOST_LEARNT, Learner


def visit(api, name, face, admitted=1):
    """Whether a look is kept from a visit that the door takes to be theirs."""
    models, learner = api.verifier.models(), Learner(api.store)
    roster = api.verifier.roster(models)
    learner.remember(1, api.person(name).id, [face], models.recogniser, roster)
    saving = learner.admitted(admitted)
    return bool(saving and saving.result())


def face_in(api, photo):
    return api.verifier.models().recogniser.finder.face_in_photo(photo)


def test_a_new_look_is_kept_once_and_helps_the_next_visit(api, shared):
    photos = photos_in(shared / "faces/nuaa/0004")
    api.enrol("Ann", photos[:3])
    enrolled, before = api.store.faces.looks(1), api.verify(photos[-1]).score
    assert not visit(api, "Ann", face_in(api, photos[0]))
    learnt = next(p for p in photos[-2::-1] if visit(api, "Ann", face_in(api, p)))
    assert not visit(api, "Ann", face_in(api, learnt))
    assert api.verify(photos[-1]).score > before
    assert (api.store.faces.looks(1), api.person("Ann").learnt_looks) == (enrolled, 1)
    assert api.log()[0].event == "look_learnt"


def test_nothing_is_learnt_from_a_stranger_or_from_a_visit_that_did_not_open(api, photos):
    api.enrol("Ann", photos("s5", 1))
    faces = [face_in(api, photo) for photo in photos("s5", *range(2, 11))]
    assert not any(visit(api, "Ann", face, admitted=2) for face in faces)
    assert not any(visit(api, "Ann", face_in(api, photo)) for photo in photos("s6", 1, 2, 3))
    for face in faces:
        visit(api, "Ann", face)
    assert 0 < api.person("Ann").learnt_looks <= MOST_LEARNT


def morph(first, second, share):
    points, size = 2 * STANDARD_POINTS + 30, (284, 284)
    pictures = (view.aligned(points, size) for view in (first, second))
    return View(cv2.addWeighted(next(pictures), 1 - share, next(pictures), share, 0), points)


@pytest.mark.parametrize("pair", [("009", "019"), ("062", "126")])
def test_no_chain_of_morphs_leads_to_someone_else(api, shared, pair):
    member, other = (shared / "faces/london" / person / "neutral.jpg" for person in pair)
    api.enrol("Ann", [member])
    ends = face_in(api, member.with_name("smiling.jpg")), face_in(api, other)
    shares = np.tile(np.linspace(0, 1, 21), 2)
    learnt = [share for share in shares if visit(api, "Ann", morph(*ends, share))]
    assert 0 < max(learnt) < 0.7
    assert api.verify(other).person is None


def test_even_a_strangers_own_face_as_a_learnt_look_does_not_let_them_in(api, photos):
    recogniser = api.verifier.models().recogniser
    member, stranger = (recogniser.describe(face_in(api, *photos(p, 1))) for p in ("s5", "s6"))
    roster = recogniser.roster([(1, [member, *[LearntTemplate(stranger)] * MOST_LEARNT])])
    assert roster.match(stranger).person is None
