"""Which images are compared with which, cut into blocks small enough to hold."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from facelatch.errors import FacelatchError
from facelatch_tools.evaluation.dataset import Sample, by_person

_REFERENCES_AT_ONCE, _PROBES_AT_ONCE, _TRIALS_AT_ONCE = 400, 32, 4000
_PAIRS_AT_ONCE = 200

Item = TypeVar("Item")

#: The numbers of the samples that are enrolled together.
Reference = tuple[int, ...]


class Block(NamedTuple):
    """Every one of these probes against every one of these references."""

    references: Sequence[Reference]
    probes: Sequence[int]
    #: If set, each probe meets only the reference at its own place.
    paired: bool = False


class Protocol(NamedTuple):
    kind: Literal["enrolled", "all pairs", "pairs"]
    text: str
    blocks: list[Block]


def enrolled(samples: Sequence[Sample], count: int) -> Protocol:
    """Each person's first `count` images are enrolled, and the rest tried against everyone."""
    people = by_person(samples).values()
    probes = list(chain.from_iterable(own[count:] for own in people))
    if not probes:
        raise FacelatchError(f"Nobody has more than {count} images; enrol fewer, or add some")
    text = f"the first {count} of each person's images enrolled, the rest tried against everyone"
    return Protocol("enrolled", text, against([tuple(own[:count]) for own in people], probes))


def against(references: Sequence[Reference], probes: Sequence[int]) -> list[Block]:
    return [b for some in cut(references, _REFERENCES_AT_ONCE) for b in _blocks(some, probes)]


def all_pairs(samples: Sequence[Sample]) -> Protocol:
    """Each pair once, the later image as the probe. `Tally` drops what blocks hold besides."""
    if len(by_person(samples)) == len(samples):
        raise FacelatchError("Nobody has two images, so there is no genuine pair; add some")
    blocks = [
        block
        for some in cut([(number,) for number in range(len(samples))], _REFERENCES_AT_ONCE)
        for block in _blocks(some, range(some[0][0] + 1, len(samples)))
    ]
    return Protocol("all pairs", "every image against every other, each pair once", blocks)


def listed(samples: Sequence[Sample], pairs: Sequence[tuple[int, int]]) -> Protocol:
    if len({samples[first].person == samples[second].person for first, second in pairs}) < 2:
        raise FacelatchError("Error rates need pairs of one person and pairs of two; list both")
    blocks = [
        Block([(reference,) for reference, _ in some], [probe for _, probe in some], paired=True)
        for some in cut(pairs, _PAIRS_AT_ONCE)
    ]
    return Protocol("pairs", "the listed pairs, the second image of each as the probe", blocks)


def cut(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _blocks(references: Sequence[Reference], probes: Sequence[int]) -> list[Block]:
    size = min(_TRIALS_AT_ONCE // len(references), _PROBES_AT_ONCE)
    return [Block(references, run) for run in cut(probes, size)]
