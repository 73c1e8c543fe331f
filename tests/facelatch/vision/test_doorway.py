"""Visits with liveness off."""

import cv2
import numpy as np
import pytest

from facelatch.reasons import Reason
from facelatch_tools.simulation.actors import Recording, shifted, slides


def outcomes(cast, actor, seconds):
    verdicts = cast.stage(liveness=False).play(actor, seconds, verdicts=99).verdicts
    assert [v.sequence for v in verdicts] == sorted({v.sequence for v in verdicts})
    return [(verdict.reason, verdict.person, verdict.failed) for verdict in verdicts]


def test_a_member_is_proposed_within_half_a_second_and_only_once(classic):
    performance = classic.stage(liveness=False).play(slides([classic.member.image], 1), 8, 99)
    [verdict] = performance.verdicts
    assert (verdict.person, verdict.challenge_passed, verdict.roster_supported) == (1, False, False)
    assert verdict.captured <= 0.5
    assert performance.prompts == []


def test_a_stranger_who_stays_gets_one_refusal_and_no_more_tries_than_calibrated(
    classic, monkeypatch
):
    tries, match = [], classic.roster.identify
    monkeypatch.setattr(classic.roster, "identify", lambda t: tries.append(t) or match(t))
    assert outcomes(classic, slides([classic.stranger.image], 1), 8) == [
        (Reason.NO_MATCH, None, True)
    ]
    assert len(tries) == classic.recogniser.calibration.tries_per_visit


def test_a_cut_to_another_face_is_a_new_visit(classic):
    faces = [classic.member, classic.stranger, classic.member, classic.other_member]
    seen = outcomes(classic, slides([face.image for face in faces], 1.2), 4.8)
    assert [person for _, person, _ in seen] == [1, None, 1, 2]


@pytest.mark.parametrize(("away", "unlocks"), [(0.4, 1), (1.5, 2)])
def test_only_a_real_absence_makes_a_second_visit(classic, away, unlocks):
    actor = Recording(lambda now: classic.empty if 1 < now < 1 + away else classic.member.image)
    assert outcomes(classic, actor, 3.5) == [(Reason.MATCH, 1, False)] * unlocks


def test_a_member_whose_track_breaks_is_not_let_in_twice(classic):
    actor = slides([shifted(classic.member.image, x, 0) for x in (-170, 170)], 1)
    assert outcomes(classic, actor, 4) == [(Reason.MATCH, 1, False)]


@pytest.mark.parametrize("who", ["member", "stranger"])
def test_passers_by_get_no_verdict(classic, who):
    picture = getattr(classic, who).image
    assert outcomes(classic, Recording(lambda t: shifted(picture, 250 * t - 400, 0)), 3.2) == []


def test_a_member_beside_a_stranger_gets_a_turn(classic):
    halves = [
        shifted(f.image, 160 - f.box.centre[0], 0)[:, :320]
        for f in (classic.stranger, classic.member)
    ]
    seen = outcomes(classic, slides([np.hstack(halves)], 1), 5)
    assert sorted(reason for reason, _, _ in seen) == [Reason.MATCH, Reason.NO_MATCH]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda picture: picture // 8, Reason.TOO_DARK),
        (lambda picture: cv2.GaussianBlur(picture, (0, 0), 4), Reason.BLURRED),
    ],
)
def test_a_poor_face_gets_a_hint_and_then_a_refusal_that_is_no_failure(classic, spoil, reason):
    actor = slides([spoil(classic.member.image)], 1)
    performance = classic.stage(liveness=False).play(actor, 7, 99)
    assert [prompt for _, prompt in performance.prompts] == [reason, Reason.PROMPT_ENDED]
    assert [(v.reason, v.failed) for v in performance.verdicts] == [(reason, False)]


def test_an_empty_doorway_hardly_runs_the_detector_yet_a_face_is_noticed_at_once(
    classic, monkeypatch
):
    finder, looks, now = classic.recogniser.finder, [], [0.0]
    detect = finder.detect
    monkeypatch.setattr(finder, "detect", lambda *a, **k: looks.append(now[0]) or detect(*a, **k))

    def picture(time):
        now[0] = time
        light = 1 + 0.3 * np.sin(time)
        return (
            classic.member.image if time > 9.71 else cv2.convertScaleAbs(classic.empty, alpha=light)
        )

    [verdict] = classic.stage(liveness=False).play(Recording(picture)).verdicts
    assert sum(time < 9.71 for time in looks) <= 16
    assert min(time for time in looks if time > 9.71) < 9.91
    assert verdict.person == 1


def test_a_poster_that_is_hidden_and_shown_again_fails_only_once(classic):
    poster = Recording(lambda now: classic.stranger.image if now % 8 < 6.5 else classic.empty)
    assert outcomes(classic, poster, 18) == [(Reason.NO_MATCH, None, True)]


def test_a_member_behind_three_nearer_faces_gets_a_turn(classic):
    def tile(face, zoom):
        middle = shifted(face.image, *((320, 240) - face.box.centre))
        matrix = np.array([[zoom, 0, 160 - 320 * zoom], [0, zoom, 120 - 240 * zoom]])
        return cv2.warpAffine(middle, matrix, (320, 240), borderMode=cv2.BORDER_REPLICATE)

    near, far = tile(classic.stranger, 0.8), tile(classic.member, 0.6)
    crowd = np.vstack([np.hstack([near, near]), np.hstack([near, far])])
    assert [person for _, person, _ in outcomes(classic, slides([crowd], 1), 7)].count(1) == 1


def test_someone_just_enrolled_need_not_leave_first(classic):
    recogniser = classic.recogniser
    roster = recogniser.roster([(3, [recogniser.describe(classic.stranger)])])
    performance = classic.stage(liveness=False).play(
        slides([classic.stranger.image], 1),
        seconds=3,
        verdicts=9,
        before_frame=lambda doorway, now: now > 2 and doorway.use_roster(roster),
    )
    assert [verdict.person for verdict in performance.verdicts] == [None, 3]


@pytest.mark.parametrize(("settles", "judged"), [(0.8, 0.8), (99, 1.5)])
def test_a_face_waits_for_the_exposure_to_settle_but_not_for_ever(classic, settles, judged):
    performance = classic.stage(liveness=False).play(
        slides([classic.member.image], 1),
        before_frame=lambda doorway, now: setattr(doorway, "exposure_settling", now < settles),
    )
    assert judged <= performance.verdicts[0].captured < judged + 0.15
