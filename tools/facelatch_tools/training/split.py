"""What each person's photos are used for. Nobody has two roles."""

import hashlib
from enum import Enum
from typing import NamedTuple


class Role(Enum):
    #: The Fisher projections are fitted on these.
    FITTING = "fitting"
    #: Scores are normalised against these.
    COHORT = "cohort"
    #: Weights and thresholds are chosen on these.
    CALIBRATION = "calibration"
    #: Faces from a camera like a door's. They join the cohort, and can raise the thresholds.
    DOOR = "the door's faces"
    #: Training never looks at these, so that results can be reported on them.
    HELD_OUT = "held_out"


class Split(NamedTuple):
    """Where each role's share of the people ends, by whether they have one photo or several."""

    with_several: tuple[tuple[float, Role], ...]
    with_one: tuple[tuple[float, Role], ...]
    #: The fewest people with two usable photos that a role can do with, and what to say if so.
    least: dict[Role, int]
    advice: str


# One photo tells FDA nothing about a person.
TRAINING = Split(
    ((0.65, Role.FITTING), (0.85, Role.CALIBRATION), (1.0, Role.HELD_OUT)),
    ((0.45, Role.COHORT), (0.7, Role.CALIBRATION), (1.0, Role.HELD_OUT)),
    {Role.FITTING: 20, Role.CALIBRATION: 6},
    "train on 40 people at the very least, and on a thousand if you can",
)
NEW_EMBEDDING = Split(
    ((0.3, Role.COHORT), (1.0, Role.CALIBRATION)),
    ((0.7, Role.COHORT), (1.0, Role.CALIBRATION)),
    {Role.COHORT: 5, Role.CALIBRATION: 15},
    "a new embedding needs 40 people at the very least, and a thousand if you can",
)
_HALF, _ALL = ((0.5, Role.DOOR), (1.0, Role.HELD_OUT)), ((1.0, Role.DOOR),)
HALF_AT_DOOR = Split(_HALF, _HALF, {Role.DOOR: 20}, "give --door 50 people or more")
ALL_AT_DOOR = Split(_ALL, _ALL, {Role.DOOR: 6}, "give two photos each of six people or more")


def role(name: str, photos: int, seed: int = 0, split: Split = TRAINING) -> Role:
    """Drawn from the folder's name, so that adding other people changes nobody's role."""
    shares = split.with_several if photos > 1 else split.with_one
    return next(chosen for end, chosen in shares if draw(name, seed) < end)


def draw(name: str, seed: int) -> float:
    """A number from 0 up to 1 that depends on nothing else."""
    digest = hashlib.sha256(f"{seed} {name}".encode(errors="surrogateescape")).digest()
    return int.from_bytes(digest[:4]) / 2**32
