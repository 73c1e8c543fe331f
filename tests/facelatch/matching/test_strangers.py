"""Real strangers who come near each other, and pictures that bring any strangers near."""

from contextlib import suppress

import cv2
import numpy as np
import pytest

from facelatch.errors import Refusal
from facelatch.face.photo import photos_in
from facelatch.face.quality import assess
from facelatch.matching.embedding import Lengths
from facelatch.recogniser import Recogniser


@pytest.fixture(scope="module")
def recogniser(door_bundle):
    return Recogniser(door_bundle)


def test_two_women_who_look_alike_at_one_webcam_are_told_apart(recogniser, shared):
    pair = [
        [recogniser.describe(recogniser.finder.face_in_photo(p)) for p in photos_in(folder)]
        for folder in (shared / "faces/muct/214", shared / "faces/muct/435")
    ]
    for member, stranger in (pair, pair[::-1]):
        for enrolled in (member, *([view] for view in member)):
            roster = recogniser.roster([(1, enrolled)])
            assert [roster.match(view).person for view in member] == [1] * len(member)
            assert [roster.match(view, only=1).person for view in stranger] == [None] * len(
                stranger
            )
            assert roster.identify(stranger).person is None


def pixelated(image):
    small = cv2.resize(image, None, fx=0.13, fy=0.13, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)


def noisy(image):
    noise = np.random.default_rng(0).normal(0, 80, image.shape)
    return (image + noise).clip(0, 255).astype(np.uint8)


def compressed(image):
    small = cv2.resize(image, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 2])[1], 1)


@pytest.mark.parametrize("spoil", [pixelated, noisy, compressed, lambda image: 255 - image])
def test_strangers_who_share_a_fault_do_not_match(recogniser, shared, spoil):
    enrolled, probes = {}, {}
    for person, photo in enumerate(photos_in(shared / "faces/london")[:32:2]):
        with suppress(Refusal):
            face = recogniser.finder.main_face(spoil(cv2.imread(str(photo))))
            if not (quality := assess(face)).reason:
                probes[person] = recogniser.describe(face)
                if not quality.enrolment_reason and recogniser.can_enrol(probes[person]):
                    enrolled[person] = [probes[person]]
    roster = recogniser.roster(enrolled.items())
    named = [
        roster.confirm([probe], enrolled.keys() - {own}).person for own, probe in probes.items()
    ]
    assert not any(person is not None for person in named)


def test_only_a_pair_that_is_weak_or_strong_on_both_sides_must_score_more():
    rule = Lengths(to_match=1, to_enrol=2, weak=10, strong=12, slope=0.1)
    people = np.array([8, 11, 15, np.nan])
    assert rule.surcharge(np.array([9]), people) == pytest.approx([0.1, 0, 0, 0])
    assert rule.surcharge(np.array([14]), people) == pytest.approx([0, 0, 0.2, 0.2])


def test_a_visit_gets_the_mean_of_its_frames_and_a_card_the_households_threshold(
    recogniser, orl_views
):
    own, *others = [list(map(recogniser.describe, views[:4])) for views in orl_views[:3]]
    crowd = [(number, others[number % 2]) for number in range(1, 2000)]
    large, small = recogniser.roster([(0, own[:1]), *crowd]), recogniser.roster([(0, own[:1])])
    visit = large.identify(own[1:])
    assert visit.score == pytest.approx(np.mean([small.match(f).score for f in own[1:]]), abs=1e-5)
    assert large.confirm(own[1:], [0]) == small.identify(own[1:])
    assert large.confirm(own[1:], [0]).threshold < visit.threshold
    assert large.confirm(own[1:], [1, 5000]).person is None
