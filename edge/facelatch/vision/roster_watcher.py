"""Keeps the models and the roster in step with the store, off the door loop's thread."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

from facelatch.matching.fixed_point import Runtime
from facelatch.matching.roster import Roster
from facelatch.recogniser import Recogniser
from facelatch.store import Store, StoreError
from facelatch.store.faces import BundleChanged
from facelatch.vision.installed import RosterLoader

_POLL_SECONDS = 0.5


class Loaded(NamedTuple):
    recogniser: Recogniser
    roster: Roster
    #: The id of the bundle.
    bundle: str


class RosterWatcher:
    def __init__(self, store: Store, runtime: Runtime = "onnx") -> None:
        self._store = store
        self._loader = RosterLoader(store, runtime)
        self._loaded = self._load()
        self._error: Exception | None = None
        threading.Thread(target=self._watch, name="roster_watcher", daemon=True).start()

    def current(self) -> Loaded:
        """Raises whatever stopped a reload, since an old roster may hold someone since removed."""
        if self._error:
            raise self._error
        return self._loaded

    def _watch(self) -> None:
        try:
            while True:
                time.sleep(_POLL_SECONDS)
                # In another database, the roster's ids would name other people.
                if self._store.replaced():
                    raise StoreError("The database was replaced, so face entry is starting afresh")
                self._loaded = self._load()
        except Exception as error:
            self._error = error

    def _load(self) -> Loaded:
        while True:
            models = self._loader.models()
            with suppress(BundleChanged):
                return Loaded(models.recogniser, self._loader.roster(models), models.installed.id)
