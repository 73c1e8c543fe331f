"""Writes a backup.

Each frame is a list of parts, of which the first names its kind:

    manifest  JSON: see `manifest`
    settings  the settings file
    bundle    the installed bundle
    looks     a person's uid, then a crop and a template for each enrolled look
    log       zlib of a JSON list of entries, each as `Log.merge` takes it
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from facelatch.store import Store
from facelatch.store.backup_file import check_passphrase, pack, seal
from facelatch.store.faces import BundleChanged
from facelatch.store.keys import KeyLost
from facelatch.store.manifest import write_manifest

_LOG_BATCH = 10_000


def backup(store: Store, passphrase: str, actor: str) -> Iterator[bytes]:
    """A face that cannot be decrypted is left out, so that it does not cost all the others."""
    check_passphrase(passphrase)
    return seal(map(pack, _frames(store, actor)), passphrase)


def _frames(store: Store, actor: str) -> Iterator[list[bytes]]:
    # Before any of it leaves, so that no copy is taken without a trace.
    store.record("backup_made", actor)
    # Nothing is held open between frames: a slow download must not hold up a removal.
    with store.snapshot():
        installed = store.faces.installed()
        manifest = write_manifest(store)
        newest_entry = store.log.newest()
    yield [b"manifest", json.dumps(manifest).encode()]
    if store.home.settings.exists():
        yield [b"settings", store.home.settings.read_bytes()]
    if installed:
        yield [b"bundle", installed.path.read_bytes()]
    for uid, enrolled in manifest["faces"].items():
        person, looks = manifest["ids"][uid], []
        with store.snapshot(), suppress(KeyLost):
            if store.faces.installed() != installed:
                raise BundleChanged
            if store.faces.enrolled(person) == enrolled:
                looks = store.faces.looks(person)
        if looks:
            yield [b"looks", uid.encode(), *(part for look in looks for part in look)]
    entries = store.log.rows(through=newest_entry)
    while batch := list(islice(entries, _LOG_BATCH)):
        yield [b"log", zlib.compress(json.dumps(batch).encode(), 1)]
