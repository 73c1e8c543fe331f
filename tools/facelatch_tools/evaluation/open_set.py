"""The door's own decisions on single photos, with some people enrolled and the rest strangers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facelatch.enrolment.choose import choose
from facelatch.enrolment.examine import Usable
from facelatch.errors import Refusal
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.store.faces import Look
from facelatch.system.parallel import in_parallel
from facelatch_tools.evaluation.dataset import Sample, by_person
from facelatch_tools.evaluation.faces import Faces, Spool, open_recogniser, view_of
from facelatch_tools.evaluation.protocol import cut
from facelatch_tools.evaluation.rates import Rate, share

_PHOTOS_AT_ONCE = 50

#: Each person's templates, by their number. Empty for someone whose enrolment was refused.
Enrolled = Mapping[int, Sequence[Template]]


class Decision(NamedTuple):
    sample: int
    #: Whether the sample's person was one of those to be enrolled.
    member: bool
    #: The number of the person it was accepted as.
    accepted: int | None
    reason: Reason
    #: The best score against anyone enrolled; 0 if the photo was not judged.
    score: float


class OpenSet(NamedTuple):
    faces: Faces
    decisions: list[Decision]

    def refused(self) -> Rate:
        """Members' photos that were not accepted as themselves."""
        members = [decision for decision in self.decisions if decision.member]
        people = self.faces.people[[decision.sample for decision in members]]
        return share(people, people != np.array([decision.accepted for decision in members]))

    def wrongly_accepted(self, members: bool) -> Rate:
        """Photos of members, or of strangers, that were accepted as someone else."""
        tried = [decision for decision in self.decisions if decision.member == members]
        people = self.faces.people[[decision.sample for decision in tried]]
        return share(people, np.array([self.is_wrong(decision) for decision in tried]))

    def highest_stranger(self) -> float:
        return max((d.score for d in self.decisions if not d.member), default=0.0)

    def is_wrong(self, decision: Decision) -> bool:
        return decision.accepted not in (None, self.faces.people[decision.sample])

    def reasons(self) -> Counter[Reason]:
        return Counter(d.reason for d in self.decisions if d.member and d.accepted is None)


def open_set(faces: Faces, count: int) -> OpenSet:
    """Half of the people enrolled from their first `count` photos, and then the other half."""
    enrolled = enrol(faces, count)
    people = list(enrolled)
    halves = people[: len(people) // 2], people[len(people) // 2 :]
    rosters = ({person: enrolled[person] for person in half} for half in halves)
    return OpenSet(faces, [d for roster in rosters for d in decide(faces, roster, count)])


def enrol(faces: Faces, count: int) -> Enrolled:
    """As the door enrols: it refuses poor photos and strays, and keeps a few of the rest."""
    people = list(by_person(faces.samples).values())
    photos = [[faces.samples[number] for number in own[:count]] for own in people]
    kept = in_parallel(_enrol, photos, partial(open_recogniser, faces.bundle), "Enrolling")
    return {
        int(faces.people[own[0]]): [Template.from_bytes(template) for template in templates]
        for own, templates in zip(people, kept, strict=True)
    }


def decide(faces: Faces, members: Enrolled, count: int) -> list[Decision]:
    """Tries every photo but the `count` that each member was enrolled from."""
    tried = [
        number
        for own in by_person(faces.samples).values()
        for number in own[count if faces.people[own[0]] in members else 0 :]
    ]
    judged = [number for number in tried if number not in faces.refused]
    setup = partial(_Door, faces.bundle, faces.spool, members)
    runs = in_parallel(_Door.answers, cut(judged, _PHOTOS_AT_ONCE), setup, "Deciding")
    answers = dict(zip(judged, chain.from_iterable(runs), strict=True))
    decisions = []
    for number in tried:
        accepted, reason, score = answers.get(number) or (None, faces.refused[number], 0.0)
        person = faces.people[number]
        if accepted is None and person in members and not members[person]:
            reason = Reason.NO_USABLE_PHOTO
        decisions.append(Decision(number, person in members, accepted, reason, score))
    return decisions


class _Door:
    def __init__(self, bundle: Path, spool: Spool, members: Enrolled) -> None:
        self._spool = spool
        self._roster = open_recogniser(bundle).roster(members.items())

    def answers(self, samples: Sequence[int]) -> list[tuple[int | None, Reason, float]]:
        matches = map(self._roster.match, self._spool.templates(samples))
        return [(match.person, match.reason, match.score) for match in matches]


def _enrol(recogniser: Recogniser, samples: Sequence[Sample]) -> list[bytes]:
    usable = []
    for sample in samples:
        try:
            view = view_of(recogniser, sample)
        except Refusal:
            continue
        if not (quality := assess(view)).enrolment_reason:
            crop = view.cropped().to_bytes()
            template = recogniser.describe(View.from_bytes(crop))
            if recogniser.can_enrol(template):
                usable.append(Usable(sample.name, Look(crop, template.to_bytes()), quality.score))
    try:
        return [look.template for look in choose(recogniser, usable).looks]
    except Refusal:
        return []
