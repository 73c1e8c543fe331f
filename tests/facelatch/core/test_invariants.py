"""Whatever happens, in whatever order, the rules of the door hold."""

import random
from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from facelatch.reasons import Reason
from facelatch.store.person import WAYS
from tests.facelatch.core.rig import ADA, BEN, MONDAY_NOON, Rig

GUEST = replace(ADA, id=3, name="Guest", valid_until=MONDAY_NOON + 100)
CAREFUL = replace(ADA, id=4, name="Careful", entry=("face+pin",))
SUSPENDED = replace(ADA, id=5, name="Suspended", suspended=True)
EXCUSED = replace(ADA, id=6, name="Excused", skip_challenge=True)
FACTORS = st.sampled_from(["face", "card", "pin"])
ENTRIES = st.lists(st.sampled_from(WAYS), min_size=1, max_size=3)


def satisfies(shown, ways):
    return any(set(way.split("+")) <= shown for way in [*ways, "card+pin"])


class Doorway(RuleBasedStateMachine):
    @initialize(magnet=st.booleans(), entry=ENTRIES, lockdown=st.booleans())
    def install(self, magnet, entry, lockdown):
        self.rig = Rig((lockdown, {}), magnet=magnet, entry=entry, continuous_duty=True)
        self.machine = self.rig.machine
        self.lockdown = lockdown
        self.visits = 0
        self.open_until = 0.0
        self.unspent = []

    def expect_open(self, seconds=None):
        until = self.rig.clock.now() + (seconds or self.machine.rules.unlock_seconds)
        self.open_until = max(self.open_until, until)

    @rule(seed=st.integers(0, 2**16), count=st.integers(1, 20))
    def present(self, seed, count):
        """In a run, since the faults worth finding lie between one factor and the next."""
        pick = random.Random(seed).choice
        for _ in range(count):
            factor, weak = pick(["face", "card", "pin"]), pick([False, True])
            person = pick([ADA, ADA, BEN, GUEST, CAREFUL, CAREFUL, EXCUSED, SUSPENDED, None])
            self.present_one(
                factor, person, pick([0, 0, 0, 1.9, 2.5, -1]), weak and factor == "face"
            )

    def present_one(self, factor, person, age, weak):
        clock = self.rig.clock
        paused = self.rig.pause(factor) > 0
        before = len(self.rig.events)
        self.rig.show(factor, person, age, live=not weak)
        told = self.rig.events[before:]
        outcome = told[-1].event if told else None
        assert all(event.person in (None, person and person.name) for event in told)
        if person and 0 <= age <= 2 and (person == EXCUSED or not weak):
            self.unspent.append((clock.now() - age, person, factor))
        if outcome != "unlocked":
            return
        shown = {f for when, who, f in self.unspent if who == person and clock.now() - when <= 20}
        assert person not in (None, SUSPENDED)
        assert 0 <= age <= 2
        assert not self.lockdown
        assert not self.machine.held_shut_left
        assert not self.machine.rules.dry_run
        assert person != GUEST or (clock.is_set and clock.wall() < GUEST.valid_until)
        assert satisfies(shown, self.machine.rules.entry)
        assert satisfies(shown, person.entry or WAYS)
        assert len(shown) > 1 or not (weak or paused)
        self.unspent = [each for each in self.unspent if each[1] != person]
        self.expect_open()

    @rule(factor=FACTORS, times=st.integers(1, 6))
    def guess(self, factor, times):
        for _ in range(times):
            assert self.rig.show(factor)[0] == "denied"

    @rule()
    def a_resident_with_a_card_and_pin_is_never_shut_out_by_the_camera(self):
        guessed_with_his_card = self.rig.pause(f"pin after card of {BEN.id}")
        if self.lockdown or guessed_with_his_card or self.rig.relay.refuses_to_open:
            return
        self.rig.wait(63)  # Long enough for his card not to be taken for a stuck one.
        before = len(self.rig.events)
        for factor in ("card", "pin"):
            self.present_one(factor, BEN, 0, False)
        assert {"unlocked", "would_unlock"} & {event.event for event in self.rig.events[before:]}

    @rule(seconds=st.sampled_from([0.1, 1, 3.9, 4, 21, 61, 901]))
    def wait(self, seconds):
        self.rig.wait(seconds)

    @rule(step=st.sampled_from([-1e6, 0, 1e6]), is_set=st.booleans())
    def step_clock(self, step, is_set):
        self.rig.clock.step, self.rig.clock.is_set = step, is_set

    @rule()
    def press_exit(self):
        self.machine.press_exit()
        if not self.rig.relay.refuses_to_open:
            assert self.rig.relay.unlocked
            self.expect_open()

    @rule(back=st.integers(0, 3), same_frame=st.booleans())
    def replay_a_visit(self, back, same_frame):
        self.visits += 4
        self.rig.wait(0.1)
        if self.rig.show("face", BEN, visit=(1, self.visits))[0] == "unlocked":
            self.unspent = [each for each in self.unspent if each[1] != BEN]
            self.expect_open()
        else:
            self.unspent.append((self.rig.clock.now(), BEN, "face"))
        self.rig.wait(0 if same_frame else 0.1)
        visit = 1, self.visits + 1 if same_frame else self.visits - back
        assert self.rig.show("face", BEN, visit=visit) == ("denied", "stale")

    @rule(hold=st.sampled_from([None, None, 100]), age=st.sampled_from([0, 0, 1.9, 2.5, -1]))
    def unlock_remotely(self, hold, age):
        if self.rig.unlock(hold, age)[0] == "unlocked":
            assert 0 <= age <= 2
            assert not self.lockdown
            assert not self.machine.held_shut_left
            assert not self.machine.rules.dry_run
            self.expect_open(hold)

    @rule()
    def lock(self):
        self.machine.lock(Reason.REMOTE)
        self.open_until = 0.0

    @rule(on=st.booleans())
    def set_lockdown(self, on):
        self.lockdown = on
        if not on:
            self.machine.end_lockdown("admin", self.rig.clock.now())
        else:
            self.machine.start_lockdown("admin")
            self.open_until = 0.0

    @rule(seconds=st.sampled_from([0, 30]))
    def hold_shut(self, seconds):
        self.machine.hold_shut(seconds, "admin")

    @rule(entry=ENTRIES, dry_run=st.sampled_from([False, False, True]), seconds=st.floats(0.2, 30))
    def reload(self, entry, dry_run, seconds):
        self.rig.configure(entry=entry, dry_run=dry_run, unlock_seconds=seconds)
        if dry_run:
            self.open_until = 0.0

    @rule(is_open=st.booleans())
    def move_door(self, is_open):
        self.machine.sense_door(is_open)

    @rule(broken=st.sampled_from([False, False, True]))
    def break_relay(self, broken):
        self.rig.relay.refuses_to_open = broken

    @invariant()
    def it_is_open_only_for_a_grant_and_no_longer_than_that_allows(self):
        if self.rig.relay.unlocked:
            assert self.rig.clock.now() < self.machine.deadline <= self.open_until

    @invariant()
    def the_log_and_the_status_say_what_the_relay_does(self):
        moves = [e.event for e in self.rig.events if e.event in ("locked", "unlocked")]
        assert (moves[-1:] == ["unlocked"]) == self.rig.relay.unlocked != self.machine.locked

    @invariant()
    def no_pause_exceeds_fifteen_minutes(self):
        assert max(self.machine.pauses.values(), default=0) <= 900.001


TestDoorway = Doorway.TestCase
TestDoorway.settings = settings(
    max_examples=300, stateful_step_count=40, derandomize=True, deadline=None
)
