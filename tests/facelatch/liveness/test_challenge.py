import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facelatch.liveness.challenge import PROMPTS, Challenge, Move, Side, plans
from facelatch.reasons import Reason

ANSWER = 1.4
SIDES = {prompt: side for side, prompt in PROMPTS.items()}
LEFT_AND_BACK = (Move(0, Side.LEFT), Move(0, Side.AHEAD))
LEFT_AND_STAY = (Move(0, Side.LEFT), Move(0, Side.LEFT))
BOTH_SIDES = (Move(0, Side.LEFT), Move(0, Side.RIGHT), Move(0, Side.AHEAD))


def follow(plan, reaction=0.6, speed=4.0, reach=1.4, rate=15, answer=ANSWER):
    """A head that does as prompted. Returns the challenge, and the looks that it was given."""
    challenge, turn, asked, looks = Challenge(plan, answer, 0), 0.0, [(-math.inf, 0)], []
    for now in np.arange(0, 40, 1 / rate):
        aim = reach * [side for time, side in asked if now - time >= reaction][-1]
        turn += np.clip(aim - turn, -speed / rate, speed / rate)
        looks.append((turn, now))
        challenge.observe(turn, now)
        asked.append((now, SIDES[challenge.prompt]))
        if challenge.passed or challenge.failure:
            break
    return challenge, looks


def replay(plan, looks, answer=ANSWER):
    challenge = Challenge(plan, answer, 0)
    for turn, now in looks:
        challenge.observe(turn, now)
    return challenge


def path(*points):
    """Looks along straight lines through (time, turn) points."""
    times = np.arange(0, 12, 1 / 15)
    return list(zip(np.interp(times, *zip(*points, strict=True)), times, strict=True))


def test_there_are_enough_plans_for_a_guess_to_fit_under_one_time_in_twenty():
    assert [len(set(plans(steps))) for steps in (4, 5, 6, 7)] == [22, 70, 214, 646]
    assert all(plan[0].to for plan in plans(7))


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("reaction", [0.3, 1.0])
def test_someone_who_follows_the_prompts_passes_every_plan(reaction, rate):
    assert all(follow(plan, reaction, rate=rate)[0].passed for plan in plans(4))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    plan=st.sampled_from(plans(5)),
    reaction=st.floats(0.1, 1.4),
    speed=st.floats(0.7, 12),
    reach=st.floats(1.01, 2),
    answer=st.floats(1.2, 4),
)
def test_a_recording_of_one_answer_fits_no_other_plan(plan, reaction, speed, reach, answer):
    _, looks = follow(plan, reaction, speed, reach, answer=answer)
    looks += [(looks[-1][0], looks[-1][1] + step / 15) for step in range(1, 60)]
    assert sum(replay(other, looks, answer).passed for other in plans(5)) <= 1


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.1, 1.2), st.sampled_from([-1.3, 0, 0.5, 1.3])), min_size=2))
def test_no_movement_at_all_fits_two_plans(stops):
    times = np.cumsum([seconds for seconds, _ in stops])
    looks = path((0, 0), (0.3, 0), *zip(times + 0.3, (turn for _, turn in stops), strict=True))
    assert sum(replay(plan, looks).passed for plan in plans(4)) <= 1


@pytest.mark.parametrize(
    ("plan", "points", "failure"),
    [
        (LEFT_AND_BACK, [(0.5, 0), (0.8, 1.3), (1.3, 1.3), (1.6, 0)], None),
        (LEFT_AND_BACK, [(0, 0), (0.3, 1.3), (1.3, 1.3), (1.6, 0)], Reason.CHALLENGE_EARLY),
        (
            ((Move(1, Side.LEFT), Move(0, Side.AHEAD))),
            [(0.5, 0), (0.8, 1.3)],
            Reason.CHALLENGE_EARLY,
        ),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, 1.1), (1.0, 0)], Reason.CHALLENGE_EARLY),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, -1.3)], Reason.CHALLENGE_WRONG),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, 1.3), (1.3, 1.3), (1.9, -1.3)], Reason.CHALLENGE_WRONG),
        (BOTH_SIDES, [(0.5, 0), (0.8, 1.3), (1.3, 1.3), (1.6, 0)], Reason.CHALLENGE_WRONG),
        (LEFT_AND_BACK, [(0, 0)], Reason.CHALLENGE_TIMEOUT),
        (LEFT_AND_BACK, [(1.5, 0), (1.8, 1.3)], Reason.CHALLENGE_TIMEOUT),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, 0.95), (1.3, 0.95), (1.6, 0)], Reason.CHALLENGE_TIMEOUT),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, 1.3)], Reason.CHALLENGE_TIMEOUT),
        (LEFT_AND_STAY, [(0.5, 0), (0.8, 1.3)], None),
        (LEFT_AND_STAY, [(0.5, 0), (0.8, 1.3), (1.7, 1.3), (2, 0)], Reason.CHALLENGE_EARLY),
        (LEFT_AND_BACK, [(0.5, 0), (0.8, math.nan)], Reason.FACE_CHANGED),
    ],
)
def test_each_kind_of_bad_answer_fails_for_its_reason(plan, points, failure):
    challenge = replay(plan, path(*points))
    assert (challenge.failure, challenge.passed) == (failure, failure is None)


def test_a_prompt_is_not_shown_before_its_time():
    challenge = Challenge((Move(2, Side.RIGHT), Move(0, Side.AHEAD)), ANSWER, 0)
    challenge.observe(0, 2.1)
    assert challenge.prompt is Reason.LOOK_AT_CAMERA
    challenge.observe(0, 2.25)
    assert challenge.prompt is Reason.TURN_RIGHT
