import numpy as np
import pytest

from facelatch.face.finder import FaceFinder
from facelatch.face.view import View
from facelatch.matching.embedding import (
    Embedder,
    aligned_for_embedding,
    brightened,
    fastest_variant,
)

VARIANTS = ("int8", "float")


@pytest.fixture(scope="module")
def faces(door_bundle, orl):
    finder = FaceFinder(door_bundle)
    return [finder.face_in_photo(orl / name) for name in ("s5/1.pgm", "s5/2.pgm", "s10/1.pgm")]


@pytest.mark.parametrize("variant", VARIANTS)
def test_templates_of_one_variant_serve_the_other(door_bundle, faces, variant):
    enrolled = Embedder(door_bundle).embed(faces[0]).direction
    itself, same, other = (
        Embedder(door_bundle, variant).embed(face).direction @ enrolled for face in faces
    )
    assert itself == pytest.approx(1, abs=0.015)
    assert same > 0.7
    assert other < 0.4


def test_a_face_in_a_tenth_of_the_light_is_still_itself(door_bundle, faces):
    embedder, face = Embedder(door_bundle), faces[0]
    assert (
        embedder.embed(View(face.image // 10, face.points)).direction
        @ embedder.embed(face).direction
        > 0.95
    )


def test_a_tight_picture_is_black_beyond_its_edges_and_so_is_its_stored_crop(door_bundle, faces):
    face = faces[0]
    tight = face.part(face.points.min(axis=0) - 12, face.points.max(axis=0) + 12, zoom=2)
    stored = View.from_bytes(tight.cropped().to_bytes())
    for view in (tight, stored):
        crop = aligned_for_embedding(view)
        assert not crop[:20].any()
        assert crop[50:90, 40:70].all()
    embedder = Embedder(door_bundle)
    assert embedder.embed(stored).direction @ embedder.embed(tight).direction > 0.97


def test_a_well_lit_face_is_left_as_it_is():
    crop = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    assert np.array_equal(brightened(crop), crop)


@pytest.mark.parametrize("top", [1, 2, 20, 120, 256])
def test_brightening_never_darkens_or_reorders_levels(top):
    crop = np.random.default_rng(top).integers(0, top, (112, 112, 3), np.uint8)
    lifted = brightened(crop)
    assert (lifted >= crop).all()
    assert (np.diff(lifted.ravel()[crop.argsort(axis=None)].astype(int)) >= 0).all()


def test_the_variant_that_takes_least_time_is_chosen(door_bundle, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.thread_time", lambda: clock[0])
    for slow, quick in VARIANTS, VARIANTS[::-1]:

        def embed(self, _, slow=slow):
            clock[0] += 2 if self.variant == slow else 1

        monkeypatch.setattr(Embedder, "embed_aligned", embed)
        assert fastest_variant(door_bundle) == quick
