import json

import cv2
import numpy as np
import pytest

from facelatch.enrolment.explain import explain
from facelatch.face.view import View
from facelatch.matching.roster import Match
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser

MATCH = Match(0, Reason.MATCH, score=0.8, threshold=0.6, nearest=0)


@pytest.fixture(scope="module")
def explained(classic_bundle, orl_views):
    recogniser, enrolled = Recogniser(classic_bundle), orl_views[0][:3]
    templates = [recogniser.describe(view) for view in enrolled]
    return lambda view: explain(recogniser, MATCH, view, enrolled, templates)


def test_the_evidence_is_for_the_person_and_against_a_stranger(explained, orl_views):
    own, other = (explained(views[4]).as_json()["matchers"] for views in orl_views[:2])
    assert all(own[matcher]["score"] > other[matcher]["score"] for matcher in own)
    for entry in (own["lgbp"], other["lgbp"]):
        assert entry["genuine"] + entry["impostor"] + entry["either"] == pytest.approx(1)
    assert own["lgbp"]["genuine"] > other["lgbp"]["genuine"]


def test_an_enrolled_view_is_drawn_beside_itself(explained, orl_views):
    explanation = explained(orl_views[0][1])
    assert explanation.views[1] is orl_views[0][1]
    assert explanation.patches == pytest.approx(np.ones((5, 4)), abs=1e-3)
    picture = cv2.imdecode(np.frombuffer(explanation.picture(), np.uint8), cv2.IMREAD_COLOR)
    blue, _, red = picture[40:350, 12:260].mean(axis=(0, 1))
    assert blue > red + 50


def test_a_blank_face_has_no_sift_evidence(explained, orl_views):
    view = orl_views[0][0]
    explanation = explained(View(np.full_like(view.image, 120), view.points))
    record = json.loads(json.dumps(explanation.as_json(), allow_nan=False))
    assert record["matchers"]["sift_local"]["score"] is None
    assert explanation.lines()[-1].endswith("left eye, right eye, nose, mouth")


def test_a_door_bundle_explains_the_matchers_that_it_does_not_store(
    door_bundle, explained, orl_views
):
    recogniser, (*enrolled, probe) = Recogniser(door_bundle), orl_views[0][:4]
    templates = [recogniser.describe(view) for view in enrolled]
    door = explain(recogniser, MATCH, probe, enrolled, templates).as_json()["matchers"]
    for matcher, classic in explained(probe).as_json()["matchers"].items():
        assert door[matcher]["score"] == pytest.approx(classic["score"], abs=1e-4)
    verdict = recogniser.roster([(1, templates)]).match(recogniser.describe(probe))
    assert door["door"]["score"] == pytest.approx(verdict.score)
