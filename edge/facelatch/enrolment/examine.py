"""Finds the face in each photo, and judges whether it is good enough to keep."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from facelatch.enrolment.results import Crop, PhotoReport, Source, Upload
from facelatch.errors import FacelatchError, Refusal
from facelatch.face.photo import photos_in
from facelatch.face.quality import assess
from facelatch.face.view import View
from facelatch.reasons import Reason
from facelatch.store.faces import Look
from facelatch.vision.enrolment import CLIP_SUFFIXES, views_from_clip
from facelatch.vision.installed import Models

MOST_PHOTOS = 2000


class Usable(NamedTuple):
    name: str
    look: Look
    #: From 0 to 1.
    quality: float


#: A report here is of a refused photo.
Examined = Usable | PhotoReport


def unfold(sources: Iterable[Source]) -> list[Source]:
    """The same, with each folder replaced by its photos."""
    found: list[Source] = []
    for source in sources:
        found += photos_in(source) if isinstance(source, Path) and source.is_dir() else [source]
    if len(found) > MOST_PHOTOS:
        raise FacelatchError(f"That is over {MOST_PHOTOS:,} photos of one person; five will do")
    return found


def examine(models: Models, source: Source) -> list[Examined]:
    """One result for a photo, and several for a clip."""
    name = str(source) if isinstance(source, Path) else source.name
    with models.lock:
        try:
            return [_usable(models, name, *view) for view in _crops(models, source)]
        except Refusal as refusal:
            # Some messages name the file, and reports do that themselves.
            message = str(refusal).replace(name, "The file", 1)
            return [PhotoReport(name, refusal.reason, message)]


def _crops(models: Models, source: Source) -> list[tuple[bytes, float]]:
    if isinstance(source, Crop):
        try:
            return [(source.data, assess(View.from_bytes(source.data)).score)]
        except ValueError as error:
            raise Refusal(Reason.UNREADABLE) from error
    if isinstance(source, Path) and source.suffix.lower() in CLIP_SUFFIXES:
        try:
            views = views_from_clip(source, models.recogniser)
        except Refusal:
            raise
        except FacelatchError as error:
            raise Refusal(Reason.UNREADABLE, str(error)) from error
        return [(view.to_bytes(), assess(view).score) for view in views]
    photo = source.data if isinstance(source, Upload) else source
    face = models.recogniser.finder.face_in_photo(photo)
    quality = assess(face)
    if quality.enrolment_reason:
        raise Refusal(quality.enrolment_reason)
    return [(face.cropped().to_bytes(), quality.score)]


def _usable(models: Models, name: str, crop: bytes, quality: float) -> Examined:
    # From the crop as it is stored, so that a rebuilt template is the same as the first.
    template = models.recogniser.describe(View.from_bytes(crop))
    if not models.recogniser.can_enrol(template):
        return PhotoReport(name, Reason.POOR_PICTURE, Reason.POOR_PICTURE.text)
    return Usable(name, Look(crop, template.to_bytes()), quality)
