"""Picks the strangers that scores are normalised against, and fits the embedding's whitening."""

from collections.abc import Mapping, Sequence

import numpy as np

from facelatch.matching.cells import unit
from facelatch.matching.embedding import in_bytes
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Array
from facelatch_tools.training.scenes import DAMAGED, PLAIN, SCENES, Photos

#: Few, so that a small group in the cohort still sets its own members' level.
NEAREST_SHARE = 0.003

# How many strangers each array is kept for: the larger it is, the fewer.
_SIZES = {
    "embedding": 5000,
    "ensemble": 280,
    "lgbp": 280,
    "sift_regions": 180,
    "sift_keypoints": 180,
}
# Faces from a door add at most this share, and this many pictures of a person.
_DOOR_SHARE, _DOOR_PICTURES_EACH = 0.25, 4
# In the whitening: how much the door's faces count, and the power of the covariance that is undone.
_DOOR_WEIGHT, _POWER = 0.4, -0.25

#: Each array of a template, for many strangers.
Stacks = Mapping[str, Array]


def cohort_stacks(photos: Photos) -> dict[str, Array]:
    """Every face in one scene before any is in a second, with the scenes taking turns."""
    scenes = (*SCENES, DAMAGED[0])
    mixed = [
        photo[scene]
        for turn in range(len(scenes))
        for number, photo in enumerate(photos.described)
        if (scene := scenes[(number + turn) % len(scenes)]) in photo
    ]
    more_damaged = [photo[scene] for scene in DAMAGED[1:] for photo in photos.described]
    return _stacked(mixed + more_damaged, share=1)


def with_door_faces(stacks: Stacks, door: Photos) -> dict[str, Array]:
    """One picture of everyone is added before a second of anyone."""
    own = [np.flatnonzero(door.people == person) for person in np.unique(door.people)]
    # From both ends in turn, since neighbouring photos are the most alike.
    ends = [np.column_stack([places, places[::-1]]).ravel()[: len(places)] for places in own]
    chosen = [
        door.described[places[turn]][PLAIN]
        for turn in range(_DOOR_PICTURES_EACH)
        for places in ends
        if turn < len(places)
    ]
    added = _stacked(chosen, _DOOR_SHARE)
    return {
        key: np.concatenate([added[key], stack]) if key in added else stack
        for key, stack in stacks.items()
    }


def fit_whitening(cohort: Photos, door: Photos) -> dict[str, Array]:
    """Empty without faces from a door: on photos from the web alone it gains nothing."""
    if not door.described or "embedding" not in door.described[0][PLAIN]:
        return {}
    groups = [(1 - _DOOR_WEIGHT, _means(cohort)), (_DOOR_WEIGHT, _means(door))]
    mean = np.sum([weight * rows.mean(axis=0) for weight, rows in groups], axis=0)
    scatter = sum(weight * (rows - mean).T @ (rows - mean) / len(rows) for weight, rows in groups)
    values, vectors = np.linalg.eigh(scatter + np.eye(len(mean)) / (8 * len(mean)))
    matrix = vectors * (values / values.mean()) ** _POWER @ vectors.T
    return {"mean": mean.astype(np.float32), "matrix": matrix.astype(np.float32)}


def whiten(photos: Photos, whitening: Mapping[str, Array]) -> None:
    for template in photos.templates() if whitening else ():
        template["embedding"] = in_bytes(unit(template["embedding"]), whitening)


def _means(photos: Photos) -> Array:
    """Each person's mean direction."""
    rows = unit(np.array([photo[PLAIN]["embedding"] for photo in photos.described]))
    return unit(np.array([rows[photos.people == p].sum(axis=0) for p in np.unique(photos.people)]))


def _stacked(faces: Sequence[Template], share: float) -> dict[str, Array]:
    return {
        key: np.array([face[key] for face in faces[: round(share * size)] if key in face])
        for key, size in _SIZES.items()
        if faces and key in faces[0]
    }
