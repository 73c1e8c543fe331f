"""Reads folders of faces with the door's own code, and keeps a crop of each usable one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError, Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.photo import people_in
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import in_parallel
from facelatch_tools import fingerprints
from facelatch_tools.training.relight import Lamps, standard_mesh
from facelatch_tools.training.split import Role, Split, draw, role

#: Past these, photos and people are left out, which bounds the time and the memory.
MOST_PHOTOS_EACH = 12
MOST_PHOTOS = {Role.FITTING: 9000, Role.CALIBRATION: 3000, Role.COHORT: 700, Role.DOOR: 2000}


@dataclass(frozen=True)
class Sample:
    person: int
    crop: bytes
    mesh: Array
    fingerprints: tuple[int, ...] = ()

    @property
    def view(self) -> View:
        return View.from_bytes(self.crop)


def read_faces(
    folders: Sequence[Path],
    finder_bundle: Path,
    split: Split,
    seed: int,
    say: Callable[[str], None],
) -> dict[Role, list[Sample]]:
    chosen = _choose(folders, split, seed, say)
    photos = [photo for *_, photo in chosen]
    read = in_parallel(_read, photos, partial(_finder, finder_bundle), "Finding faces")
    samples: dict[Role, list[Sample]] = {part: [] for part in MOST_PHOTOS}
    for (part, person, name, photo), result in zip(chosen, read, strict=True):
        if isinstance(result, str):
            say(f"Skipped {photo}: {result}")
        else:
            marks = filter(None, [fingerprints.of_photo(photo), fingerprints.of_name(name)])
            samples[part].append(Sample(person, *result, tuple(marks)))
    for part, least in split.least.items():
        photos_each = np.unique(people_of(samples[part]), return_counts=True)[1]
        if (found := int((photos_each > 1).sum())) < least:
            raise FacelatchError(
                f"Only {found} people with two usable photos fell to {part.value}, which needs "
                f"{least}; {split.advice}"
            )
    return samples


def people_of(samples: Sequence[Sample]) -> Array:
    return np.array([sample.person for sample in samples])


def augmented(samples: Sequence[Sample], lamps: Lamps, seed: int) -> tuple[Iterator[View], Array]:
    """Each face as it is and under a made-up lamp, both also mirrored; and whose each is."""

    def views() -> Iterator[View]:
        random = np.random.default_rng(seed)
        for sample in samples:
            plain = sample.view
            for view in (plain, lamps.relit(plain, random)):
                yield from (view, view.mirrored())

    return views(), people_of(samples).repeat(4)


def _choose(
    folders: Sequence[Path], split: Split, seed: int, say: Callable[[str], None]
) -> list[tuple[Role, int, str, Path]]:
    distinct = dict.fromkeys(folder.resolve() for folder in folders)
    people = [person for folder in distinct for person in people_in(folder).items()]
    chosen: list[tuple[Role, int, str, Path]] = []
    at_door: dict[str, int] = {}
    room, held_out, surplus = dict(MOST_PHOTOS), 0, 0
    # In a drawn order, so that the limits cut every folder alike.
    for number, (name, photos) in enumerate(sorted(people, key=lambda p: draw(p[0], seed + 1))):
        part = role(name, len(photos), seed, split)
        if part is Role.HELD_OUT:
            held_out += 1
            continue
        kept = photos[: min(MOST_PHOTOS_EACH, room[part])]
        room[part] -= len(kept)
        surplus += len(photos) - len(kept)
        # A door's folders may be two cameras' views of the same people.
        person = at_door.setdefault(name, number) if part is Role.DOOR else number
        chosen += [(part, person, name, photo) for photo in kept]
    say(f"Reading {len(chosen):,} photos; {held_out:,} of {len(people):,} people are held out")
    if surplus:
        say(f"Leaving out {surplus:,} photos that are past the limits in docs/method.md")
    return chosen


def _finder(bundle: Path) -> FaceFinder:
    return FaceFinder(Bundle(bundle))


def _read(finder: FaceFinder, photo: Path) -> tuple[bytes, Array] | str:
    try:
        face = finder.face_in_photo(photo)
    except Refusal as refusal:
        return str(refusal).removeprefix(f"{photo} ")
    if reason := assess(face).reason:
        return reason.text
    return face.cropped().to_bytes(), standard_mesh(face)
