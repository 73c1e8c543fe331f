"""Who the frames of a visit show."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from facelatch.matching.roster import Match, Roster
from facelatch.matching.template import Template
from facelatch.recogniser import Recogniser


class Identity(NamedTuple):
    match: Match
    #: Whether it matched only at the threshold for someone whom a card or PIN has named.
    one_to_one: bool = False


class Candidates(NamedTuple):
    roster: Roster
    #: The people whose card or PIN is waiting for a face.
    expected: Collection[int] = ()

    def identify(self, frames: Sequence[Template]) -> Identity:
        match = self.roster.identify(frames)
        if match.person is None and self.expected:
            confirmed = self.roster.confirm(frames, self.expected)
            if confirmed.person is not None:
                return Identity(confirmed, one_to_one=True)
        return Identity(match)


def is_one_face(recogniser: Recogniser, frames: Sequence[Template]) -> bool:
    first, *others = frames
    bar = recogniser.calibration.same_person
    return all(recogniser.likeness(first, other) >= bar for other in others)
