"""Real heads, photographed in steps of pan, played through the door loop."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError
from facelatch.face.photo import load_photo, photos_in
from facelatch.matching.template import Template
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.system.files import visible_entries
from facelatch.system.parallel import in_parallel
from facelatch_tools.simulation.actors import Follower
from facelatch_tools.simulation.pairs import still_pair
from facelatch_tools.simulation.stage import Actor, PairActor, Stage, within_frame

_NAME = re.compile(r"series(\d+)_tilt[+-]?0_pan([+-]?\d+)")
_ENROLLED_PANS, _NEEDED_PANS = (0, -15, 15), (0, -15, 15, -30, 30)
#: The pans that two cameras see, one pair for each visit in turn.
_PAIRS = ((0, 15), (-15, 0), (15, 0), (0, -15))

#: One series' level photos, by their pan in degrees towards the picture's left.
Series = dict[int, Path]


class HeadVisit(NamedTuple):
    person: str
    #: "match" only if the face alone would have opened the door, and for this very person.
    reason: Reason
    seconds: float


def heads_in(folder: Path) -> dict[str, list[Series]]:
    """Each person's first two series."""
    heads = {}
    for person in (entry for entry in visible_entries(folder) if entry.is_dir()):
        series: dict[int, Series] = {}
        for photo in photos_in(person):
            if named := _NAME.fullmatch(photo.stem):
                series.setdefault(int(named[1]), {})[int(named[2])] = photo
        whole = [pans for _, pans in sorted(series.items()) if pans.keys() >= set(_NEEDED_PANS)]
        if len(whole) >= 2:
            heads[person.name] = whole[:2]
    if not heads:
        raise FacelatchError(
            f"{folder} has no heads; each needs a subfolder with two series of photos from -30 to "
            "+30 degrees, named like series1_tilt+0_pan-15.jpg"
        )
    return heads


def visit_heads(
    bundle: Path, folder: Path, visits: int, seed: int, paired: bool = False, rate: int = 30
) -> Iterator[HeadVisit]:
    """Everyone is enrolled from one series and visits in the other, and then the other way."""
    heads = heads_in(folder)
    numbered = enumerate(islice(cycle(heads), visits))
    trials = [(name, number // len(heads), seed) for number, name in numbered]
    return in_parallel(_Door.run, trials, partial(_Door, bundle, heads, paired, rate), "Heads")


class _Door:
    def __init__(
        self, bundle: Path, heads: dict[str, list[Series]], paired: bool, rate: int
    ) -> None:
        self._recogniser = recogniser = Recogniser(Bundle(bundle))
        self._heads, self._paired = heads, paired
        self._rosters = [
            recogniser.roster(enumerate(self._enrol(both[series]) for both in heads.values()))
            for series in (0, 1)
        ]
        self._stage = Stage(recogniser, self._rosters[0], LivenessSettings())
        self._stage.rate = rate

    def run(self, trial: tuple[str, int, int]) -> HeadVisit:
        name, turn, _ = trial
        stage = self._stage
        stage.random.seed(str(trial))
        stage.roster = self._rosters[turn % 2]
        played = stage.play(self._actor(self._heads[name][1 - turn % 2], turn // 2))
        misnamed = played.admitted not in (None, list(self._heads).index(name))
        reason = Reason.OTHER_PERSON if misnamed else played.outcome or Reason.NO_FACE
        return HeadVisit(name, reason, round(played.seconds, 2))

    def _actor(self, series: Series, turn: int) -> Actor | PairActor:
        if self._paired:
            first, second = (_picture(series[pan]) for pan in _PAIRS[turn % len(_PAIRS)])
            return still_pair(first, second, self._stage.random)
        pictures = {pan: _picture(photo) for pan, photo in series.items()}
        # A visitor's left is the picture's right. Each angle is shown by the nearest photo.
        return Follower(
            lambda yaw: pictures[min(pictures, key=lambda pan: abs(pan + yaw))], self._stage.random
        )

    def _enrol(self, series: Series) -> list[Template]:
        faces = (self._recogniser.finder.face_in_photo(series[pan]) for pan in _ENROLLED_PANS)
        return [self._recogniser.describe(face.cropped()) for face in faces]


def _picture(photo: Path) -> Image:
    return within_frame(load_photo(photo))
