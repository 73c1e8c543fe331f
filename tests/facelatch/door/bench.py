"""The state machine alone, with a clock and a relay that the test holds."""

from dataclasses import replace

from facelatch.core.rights import Member
from facelatch.door.clock import ClipClock
from facelatch.door.entry import Claim, Entry
from facelatch.door.machine import Machine
from facelatch.reasons import Reason
from facelatch.settings.door import DoorSettings

#: Monday 4 January 2027, 12:00 UTC.
MONDAY_NOON = 1_799_064_000.0
ADA = Member(
    id=1, name="Ada", entry=None, hours=None, valid_from=None, valid_until=None, suspended=False
)
BEN = replace(ADA, id=2, name="Ben")
UNKNOWN = {"face": Reason.NO_MATCH, "card": Reason.UNKNOWN_CARD, "pin": Reason.WRONG_PIN}


class SteppedClock(ClipClock):
    step = 0.0

    def wall(self):
        return MONDAY_NOON + self.position + self.step


class Relay:
    def __init__(self):
        self.unlocked = False
        self.refuses_to_open = False

    def drive(self, unlocked):
        self.unlocked = unlocked
        if unlocked and self.refuses_to_open:
            raise OSError("the line is gone")


class Bench:
    def __init__(self, identity_alone=False, magnet=False, **settings):
        self.clock = SteppedClock()
        self.clock.is_set = True
        self.relay = Relay()
        self.events = []
        entry = Entry(DoorSettings(timezone="UTC", **settings), self.clock, identity_alone)
        self.pauses = entry.pauses
        self.machine = Machine(entry, self.clock, self.relay, self.events.append, magnet)
        self.machine.lockdown = False

    def show(self, factor, person=None, age=0.0, weak=False):
        """Present a person's factor, or a stranger's. Returns the event's name and reason."""
        counts = factor == "pin" or (factor == "face" and (weak or not person))
        holder = person or UNKNOWN[factor]
        self.machine.present(Claim(factor, self.clock.now() - age, holder, counts, not weak))
        return self.last

    def wait(self, seconds):
        self.clock.position += seconds
        self.machine.tick()

    def pause(self, key):
        return self.pauses.left(key, self.clock.now())

    @property
    def last(self):
        return self.events[-1].event, self.events[-1].reason
