"""Adds a look from a visit that opened the door, so that the door keeps up with its members."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.matching.roster import Roster
from facelatch.matching.template import LearntTemplate, Template
from facelatch.recogniser import Recogniser
from facelatch.store import Store
from facelatch.store.faces import Look

#: Each person's latest learnt looks are kept, and every enrolled one.
MOST_LEARNT = 5
#: In steps of the threshold, each of which makes a stranger ten times less likely: how far above a
#: household's threshold a look must match the enrolled ones, and how far ahead of anyone else.
_CLEARLY, _AHEAD = 1, 2
#: A look that matches a stored one by this many steps adds nothing.
_NOTHING_NEW = 4

_log = logging.getLogger(__name__)


class _Passed(NamedTuple):
    sequence: int
    person: int
    faces: Sequence[View]
    recogniser: Recogniser
    roster: Roster


class Learner:
    """Holds the latest visit's faces in memory until the door says that it opened for them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._passed: _Passed | None = None
        self._thread = ThreadPoolExecutor(1, "learning")

    def remember(
        self,
        sequence: int,
        person: int,
        faces: Sequence[View],
        recogniser: Recogniser,
        roster: Roster,
    ) -> None:
        """For a visit that passed every check, liveness included. `faces` are frames it judged."""
        self._passed = _Passed(sequence, person, faces, recogniser, roster)

    def admitted(self, sequence: int) -> Future[bool] | None:
        """Learn from that visit, if it is the remembered one. The result says if a look is kept."""
        passed, self._passed = self._passed, None
        if passed is None or passed.sequence != sequence:
            return None
        # The models belong to the caller's thread. Only the slow write to disk leaves it.
        look = look_to_learn(passed.recogniser, passed.roster, passed.person, passed.faces)
        if look is None:
            return None
        return self._thread.submit(self._save, passed.person, look, passed.recogniser.bundle.id)

    def _save(self, person: int, look: Look, bundle: str) -> bool:
        try:
            with self._store.transaction():
                if kept := self._store.faces.learn(person, look, bundle, MOST_LEARNT):
                    self._store.log.record("look_learnt", "door", person)
        except Exception as error:  # A full disk must not stop face entry.
            _log.warning("A new look could not be saved: %s", error)
            return False
        return kept


def look_to_learn(
    recogniser: Recogniser, roster: Roster, person: int, faces: Sequence[View]
) -> Look | None:
    """The best of a visit's faces, if it is good enough to enrol, clearly theirs, and new."""
    assessed = [(assess(face), face) for face in faces]
    usable = [(quality.score, face) for quality, face in assessed if not quality.enrolment_reason]
    stored = roster.views_of(person)
    if not (usable and stored):
        return None
    crop = max(usable, key=lambda pair: pair[0])[1].cropped().to_bytes()
    template = recogniser.describe(View.from_bytes(crop))
    nearest = recogniser.roster(enumerate([view] for view in stored)).fused(template).max()
    calibration = recogniser.calibration
    is_new = nearest < calibration.threshold(1) + _NOTHING_NEW * calibration.tail_step
    if is_new and _is_clearly_theirs(recogniser, roster, person, template):
        return Look(crop, template.to_bytes())
    return None


def _is_clearly_theirs(
    recogniser: Recogniser, roster: Roster, person: int, template: Template
) -> bool:
    """Learnt looks have no say, so that no chain of small steps can lead to someone else."""
    enrolled = [view for view in roster.views_of(person) if not isinstance(view, LearntTemplate)]
    match = recogniser.roster([(person, enrolled)]).match(template)
    step = recogniser.calibration.tail_step
    return (
        match.person == person
        and recogniser.can_enrol(template)
        and match.score >= match.threshold + _CLEARLY * step
        and match.score >= roster.best_besides(person, template) + _AHEAD * step
    )
