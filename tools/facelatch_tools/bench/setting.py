"""The door that is timed: a home with 200 people, and members and strangers to visit it."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.face.landmarks import Face
from facelatch.store.faces import Look
from facelatch.store.person import Consent
from facelatch_tools.simulation.cast import people_in

ROSTER = 200
_MOST_VISITORS = 12


class Setting:
    """Every other visitor is a member. Copies of one further person fill the roster."""

    def __init__(self, api: Facelatch, bundle: Path, folders: Sequence[Path]) -> None:
        self.api = api
        self.installation = api.install_bundle(bundle)
        self.recogniser = api.verifier.models().recogniser
        finder = self.recogniser.finder
        extra, *people = people_in(folders, finder)[: _MOST_VISITORS + 1]
        if len(people) < 2:
            raise FacelatchError("The benchmark needs clear, frontal pictures of three people")
        #: Each visitor in a camera frame.
        self.faces: list[Face] = [person.visits[0].face(finder) for person in people]
        *members, self.spare_looks = (
            [self._look(shot.face(finder)) for shot in islice(cycle(person.enrolled), 3)]
            for person in [*people[::2], extra]
        )
        store, consent = api.store, Consent.now("bench", None)
        with store.transaction():
            for index, looks in enumerate(members + [self.spare_looks] * (ROSTER - len(members))):
                person = store.people.add(f"Person {index}")
                store.faces.add(person, looks, self.installation.id, consent)
        self.roster = api.verifier.roster(api.verifier.models())

    def _look(self, face: Face) -> Look:
        crop = face.cropped()
        return Look(crop.to_bytes(), self.recogniser.describe(crop).to_bytes())
