"""Whom a new face resembles, and what a larger roster means for the door."""

from collections.abc import Sequence

from facelatch.enrolment.choose import Choice
from facelatch.enrolment.results import EnrolmentRefusal
from facelatch.enrolment.verifier import Verifier
from facelatch.matching.calibration import Calibration
from facelatch.matching.roster import Roster
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.store import Store
from facelatch.store.person import Person
from facelatch.vision.installed import Models

_NEARLY_FULL = 0.8
_MOST_NAMED = 3
_MOST_LATEST = 50


class Neighbours:
    """Everyone enrolled, and those who join during an import."""

    def __init__(self, store: Store, verifier: Verifier, models: Models) -> None:
        self._store = store
        self._models = models
        self._enrolled = verifier.roster(models)
        # Newcomers have negative keys. The latest are in a roster of their own, so that a long
        # import does not rebuild one large roster for each person.
        self._newcomers: list[tuple[str, list[Template]]] = []
        self._earlier = self._latest = self._roster_from(0)

    def check(self, choice: Choice, person: Person | None, twin: bool) -> list[str]:
        """Warnings of look-alikes. Raises `EnrolmentRefusal` if it is someone else's very face."""
        templates = [Template.from_bytes(look.template) for look in choice.looks]
        rosters = (self._enrolled, self._earlier, self._latest)
        with self._models.lock:
            found = [alike for roster in rosters for alike in roster.look_alikes(templates)]
        names = []
        for alike in found:
            if (person and alike.person == person.id) or not (name := self._name(alike.person)):
                continue
            if alike.same and not twin:
                message = (
                    f"This face is already enrolled as {name}; if it is not them, enrol with --twin"
                )
                raise EnrolmentRefusal(Reason.ALREADY_ENROLLED, message, choice.reports)
            names.append(name)
        if not names:
            return []
        listed = ", ".join(names[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)
        return [f"Looks like {listed}; let each of them enter by face plus a card or PIN"]

    def join(self, name: str, choice: Choice) -> None:
        self._newcomers.append((name, [Template.from_bytes(x.template) for x in choice.looks]))
        if len(self._latest) == _MOST_LATEST:
            self._earlier = self._roster_from(0)
        self._latest = self._roster_from(len(self._earlier))

    def _roster_from(self, start: int) -> Roster:
        people = enumerate(self._newcomers[start:], start)
        with self._models.lock:
            return self._models.recogniser.roster((~key, views) for key, (_, views) in people)

    def _name(self, key: int) -> str | None:
        if key < 0:
            return self._newcomers[~key][0]
        person = self._store.people.find(key)
        return person.name if person else None


def roster_warnings(calibration: Calibration, faces: int) -> Sequence[str]:
    most = calibration.supported_roster
    if most == 0:
        return [
            f"This {calibration.profile} profile bundle cannot vouch for a face alone, so a real "
            "lock wants a card or PIN as well as the face"
        ]
    if faces > most:
        return [
            f"{faces} faces are enrolled, and face alone is supported for {most}; "
            "a real lock now wants a card or PIN as well, from everyone"
        ]
    if faces >= _NEARLY_FULL * most:
        return [
            f"{faces} faces are enrolled; past {most}, a real lock will want a card or PIN "
            "as well, from everyone"
        ]
    return []
