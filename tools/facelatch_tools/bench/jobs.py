"""The long jobs, each timed as the command that a user would type."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from facelatch.api import Facelatch
from facelatch.bundle import Bundle, write_bundle
from facelatch.face.landmarks import Face
from facelatch.face.photo import photos_in
from facelatch.system.files import visible_entries
from facelatch.system.parallel import progress
from facelatch_tools.bench.figures import amount, table
from facelatch_tools.bench.processes import cost_of
from facelatch_tools.bench.setting import Setting
from facelatch_tools.staging import command_line

Job = tuple[str, list[str]]

_MOST_IMPORTED = 1000
_LARGE_PHOTO = (8000, 6000)
_TOOLS = [sys.executable, "-m", "facelatch_tools"]


def report(setting: Setting, scratch: Path, crowd: Path) -> str:
    return _timed(_jobs(setting, scratch, crowd))


def training_report(scratch: Path, folders: Sequence[Path]) -> str:
    command = [*_TOOLS, "train", *map(str, folders), "--out", str(scratch / "weights.npz")]
    return _timed(iter([(f"`train` on {sum(map(count_photos, folders)):,} photos", command)]))


def _timed(jobs: Iterator[Job]) -> str:
    costs = ((name, cost_of(command)) for name, command in progress(jobs, "Long jobs"))
    return table(
        ("Job", "Elapsed", "CPU, all processes"),
        ((name, amount(cost.seconds, "s"), amount(cost.cpu_seconds, "s")) for name, cost in costs),
    )


def _jobs(setting: Setting, scratch: Path, crowd: Path) -> Iterator[Job]:
    """In order: each is prepared only after the one before it has run."""
    bundle = setting.recogniser.bundle
    small, large, restored = (scratch / name for name in ("small", "large", "restored"))
    yield "`models install`, new home", command_line(small, "models", "install", bundle.path)

    photos = _large_photos(setting.faces[0], scratch)
    yield "`enroll` from three 48-megapixel photos", command_line(small, "enroll", "One", *photos)
    yield "`verify` one of them", command_line(small, "verify", photos[0])

    arrivals = scratch / "arrivals"
    people = _people(crowd)[:_MOST_IMPORTED]
    for person in people:
        shutil.copytree(person, arrivals / person.name)
    with Facelatch(large, create=True) as api:
        api.install_bundle(bundle.path)
        name = f"`import` {len(people):,} people, {count_photos(arrivals):,} photos"
        yield name, command_line(large, "import", arrivals)
        enrolled = f"the {api.store.faces.count():,} enrolled"

    other = _with_another_id(bundle, scratch / "other.bundle")
    yield (
        f"`models install`, rebuilding {enrolled}",
        command_line(large, "models", "install", other),
    )

    passphrase = scratch / "passphrase"
    passphrase.write_text("only for timing a backup")
    backup = (str(scratch / "door.backup"), f"--passphrase-file={passphrase}")
    yield f"`backup` of {enrolled}", command_line(large, "backup", *backup)
    yield "`restore` to a new home", command_line(restored, "restore", *backup)

    name = f"`evaluate --enroll 1`, {len(_people(crowd)):,} people, {count_photos(crowd):,} photos"
    yield name, [*_TOOLS, "evaluate", str(crowd), "--bundle", str(bundle.path), "--enroll", "1"]


def _large_photos(face: Face, scratch: Path) -> list[Path]:
    """Enlarged, with grain so that they are as slow to decode as a camera's."""
    picture = cv2.resize(face.image, _LARGE_PHOTO)
    paths = [scratch / f"large-{index}.jpg" for index in range(3)]
    for seed, path in enumerate(paths):
        grain = np.random.default_rng(seed).integers(0, 12, picture.shape, np.uint8)
        cv2.imencode(".jpg", cv2.add(picture, grain))[1].tofile(path)
    return paths


def _with_another_id(bundle: Bundle, path: Path) -> Path:
    parts = {name: bundle.read(name) for name in bundle.hashes}
    return write_bundle(path, bundle.profile, parts | {"note.txt": b"A copy"}, bundle.facts).path


def _people(folder: Path) -> list[Path]:
    return [entry for entry in visible_entries(folder) if entry.is_dir()]


def count_photos(folder: Path) -> int:
    return sum(len(photos_in(person)) for person in _people(folder))
