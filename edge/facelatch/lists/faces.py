"""The part of an import that deals with photos. Only this part loads the models."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from facelatch.enrolment.choose import Choice
from facelatch.enrolment.enrol import choose_for, save_face
from facelatch.enrolment.examine import Examined, examine, unfold
from facelatch.enrolment.neighbours import Neighbours
from facelatch.enrolment.results import Source
from facelatch.enrolment.verifier import Verifier
from facelatch.errors import Refusal
from facelatch.face.photo import people_in
from facelatch.lists.candidate import Candidate
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store.person import Person
from facelatch.system.parallel import in_parallel
from facelatch.vision.installed import Models


def folder_candidates(folder: Path) -> list[Candidate]:
    return [
        Candidate(name, photos or [folder / name]) for name, photos in people_in(folder).items()
    ]


class FaceImport:
    def __init__(self, api: Management, verifier: Verifier) -> None:
        self._api = api
        self._verifier = verifier

    @staticmethod
    def photos_of(candidate: Candidate) -> list[Source]:
        if photos := unfold(candidate.photos):
            return photos
        raise Refusal(Reason.NO_USABLE_PHOTO, "No photos were found")

    def examine(self, photos_by_person: Sequence[Sequence[Source]]) -> Iterator[list[Examined]]:
        everyones = [photo for photos in photos_by_person for photo in photos]
        examined = in_parallel(examine, everyones, self._models, "Importing")
        for photos in photos_by_person:
            yield [item for result in islice(examined, len(photos)) for item in result]
        next(examined, None)  # Ends the workers and the progress bar.

    def choose(
        self, candidate: Candidate, person: Person | None, examined: Sequence[Examined]
    ) -> tuple[Choice, list[str]]:
        """The looks to keep, and warnings of look-alikes."""
        choice = choose_for(self._api, self._models, examined, person)
        return choice, self._neighbours.check(choice, person, candidate.twin)

    def save(self, candidate: Candidate, person: Person, choice: Choice) -> None:
        """Call it inside a transaction."""
        save_face(self._api, self._models, candidate, person, choice)

    def join(self, person: Person, choice: Choice) -> None:
        """Compare those who come later with them too."""
        self._neighbours.join(person.name, choice)

    @cached_property
    def _models(self) -> Models:
        return self._verifier.models()

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._api.store, self._verifier, self._models)
