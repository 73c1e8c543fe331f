import math

import pytest

from facelatch.core.events import Event
from facelatch.hardware.signals import Signals
from facelatch.reasons import Reason


def after(*events):
    signals = Signals()
    for name, reason in events:
        signals.show(Event(name, None, Reason(reason), 0.0), 100.0)
    return signals


def flashes(signals, output):
    """How often it comes on, for a loop that wakes only when told to."""
    count, was_on, now = 0, False, 100.0
    while now < math.inf:
        on = output in signals.lit(now)
        count, was_on, now = count + (on and not was_on), on, signals.next_change(now)
    assert not was_on
    return count


@pytest.mark.parametrize(
    ("prompt", "left", "right", "beeps"),
    [
        ("turn_left", 1, 0, 1),
        ("turn_right", 0, 1, 2),
        ("look_at_camera", 1, 1, 0),
        ("too_dark", 15, 15, 0),
        ("prompt_ended", 0, 0, 0),
    ],
)
def test_each_prompt_replaces_the_last_and_can_be_told_apart(prompt, left, right, beeps):
    signals = after(("prompt", "turn_left"), ("prompt", prompt))
    counts = [flashes(signals, output) for output in ("led_left", "led_right", "buzzer")]
    assert counts == [left, right, beeps]


def test_green_is_lit_exactly_while_unlocked():
    assert after(("unlocked", "card"), ("denied", "no_match")).lit(125) == {"led_green"}
    assert "led_green" not in after(("unlocked", "card"), ("locked", "time_up")).lit(100)


def test_a_refusal_does_not_show_its_reason():
    for reason in ("no_match", "not_live", "wrong_pin", "suspended"):
        assert flashes(after(("denied", reason)), "led_red") == 4


def test_the_siren_sounds_for_the_door_and_the_box_until_both_are_shut():
    both = [("alarm", "tamper"), ("alarm", "forced_open"), ("alarm_cleared", "tamper")]
    assert flashes(after(*both), "buzzer") == 90
    assert flashes(after(*both, ("alarm_cleared", "forced_open")), "buzzer") == 0
    assert flashes(after(("alarm", "camera_fault")), "buzzer") == 0
