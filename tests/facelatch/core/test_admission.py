from dataclasses import replace
from itertools import permutations

import pytest

from facelatch.core.pauses import Pauses
from tests.facelatch.core.rig import ADA, BEN, EXCUSED, Rig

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
        (["card", "face+card"], None, "face card", "face_and_card"),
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
    rig = Rig(**({"entry": door} if door else {}))
    for factor in shown.split():
        assert not rig.relay.unlocked
        rig.show(factor, replace(ADA, entry=own))
    assert rig.last[1] == outcome
    assert rig.relay.unlocked == (outcome not in ("second_factor_needed", "method_not_allowed"))


def test_two_factors_must_be_one_persons_close_in_time_and_are_used_once():
    rig = Rig(entry=TWO_FACTORS)
    rig.show("face", ADA)
    assert rig.show("card", BEN) == MORE
    rig.wait(20.1)
    assert rig.show("face", BEN) == MORE
    assert rig.show("card", BEN) == ("unlocked", "face_and_card")
    assert rig.show("pin", BEN) == MORE


@pytest.mark.parametrize("other", ["card", "pin"])
@pytest.mark.parametrize("face_first", [False, True])
def test_a_photo_with_its_owners_card_or_pin_opens_only_for_someone_excused(other, face_first):
    for member in (ADA, EXCUSED):
        rig = Rig(entry=TWO_FACTORS)
        for factor in ["face", other] if face_first else [other, "face"]:
            assert not rig.relay.unlocked
            rig.show(factor, member, live=factor != "face")
        assert rig.relay.unlocked == member.skip_challenge


def test_not_turning_is_called_that_and_never_opens_alone():
    assert Rig().show("face", ADA, live=False) == ("denied", "challenge_timeout")
    assert Rig().show("face", EXCUSED, live=False) == ("denied", "not_turned")


def test_a_face_that_is_not_enough_alone_takes_any_second_factor():
    rig = Rig(entry=["face"])
    assert rig.show("face", ADA, enough_alone=False) == MORE
    assert rig.show("face", ADA, enough_alone=False) == MORE
    assert rig.show("pin", ADA) == ("unlocked", "face_and_pin")


@pytest.mark.parametrize("member", [ADA, EXCUSED])
def test_a_recording_cannot_sit_out_challenges_for_free_and_pauses_nobody_else(member):
    rig = Rig()
    for _ in range(5):
        rig.show("face", member, live=False)
    assert rig.show("face", member) == ("denied", "face_paused")
    assert rig.machine.pauses == {"face of 1": 60}
    assert rig.show("face", BEN) == ("unlocked", "match")
    rig.show("card", member)
    assert rig.machine.pauses == {}


def test_a_recording_cannot_sit_out_challenges_behind_a_stolen_card():
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("card", ADA)
        rig.show("face", ADA, live=False)
    assert rig.show("face", ADA) == ("denied", "face_paused")


@pytest.mark.parametrize(("first", "second"), [("card", "face"), ("pin", "face"), ("face", "card")])
def test_any_change_to_a_person_voids_the_factor_that_they_showed_before_it(first, second):
    rig = Rig(entry=TWO_FACTORS)
    rig.show(first, ADA)
    assert rig.show(second, replace(ADA, name="Ada, after a revocation")) == MORE


@pytest.mark.parametrize("order", [("pin", "card"), ("card", "pin")])
def test_card_with_pin_works_in_either_order_in_a_strangers_pause(order):
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("pin")
    rig.wait(21)
    assert [rig.show(factor, ADA) for factor in order][-1] == ("unlocked", "card_and_pin")


def test_typing_pins_before_a_stolen_card_buys_no_more_guesses():
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(9):
        rig.wait(rig.pause("pin"))
        rig.show("pin")
    for _ in range(5):
        rig.show("pin", BEN)
        rig.show("card", ADA)
        rig.wait(21)
    rig.show("pin", ADA)
    assert rig.show("card", ADA) == MORE


def test_a_paused_factor_is_tried_once_and_only_the_latest():
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("pin")
    rig.show("card", BEN)
    rig.show("card", BEN)
    assert rig.machine.saved()["pauses"].keys() == {"pin"}
    rig.show("pin", ADA)
    rig.show("pin")
    assert rig.show("card", ADA) == MORE
    rig.show("card", ADA)
    assert rig.machine.saved()["pauses"]["pin after card of 1"][0] == 1


@pytest.mark.parametrize("pair", list(permutations(["face", "card", "pin"], 2)))
def test_a_stranger_who_pauses_every_factor_still_stops_no_pair(pair):
    rig = Rig(entry=TWO_FACTORS)
    for factor in ["face", "card", "pin"] * 5:
        rig.show(factor, counts=True)
    assert rig.show(pair[0], ADA) == ("denied", f"{pair[0]}_paused")
    assert (rig.events[-1].person, rig.machine.awaiting_face) == (None, set())
    assert rig.show(pair[1], ADA)[0] == "unlocked"


@pytest.mark.parametrize(("member", "opens"), [(ADA, False), (EXCUSED, True)])
def test_a_pause_does_not_make_a_photo_count(member, opens):
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("face")
    rig.show("face", member, live=False)
    rig.show("card", member)
    assert rig.relay.unlocked == opens


@pytest.mark.parametrize("order", [1, -1])
def test_with_both_paused_a_known_pin_buys_five_guesses_at_its_card(order):
    rig = Rig(entry=TWO_FACTORS)
    for factor in ["card", "pin"] * 5:
        rig.show(factor, counts=True)
    for card_holder in [None] * 5 + [ADA]:
        for factor, holder in [("pin", ADA), ("card", card_holder)][::order]:
            rig.show(factor, holder, counts=holder is None or factor == "pin")
        rig.machine.forget_claims()
    assert rig.machine.pauses["card after pin of 1"] == 60
    assert not rig.relay.unlocked


@pytest.mark.parametrize("entry", [["face"], ["face", "card+pin"]])
def test_a_broken_camera_waives_only_a_face_that_is_half_of_a_pair(entry):
    rig = Rig(entry=entry, one_factor_without_camera=True)
    rig.machine.set_camera_broken(True)
    assert rig.show("card", ADA) == rig.show("pin", BEN) == MORE


def test_a_stuck_card_or_pin_takes_back_no_failures():
    rig = Rig()
    for _ in range(10):
        rig.show("pin", ADA)
        rig.show("pin")
    assert rig.pause("pin") == 60


def test_the_owner_can_end_every_pause():
    rig = Rig()
    for factor in ["face", "pin"] * 5:
        rig.show(factor)
    assert rig.machine.pauses == {"face": 60, "pin": 60}
    rig.machine.end_pauses("admin")
    assert (rig.last, rig.events[-1].actor) == (("pauses_ended", "remote"), "admin")
    assert rig.show("pin") == ("denied", "wrong_pin")
    assert rig.show("pin", ADA) == ("unlocked", "pin")


def test_guessed_card_numbers_pause_only_their_own_facility():
    rig = Rig()
    for _ in range(5):
        rig.show("card", facility="0", counts=True)
    assert rig.machine.pauses == {"card 0": 60}
    assert rig.show("card", ADA, facility="0") == ("denied", "card_paused")
    assert rig.show("card", BEN, facility="12") == ("unlocked", "card")


def test_one_pass_can_be_let_in_by_its_pin_alone():
    rig = Rig(entry=TWO_FACTORS)
    courier = replace(BEN, pin_alone=True)
    assert rig.show("card", courier) == rig.show("pin", ADA) == MORE
    rig.wait(21)
    assert rig.show("pin", courier) == ("unlocked", "pin")


def test_vision_is_told_whose_card_or_pin_waits():
    rig = Rig(entry=TWO_FACTORS)
    rig.show("card", ADA)
    rig.show("face", BEN)
    rig.wait(20)
    assert rig.machine.awaiting_face == {ADA.id}
    rig.wait(0.1)
    assert rig.machine.awaiting_face == set()


def test_a_visit_or_a_matched_frame_is_used_once():
    rig = Rig()
    rig.wait(10)
    assert rig.show("face", ADA, age=1, visit=(1, 2)) == ("unlocked", "match")
    for visit, age in [((1, 2), 0), ((1, 1), 0), ((1, 2), 0), ((1, 3), 1), ((1, 4), 1.5)]:
        assert rig.show("face", ADA, age, visit=visit) == ("denied", "stale")
    for visit, age in [((1, 5), 1.2), ((1, 6), -5), ((1, 6), 0)]:
        assert rig.show("face", ADA, age, visit=visit) == ("denied", "stale")
    assert rig.show("face", None, 1, visit=(1, 7)) == ("denied", "no_match")
    assert rig.show("face", ADA, 0.5, visit=(2, 1)) == ("unlocked", "match")


def test_without_liveness_identity_alone_decides_but_bars_still_hold():
    rig = Rig(identity_alone=True, entry=TWO_FACTORS)
    assert rig.show("face", ADA, live=False) == ("unlocked", "match")
    assert rig.show("face", replace(ADA, suspended=True)) == ("denied", "suspended")
    assert rig.show("card", ADA) == MORE


@pytest.mark.parametrize("allowed", [False, True])
def test_a_broken_camera_lowers_the_bar_only_if_the_owner_chose_that(allowed):
    rig = Rig(entry=TWO_FACTORS, one_factor_without_camera=allowed)
    assert rig.show("card", ADA) == MORE
    rig.machine.set_camera_broken(True)
    assert rig.show("card", ADA) == (("unlocked", "card") if allowed else MORE)


@pytest.mark.parametrize("age", [2.1, -0.1, float("nan")])
def test_old_or_future_evidence_opens_nothing(age):
    assert Rig().show("card", ADA, age=age) == ("denied", "stale")


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_five_failures_start_a_pause_that_grows_to_fifteen_minutes(factor):
    rig = Rig()
    pauses = []
    for _ in range(11):
        rig.show(factor)
        pauses.append(rig.pause(factor))
        if pauses[-1]:
            assert rig.show(factor, ADA) == rig.show(factor) == ("denied", f"{factor}_paused")
            assert rig.events[-2].person is None
        rig.wait(pauses[-1])
    assert pauses == [0, 0, 0, 0, 60, 120, 240, 480, 900, 900, 900]
    assert rig.show(factor, ADA)[0] == "unlocked"


@pytest.mark.parametrize("factor", ["card", "pin"])
def test_a_card_or_pin_works_in_a_face_pause_and_ends_it(factor):
    rig = Rig()
    for _ in range(5):
        rig.show("face")
    assert rig.show(factor, BEN) == ("unlocked", factor)
    assert rig.show("face", ADA) == ("unlocked", "match")


def test_failures_are_forgotten_after_a_day():
    rig = Rig()
    for _ in range(20):
        rig.show("face")
        rig.wait(86_401)
    rig.show("face")
    assert rig.pause("face") == 0


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_a_strangers_failures_do_not_stop_someone_who_starts_with_their_card(factor):
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show(factor)
    rig.show("card", ADA)
    assert rig.show(factor, BEN) == ("denied", f"{factor}_paused")
    assert rig.show(factor, ADA)[0] == "unlocked"


@pytest.mark.parametrize("factor", ["face", "pin"])
def test_a_stolen_card_buys_no_more_than_five_guesses(factor):
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("card", ADA)
        rig.show(factor)
    rig.show("card", ADA)
    assert rig.show(factor, ADA) == ("denied", f"{factor}_paused")


def test_a_members_pin_gives_a_guesser_back_only_one_try():
    rig = Rig()
    for _ in range(4):
        rig.show("pin")
    rig.show("pin", ADA)
    rig.show("pin")
    assert rig.pause("pin") == 0
    rig.show("pin")
    assert rig.pause("pin") == 60


@pytest.mark.parametrize(("downtime", "left"), [(20, 30), (3600, 0), (-86_400, 60)])
def test_a_pause_outlasts_a_reboot_whatever_the_clock_says(downtime, left):
    before, after = Pauses(), Pauses()
    for _ in range(5):
        before.fail("face", 5000)
    after.restore(before.saved(5010, wall=1e9), now=3, wall=1e9 + downtime)
    assert after.left("face", 3) == left


def test_wrong_pins_after_her_photo_do_not_block_her_card_and_pin():
    rig = Rig(entry=TWO_FACTORS)
    rig.show("face", ADA)
    for _ in range(5):
        rig.show("pin")
    rig.wait(21)
    rig.show("card", ADA)
    assert rig.show("pin", ADA) == ("unlocked", "card_and_pin")


def test_a_companion_does_not_undo_the_first_factor():
    rig = Rig(entry=TWO_FACTORS)
    rig.show("card", ADA)
    rig.show("face", BEN)
    assert rig.show("pin", ADA) == ("unlocked", "card_and_pin")
    assert rig.show("card", BEN) == ("unlocked", "face_and_card")


@pytest.mark.parametrize(
    ("seen", "later", "opens"), [(ADA, 5, True), (ADA, 21, False), (BEN, 5, False)]
)
def test_her_card_redeems_a_face_that_met_a_pause(seen, later, opens):
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(5):
        rig.show("face")
    assert rig.show("face", seen) == ("denied", "face_paused")
    rig.wait(later)
    assert rig.show("card", ADA) == (("unlocked", "face_and_card") if opens else MORE)


def test_showing_faces_before_a_stolen_card_buys_no_more_guesses():
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(9):
        rig.wait(rig.pause("face"))
        rig.show("face")
    for _ in range(5):
        rig.show("face")
        rig.show("card", ADA)
        rig.wait(21)
    rig.show("face", ADA)
    assert rig.show("card", ADA) == MORE


def test_entering_any_way_forgets_her_missed_faces():
    rig = Rig(entry=TWO_FACTORS)
    for _ in range(6):
        rig.wait(10)
        rig.show("card", ADA)
        rig.show("face")
        rig.show("pin", ADA)
    for _ in range(5):
        rig.show("face")
    rig.show("card", ADA)
    assert rig.show("face", ADA) == ("unlocked", "face_and_card")
