import cv2
import numpy as np
import pytest

from facelatch.errors import Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.frontal import HEAD_POINTS, frontal
from facelatch.face.landmarks import Face
from facelatch.face.photo import load_photo
from facelatch.face.quality import assess
from facelatch.face.view import View, similarity, transform
from facelatch.reasons import Reason


@pytest.fixture(scope="module")
def finder(classic_bundle):
    return FaceFinder(classic_bundle)


@pytest.fixture(scope="module")
def portrait(orl):
    return load_photo(orl / "s5/1.pgm")


@pytest.fixture(scope="module")
def face(finder, portrait):
    return finder.main_face(portrait)


def scene(size, portrait, *places):
    canvas = np.full((size[1], size[0], 3), 90, np.uint8)
    for x, y, zoom in places:
        pasted = cv2.resize(portrait, None, fx=zoom, fy=zoom)
        canvas[y : y + pasted.shape[0], x : x + pasted.shape[1]] = pasted
    return canvas


def assert_at(found, face, x, y, zoom):
    assert abs(found.points - (face.points * zoom + (x, y))).max() < 0.15 * found.eye_distance


def test_a_small_face_is_found_in_a_large_photo(finder, portrait, face):
    jpeg = cv2.imencode(".jpg", scene((4000, 3000), portrait, (2900, 700, 1.5)))[1].tobytes()
    assert_at(finder.face_in_photo(jpeg), face, 2900, 700, 1.5)


def test_bystanders_behind_a_clear_main_face_are_passed_over(finder, portrait, face):
    picture = scene((900, 600), portrait, (20, 30, 1.3), (300, 100, 3.5), (720, 60, 1.5))
    assert_at(finder.main_face(picture), face, 300, 100, 3.5)


@pytest.mark.parametrize(
    ("places", "reason"),
    [([], Reason.NO_FACE), ([(60, 100, 3), (500, 120, 2.7)], Reason.SEVERAL_FACES)],
)
def test_a_photo_without_one_main_face_is_refused(finder, portrait, places, reason):
    with pytest.raises(Refusal) as raised:
        finder.main_face(scene((900, 600), portrait, *places))
    assert raised.value.reason is reason


def test_a_moving_face_is_followed_and_a_gone_one_is_not(finder, portrait, face):
    before = finder.main_face(scene((640, 480), portrait, (200, 100, 2)))
    assert_at(finder.follow(scene((640, 480), portrait, (215, 108, 2)), before), face, 215, 108, 2)
    assert finder.follow(scene((640, 480), portrait), before) is None


def masked(view):
    image = (view.image * [0.65, 0.8, 1.0]).astype(np.uint8)
    image[int(view.points[0, 1] + 0.25 * view.eye_distance) :] = (210, 190, 160)
    return View(image, view.points)


def turned(face):
    angle = np.radians(55)
    rotation = [[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]]
    return Face(face.image, face.points, face.mesh @ rotation, 1.0)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda f: f, None),
        (lambda f: View((f.image * [1.0, 0.8, 0.6]).astype(np.uint8), f.points), None),
        (
            lambda f: View(cv2.resize(f.image, None, fx=0.4, fy=0.4), f.points * 0.4),
            Reason.TOO_SMALL,
        ),
        (lambda f: View(f.image // 12, f.points), Reason.TOO_DARK),
        (lambda f: View(cv2.convertScaleAbs(f.image, alpha=3), f.points), Reason.TOO_BRIGHT),
        (lambda f: View(cv2.GaussianBlur(f.image, (0, 0), 3.5), f.points), Reason.BLURRED),
        (lambda f: View(f.image[:75], f.points), Reason.COVERED),
        (masked, Reason.MASKED),
        (turned, Reason.TURNED),
    ],
)
def test_each_poor_face_gets_its_own_reason(face, spoil, reason):
    assert assess(spoil(face)).reason is reason


@pytest.mark.parametrize("side", range(4))
def test_a_face_at_any_edge_of_the_picture_is_matched_but_not_enrolled(face, side):
    def quality(room):
        rooms = face.eye_distance * np.where(np.arange(4) == side, room, 9)
        low, high = face.points.min(axis=0) - rooms[:2], face.points.max(axis=0) + rooms[2:]
        return assess(face.part(low, high, zoom=1))

    assert quality(0.5).enrolment_reason is None
    assert (quality(0.25).reason, quality(0.25).enrolment_reason) == (None, Reason.COVERED)


@pytest.mark.parametrize("seed", range(10))
def test_similarity_recovers_any_turn_scale_and_shift(seed):
    random = np.random.default_rng(seed)
    matrix = cv2.getRotationMatrix2D((9, 4), random.uniform(-180, 180), random.uniform(0.1, 9))
    points = random.uniform(0, 500, (5, 2))
    assert similarity(points, transform(points, matrix)) == pytest.approx(matrix, abs=1e-6)


def test_a_face_on_the_average_heads_points_is_left_as_it_is(portrait):
    small = cv2.resize(portrait, (64, 80))
    assert np.array_equal(frontal(View(small, HEAD_POINTS[:, :2])), small[..., 0])


def test_a_stored_or_mirrored_crop_gives_the_same_frontal_face(face):
    plain = frontal(face).astype(int)
    assert abs(frontal(View.from_bytes(face.cropped().to_bytes())) - plain).mean() < 2
    assert abs(frontal(face.mirrored())[:, ::-1] - plain).mean() < 0.5
