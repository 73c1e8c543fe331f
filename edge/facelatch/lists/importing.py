"""Enrols many people at once. Each is saved whole or not at all, whatever becomes of the rest."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import islice
from typing import TYPE_CHECKING

from facelatch.enrolment.results import EnrolmentRefusal, Source
from facelatch.errors import FacelatchError, Refusal
from facelatch.lists.candidate import Candidate, Effect, Outcome
from facelatch.lists.changes import compare
from facelatch.lists.matching import Matcher
from facelatch.lists.merging import Merger, Row
from facelatch.lists.pins import hash_pins
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store import StoreError
from facelatch.store.names import printable
from facelatch.store.person import Consent, Person
from facelatch.store.pin_hashes import PinHashes
from facelatch.system.parallel import progress

if TYPE_CHECKING:
    from facelatch.enrolment.examine import Examined
    from facelatch.lists.faces import FaceImport

_SAVED_TOGETHER = 100
#: The message of a preview and of a saved import.
_MESSAGES: dict[Effect, tuple[str, str]] = {
    "added": ("Would be enrolled", "Enrolled"),
    "updated": ("Would be updated", "Updated"),
    "unchanged": ("Unchanged", "Unchanged"),
}


@dataclass
class _Job:
    candidate: Candidate
    #: Who they are here already, if anyone.
    person: Person | None = None
    #: None if they are left out, for `error`.
    row: Row | None = None
    error: FacelatchError | None = None
    photos: list[Source] = field(default_factory=list)


class Import:
    def __init__(
        self,
        api: Management,
        faces: "FaceImport | None",
        zone: tzinfo | None,
        preview: bool,
        add: bool,
    ) -> None:
        """`faces` is needed only if there are photos."""
        self._api = api
        self._faces = faces
        self._zone = zone
        self._preview = preview
        self._add = add
        self._merger = Merger(api, sync=False)
        self._cards: set[str] = set()
        self._pins: set[str] = set()

    def run(self, candidates: Sequence[Candidate]) -> Iterator[Outcome]:
        self._api.check_editable()
        matcher = Matcher(self._api.people(), candidates)
        jobs = [self._vet(candidate, matcher) for candidate in candidates]
        pins = [job.row.pin if job.row else None for job in jobs]
        with closing(hash_pins(self._api.store.credentials, pins, self._preview)) as hashed:
            ready = map(_with_hashes, jobs, hashed)
            if self._faces and any(job.photos for job in jobs):
                examined = self._faces.examine([job.photos for job in jobs])
                for job, theirs in zip(ready, examined, strict=True):
                    yield self._outcome(job, theirs)
                return
            tracked = iter(progress(ready, "Importing", len(jobs)))
            while batch := list(islice(tracked, _SAVED_TOGETHER)):
                yield from self._outcomes_together(batch)

    def _outcomes_together(self, jobs: list[_Job]) -> list[Outcome]:
        """In one transaction, since each waits for the disk; or if a row fails, one by one."""
        store, undone = self._api.store, []
        try:
            with store.rehearsal() if self._preview else store.transaction():
                store.database.after_rollback(lambda: undone.append(True))
                return [
                    self._enrol(job, job.row, []) if job.row else self._outcome(job, [])
                    for job in jobs
                ]
        except FacelatchError as error:
            # Inside a transaction of the caller's, only the caller can undo the half-saved row.
            if isinstance(error, StoreError) or not undone:
                raise
        return [self._outcome(job, []) for job in jobs]

    def _vet(self, candidate: Candidate, matcher: Matcher) -> _Job:
        """Everything that is quick to check, so that no time goes on a row that must fail."""
        job = _Job(candidate)
        try:
            if candidate.problem:
                with suppress(FacelatchError):
                    job.person = matcher.match(candidate)
                raise FacelatchError(candidate.problem)
            job.person = person = matcher.match(candidate)
            if person is None or person.guest:  # A guest may have an erased person's name.
                self._merger.check_new(candidate, matcher.absent_namesakes(candidate))
            if person and not self._add:
                raise Refusal(Reason.NAME_TAKEN, f"{person.name} is already enrolled; use --add")
            row = Row.of(candidate, person)
            photos = self._photos(row)
            self._claim_credentials(row)
            job.row, job.photos = row, photos
        except StoreError:
            raise
        except FacelatchError as error:
            job.error = error
        return job

    def _photos(self, row: Row) -> list[Source]:
        candidate = row.candidate
        if not (candidate.photos and self._faces):
            return []
        if row.person and self._merger.face_was_erased(row.person):
            message = "Their face was erased, and stays so until it is enrolled by hand"
            if candidate.row is None:
                raise Refusal(Reason.REMOVED, message)
            row.warnings.append(message)
            return []
        if "consent" in candidate.blank and not candidate.consent:
            raise FacelatchError("There are photos but the consent is blank; fill it in")
        Consent.now(self._api.actor, candidate.consent)
        return self._faces.photos_of(candidate)

    def _claim_credentials(self, row: Row) -> None:
        """A preview saves no row, so it could not otherwise see a clash between two."""
        if twice := self._cards.intersection(row.cards):
            raise Refusal(Reason.CARD_TAKEN, f"Card {min(twice)} comes twice")
        if row.pin is not None:
            if row.pin in self._pins:
                raise Refusal(Reason.PIN_TAKEN)
            if not (row.person and row.person.has_pin):
                self._api.store.credentials.check_length(row.pin, others=len(self._pins))
            self._pins.add(row.pin)
        self._cards.update(row.cards)

    def _outcome(self, job: _Job, examined: "list[Examined]") -> Outcome:
        try:
            if job.row is None:
                raise job.error or AssertionError
            return self._enrol(job, job.row, examined)
        except StoreError:
            raise
        except FacelatchError as error:
            reason = error.reason if isinstance(error, Refusal) else Reason.BAD_DETAILS
            return Outcome(
                printable(job.candidate.name),
                job.candidate.row,
                reason,
                str(error),
                error.photos if isinstance(error, EnrolmentRefusal) else (),
                self._suspend_if_lapsed(job),
                present=bool(job.person) and reason is Reason.NAME_TAKEN and not self._add,
            )

    def _suspend_if_lapsed(self, job: _Job) -> list[str]:
        """A fault elsewhere in its row must not leave a lapsed member active. Returns warnings."""
        if not job.person or job.person.suspended or not job.candidate.access.get("suspended"):
            return []
        if not self._add:
            return ["Can still enter, though the list bars them; update or sync to suspend them"]
        if not self._preview:
            self._merger.suspend(job.person)
        return [f"{'Would be' if self._preview else 'Is'} suspended all the same"]

    def _enrol(self, job: _Job, row: Row, examined: "list[Examined]") -> Outcome:
        api, candidate, faces = self._api, job.candidate, self._faces if job.photos else None
        choice, warnings = faces.choose(candidate, row.person, examined) if faces else (None, [])
        if not (choice or row.person or row.pin or row.cards):
            warnings = ["Has no face, card or PIN yet"]
        row = replace(row, warnings=[*row.warnings])  # This attempt may be undone and repeated.
        with api.store.rehearsal() if self._preview else api.store.transaction():
            if row.person:  # An admin may have changed them since the import began.
                row.person = api.person(row.person.id)
                if faces and self._merger.face_was_erased(row.person):
                    raise Refusal(Reason.REMOVED, "Their face has just been erased")
            person = api.person(self._merger.apply(row))
            if faces and choice and choice.looks and not self._preview:
                faces.save(candidate, person, choice)
        change = row.person and compare(row.person, person, None, row.new_pin, self._zone)
        changes = [difference.text for difference in change.differences] if change else []
        if faces and choice and choice.looks:
            faces.join(person, choice)
            changes += [f"looks: {len(choice.looks)} more"] if row.person else []
        effect: Effect = "added" if row.person is None else "updated" if changes else "unchanged"
        return Outcome(
            person.name,
            candidate.row,
            Reason.ENROLLED,
            _MESSAGES[effect][not self._preview],
            choice.reports if choice else (),
            warnings + row.warnings,
            effect,
            changes,
        )


def _with_hashes(job: _Job, hashes: PinHashes | None) -> _Job:
    if job.row:
        job.row.hashes = hashes
    return job
