"""The public sets and protocols of the study, each described and scored at most once."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError
from facelatch.matching.calibration import Calibration
from facelatch_tools.evaluation import protocol
from facelatch_tools.evaluation.dataset import Sample, by_person, read_samples
from facelatch_tools.evaluation.faces import Faces, described
from facelatch_tools.evaluation.protocol import Protocol
from facelatch_tools.evaluation.rates import Rates, rates_of
from facelatch_tools.evaluation.scoring import score
from facelatch_tools.evaluation.tally import Tally
from facelatch_tools.training.split import HALF_AT_DOOR, Role, role

FOLDERS = ("orl", "yale_b", "nuaa", "london", "muct", "lfw", "lfw_singles")
YALE_POINTS = np.array([[35, 50], [131, 49], [85, 107], [48, 150], [120, 149]], float)

ORL_ENROLLED = "ORL, 5 enrolled"
ORL_FIVE = "ORL, pairs of 5"
ORL_PAIRS = "ORL, all pairs"
YALE = "Yale B, 1 enrolled"
NUAA = "NUAA, across days"
LONDON = "London, 1 enrolled"
LFW = "LFW, all pairs"
#: The set that each protocol runs on.
PROTOCOLS = {
    ORL_ENROLLED: "orl",
    ORL_FIVE: "orl_five",
    ORL_PAIRS: "orl",
    YALE: "yale_b",
    NUAA: "nuaa",
    LONDON: "london",
    LFW: "lfw",
}


class Study(ExitStack):
    def __init__(self, root: Path, bundle: Path) -> None:
        super().__init__()
        if missing := [name for name in FOLDERS if not (root / name).is_dir()]:
            raise FacelatchError(f"{root} lacks {', '.join(missing)}; see docs/accuracy.md")
        self.root, self.bundle = root, bundle
        self.calibration = Calibration.of(Bundle(bundle))
        if "embedding" not in self.calibration.sources:
            raise FacelatchError("The study needs a bundle of the door profile")
        self._faces: dict[str, Faces] = {}
        self._tallies: dict[str, Tally] = {}
        self._rates: dict[tuple[str, str], Rates] = {}

    def faces(self, name: str) -> Faces:
        if name not in self._faces:
            self._faces[name] = self.enter_context(described(self._samples(name), self.bundle))
        return self._faces[name]

    def tally(self, name: str) -> Tally:
        if name not in self._tallies:
            faces = self.faces(PROTOCOLS[name])
            self._tallies[name] = score(faces, _protocol(name, faces.samples))
        return self._tallies[name]

    def rates(self, name: str, matcher: str) -> Rates:
        if (name, matcher) not in self._rates:
            self._rates[name, matcher] = rates_of(self.tally(name), matcher)
        return self._rates[name, matcher]

    def _samples(self, name: str) -> list[Sample]:
        samples = read_samples(self.root / name.removesuffix("_five"))
        if name == "yale_b":
            return [sample._replace(points=YALE_POINTS) for sample in samples]
        if name == "orl_five":
            return [samples[n] for own in by_person(samples).values() for n in own[:5]]
        if name == "muct":
            return [s for s in samples if role(s.person, 2, split=HALF_AT_DOOR) is Role.HELD_OUT]
        if name == "lfw":
            samples += read_samples(self.root / "lfw_singles")
            people = by_person(samples)
            return [s for s in samples if role(s.person, len(people[s.person])) is Role.HELD_OUT]
        return samples


def lamp_angle(sample: Sample) -> float:
    """Degrees between the lamp and the camera, from a Yale B name. No lamp at all is 180."""
    if not (found := re.search(r"A([+-]\d+)E([+-]\d+)", sample.name)):
        return 180
    azimuth, elevation = (math.radians(int(angle)) for angle in found.groups())
    return round(math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation))), 6)


def on_other_days(samples: Sequence[Sample]) -> list[int]:
    """NUAA's photos from another day than their person's first three. The name gives the day."""

    def day(number: int) -> str:
        return samples[number].path.stem.split("_")[3]

    return [
        number
        for own in by_person(samples).values()
        for number in own
        if day(number) not in map(day, own[:3])
    ]


def _protocol(name: str, samples: Sequence[Sample]) -> Protocol:
    if name in (ORL_FIVE, ORL_PAIRS, LFW):
        return protocol.all_pairs(samples)
    if name == NUAA:
        references = [tuple(own[:3]) for own in by_person(samples).values()]
        return Protocol("enrolled", name, protocol.against(references, on_other_days(samples)))
    return protocol.enrolled(samples, 5 if name == ORL_ENROLLED else 1)
