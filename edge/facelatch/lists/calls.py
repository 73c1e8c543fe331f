"""The part of `facelatch.api.Facelatch` that reads and writes lists. Each call loads its needs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from facelatch.errors import FacelatchError, Refusal
from facelatch.lists.candidate import Candidate, Outcome
from facelatch.people.management import Management
from facelatch.reasons import Reason
from facelatch.store.log import EVERYTHING, LogFilter
from facelatch.store.names import folded
from facelatch.store.person import Access, Person
from facelatch.store.records import Records

if TYPE_CHECKING:
    from facelatch.enrolment.verifier import Verifier
    from facelatch.lists.sheet import Remembered, Sheet
    from facelatch.lists.sync import SyncPlan


class ListCalls(Management, ABC):
    @abstractmethod
    def zone(self) -> tzinfo | None: ...

    @abstractmethod
    def display_zone(self) -> tzinfo | None: ...

    @property
    @abstractmethod
    def verifier(self) -> Verifier: ...

    def read_folder(self, folder: Path | str) -> list[Candidate]:
        """A candidate for each subfolder."""
        from facelatch.lists.faces import folder_candidates

        return folder_candidates(Path(folder))

    def read_sheet(
        self, data: bytes, photos: Path | None = None, answers: Mapping[str, str] | None = None
    ) -> Sheet:
        """A CSV or .xlsx file. Only `photos` is read for photos.

        `answers` are to the sheet's `questions`, and add to those that are remembered.
        """
        from facelatch.lists.sheet import read_sheet

        groups = [group.name for group in self.groups()]
        return read_sheet(data, photos, self.zone(), answers, groups, self._remembered())

    def remember_answers(self, sheet: Sheet) -> None:
        """Keep what this sheet's columns mean for later ones. `sync` does so by itself."""
        earlier = self._remembered()
        answers = earlier.about(sheet.header) | {folded(k): v for k, v in sheet.answers.items()}
        if sheet.answers and (answers, sheet.header) != earlier:
            self._list_records().set("columns", {"answers": answers, "header": sheet.header})

    def import_people(
        self, candidates: Sequence[Candidate], *, preview: bool = False, add: bool = False
    ) -> Iterator[Outcome]:
        """Enrol those who can be, each saved as their outcome is yielded. A preview saves none.

        With `add`, someone who is here already gains the photos and details, but nothing that
        was taken from them.
        """
        from facelatch.lists.importing import Import

        self._check_whole(preview)
        faces = None
        if any(candidate.photos for candidate in candidates):
            from facelatch.lists.faces import FaceImport

            faces = FaceImport(self, self.verifier)
        return Import(self, faces, self.display_zone(), preview, add).run(candidates)

    def sync(
        self,
        sheet: Sheet,
        access: Access | None = None,
        *,
        preview: bool = False,
        shut_out: int = 0,
        expected: str | None = None,
    ) -> SyncPlan:
        """Make the list's people match the list, or raise `Refusal` and save nothing.

        `access` fills in what rows leave blank. `shut_out` allows that many to be shut out though
        they are over a fifth of the members. `expected` is the `digest` of a preview.
        """
        from facelatch.lists.sync import Sync, confirmed

        self._check_whole(preview)
        if not preview and (asked := [q.text for q in sheet.questions if q.blocking]):
            raise Refusal(Reason.BAD_DETAILS, f"Nothing was saved; answer first: {asked[0]}")
        candidates = [candidate.filled(access or Access()) for candidate in sheet.candidates]
        sync = Sync(self, candidates, self.display_zone(), preview)
        with self.store.rehearsal() if preview else self.transaction():
            plan = sync.apply()
            if not preview:
                plan = confirmed(plan, shut_out, expected)
                self.remember_answers(sheet)
                if plan.changes:
                    self.record("list_synced", detail=plan.summary)
        return plan

    def people_csv(self, people: Iterable[Person] | None = None) -> Iterator[bytes]:
        """These people, or everyone, as a list that imports again unchanged."""
        from facelatch.lists.export import people_csv

        return people_csv(self.people() if people is None else people, self.zone())

    def log_csv(self, wanted: LogFilter = EVERYTHING) -> Iterator[bytes]:
        from facelatch.lists.spreadsheet import log_csv

        return log_csv(self.store.log.entries(wanted), self.display_zone())

    def _check_whole(self, preview: bool) -> None:
        """After a loss of the database, a list would add everyone anew before the restore."""
        if not preview and self.store.has_lost_changes():
            raise FacelatchError(self.store.trouble())

    def _remembered(self) -> Remembered:
        from facelatch.lists.sheet import Remembered

        return Remembered(**self._list_records().get("columns", {"answers": {}, "header": []}))

    def _list_records(self) -> Records:
        return Records(self.store.database, "list")
