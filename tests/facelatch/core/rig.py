"""The state machine alone, with a clock and a relay that the test holds."""

from dataclasses import replace
from datetime import UTC

from facelatch.core.claims import Claim
from facelatch.core.machine import Machine
from facelatch.core.rights import Member
from facelatch.core.rules import Rules
from facelatch.door.clock import ClipClock
from facelatch.reasons import Reason

#: Monday 4 January 2027, 12:00 UTC.
MONDAY_NOON = 1_799_064_000.0
ADA = Member(
    id=1, name="Ada", entry=None, hours=None, valid_from=None, valid_until=None, suspended=False
)
BEN = replace(ADA, id=2, name="Ben")
#: Ada, once she has been excused from turning her head.
EXCUSED = replace(ADA, skip_challenge=True)
RULES = Rules(entry=("face", "card", "pin"), unlock_seconds=4, held_open_seconds=60, zone=UTC)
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


class Rig:
    """Takes any of the `Rules`. With `saved`, it starts from that state; with None, from none."""

    def __init__(self, saved=(False, {}), **rules):
        self.clock = SteppedClock()
        self.clock.is_set = True
        self.relay = Relay()
        self.events = []
        #: The callbacks that wait for a use of a pass to be spent.
        self.spending = []
        self.machine = Machine(
            replace(RULES, **rules),
            self.clock,
            self.relay,
            self.events.append,
            lambda member, then: self.spending.append((member, then)),
        )
        if saved:
            self.machine.restore(*saved)

    def show(self, factor, person=None, age=0.0, **fields):
        """Present a person's factor, or a stranger's. Returns the last event's name and reason."""
        counts = factor == "pin" or (factor == "face" and not (person and fields.get("live", True)))
        claim = Claim(factor, self.clock.now() - age, person or UNKNOWN[factor], counts)
        self.machine.present(replace(claim, **fields))
        return self.last if self.events else None

    def unlock(self, seconds=None, age=0.0):
        event = self.machine.unlock("admin", self.clock.now() - age, seconds)
        return event.event, event.reason

    def configure(self, **rules):
        self.machine.configure(replace(self.machine.rules, **rules))

    def wait(self, seconds):
        self.clock.position += seconds
        self.machine.tick()

    def pause(self, key):
        return self.machine.pauses.get(key, 0)

    @property
    def told(self):
        return [(event.event, event.reason) for event in self.events]

    @property
    def last(self):
        return self.events[-1].event, self.events[-1].reason
