"""The lock's state machine. It is given its clock and its relay, and never waits."""

import math
from collections.abc import Callable
from dataclasses import replace

from facelatch.core.events import Event, EventName
from facelatch.door.clock import Clock
from facelatch.door.entry import Claim, Decision, Entry
from facelatch.hardware.relay import Lock
from facelatch.reasons import Reason
from facelatch.settings.door import DoorSettings
from facelatch.store.person import Person

#: A door that starts to move, or bounces, this soon after locking was not forced.
FORCED_GRACE = 2.0
LONGEST_HOLD = 600.0


class Machine:
    """Call `tick` at `deadline`. An error in locking is raised, so that the process ends."""

    def __init__(
        self,
        entry: Entry,
        clock: Clock,
        lock: Lock,
        emit: Callable[[Event], None],
        magnet: bool = False,
    ) -> None:
        self.entry = entry
        #: None until the saved state has been read. That doubt keeps everyone out too.
        self.lockdown: bool | None = None
        self.door_open: bool | None = None
        self.alarms: dict[Reason, str] = {}
        self._clock = clock
        self._lock = lock
        self._emit = emit
        self._magnet = magnet
        self._relock_at: float | None = None
        self._may_open_until = -math.inf
        self._held_open_at = math.inf
        self._hold_until = -math.inf
        self._stopped = False

    @property
    def settings(self) -> DoorSettings:
        return self.entry.settings

    @property
    def locked(self) -> bool:
        return self._relock_at is None

    @property
    def held_shut(self) -> bool:
        return self._clock.now() < self._hold_until

    @property
    def deadline(self) -> float:
        return min(self._held_open_at, math.inf if self._relock_at is None else self._relock_at)

    def tick(self) -> None:
        now = self._clock.now()
        if self._relock_at is not None and now >= self._relock_at:
            self.lock(Reason.TIME_UP)
        if now >= self._held_open_at:
            self._held_open_at = math.inf
            self.alarm(Reason.HELD_OPEN, True)
        if -math.inf < self._hold_until <= now:
            self._end_hold(Reason.TEST_OVER)

    def present(self, claim: Claim) -> None:
        if self.lockdown is None:
            self._carry_out(Decision(False, Reason.ERROR))
            return
        if self.held_shut and claim.factor == "face":
            claim = replace(claim, counts=False)
        self._carry_out(self.entry.decide(claim, self.lockdown))

    def press_exit(self) -> None:
        self._carry_out(Decision(True, Reason.EXIT_BUTTON))

    def unlock_for(self, actor: str) -> Event:
        reason = {False: Reason.REMOTE, True: Reason.LOCKDOWN, None: Reason.ERROR}[self.lockdown]
        return self._carry_out(Decision(reason == Reason.REMOTE, reason), actor)

    def _carry_out(self, decision: Decision, actor: str | None = None) -> Event:
        """The only way to unlock. What it reports is what the relay did."""
        granted, reason, member = decision
        if not granted or self._stopped:
            return self.announce("denied", Reason.STOPPING if granted else reason, member, actor)
        if (self.settings.dry_run or self.held_shut) and reason != Reason.EXIT_BUTTON:
            return self.announce("would_unlock", reason, member, actor)
        self._relock_at = self._clock.now() + self.settings.unlock_seconds
        try:
            self._lock.drive(True)
        except Exception as error:
            self.lock(Reason.ERROR)
            return self.announce("denied", Reason.ERROR, member, actor, str(error))
        return self.announce("unlocked", reason, member, actor)

    def lock(self, reason: Reason, actor: str | None = None) -> None:
        self._lock.drive(False)
        if not self.locked:
            self._relock_at = None
            self._may_open_until = self._clock.now() + FORCED_GRACE
            self.announce("locked", reason, actor=actor)

    def shut_down(self) -> None:
        """Lock for good: a look-up that is still under way can no longer open the door."""
        self._stopped = True
        self.lock(Reason.STOPPING)

    def set_lockdown(self, on: bool, actor: str) -> None:
        if on:
            self.lock(Reason.LOCKDOWN, actor)
            self.entry.start_afresh()
        if on != self.lockdown:
            self.lockdown = on
            self.announce(
                "lockdown_started" if on else "lockdown_ended", Reason.REMOTE, actor=actor
            )

    def hold_shut(self, seconds: float, actor: str) -> None:
        if seconds > 0:
            if not self.held_shut:
                self.lock(Reason.REMOTE, actor)
                self.announce("held_shut", Reason.REMOTE, actor=actor)
            self._hold_until = self._clock.now() + min(seconds, LONGEST_HOLD)
        elif self.held_shut:
            self._end_hold(Reason.REMOTE, actor)

    def _end_hold(self, reason: Reason, actor: str | None = None) -> None:
        self._hold_until = -math.inf
        self.entry.start_afresh()
        self.announce("hold_ended", reason, actor=actor)

    def configure(self, settings: DoorSettings) -> None:
        self.entry.settings = settings
        if settings.dry_run:
            self.lock(Reason.SETTINGS_CHANGED)

    def sense_door(self, is_open: bool) -> None:
        """The first reading only says how the door stands; nobody has moved it."""
        was_open, self.door_open = self.door_open, is_open
        if is_open == was_open:
            return
        now = self._clock.now()
        self._held_open_at = now + self.settings.held_open_seconds if is_open else math.inf
        if was_open is None:
            return
        self.announce("door_opened" if is_open else "door_closed", Reason.SENSOR)
        watching = self.settings.forced_alarm and not self.settings.dry_run
        forced = is_open and self.locked and now > self._may_open_until
        self.alarm(Reason.FORCED_OPEN, watching and forced)
        self.alarm(Reason.HELD_OPEN, False)
        # A strike latches by itself behind whoever opened it; a magnet would pull the door back.
        if is_open != self._magnet:
            self.lock(Reason.DOOR_USED)

    def alarm(self, reason: Reason, on: bool, detail: str | None = None) -> None:
        """Only a change is announced, so a fault that lasts is logged once."""
        was_on = reason in self.alarms
        if on:
            self.alarms[reason] = detail or reason.text
        else:
            self.alarms.pop(reason, None)
        if on != was_on:
            self.announce("alarm" if on else "alarm_cleared", reason, detail=detail)

    def announce(
        self,
        name: EventName,
        reason: Reason,
        member: Person | None = None,
        actor: str | None = None,
        detail: str | None = None,
    ) -> Event:
        person, person_id = (member.name, member.id) if member else (None, None)
        event = Event(name, person, reason, self._clock.wall(), person_id, actor, detail)
        self._emit(event)
        return event
