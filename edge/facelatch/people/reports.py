"""The part of `facelatch.api.Facelatch` that reports: who can get in, and what has happened."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo

from facelatch.errors import FacelatchError
from facelatch.people.standing import (
    STATES,
    Standing,
    State,
    accepted_ways,
    read_conditions,
    standing,
    usable_ways,
    ways_in_words,
)
from facelatch.store import Store
from facelatch.store.log import EVERYTHING, DayCount, Entry, LogCheck, LogFilter
from facelatch.store.person import Person, parse_ways


class Reports:
    store: Store
    actor: str

    def standing(self, person: Person) -> Standing:
        """Whether this person can get in now, why not, and when they next can."""
        return self.standings([person])[0]

    def standings(self, people: Iterable[Person]) -> list[Standing]:
        """The standing of each, for which the door is asked only once."""
        door = read_conditions(self.store)
        return [standing(person, door) for person in self.store.people.without_unreadable(people)]

    def people_in_state(self, state: State, people: Iterable[Person]) -> list[Person]:
        """Those of `people` who are in this state. See `STATES`."""
        door = read_conditions(self.store)
        return [person for person in people if STATES[state](person, standing(person, door))]

    def check_ways(self, entry: Iterable[str]) -> None:
        """Raises if these ways in would shut out everyone who has a face, card or PIN."""
        ways = parse_ways(entry)
        holders = [
            person
            for person in self.store.people.all()
            if not person.suspended and (person.looks or person.cards or person.has_pin)
        ]
        if holders and not any(usable_ways(person, ways) for person in holders):
            raise FacelatchError(
                f"Nobody has {ways_in_words(ways)}, so nobody could get in; "
                "give someone that first, or allow another way in"
            )

    def check_pin_opens(self, person: Person) -> None:
        """Raises if the door would refuse this person's PIN when it comes alone."""
        accepted = accepted_ways(person, read_conditions(self.store).ways)
        if "pin" not in accepted:
            raise FacelatchError(
                f"This door asks for {ways_in_words(accepted)}, so it would refuse a PIN alone; "
                "to let this one pass open it all the same, use --alone"
            )

    def log(
        self, wanted: LogFilter = EVERYTHING, limit: int = 50, before: int | None = None
    ) -> list[Entry]:
        """Newest first. For the next page, give the last entry's id as `before`."""
        return self.store.log.search(wanted, limit, before)

    def log_entries(self, wanted: LogFilter = EVERYTHING) -> Iterator[Entry]:
        """All of them, oldest first."""
        return self.store.log.entries(wanted)

    def log_counts(self, days: int = 14, zone: tzinfo | None = None) -> list[DayCount]:
        """How many were let in and refused on each day up to today."""
        return self.store.log.daily_counts(days, zone)

    def log_doors(self) -> list[str]:
        """At a site's office, the doors that have entries in the log."""
        return self.store.log.doors()

    def verify_log(self, mark: str | None = None) -> LogCheck:
        """Check for tampering. An earlier check's `mark` also shows a log that was rolled back."""
        return self.store.log.verify(mark)

    def record(self, event: str, detail: str | None = None) -> None:
        """Log an action of this admin's. Keep people's names and secrets out of `detail`."""
        self.store.log.record(event, self.actor, detail=detail)
