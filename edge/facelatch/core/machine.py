"""The lock's state machine. It is given its clock and its lock, and never waits."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from facelatch.core.admission import Admission, Decision, Situation
from facelatch.core.claims import Claim, RepeatCheck, ReplayCheck, is_fresh
from facelatch.core.events import Event, EventName
from facelatch.core.pauses import Pauses
from facelatch.core.rights import Hours, Member, barred, within
from facelatch.core.rules import Clock, Lock, Rules
from facelatch.reasons import Reason

#: A door that starts to move, or bounces, this soon after locking was not forced.
FORCED_GRACE = 2.0
LONGEST_TEST = 600.0
LONGEST_HOLD = 86_400.0

#: Durably takes one use off a member's pass, then calls back with None, or with why it could not.
SpendUse = Callable[[Member, Callable[[Reason | None], None]], None]


class Machine:
    """Call `tick` at `deadline`. An error in locking is raised, so that the process ends."""

    def __init__(
        self,
        rules: Rules,
        clock: Clock,
        lock: Lock,
        emit: Callable[[Event], None],
        spend_use: SpendUse,
    ) -> None:
        self._rules = rules
        self._clock = clock
        self._lock = lock
        self._emit = emit
        self._spend_use = spend_use
        self._pauses = Pauses()
        self._replays = ReplayCheck()
        self._repeats = RepeatCheck()
        self._admission = Admission(self._pauses, self._repeats)
        self._alarms: dict[Reason, str] = {}
        self._restored = False
        self._lockdown: bool | None = None
        self._stopped = False
        self._camera_broken = False
        self._door_open: bool | None = None
        self._relock_at: float | None = None
        #: The id of the member for whom it is unlocked.
        self._unlocked_for: int | None = None
        #: Why it is held unlocked: REMOTE or SCHEDULE. None in an ordinary unlock.
        self._held_by: Reason | None = None
        self._unlocked_hours: Hours | None = None
        #: After an admin has ended a hold, no keyholder starts one until the next hours.
        self._no_hold_until = -math.inf
        self._may_open_until = -math.inf
        self._held_open_at = math.inf
        self._test_until: float | None = None
        #: When the office last confirmed the roster. None at a door that follows no office.
        self._roster_confirmed: float | None = None

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def locked(self) -> bool:
        return self._relock_at is None

    @property
    def lockdown(self) -> bool | None:
        """None until the saved state has been read."""
        return self._lockdown

    @property
    def door_open(self) -> bool | None:
        return self._door_open

    @property
    def alarms(self) -> dict[Reason, str]:
        return dict(self._alarms)

    @property
    def clock_trusted(self) -> bool:
        return self._clock.is_set or (self._rules.trust_clock and not self._clock.lost_power)

    @property
    def deadline(self) -> float:
        return min(self._held_open_at, math.inf if self._relock_at is None else self._relock_at)

    @property
    def held_unlocked_left(self) -> float:
        return self._left(self._relock_at if self._held_by else None)

    @property
    def held_shut_left(self) -> float:
        return self._left(self._test_until)

    @property
    def roster_age(self) -> float | None:
        confirmed = self._roster_confirmed
        return None if confirmed is None else self._clock.now() - confirmed

    @property
    def roster_expired(self) -> bool:
        return (self.roster_age or 0) > self._rules.roster_expiry_seconds

    @property
    def pauses(self) -> dict[str, float]:
        return self._pauses.running(self._clock.now())

    @property
    def awaiting_face(self) -> set[int]:
        return self._admission.awaiting_face(self._clock.now())

    # Requests to unlock. Each ends in `_carry_out`.

    def present(self, claim: Claim) -> None:
        now = self._clock.now()
        if not self._replays.accepts(claim, now):
            decision = Decision(False, Reason.STALE)
        elif not self._restored:
            decision = Decision(False, Reason.ERROR)
        else:
            if self.held_shut_left and claim.factor == "face":
                claim = replace(claim, counts=False)
            situation = Situation(now, self._rules, self._camera_broken, self._barred)
            decision = self._admission.decide(claim, situation)
        member = decision.member
        if decision.reason == Reason.REPEATING:  # The alarm stands for all but the first.
            if Reason.REPEATING not in self._alarms:
                self._carry_out(decision)
            self.alarm(Reason.REPEATING, True)
        elif not (decision.granted and member):
            self.announce("denied", decision.reason, member, detail=claim.detail)
        elif member.uses_left is None or self._only_logging or self._is_open_to(member):
            self._carry_out(decision)
        else:  # The use is spent first, so that a crash can lose one but never give one back.
            self._spend_use(member, partial(self._use_spent, decision, claim.time))

    def press_exit(self) -> None:
        self._carry_out(Decision(True, Reason.EXIT_BUTTON))

    def unlock(self, actor: str, sent: float, hold_seconds: float | None = None) -> Event:
        """Unlock for the usual time, or hold it unlocked. `sent` is when `actor` asked."""
        refusal = self._refusal(sent)
        if hold_seconds is not None and not self._rules.continuous_duty:
            refusal = refusal or Reason.NOT_CONTINUOUS
        return self._carry_out(Decision(not refusal, refusal or Reason.REMOTE), actor, hold_seconds)

    def _use_spent(self, decision: Decision, seen: float, failure: Reason | None) -> None:
        refusal = failure or self._refusal(seen)
        self._carry_out(Decision(False, refusal, decision.member) if refusal else decision)

    def _carry_out(
        self, decision: Decision, actor: str | None = None, hold_seconds: float | None = None
    ) -> Event:
        """The only way to unlock. What it reports is what the relay did."""
        granted, reason, member = decision
        if not granted or self._stopped:
            return self.announce("denied", Reason.STOPPING if granted else reason, member, actor)
        if self._only_logging and reason != Reason.EXIT_BUTTON:
            return self.announce("would_unlock", reason, member, actor)
        now = self._clock.now()
        if not self._held_by:
            until = now + self._rules.unlock_seconds_for(member)
            self._relock_at = max(until, self._relock_at or now)
            self._unlocked_for = member.id if member else None
        try:
            self._lock.drive(True)
        except Exception as error:
            self.lock(Reason.ERROR)
            return self.announce("denied", Reason.ERROR, member, actor, str(error))
        event = self.announce("unlocked", reason, member, actor)
        if hold_seconds is not None:
            self._hold(now + min(hold_seconds, LONGEST_HOLD), Reason.REMOTE, None, actor)
        elif member and member.keyholder and self._awaits_keyholder:
            self._hold(self._end_of_unlocked_hours(), Reason.SCHEDULE, member, None)
        return event

    def _hold(self, until: float, why: Reason, member: Member | None, actor: str | None) -> None:
        self._relock_at, self._held_by, self._held_open_at = until, why, math.inf
        self.alarm(Reason.HELD_OPEN, False)
        minutes = math.ceil(self.held_unlocked_left / 60)
        self.announce("held_unlocked", why, member, actor, f"For {minutes} min")

    # Locking

    def tick(self) -> None:
        now = self._clock.now()
        if self._relock_at is not None and now >= self._relock_at:
            self.lock(Reason.TIME_UP)
        if self._held_by == Reason.SCHEDULE and not self._in_unlocked_hours(self._clock.wall()):
            self.lock(Reason.TIME_UP)
        if now >= self._held_open_at:
            self._held_open_at = math.inf
            self.alarm(Reason.HELD_OPEN, True)
        if self._test_until is not None and now >= self._test_until:
            self._end_test(Reason.TEST_OVER, None)
        self.alarm(Reason.REPEATING, self._repeats.any_stuck(now))
        self.alarm(Reason.ROSTER_STALE, (self.roster_age or 0) > self._rules.roster_stale_seconds)

    def lock(self, reason: Reason, actor: str | None = None) -> None:
        self._lock.drive(False)
        if not self.locked:
            now = self._clock.now()
            if self._held_by and reason in (Reason.REMOTE, Reason.LOCKDOWN):
                self._no_hold_until = self._end_of_unlocked_hours()
            if self._held_by and self._door_open:
                self._held_open_at = now + self._rules.held_open_seconds
            self._relock_at = self._unlocked_for = self._held_by = None
            self._may_open_until = now + FORCED_GRACE
            self.announce("locked", reason, actor=actor)

    def shut_down(self) -> None:
        """Lock for good: a look-up that is still under way can no longer open the door."""
        self._stopped = True
        self.lock(Reason.STOPPING)

    # What an admin can ask

    def start_lockdown(self, actor: str) -> None:
        self.lock(Reason.LOCKDOWN, actor)
        self.forget_claims()
        if not self._lockdown:
            self._lockdown = True
            self.announce("lockdown_started", Reason.REMOTE, actor=actor)

    def end_lockdown(self, actor: str, sent: float) -> bool:
        """False if the request came too late: whoever asked has since been told that it failed."""
        if not is_fresh(sent, self._clock.now()):
            self.announce("denied", Reason.STALE, actor=actor)
            return False
        if self._lockdown is not False:
            self._lockdown = False
            self.announce("lockdown_ended", Reason.REMOTE, actor=actor)
        return True

    def hold_shut(self, seconds: float, actor: str) -> None:
        """Start or prolong the on-site test, in which grants are only logged; 0 ends it."""
        if seconds > 0:
            self.lock(Reason.REMOTE, actor)
            self._test_until = self._clock.now() + min(seconds, LONGEST_TEST)
            self.announce("held_shut", Reason.REMOTE, actor=actor)
        elif self._test_until is not None:
            self._end_test(Reason.REMOTE, actor)

    def _end_test(self, reason: Reason, actor: str | None) -> None:
        self._test_until = None
        self.forget_claims()
        self.announce("hold_ended", reason, actor=actor)

    def end_pauses(self, actor: str) -> None:
        self._pauses.clear_all()
        self.announce("pauses_ended", Reason.REMOTE, actor=actor)

    # News from the rest of the door

    def configure(self, rules: Rules) -> None:
        self._rules = rules
        if rules.dry_run or (self._held_by and not rules.continuous_duty):
            self.lock(Reason.SETTINGS_CHANGED)

    def set_unlocked_hours(self, hours: Hours | None) -> None:
        """The hours in which a keyholder's entry holds the door unlocked."""
        self._unlocked_hours = hours

    def set_camera_broken(self, broken: bool) -> None:
        self._camera_broken = broken

    def set_following(self, following: bool) -> None:
        """Whether this door takes its roster from an office."""
        if not following:
            self._roster_confirmed = None
        elif self._roster_confirmed is None:
            self.confirm_roster()

    def confirm_roster(self) -> None:
        self._roster_confirmed = self._clock.now()

    def forget_claims(self) -> None:
        self._admission.forget_claims()

    def sense_door(self, is_open: bool) -> None:
        """The first reading only says how the door stands; nobody has moved it."""
        was_open, self._door_open = self._door_open, is_open
        if is_open == was_open:
            return
        now = self._clock.now()
        timed = is_open and not self._held_by
        self._held_open_at = now + self._rules.held_open_seconds if timed else math.inf
        if was_open is None:
            return
        self.announce("door_opened" if is_open else "door_closed", Reason.SENSOR)
        self._repeats.forgive()
        watching = self._rules.forced_alarm and not self._rules.dry_run
        forced = is_open and self.locked and now > self._may_open_until
        self.alarm(Reason.FORCED_OPEN, watching and forced)
        self.alarm(Reason.HELD_OPEN, False)
        # A strike latches by itself behind whoever opened it; a magnet would pull the door back.
        if is_open != self._rules.magnet and not self._held_by:
            self.lock(Reason.DOOR_USED)

    def alarm(self, reason: Reason, on: bool, detail: str | None = None) -> None:
        """Only a change is announced, so a fault that lasts is logged once."""
        was_on = self._alarms.pop(reason, None) is not None
        if on:
            self._alarms[reason] = detail or reason.text
        if on != was_on:
            self.announce("alarm" if on else "alarm_cleared", reason, detail=detail)

    def announce(
        self,
        name: EventName,
        reason: Reason,
        member: Member | None = None,
        actor: str | None = None,
        detail: str | None = None,
    ) -> Event:
        person, person_id = (member.name, member.id) if member else (None, None)
        event = Event(name, person, reason, self._clock.wall(), person_id, actor, detail)
        self._emit(event)
        return event

    # What outlasts a restart. An unlock never does.

    def saved(self) -> dict[str, Any]:
        wall = self._clock.wall()
        timers = {
            "date": wall,
            "test": self.held_shut_left,
            "no_hold": self._left(self._no_hold_until),
            "roster_age": self.roster_age,
        }
        return {"pauses": self._pauses.saved(self._clock.now(), wall), "timers": timers}

    def restore(self, lockdown: bool, saved: Mapping[str, Any]) -> None:
        """Until this has been called, nobody can enter."""
        now, wall = self._clock.now(), self._clock.wall()
        self._pauses.restore(saved.get("pauses", {}), now, wall)
        if timers := saved.get("timers"):
            downtime = max(0.0, wall - timers["date"])
            self._no_hold_until = now + timers["no_hold"] - downtime
            if timers["test"] > downtime:
                self._test_until = now + timers["test"] - downtime
            if timers["roster_age"] is not None and self._roster_confirmed is None:
                self._roster_confirmed = now - timers["roster_age"] - downtime
        if self._lockdown is None:  # Else an admin has spoken since the start.
            self._lockdown = lockdown
        self._restored = True

    def _barred(self, member: Member) -> Reason | None:
        if self._lockdown:
            return Reason.LOCKDOWN
        if self.roster_expired:
            return Reason.ROSTER_EXPIRED
        return barred(member, self._clock.wall(), self.clock_trusted, self._rules.zone)

    def _refusal(self, asked: float) -> Reason | None:
        """Why something that was asked at this time must not open the door now."""
        if not is_fresh(asked, self._clock.now()):
            return Reason.STALE
        if not self._restored:
            return Reason.ERROR
        return Reason.LOCKDOWN if self._lockdown else None

    @property
    def _only_logging(self) -> bool:
        return self._rules.dry_run or self.held_shut_left > 0

    def _is_open_to(self, member: Member) -> bool:
        return bool(self._held_by) or member.id == self._unlocked_for

    @property
    def _awaits_keyholder(self) -> bool:
        allowed = not self._held_by and self._clock.now() >= self._no_hold_until
        return allowed and self._in_unlocked_hours(self._clock.wall())

    def _in_unlocked_hours(self, wall: float) -> bool:
        if not (self._unlocked_hours and self._rules.continuous_duty and self.clock_trusted):
            return False
        weekly, dated = self._unlocked_hours
        return within(weekly, datetime.fromtimestamp(wall, self._rules.zone), dated)

    def _end_of_unlocked_hours(self) -> float:
        """On the monotonic clock; now, outside those hours."""
        now, start = self._clock.now(), self._clock.wall()
        end = start
        while end - start < LONGEST_HOLD and self._in_unlocked_hours(end):
            end = (end // 60 + 1) * 60
        return now + min(end - start, LONGEST_HOLD)

    def _left(self, until: float | None) -> float:
        return 0.0 if until is None else max(0.0, until - self._clock.now())
