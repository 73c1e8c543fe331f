"""Installs a bundle.

New templates are saved beside the old ones, and one small transaction then switches over. The
door works throughout, and a crash at any point leaves the old bundle or the new one, whole.
"""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import overload

import numpy as np

from facelatch.bundle import Bundle, BundleError
from facelatch.enrolment.bundle_check import check_against_people
from facelatch.enrolment.neighbours import roster_warnings
from facelatch.enrolment.results import Installation
from facelatch.errors import FacelatchError
from facelatch.face.view import STANDARD_POINTS, STANDARD_SIDE, View
from facelatch.matching.embedding import fastest_variant
from facelatch.people.management import Management
from facelatch.store import Store, StoreError
from facelatch.store.faces import Installed
from facelatch.system.parallel import in_parallel
from facelatch.vision.installed import Models

_SAVED_TOGETHER = 50


def install_bundle(api: Management, path: Path, force: bool = False) -> Installation:
    """`force` installs even a bundle that does poorly on the stored people."""
    store, bundle = api.store, Bundle(path)
    bundle.check()
    with changing_bundle(store):
        models = admit(store, bundle.id, path.read_bytes())
        if not force:
            check_against_people(store, models)
        rebuilt: set[int] = set()
        while True:
            rebuilt |= _rebuild(store, models)
            with store.transaction():
                if not store.faces.lacking(bundle.id):  # Else someone was enrolled meanwhile.
                    store.faces.switch(bundle.id, models.installed.variant)
                    store.log.record(
                        "bundle_installed", api.actor, None, f"{bundle.profile} {bundle.id}"
                    )
                    break
    warnings = list(roster_warnings(models.recogniser.calibration, store.faces.count()))
    return Installation(bundle.id, bundle.profile, models.installed.variant, len(rebuilt), warnings)


@contextmanager
def changing_bundle(store: Store) -> Iterator[None]:
    """Keeps other installs out, and afterwards clears away all but the installed bundle."""
    with store.home.as_owner():
        store.home.bundles.mkdir(mode=0o700, exist_ok=True)
    folder = os.open(store.home.bundles, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FacelatchError("An install or a restore is at work; wait for it") from None
        try:
            yield
        finally:
            with suppress(StoreError, OSError):  # What is left does no harm until the next time.
                installed = store.faces.installed()
                for file in set(store.home.bundles.iterdir()) - {installed and installed.path}:
                    file.unlink()
                store.faces.drop_staged()
    finally:
        os.close(folder)


def admit(store: Store, bundle_id: str, data: bytes) -> Models:
    """Copy a bundle into the home, and prove that its models run on this machine."""
    path = store.faces.bundle_path(bundle_id)
    store.home.write(path, data)
    bundle = Bundle(path)
    bundle.check()
    noise = np.random.default_rng(0).integers(0, 256, (STANDARD_SIDE, STANDARD_SIDE, 3), np.uint8)
    try:
        models = Models(Installed(bundle.id, path, fastest_variant(bundle)))
        models.recogniser.finder.detect(noise)
        models.templates([View(noise, STANDARD_POINTS).to_bytes()])
        roster_warnings(models.recogniser.calibration, 0)
    except Exception as error:  # Each runtime has errors of its own.
        cause = "a part is missing" if isinstance(error, BundleError) else str(error)
        raise BundleError(
            f"The bundle's models do not run here ({' '.join(cause.split())[:200]}); "
            "export it again with this version of facelatch"
        ) from error
    return models


def _rebuild(store: Store, models: Models) -> set[int]:
    """Save the templates that the new bundle lacks, and return whose they were."""
    people = store.faces.lacking(models.installed.id)
    results = in_parallel(_templates, _Crops(store, people), models, "Rebuilding templates")
    while batch := list(islice(results, _SAVED_TOGETHER)):
        with store.transaction():
            for person, templates in batch:
                store.faces.stage(person, models.installed.id, templates)
    return set(people)


_Theirs = tuple[int, dict[int, bytes]]


def _templates(models: Models, theirs: _Theirs) -> tuple[int, list[tuple[int, bytes]]]:
    person, crops = theirs
    return person, list(zip(crops, models.templates(list(crops.values())), strict=True))


class _Crops(Sequence[_Theirs]):
    """People's crops, decrypted as they are asked for, since all would not fit in memory."""

    def __init__(self, store: Store, people: list[int]) -> None:
        self._store = store
        self._people = people

    def __len__(self) -> int:
        return len(self._people)

    @overload
    def __getitem__(self, index: int) -> _Theirs: ...
    @overload
    def __getitem__(self, index: slice) -> "_Crops": ...
    def __getitem__(self, index: int | slice) -> "_Theirs | _Crops":
        if isinstance(index, slice):
            return _Crops(self._store, self._people[index])
        return self._people[index], self._store.faces.crops(self._people[index])
