"""Enrols many people at once. Each is saved whole or not at all, whatever becomes of the rest."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from os import cpu_count
from pathlib import Path

from facelatch.enrolment.enrol import choose_for, save_details, save_face
from facelatch.enrolment.examine import Examined, examine, unfold
from facelatch.enrolment.neighbours import Neighbours
from facelatch.enrolment.results import Candidate, EnrolmentRefusal, Outcome, Source
from facelatch.enrolment.verifier import Models, Verifier
from facelatch.errors import FacelatchError, Refusal
from facelatch.face.photo import people_in
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store import StoreError
from facelatch.store.credentials import PinHashes, parse_card, parse_pin
from facelatch.store.names import clean_name, folded, printable
from facelatch.store.person import Consent, Person
from facelatch.system.parallel import in_parallel, progress


@dataclass
class _Job:
    candidate: Candidate
    #: Who they are here already, if anyone.
    person: Person | None = None
    photos: list[Source] = field(default_factory=list)
    hashes: Future[PinHashes] | None = None
    error: FacelatchError | None = None


def folder_candidates(folder: Path) -> list[Candidate]:
    return [
        Candidate(name, photos or [folder / name]) for name, photos in people_in(folder).items()
    ]


class Import:
    def __init__(self, api: Management, verifier: Verifier, preview: bool, add: bool) -> None:
        self._api = api
        self._verifier = verifier
        self._preview = preview
        self._add = add
        self._names: set[str] = set()
        self._cards: set[str] = set()
        self._pins: set[str] = set()

    def run(self, candidates: Sequence[Candidate]) -> Iterator[Outcome]:
        jobs = [self._vet(candidate) for candidate in candidates]
        credentials = self._api.store.credentials
        # A preview needs the slow hashes only to compare them with PINs that are in use.
        hashing = not self._preview or credentials.pin_count() > 0
        pool = ThreadPoolExecutor(cpu_count())
        try:
            for job in jobs:
                if hashing and not job.error and job.candidate.pin is not None:
                    job.hashes = pool.submit(credentials.hash_pin, job.candidate.pin)
            if photos := [photo for job in jobs for photo in job.photos]:
                results = in_parallel(examine, photos, self._models, "Importing")
                for job in jobs:
                    theirs = islice(results, len(job.photos))
                    yield self._outcome(job, [item for result in theirs for item in result])
                next(results, None)  # Ends the workers and the progress bar.
            else:
                yield from (self._outcome(job, []) for job in progress(jobs, "Importing"))
        finally:
            pool.shutdown(cancel_futures=True)

    @cached_property
    def _models(self) -> Models:
        return self._verifier.models()

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._api.store, self._verifier, self._models)

    def _vet(self, candidate: Candidate) -> _Job:
        """Everything that is quick to check, so that no time goes on a row that must fail."""
        try:
            if candidate.problem:
                raise FacelatchError(candidate.problem)
            name = folded(clean_name(candidate.name))
            if name in self._names:
                raise Refusal(Reason.NAME_TAKEN, "That name comes twice")
            known = self._add and self._api.store.people.find(candidate.name)
            person = self._api.enrolling(
                candidate.name, "add" if known else "new", **candidate.access
            )
            Consent.now(self._api.actor, candidate.consent)
            job = _Job(candidate, person, unfold(candidate.photos))
            self._claim_credentials(candidate)
            self._names.add(name)
        except StoreError:
            raise
        except FacelatchError as error:
            return _Job(candidate, error=error)
        if candidate.photos and not job.photos:
            job.error = Refusal(Reason.NO_USABLE_PHOTO, "No photos were found")
        return job

    def _claim_credentials(self, candidate: Candidate) -> None:
        cards = set(map(parse_card, candidate.cards))
        if twice := cards & self._cards:
            raise Refusal(Reason.CARD_TAKEN, f"Card {min(twice)} comes twice")
        if candidate.pin is not None:
            if (pin := parse_pin(candidate.pin)) in self._pins:
                raise Refusal(Reason.PIN_TAKEN)
            self._api.store.credentials.check_length(pin, others=len(self._pins))
            self._pins.add(pin)
        self._cards |= cards

    def _outcome(self, job: _Job, examined: list[Examined]) -> Outcome:
        name, row = printable(job.candidate.name), job.candidate.row
        try:
            if job.error:
                raise job.error
            return self._enrol(job, examined)
        except StoreError:
            raise
        except FacelatchError as error:
            reason = error.reason if isinstance(error, Refusal) else Reason.BAD_DETAILS
            photos = error.photos if isinstance(error, EnrolmentRefusal) else ()
            return Outcome(name, row, reason, str(error), photos)

    def _enrol(self, job: _Job, examined: list[Examined]) -> Outcome:
        api, candidate = self._api, job.candidate
        choice, warnings = None, []
        if job.photos:
            choice = choose_for(api, self._models, examined, job.person)
            warnings = self._neighbours.check(choice, job.person, candidate.twin)
        elif not (job.person or candidate.pin or candidate.cards):
            warnings = ["Has no face, card or PIN yet"]
        hashes = job.hashes and job.hashes.result()
        with api.store.rehearsal() if self._preview else api.store.transaction():
            person = save_details(api, candidate, job.person)
            if hashes:
                api.store.credentials.set_pin(person.id, hashes)
                api.store.log.record("pin_set", api.actor, person.id)
            if choice and not self._preview:
                save_face(api, self._models, candidate, person, choice)
        if choice and choice.looks:
            self._neighbours.join(person.name, choice)
        message = "Would be enrolled" if self._preview else "Enrolled"
        reports = choice.reports if choice else ()
        return Outcome(person.name, candidate.row, Reason.ENROLLED, message, reports, warnings)
