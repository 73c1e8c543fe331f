"""Describes every image once, on all cores, and keeps the templates in a temporary file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.bundle import Bundle
from facelatch.errors import Refusal
from facelatch.face.frontal import frontal
from facelatch.face.photo import load_photo
from facelatch.face.quality import assess
from facelatch.face.view import EYES, View
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Array
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.system.parallel import in_parallel
from facelatch_tools.evaluation.dataset import Sample

_THUMBNAIL = (16, 20)
# Copies that were resized or saved again correlate more than this; separate photos hardly ever.
_COPY_CORRELATION = 0.999
_THUMBNAILS_AT_ONCE = 256


class Spool(NamedTuple):
    path: Path
    #: Where each sample's template starts, and where the last one ends.
    offsets: Array

    def templates(self, numbers: Sequence[int]) -> list[Template]:
        """The templates of those of the samples that have a face."""
        with self.path.open("rb", buffering=0) as file:
            found = []
            for number in numbers:
                start, end = self.offsets[number : number + 2].tolist()
                if end > start:
                    file.seek(start)
                    found.append(Template.from_bytes(file.read(end - start)))
            return found


@dataclass(frozen=True)
class Faces:
    bundle: Path
    samples: Sequence[Sample]
    #: The number of each sample's person.
    people: Array
    spool: Spool
    #: Why a sample has no template.
    missed: dict[int, Reason]
    #: Why the door would not judge a sample: those that were missed, and those of poor quality.
    refused: dict[int, Reason]
    #: A later sample and an earlier one that it repeats.
    duplicates: list[tuple[int, int]]


class _Described(NamedTuple):
    template: bytes
    refusal: Reason | None
    thumbnail: Array


def open_recogniser(bundle: Path) -> Recogniser:
    return Recogniser(Bundle(bundle))


def view_of(recogniser: Recogniser, sample: Sample) -> View:
    """Raises `Refusal` if the image cannot be read, or has no one main face."""
    if sample.points is None:
        return recogniser.finder.face_in_photo(sample.path)
    image = load_photo(sample.path)
    # As when the points were marked on a larger copy, or the picture is so large that it is shrunk.
    if not View(image, sample.points[EYES]).is_whole:
        raise Refusal(Reason.COVERED)
    return View(image, sample.points)


@contextmanager
def described(samples: Sequence[Sample], bundle: Path) -> Iterator[Faces]:
    results = in_parallel(_describe, samples, partial(open_recogniser, bundle), "Describing")
    offsets, refused = np.zeros(len(samples) + 1, np.int64), {}
    thumbnails = np.zeros((len(samples), *_THUMBNAIL[::-1]), np.uint8)
    with tempfile.NamedTemporaryFile(prefix="facelatch-") as file:
        for number, result in enumerate(results):
            offsets[number + 1] = offsets[number] + file.write(result.template)
            thumbnails[number] = result.thumbnail
            if result.refusal:
                refused[number] = result.refusal
        file.flush()
        missed = {n: reason for n, reason in refused.items() if offsets[n] == offsets[n + 1]}
        people = np.unique([sample.person for sample in samples], return_inverse=True)[1]
        spool = Spool(Path(file.name), offsets)
        yield Faces(bundle, samples, people, spool, missed, refused, _duplicates(thumbnails))


def _describe(recogniser: Recogniser, sample: Sample) -> _Described:
    try:
        view = view_of(recogniser, sample)
    except Refusal as refusal:
        return _Described(b"", refusal.reason, np.zeros((), np.uint8))
    template = recogniser.describe(view, every_matcher=True)
    thumbnail = cv2.resize(frontal(view), _THUMBNAIL, interpolation=cv2.INTER_AREA)
    return _Described(template.to_bytes(), assess(view).reason, thumbnail)


def _duplicates(thumbnails: Array) -> list[tuple[int, int]]:
    rows = thumbnails.reshape(len(thumbnails), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-6
    pairs = []
    for start in range(0, len(rows), _THUMBNAILS_AT_ONCE):
        end = start + _THUMBNAILS_AT_ONCE
        alike = rows[start:end] @ rows[:end].T > _COPY_CORRELATION
        for later, first in enumerate(alike.argmax(axis=1).tolist(), start):
            if first < later and alike[later - start, first]:
                pairs.append((later, first))
    return pairs
