"""Scores of the calibration people against each other, scene by scene."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from facelatch.matching.cohort import Normaliser
from facelatch.matching.embedding import Lengths
from facelatch.matching.ensemble import Ensemble
from facelatch.matching.galleries import galleries, raw_scores
from facelatch.numeric.arrays import Array
from facelatch.system.parallel import progress
from facelatch_tools.training.scenes import LAMP, PLAIN, Photos

ENROLLED_VIEWS = 3


@dataclass(frozen=True)
class Trials:
    """Normalised scores by source, one for each comparison."""

    genuine: dict[str, Array]
    impostor: dict[str, Array]


def run_trials(photos: Photos, scene: str, ensemble: Ensemble, lengths: Lengths | None) -> Trials:
    """Enrol each person from their first photos, and try every photo against everyone."""
    described, people = photos
    # People enrol in good light, but through the same camera.
    enrolled_in = PLAIN if scene == LAMP else scene
    own: dict[int, list[int]] = defaultdict(list)
    for number, photo in enumerate(described):
        if enrolled_in in photo:
            own[people[number]].append(number)
    chosen = [numbers[: np.clip(len(numbers) - 1, 1, ENROLLED_VIEWS)] for numbers in own.values()]
    views = [[described[number][enrolled_in] for number in numbers] for numbers in chosen]
    built = galleries(views, ensemble).items()
    normalise = Normaliser(views, lengths)
    numbers = np.array([number for number, photo in enumerate(described) if scene in photo])
    probes = progress((described[n][scene] for n in numbers), f"Comparing: {scene}", len(numbers))
    rows = [normalise(raw_scores(built, probe), probe) for probe in probes]
    same = people[numbers, None] == np.array(list(own))
    unseen = ~np.isin(numbers, np.concatenate(chosen))[:, None]
    scores = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}
    return Trials(
        {name: table[same & unseen] for name, table in scores.items()},
        {name: table[~same] for name, table in scores.items()},
    )
