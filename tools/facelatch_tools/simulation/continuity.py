"""How alike the ensemble finds two looks in a row while a head turns, and when it is another's."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from facelatch.face.landmarks import Face
from facelatch.face.pose import head_angles
from facelatch.numeric.arrays import Array
from facelatch.recogniser import Recogniser
from facelatch_tools.simulation.actors import TURN_DEGREES
from facelatch_tools.simulation.head import Head

_DEGREES_A_LOOK = 10


def likenesses(
    recogniser: Recogniser, real_turn: Sequence[Face], people: Sequence[Face]
) -> dict[str, list[float]]:
    """The likenesses of each kind of pair, out to the furthest that a visitor turns."""
    ensemble, furthest = recogniser.ensemble, int(TURN_DEGREES[1])
    angles = range(-furthest, furthest + 1, _DEGREES_A_LOOK)
    sweeps = [
        [ensemble.describe(recogniser.finder.main_face(head.turned(angle))) for angle in angles]
        for head in map(Head, people)
    ]
    pairs: dict[str, Sequence[tuple[Array, ...]]] = {
        "A real turn, frame to frame": [
            tuple(map(ensemble.describe, faces))
            for faces in pairwise(real_turn)
            if all(abs(head_angles(face)[0]) <= furthest for face in faces)
        ],
        f"Rendered turns, {_DEGREES_A_LOOK}° a look": [p for own in sweeps for p in pairwise(own)],
        "Another head at the same angle": [
            pair for both in combinations(sweeps, 2) for pair in zip(*both, strict=True)
        ],
    }
    return {kind: [ensemble.similarity(*pair) for pair in found] for kind, found in pairs.items()}
