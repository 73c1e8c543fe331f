"""The models and the roster as commands and pages use them: loaded once, shared by threads."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from facelatch.bundle import Bundle
from facelatch.enrolment.results import Verification
from facelatch.errors import PhotoError, Refusal
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.matching.roster import Match, Roster
from facelatch.matching.template import Template
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.store import Store
from facelatch.store.faces import Installed
from facelatch.store.person import Person
from facelatch.vision.installed import load_roster

if TYPE_CHECKING:
    from facelatch.enrolment.explain import Explanation


class Models:
    """A bundle's recogniser. As a `setup` for `in_parallel`, each worker loads its own."""

    def __init__(self, installed: Installed) -> None:
        self.installed = installed
        #: The detectors keep their input in place, so threads take turns.
        self.lock = threading.RLock()

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(Bundle(self.installed.path), variant=self.installed.variant)

    def templates(self, crops: Sequence[bytes]) -> list[bytes]:
        with self.lock:
            return [self.recogniser.describe(View.from_bytes(crop)).to_bytes() for crop in crops]

    def __call__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[type["Models"], tuple[Installed]]:
        return Models, (self.installed,)


class _Loaded(NamedTuple):
    models: Models
    revision: int
    roster: Roster


class Verifier:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._models: Models | None = None
        self._loaded: _Loaded | None = None

    def models(self) -> Models:
        """Those of the bundle that is installed now."""
        installed, models = self._store.faces.required(), self._models
        if models is None or models.installed != installed:
            self._models = models = Models(installed)
        return models

    def roster(self, models: Models) -> Roster:
        revision, loaded = self._store.revision().faces, self._loaded
        if loaded is None or loaded[:2] != (models, revision):
            roster = load_roster(self._store, models.recogniser)
            self._loaded = loaded = _Loaded(models, revision, roster)
        return loaded.roster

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
        person = only or match.nearest
        if person is None or not (looks := self._store.faces.looks(person)):
            raise Refusal(Reason.NOBODY_ENROLLED, "There is no stored face to compare it with")
        views = [View.from_bytes(look.crop) for look in looks]
        templates = [Template.from_bytes(look.template) for look in looks]
        with models.lock:
            explanation = explain(models.recogniser, face, views, templates)
        return self._store.people.get(person), explanation

    def _match(self, models: Models, photo: Path | bytes, only: int | None) -> tuple[View, Match]:
        with models.lock:
            face = models.recogniser.finder.face_in_photo(photo)
            if fault := assess(face).reason:
                raise Refusal(fault)
            return face, self.roster(models).match(models.recogniser.describe(face), only)
