"""The Python interface, on which the command line and the web pages both stand.

Importing it is quick: models and picture libraries are loaded by the first call that needs them.
"""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self, Unpack
from zoneinfo import ZoneInfo

from facelatch.enrolment.results import (
    Crop,
    Enrolment,
    EnrolmentRefusal,
    Installation,
    PhotoReport,
    Source,
    Upload,
    Verification,
)
from facelatch.home import Home, current_user
from facelatch.lists.calls import ListCalls
from facelatch.lists.candidate import Candidate, Outcome
from facelatch.people.management import Mode, PersonRef
from facelatch.store import Store
from facelatch.store.database import NotFound, Stale
from facelatch.store.faces import Installed
from facelatch.store.log import Entry, LogFilter
from facelatch.store.office import FollowsOffice
from facelatch.store.person import Access, Person

if TYPE_CHECKING:
    from facelatch.enrolment.explain import Explanation
    from facelatch.enrolment.verifier import Verifier
    from facelatch.store.restore import Restored, RestorePlan

__all__ = [
    "Access", "Candidate", "Crop", "Enrolment", "EnrolmentRefusal", "Entry", "Facelatch",
    "FollowsOffice", "LogFilter", "NotFound", "Outcome", "Person", "PhotoReport", "Stale",
    "Upload", "Verification",
]  # fmt: skip


class Facelatch(ListCalls):
    """One door's people, faces and log. It may be shared between threads."""

    def __init__(
        self, home: Home | Path | str | None = None, actor: str | None = None, create: bool = False
    ) -> None:
        """`actor` is whom the log names, by default the user. `create` makes a missing home."""
        self.home = home if isinstance(home, Home) else Home.locate(home)
        super().__init__(Store(self.home, create=create), actor or current_user())
        self._shared: dict[str, Verifier] = {}

    def install_bundle(self, path: Path | str, force: bool = False) -> Installation:
        """Check a bundle and rebuild every template for it, or change nothing.

        `force` installs even one that does poorly on the stored people.
        """
        from facelatch.enrolment.install import install_bundle

        return install_bundle(self, Path(path), force)

    def installed_bundle(self) -> Installed:
        """Raises `StoreError` if there is none."""
        return self.store.faces.required()

    def face_count(self) -> int:
        """How many people have a face stored."""
        return self.store.faces.count()

    def enrol(
        self,
        name: str,
        photos: Iterable[Source | str],
        *,
        mode: Mode = "new",
        consent: str | None = None,
        twin: bool = False,
        **access: Unpack[Access],
    ) -> Enrolment:
        """Store the best views of one person. Raises `Refusal`, often an `EnrolmentRefusal`.

        `consent` says how they agreed. Someone who has no face yet takes "add" or "replace".
        `twin` lets in a face that seems to be enrolled under another name.
        """
        from facelatch.enrolment.enrol import enrol

        sources = [Path(photo) if isinstance(photo, str) else photo for photo in photos]
        return enrol(
            self, self.verifier, Candidate(name, sources, access, consent=consent, twin=twin), mode
        )

    def roster_warnings(self, more: int = 0) -> Sequence[str]:
        """What the number of faces, with `more` to come, means for entry by face alone."""
        from facelatch.enrolment.neighbours import roster_warnings

        calibration = self.verifier.models().recogniser.calibration
        return roster_warnings(calibration, self.store.faces.count() + more)

    def verify(self, photo: Path | str | bytes, claimed: PersonRef | None = None) -> Verification:
        """Who is in a photo, by the door's thresholds. Raises `PhotoError` for a bad file."""
        only = None if claimed is None else self.person(claimed).id
        return self.verifier.verify(Path(photo) if isinstance(photo, str) else photo, only)

    def explain(
        self, photo: Path | bytes, claimed: PersonRef | None = None
    ) -> tuple[Person, Explanation]:
        """Each matcher's evidence about the claimed person, or else the nearest one."""
        return self.verifier.explain(photo, None if claimed is None else self.person(claimed).id)

    def export_person(self, who: PersonRef) -> bytes:
        """A zip file of all that is held on someone, with their pictures and log entries."""
        from facelatch.people.personal_data import personal_data

        person = self.person(who)
        # Before any of it leaves, so that no copy is taken without a trace.
        self.store.log.record("data_exported", self.actor, person.id)
        return personal_data(self.store, person)

    def store_trouble(self) -> str | None:
        """Why the store is not whole, if it is not."""
        return self.store.trouble()

    def damage(self) -> list[str]:
        """Like `store_trouble`, but it reads everything, and names each face that is lost."""
        return self.store.check()

    def accept_loss(self) -> bool:
        """End the alarm about a lost or rolled-back database. False if there was none."""
        with self.transaction():
            if accepted := self.store.accept_loss():
                self.record("loss_accepted")
        return accepted

    def backup(self, passphrase: str) -> Iterator[bytes]:
        """An encrypted backup, a piece at a time. A weak passphrase is refused at once."""
        from facelatch.store.backup import backup

        return backup(self.store, passphrase, self.actor)

    def plan_restore(self, file: BinaryIO, passphrase: str) -> RestorePlan:
        """What `restore` would do. Ask about `.removed` before bringing anyone back."""
        from facelatch.store.restore import Restore

        self.check_editable()
        return Restore(self.store, file, passphrase).plan()

    def restore(self, file: BinaryIO, passphrase: str, bring_back: Iterable[str] = ()) -> Restored:
        """Add what a backup has and this home lacks. `bring_back` holds removed people's uids."""
        from facelatch.enrolment.restoring import restore

        return restore(self, file, passphrase, set(bring_back))

    def zone(self) -> tzinfo | None:
        """The door's time zone, for reading dates that set access. None is the system's."""
        if not self.home.settings.exists():
            return None
        from facelatch.settings import load_settings

        return load_settings(self.home).door.zone

    def display_zone(self) -> tzinfo | None:
        """Like `zone`, but quick, and the system's if the settings are broken."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            settings = tomllib.loads(self.home.settings.read_text("utf-8-sig"))
            return ZoneInfo(settings["door"]["timezone"])
        return None

    @property
    def verifier(self) -> Verifier:
        """The loaded models and roster, kept up to date."""
        from facelatch.enrolment.verifier import Verifier

        return self._shared.setdefault("verifier", Verifier(self.store))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
