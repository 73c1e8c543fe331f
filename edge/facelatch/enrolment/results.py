"""What goes into an enrolment and what comes out. Light to import: no NumPy or OpenCV."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from facelatch.errors import Refusal
from facelatch.reasons import Reason
from facelatch.store.person import Access, Person

Mode = Literal["new", "add", "replace"]


class Upload(NamedTuple):
    """A photo that is held in memory."""

    name: str
    data: bytes


class Crop(NamedTuple):
    """A face that the camera has already found, as `View.to_bytes` gives it."""

    data: bytes
    name: str = "camera"


#: A path is a photo, a folder of photos or a video clip.
Source = Path | Upload | Crop


class PhotoReport(NamedTuple):
    name: str
    #: Why it was refused; None if it was good.
    reason: Reason | None
    message: str
    #: A good photo is not kept if better ones show the same.
    kept: bool = False


class EnrolmentRefusal(Refusal):
    """Nothing was saved. `photos` says what became of each photo."""

    def __init__(self, reason: Reason, message: str, photos: Sequence[PhotoReport]) -> None:
        super().__init__(reason, message)
        self.photos = list(photos)


@dataclass(frozen=True)
class Enrolment:
    person: Person
    photos: list[PhotoReport]
    #: Sentences about look-alikes and the size of the roster.
    warnings: list[str]


@dataclass(frozen=True)
class Candidate:
    """Someone to import."""

    name: str
    photos: Sequence[Source] = ()
    access: Access = field(default_factory=Access)
    pin: str | None = field(default=None, repr=False)
    cards: Sequence[str] = ()
    consent: str | None = None
    #: They are not the enrolled person whose face theirs seems to be.
    twin: bool = False


class Verification(NamedTuple):
    #: None unless the photo was accepted.
    person: Person | None
    reason: Reason
    message: str
    score: float | None = None
    threshold: float | None = None


class Installation(NamedTuple):
    id: str
    profile: str
    variant: str | None
    #: How many people's templates were rebuilt.
    rebuilt: int
    warnings: list[str]
