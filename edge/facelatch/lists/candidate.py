"""What goes into an import and what comes out. Light to import: no NumPy or OpenCV."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from facelatch.enrolment import results
from facelatch.enrolment.results import PhotoReport
from facelatch.reasons import Reason
from facelatch.store.person import Access

Effect = Literal["added", "updated", "unchanged"]


@dataclass(frozen=True)
class Candidate(results.Candidate):
    """Someone to import."""

    #: Their row in a spreadsheet.
    row: int | None = None
    #: What is wrong with that row, if anything.
    problem: str | None = None
    member_id: str | None = None
    #: What the row has a column for and leaves blank: keys of `Access`, "cards", "pin", "consent".
    blank: frozenset[str] = frozenset()
    #: The row says that they do not agree to a stored face.
    declined: bool = False

    def filled(self, access: Access, consent: str | None = None) -> Self:
        """With these in place of what the row leaves out."""
        return replace(
            self,
            access=access | self.access,
            consent=self.consent or consent,
            blank=self.blank.difference(access),
        )


@dataclass(frozen=True)
class Outcome:
    """What became of a candidate, or in a preview, what would."""

    name: str
    row: int | None
    #: `Reason.ENROLLED`, or why not.
    reason: Reason
    message: str
    photos: Sequence[PhotoReport] = ()
    warnings: Sequence[str] = ()
    #: None if they were left out.
    effect: Effect | None = None
    #: For someone who was here already, each change in words.
    changes: Sequence[str] = ()
    #: They were left out only for being here already.
    present: bool = False

    @property
    def enrolled(self) -> bool:
        return self.reason is Reason.ENROLLED
