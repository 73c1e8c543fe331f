"""Scores of the calibration people against each other, scene by scene."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facelatch.matching import cohort
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.galleries import galleries, raw_scores
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import progress
from facelatch_tools.training.scenes import LAMP, PLAIN, SCENES

ENROLLED_VIEWS = 3
# How many strangers each array is kept for: the larger it is, the fewer.
_COHORT_SIZES = {
    "embedding": 2400,
    "ensemble": 320,
    "lgbp": 320,
    "sift_regions": 100,
    "sift_keypoints": 100,
}

#: One photo's template in each scene.
Described = dict[str, Template]


@dataclass(frozen=True)
class Trials:
    """Normalised scores by source, one for each comparison."""

    genuine: dict[str, Array]
    impostor: dict[str, Array]


def cohort_stacks(photos: Sequence[Described]) -> dict[str, Array]:
    """Every face in one scene before any is in a second, with the scenes taking turns."""
    mixed = [
        photo[scene]
        for turn in range(len(SCENES))
        for number, photo in enumerate(photos)
        if (scene := SCENES[(number + turn) % len(SCENES)]) in photo
    ]
    sizes = {key: size for key, size in _COHORT_SIZES.items() if key in mixed[0]}
    return {key: np.array([face[key] for face in mixed[:size]]) for key, size in sizes.items()}


def run_trials(
    photos: Sequence[Described], people: Array, scene: str, ensemble: Ensemble
) -> Trials:
    """Enrol each person from their first photos, and try every photo against everyone."""
    # People enrol in good light, but through the same camera.
    enrolled_in = PLAIN if scene == LAMP else scene
    own: dict[int, list[int]] = defaultdict(list)
    for number, photo in enumerate(photos):
        if enrolled_in in photo:
            own[people[number]].append(number)
    chosen = [numbers[: np.clip(len(numbers) - 1, 1, ENROLLED_VIEWS)] for numbers in own.values()]
    views = [[photos[number][enrolled_in] for number in numbers] for numbers in chosen]
    built = galleries(views, ensemble).items()
    levels = np.array([cohort.person_levels(person) for person in views])
    numbers = np.array([number for number, photo in enumerate(photos) if scene in photo])
    probes = progress((photos[n][scene] for n in numbers), f"Comparing: {scene}", len(numbers))
    rows = [
        cohort.normalised(raw_scores(built, probe), probe["levels"], levels) for probe in probes
    ]
    same = people[numbers, None] == np.array(list(own))
    unseen = ~np.isin(numbers, np.concatenate(chosen))[:, None]
    scores = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}
    return Trials(
        {name: table[same & unseen] for name, table in scores.items()},
        {name: table[~same] for name, table in scores.items()},
    )
