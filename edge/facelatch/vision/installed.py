"""The installed bundle's models and the roster that goes with them, reloaded when they change."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from facelatch.bundle import Bundle
from facelatch.face.view import View
from facelatch.matching.fixed_point import Runtime
from facelatch.matching.roster import Roster
from facelatch.matching.template import LearntTemplate, Template
from facelatch.recogniser import Recogniser
from facelatch.store import Store
from facelatch.store.faces import Installed


class Models:
    """A bundle's recogniser. As a `setup` for `in_parallel`, each worker loads its own."""

    def __init__(self, installed: Installed, runtime: Runtime = "onnx") -> None:
        self.installed, self._runtime = installed, runtime
        #: The detectors keep their input in place, so threads take turns.
        self.lock = threading.RLock()

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(Bundle(self.installed.path), self._runtime, self.installed.variant)

    def templates(self, crops: Sequence[bytes]) -> list[bytes]:
        with self.lock:
            return [self.recogniser.describe(View.from_bytes(crop)).to_bytes() for crop in crops]

    def __call__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[type["Models"], tuple[Installed, Runtime]]:
        return Models, (self.installed, self._runtime)


def load_recogniser(store: Store) -> Recogniser:
    return Models(store.faces.required()).recogniser


def load_roster(store: Store, recogniser: Recogniser) -> Roster:
    """Everyone with a face. Raises `BundleChanged` if the recogniser is out of date."""
    return recogniser.roster(
        (person, [*map(Template.from_bytes, enrolled), *map(LearntTemplate.from_bytes, learnt)])
        for person, enrolled, learnt in store.faces.all_templates(recogniser.bundle.id)
    )


class _Loaded(NamedTuple):
    models: Models
    revision: int
    roster: Roster


class RosterLoader:
    def __init__(self, store: Store, runtime: Runtime = "onnx") -> None:
        self._store, self._runtime = store, runtime
        self._models: Models | None = None
        self._loaded: _Loaded | None = None

    def models(self) -> Models:
        """Those of the bundle that is installed now."""
        installed, models = self._store.faces.required(), self._models
        if models is None or models.installed != installed:
            self._models = models = Models(installed, self._runtime)
        return models

    def roster(self, models: Models) -> Roster:
        """Like `load_roster`, but only anew when a face has changed."""
        revision, loaded = self._store.revision().faces, self._loaded
        if loaded is None or loaded[:2] != (models, revision):
            roster = load_roster(self._store, models.recogniser)
            self._loaded = loaded = _Loaded(models, revision, roster)
        return loaded.roster
