"""The people and artefacts in folders, where each subfolder, photo or clip is one person's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facelatch.errors import FacelatchError, Refusal
from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.photo import PHOTO_SUFFIXES, load_photo, photos_in
from facelatch.face.quality import assess
from facelatch.hardware.camera.clip import ClipCamera
from facelatch.numeric.arrays import Image
from facelatch.settings.camera import CameraSettings
from facelatch.system.files import visible_entries
from facelatch.vision.enrolment import CLIP_SUFFIXES
from facelatch_tools.simulation.stage import at_the_door

_ENROLLED = 3
_CLIP_STEP = 0.5
#: The renderer has no picture of a hidden cheek, so it needs a face that is nearly frontal.
_FRONTAL_DEGREES = 15


class Shot(NamedTuple):
    """A photo, or one moment of a clip."""

    folder: Path
    person: str
    path: Path
    moment: float = 0.0

    @property
    def is_clip(self) -> bool:
        return self.path.suffix.lower() in CLIP_SUFFIXES

    def face(self, finder: FaceFinder) -> Face:
        """Raises `Refusal` if there is none."""
        if self.is_clip:
            picture = next(image for time, image in frames(self.path) if time >= self.moment)
        else:
            picture = load_photo(self.path)
        return at_the_door(finder, finder.main_face(picture))


class Person(NamedTuple):
    enrolled: list[Shot]
    #: What the visitor is rendered from: other pictures than those enrolled, if there are any.
    visits: list[Shot]


def frames(clip: Path) -> Iterator[tuple[float, Image]]:
    with ClipCamera(str(clip), CameraSettings(), fast=True) as camera:
        while frame := camera.read():
            yield frame.time, frame.image


def shots_in(folder: Path) -> Iterator[list[Shot]]:
    """Each person's."""
    for entry in visible_entries(folder):
        if entry.is_dir():
            yield [Shot(folder, entry.name, photo) for photo in photos_in(entry)]
        elif entry.suffix.lower() in PHOTO_SUFFIXES:
            yield [Shot(folder, entry.stem, entry)]
        elif entry.suffix.lower() in CLIP_SUFFIXES:
            moments = {time // _CLIP_STEP * _CLIP_STEP for time, _ in frames(entry)}
            yield [Shot(folder, entry.stem, entry, moment) for moment in sorted(moments)]


def people_in(folders: Sequence[Path], finder: FaceFinder) -> list[Person]:
    """Those with a picture that is frontal and good enough to enrol."""
    people = []
    for shots in (shots for folder in folders for shots in shots_in(folder)):
        usable = [shot for shot in shots if _is_usable(shot, finder)]
        enrolled = usable[: min(_ENROLLED, max(len(usable) - 1, 1))]
        if enrolled:
            people.append(Person(enrolled, usable[len(enrolled) :] or enrolled))
    if len(people) < 2:
        raise FacelatchError("A simulation needs clear, frontal pictures of at least two people")
    return people


def _is_usable(shot: Shot, finder: FaceFinder) -> bool:
    with suppress(Refusal):
        quality = assess(shot.face(finder))
        return not quality.enrolment_reason and abs(quality.yaw) <= _FRONTAL_DEGREES
    return False
