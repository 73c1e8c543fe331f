"""Faces that strangers would share are refused, whatever their colour or the lamp's."""

import cv2
import numpy as np
import pytest

from facelatch.face.finder import FaceFinder
from facelatch.face.orientation import turn_needed
from facelatch.face.quality import assess
from facelatch.face.view import STANDARD_POINTS, View, similarity, transform
from facelatch.reasons import Reason

LAMPS = {"white": (1, 1, 1), "warm": (0.4, 0.75, 1), "blue": (1, 0.7, 0.3)}
#: Left, top, right and bottom, on a face at the standard points.
COVERS = {
    "mask": (12, 64, 100, 125),
    "band over the eyes": (15, 41, 97, 62),
    "hat over the brows": (-5, -20, 117, 46),
    "half of the face": (-5, -20, 57, 130),
}


@pytest.fixture(scope="module")
def finder(classic_bundle):
    return FaceFinder(classic_bundle)


@pytest.fixture(scope="module")
def faces(orl_views):
    return [views[0] for views in orl_views]


def lit(view, lamp):
    return View((view.image * LAMPS[lamp]).astype(np.uint8), view.points)


def covered(view, box, colour):
    left, top, right, bottom = box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    outline = transform(corners, similarity(STANDARD_POINTS, view.points)).astype(np.int32)
    return View(cv2.fillPoly(view.image.copy(), [outline], colour), view.points)


@pytest.mark.parametrize("levels", [2, 3, 4, 6])
def test_a_face_in_a_few_grey_levels_is_refused(faces, levels):
    for face in faces:
        posterised = (face.image // (256 / levels) * 255 / (levels - 1)).astype(np.uint8)
        quality = assess(View(posterised, face.points))
        assert quality.reason and quality.enrolment_reason  # noqa: PT018


@pytest.mark.parametrize("lamp", LAMPS)
def test_a_bare_face_is_clear_under_any_lamp(faces, lamp):
    assert {assess(lit(face, lamp)).reason for face in faces} == {None}


@pytest.mark.parametrize("lamp", LAMPS)
@pytest.mark.parametrize("colour", [(20, 20, 20), (150, 150, 150), (130, 160, 210), (220, 170, 90)])
@pytest.mark.parametrize("cover", COVERS)
def test_a_covered_face_is_not_enrolled(faces, cover, colour, lamp):
    assert all(assess(lit(covered(f, COVERS[cover], colour), lamp)).enrolment_reason for f in faces)


@pytest.mark.parametrize("lamp", LAMPS)
def test_a_mask_of_the_skins_own_colour_is_named(faces, lamp):
    masked = [covered(face, COVERS["mask"], (150, 150, 150)) for face in faces]
    assert {assess(lit(face, lamp)).reason for face in masked} == {Reason.MASKED}


def test_an_inverted_face_is_neither_enrolled_nor_matched(finder, shared):
    for person in ("001", "002", "003", "004"):
        image = cv2.imread(str(shared / "faces/london" / person / "smiling.jpg"))
        quality = assess(finder.main_face(cv2.flip(image, -1)))
        assert (quality.reason, quality.enrolment_reason) == (Reason.UPSIDE_DOWN,) * 2


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_turn_that_a_camera_needs_is_found(finder, faces, degrees):
    for face in faces[:3]:
        roomy = cv2.copyMakeBorder(face.image, 40, 40, 40, 40, cv2.BORDER_REPLICATE)
        assert turn_needed(finder, np.rot90(roomy, degrees // 90)) == degrees


def test_an_empty_picture_has_no_way_up(finder):
    assert turn_needed(finder, np.full((240, 320, 3), 128, np.uint8)) is None


@pytest.mark.parametrize("factor", [0.55, 2.1])
def test_a_picture_of_the_wrong_shape_is_not_enrolled(faces, factor):
    for face in faces:
        stretched = View(cv2.resize(face.image, None, fx=1, fy=factor), face.points * [1, factor])
        assert assess(stretched).enrolment_reason
