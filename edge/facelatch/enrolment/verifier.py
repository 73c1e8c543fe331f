"""Says who is in a photo, for commands and pages. One verifier is shared by their threads."""

from pathlib import Path
from typing import TYPE_CHECKING

from facelatch.enrolment.results import Verification
from facelatch.errors import PhotoError, Refusal
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.matching.roster import Match
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.store.person import Person
from facelatch.vision.installed import Models, RosterLoader

if TYPE_CHECKING:
    from facelatch.enrolment.explain import Explanation


class Verifier(RosterLoader):
    def verify(self, photo: Path | bytes, only: int | None) -> Verification:
        try:
            _, match = self._match(self.models(), photo, only)
        except PhotoError:
            raise
        except Refusal as refusal:
            return Verification(None, refusal.reason, str(refusal))
        person = None if match.person is None else self._store.people.find(match.person)
        reason = Reason.REMOVED if match.person is not None and not person else match.reason
        return Verification(person, reason, reason.text, match.score, match.threshold)

    def explain(self, photo: Path | bytes, only: int | None) -> tuple[Person, "Explanation"]:
        from facelatch.enrolment.explain import explain

        models = self.models()
        face, match = self._match(models, photo, only)
        if match.reason is Reason.POOR_PICTURE:
            raise Refusal(match.reason)
        person = only or match.nearest
        if person is None or not (looks := self._store.faces.looks(person)):
            raise Refusal(Reason.NOBODY_ENROLLED, "There is no stored face to compare it with")
        views = [View.from_bytes(look.crop) for look in looks]
        templates = [Template.from_bytes(look.template) for look in looks]
        with models.lock:
            explanation = explain(models.recogniser, match, face, views, templates)
        return self._store.people.get(person), explanation

    def _match(self, models: Models, photo: Path | bytes, only: int | None) -> tuple[View, Match]:
        with models.lock:
            face = models.recogniser.finder.face_in_photo(photo)
            if fault := assess(face).reason:
                raise Refusal(fault)
            return face, self.roster(models).match(models.recogniser.describe(face), only)
