from dataclasses import replace

import pytest

from facelatch.core.pauses import Pauses
from tests.facelatch.door.bench import ADA, BEN, Bench

MORE = ("denied", "second_factor_needed")
TWO_FACTORS = ["face+card", "face+pin"]


@pytest.mark.parametrize(
    ("door", "own", "shown", "outcome"),
    [
        (None, None, "face", "match"),
        (None, None, "card", "card"),
        (None, None, "pin", "pin"),
        (TWO_FACTORS, None, "face", "second_factor_needed"),
        (TWO_FACTORS, None, "card", "second_factor_needed"),
        (TWO_FACTORS, None, "card card", "second_factor_needed"),
        (TWO_FACTORS, None, "face card", "face_and_card"),
        (TWO_FACTORS, None, "pin face", "face_and_pin"),
        (TWO_FACTORS, None, "card pin", "card_and_pin"),
        (["face"], None, "pin card", "card_and_pin"),
        (["face+card"], None, "face pin", "second_factor_needed"),
        (["card"], None, "face", "method_not_allowed"),
        (None, ("card",), "face", "method_not_allowed"),
        (None, ("card",), "card", "card"),
        (None, ("face+pin",), "face", "second_factor_needed"),
        (None, ("face+pin",), "face card", "second_factor_needed"),
        (None, ("face+pin",), "face pin", "face_and_pin"),
        (TWO_FACTORS, ("face",), "face", "second_factor_needed"),
        (["face+card"], ("face+pin",), "card pin", "card_and_pin"),
    ],
)
def test_the_door_and_the_person_must_both_be_satisfied(door, own, shown, outcome):
    bench = Bench(**({"entry": door} if door else {}))
    for factor in shown.split():
        assert not bench.relay.unlocked
        bench.show(factor, replace(ADA, entry=own))
    assert bench.last[1] == outcome
    assert bench.relay.unlocked == (outcome not in ("second_factor_needed", "method_not_allowed"))


def test_two_factors_must_be_one_persons_close_in_time_and_are_used_once():
    bench = Bench(entry=TWO_FACTORS)
    bench.show("face", ADA)
    assert bench.show("card", BEN) == MORE
    bench.wait(20.1)
    assert bench.show("face", BEN) == MORE
    assert bench.show("card", BEN) == ("unlocked", "face_and_card")
    assert bench.show("pin", BEN) == MORE


def test_someone_who_cannot_turn_their_head_adds_a_pin():
    bench = Bench(entry=["face"])
    assert bench.show("face", ADA, weak=True) == MORE
    assert bench.show("face", ADA, weak=True) == MORE
    assert bench.show("pin", ADA) == ("unlocked", "face_and_pin")


def test_a_recording_cannot_sit_out_challenges_for_free():
    bench = Bench()
    for _ in range(5):
        bench.show("face", ADA, weak=True)
    assert bench.show("face", ADA) == ("denied", "face_paused")


def test_without_liveness_identity_alone_decides_but_bars_still_hold():
    bench = Bench(identity_alone=True, entry=TWO_FACTORS)
    assert bench.show("face", ADA, weak=True) == ("unlocked", "match")
    assert bench.show("face", replace(ADA, suspended=True)) == ("denied", "suspended")
    assert bench.show("card", ADA) == MORE


@pytest.mark.parametrize("allowed", [False, True])
def test_a_broken_camera_lowers_the_bar_only_if_the_owner_chose_that(allowed):
    bench = Bench(entry=TWO_FACTORS, one_factor_without_camera=allowed)
    assert bench.show("card", ADA) == MORE
    bench.machine.entry.camera_broken = True
    assert bench.show("card", ADA) == (("unlocked", "card") if allowed else MORE)


@pytest.mark.parametrize("age", [2.1, -0.1, float("nan")])
def test_old_or_future_evidence_opens_nothing(age):
    assert Bench().show("card", ADA, age=age) == ("denied", "stale")


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_five_failures_start_a_pause_that_grows_to_fifteen_minutes(factor):
    bench = Bench()
    pauses = []
    for _ in range(11):
        bench.show(factor)
        pauses.append(bench.pause(factor))
        if pauses[-1]:
            assert bench.show(factor, ADA) == bench.show(factor) == ("denied", f"{factor}_paused")
            assert bench.events[-2].person is None
        bench.wait(pauses[-1])
    assert pauses == [0, 0, 0, 0, 60, 120, 240, 480, 900, 900, 900]
    assert bench.show(factor, ADA)[0] == "unlocked"


@pytest.mark.parametrize("factor", ["card", "pin"])
def test_a_card_or_pin_works_in_a_face_pause_and_ends_it(factor):
    bench = Bench()
    for _ in range(5):
        bench.show("face")
    assert bench.show(factor, BEN) == ("unlocked", factor)
    assert bench.show("face", ADA) == ("unlocked", "match")


def test_failures_are_forgotten_after_a_day():
    bench = Bench()
    for _ in range(20):
        bench.show("face")
        bench.wait(86_401)
    bench.show("face")
    assert bench.pause("face") == 0


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_a_strangers_failures_do_not_stop_someone_who_starts_with_their_card(factor):
    bench = Bench(entry=TWO_FACTORS)
    for _ in range(5):
        bench.show(factor)
    bench.show("card", ADA)
    assert bench.show(factor, BEN) == ("denied", f"{factor}_paused")
    assert bench.show(factor, ADA)[0] == "unlocked"


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_a_stolen_card_buys_no_more_than_five_guesses(factor):
    bench = Bench(entry=TWO_FACTORS)
    for _ in range(5):
        bench.show("card", ADA)
        bench.show(factor)
    bench.show("card", ADA)
    assert bench.show(factor, ADA) == ("denied", f"{factor}_paused")


def test_a_members_pin_gives_a_guesser_back_only_one_try():
    bench = Bench()
    for _ in range(4):
        bench.show("pin")
    bench.show("pin", ADA)
    bench.show("pin")
    assert bench.pause("pin") == 0
    bench.show("pin")
    assert bench.pause("pin") == 60


@pytest.mark.parametrize(("downtime", "left"), [(20, 30), (3600, 0), (-86_400, 60)])
def test_a_pause_outlasts_a_reboot_whatever_the_clock_says(downtime, left):
    before, after = Pauses(), Pauses()
    for _ in range(5):
        before.fail("face", 5000)
    after.restore(before.saved(5010, wall=1e9), now=3, wall=1e9 + downtime)
    assert after.left("face", 3) == left


def test_wrong_pins_after_her_photo_do_not_block_her_card_and_pin():
    bench = Bench(entry=TWO_FACTORS)
    bench.show("face", ADA, weak=True)
    for _ in range(5):
        bench.show("pin")
    bench.wait(21)
    bench.show("card", ADA)
    assert bench.show("pin", ADA) == ("unlocked", "card_and_pin")


def test_a_companion_does_not_undo_the_first_factor():
    bench = Bench(entry=TWO_FACTORS)
    bench.show("card", ADA)
    bench.show("face", BEN)
    assert bench.show("pin", ADA) == ("unlocked", "card_and_pin")
    assert bench.show("card", BEN) == ("unlocked", "face_and_card")


@pytest.mark.parametrize(
    ("seen", "later", "opens"), [(ADA, 5, True), (ADA, 21, False), (BEN, 5, False)]
)
def test_her_card_redeems_a_face_that_met_a_pause(seen, later, opens):
    bench = Bench(entry=TWO_FACTORS)
    for _ in range(5):
        bench.show("face")
    assert bench.show("face", seen) == ("denied", "face_paused")
    bench.wait(later)
    assert bench.show("card", ADA) == (("unlocked", "face_and_card") if opens else MORE)


def test_showing_faces_before_a_stolen_card_buys_no_more_guesses():
    bench = Bench(entry=TWO_FACTORS)
    for _ in range(9):
        bench.wait(bench.pause("face"))
        bench.show("face")
    for _ in range(5):
        bench.show("face")
        bench.show("card", ADA)
        bench.wait(21)
    bench.show("face", ADA)
    assert bench.show("card", ADA) == MORE


def test_entering_any_way_forgets_her_missed_faces():
    bench = Bench(entry=TWO_FACTORS)
    for _ in range(6):
        bench.show("card", ADA)
        bench.show("face")
        bench.show("pin", ADA)
    for _ in range(5):
        bench.show("face")
    bench.show("card", ADA)
    assert bench.show("face", ADA) == ("unlocked", "face_and_card")
