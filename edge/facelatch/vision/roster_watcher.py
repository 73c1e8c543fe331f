"""Keeps the models and the roster in step with the store, off the door loop's thread."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

from facelatch.matching.roster import Roster
from facelatch.recogniser import Recogniser
from facelatch.store import Store, StoreError
from facelatch.store.faces import BundleChanged
from facelatch.vision.installed import load_recogniser, load_roster

_POLL_SECONDS = 0.25


class Loaded(NamedTuple):
    recogniser: Recogniser
    roster: Roster
    revision: int


class RosterWatcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._inode = store.home.database.stat().st_ino
        self._loaded = self._load(None)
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
                if self._store.home.database.stat().st_ino != self._inode:
                    raise StoreError("The database was replaced, so face entry is starting afresh")
                if self._store.revision().faces != self._loaded.revision:
                    self._loaded = self._load(self._loaded.recogniser)
        except Exception as error:
            self._error = error

    def _load(self, recogniser: Recogniser | None) -> Loaded:
        while True:
            revision = self._store.revision().faces
            recogniser = recogniser or load_recogniser(self._store)
            with suppress(BundleChanged):
                return Loaded(recogniser, load_roster(self._store, recogniser), revision)
            recogniser = None
