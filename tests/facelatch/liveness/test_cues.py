import math

import pytest

from facelatch.liveness.cues import Cue, first_refusal
from facelatch.liveness.one_camera import PASSIVE_CUES, TURN_CUES, ChallengeRecord
from facelatch.reasons import Reason


@pytest.mark.parametrize(
    ("score", "refusal"),
    [(0.5, None), (0.49, Reason.NOT_LIVE), (None, Reason.NOT_LIVE), (math.nan, Reason.NOT_LIVE)],
)
def test_a_cue_passes_only_with_a_score_that_reaches_its_bar(score, refusal):
    assert first_refusal([Cue(lambda _: 1, 0), Cue(lambda seen: seen, 0.5)], score) is refusal


@pytest.mark.parametrize("cue", [*PASSIVE_CUES, *TURN_CUES])
def test_a_visit_that_showed_nothing_passes_no_cue(cue):
    assert first_refusal([cue], ChallengeRecord()) is not None
