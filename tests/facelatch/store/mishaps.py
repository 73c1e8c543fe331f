"""What befalls a door's files."""

import io
import resource
import shutil
import signal
from contextlib import contextmanager

from facelatch.api import Facelatch
from facelatch.store.faces import Look
from facelatch.store.person import Consent
from facelatch.store.restore import Restore

PASSPHRASE = "correct horse battery staple"


def backup(api):
    return io.BytesIO(b"".join(api.backup(PASSPHRASE)))


def give_face(api, name, crop=b"crop"):
    """Bytes that stand for a face, under a bundle that is only a name."""
    faces = api.store.faces
    if not faces.installed():
        api.home.write(faces.bundle_path("stand-in"), b"stands for a bundle")
        faces.switch("stand-in", None)
    faces.add(
        api.person(name).id, [Look(crop, b"template")], "stand-in", Consent(1, "owner", "Yes")
    )


def restore(api, file, bring_back=()):
    """`api.restore`, without loading the models of a stand-in bundle."""
    saved = Restore(api.store, file, PASSPHRASE)
    with api.transaction():
        if saved.bundle:
            api.store.faces.switch(saved.bundle, None)
        return saved.apply(set(bring_back), {}, api.actor)


def move_aside(api):
    api.close()
    api.home.database.replace(api.home.path / "damaged.db")
    return Facelatch(api.home)


def empty(api):
    api.close()
    api.home.database.write_bytes(b"")
    return Facelatch(api.home)


def cut_power_and_flip_a_bit(api, folder):
    """A copy of the home as a power cut leaves it, in which SQLite drops the write-ahead file."""
    shutil.copytree(api.home.path, folder, ignore=shutil.ignore_patterns("*-shm"))
    api.close()
    ahead = folder / "facelatch.db-wal"
    if ahead.exists() and len(data := bytearray(ahead.read_bytes())) > 100:
        data[100] ^= 1
        ahead.write_bytes(data)
    return Facelatch(folder)


@contextmanager
def full_disk(api):
    """The system refuses to let the write-ahead file grow, as it does when the disk is full."""
    ahead = api.home.path / "facelatch.db-wal"
    api.store.database.scrub()
    with api.store.database.writing() as connection:  # Longer than the journal's lines will be.
        connection.execute("REPLACE INTO records VALUES ('test', 'fill', hex(randomblob(50000)))")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ahead.stat().st_size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
