"""Each liveness measurement, as a Markdown table."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import TypeVar

from facelatch.bundle import Bundle
from facelatch.errors import FacelatchError
from facelatch.face.finder import FaceFinder
from facelatch.face.landmarks import Face
from facelatch.face.pose import head_angles
from facelatch.face.quality import assess
from facelatch.lists.spreadsheet import read_table
from facelatch.liveness.challenge import plans
from facelatch.liveness.parallax import Reference
from facelatch.liveness.relief import relief
from facelatch.liveness.turn import FULL_TURN, nose_offset
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.vision.track import LEAST_LIKENESS
from facelatch_tools.evaluation.table import Table
from facelatch_tools.simulation.actors import TURN_DEGREES
from facelatch_tools.simulation.attacks import ATTACKS
from facelatch_tools.simulation.cast import Shot, frames, people_in, shots_in
from facelatch_tools.simulation.continuity import likenesses
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.heads import HeadVisit
from facelatch_tools.simulation.loops import share_passed, sweep
from facelatch_tools.simulation.pairs import FLAT_ATTACKS, RENDERED_HEAD, TWO_VIEW_ATTACKS
from facelatch_tools.simulation.trials import Result, Trial, run_trials

_MOST_TWO_VIEW_VISITS = 60

Item = TypeVar("Item")

_HEADINGS = {
    **dict.fromkeys(("name", "person", "faceid"), "name"),
    **dict.fromkeys(("sex", "gender", "facegender"), "sex"),
    **dict.fromkeys(("ethnicity", "faceeth"), "ethnicity"),
    "group": "group",
}


class Simulation:
    """Each method makes about `visits` visits, but at least one for each person or artefact."""

    def __init__(self, bundle: Path, folders: Sequence[Path], visits: int, seed: int) -> None:
        self._bundle, self._visits, self._seed = bundle, visits, seed
        self._finder = FaceFinder(Bundle(bundle))
        self._people = people_in(folders, self._finder)
        self._chance = random.Random(seed)

    def members(self, table: Path | None) -> str:
        groups = _groups(table) if table else {}
        trials = [Trial(shot, "turns") for shot in self._shots(self._visits)]
        results = self._run("Members", trials)
        plain = self._run("Liveness off", [trial._replace(liveness=False) for trial in trials])
        sets = {"All": results, **_by(results, _folder), "All, liveness off": plain}
        for group in sorted({group for some in groups.values() for group in some}):
            if found := [r for r in results if group in groups.get(r.trial.shot.person, ())]:
                sets[group] = found
        return _members_table(sets)

    def pairs(self, second_camera: Path | None) -> str:
        """Members before two cameras: rendered, and real where the second camera's shot exists."""
        rendered = [Trial(shot, RENDERED_HEAD) for shot in self._shots(self._visits)]
        sets = {RENDERED_HEAD: self._run(RENDERED_HEAD, rendered)}
        if second_camera:
            shots = (shot for person in self._people for shot in person.visits)
            seconds = {s: second_camera / s.path.relative_to(s.folder) for s in shots}
            trials = [Trial(s, s._replace(path=p)) for s, p in seconds.items() if p.is_file()]
            if not trials:
                raise FacelatchError(f"{second_camera} has no photo named as in the PEOPLE folders")
            real = self._run("Real pairs", _repeated(trials, self._visits))
            brightness = {t.shot: assess(t.shot.face(self._finder)).brightness for t in trials}
            real.sort(key=lambda result: brightness[result.trial.shot])
            sets |= {"Real pairs": real, "The darkest third": real[: math.ceil(len(real) / 3)]}
        return _members_table(sets)

    def pair_attacks(self, folders: Sequence[Path]) -> str:
        """With perfect pictures of the victims, and with the real artefacts in `folders`."""
        each = math.ceil(self._visits / len(FLAT_ATTACKS))
        artefacts = self._artefacts(folders)
        everything = self._shots(0) + artefacts
        flat = [
            Trial(shot, attack)
            for attack in FLAT_ATTACKS
            for shot in self._chance.choices(everything, k=each)
        ]
        results = self._run("Flat attacks", flat)
        sets = {**_by(results, lambda result: str(result.trial.act)), "All of those": results}
        for attack in TWO_VIEW_ATTACKS:
            for texture, shots in (("perfect", self._shots(0)), ("real artefacts", artefacts)):
                if shots:
                    chosen = self._chance.choices(shots, k=min(each, _MOST_TWO_VIEW_VISITS))
                    trials = [Trial(shot, attack) for shot in chosen]
                    sets[f"{attack}: {texture}"] = self._run(attack, trials)
        return _attacks_table(sets)

    def photos(self) -> str:
        trials = [
            Trial(shot, attack, self._someone_else(shot))
            for attack in ATTACKS
            for shot in self._shots(self._visits // len(ATTACKS))
        ]
        results = self._run("Photos", trials)
        sets = {**_by(results, lambda result: str(result.trial.act)), "All": results}
        return _attacks_table(sets)

    def spoofs(self, folders: Sequence[Path]) -> str:
        shots = self._artefacts(folders)
        plain = self._run("Controls", [Trial(shot, "held", liveness=False) for shot in shots])
        trials = [Trial(shot, "held") for shot in _repeated(shots, self._visits)]
        controls, rows = _by(plain, _folder), []
        for name, some in _by(self._run("Spoofs", trials), _folder).items():
            fooled = f"{_unlocks(controls[name])} of {len(controls[name])}"
            rows.append((name, fooled, len(some), _unlocks(some), _refusals(some)))
        return _table(("Spoofs", "Unlock with liveness off", "Visits", "Unlocks", "Refused"), rows)

    def screens(self, folders: Sequence[Path]) -> str:
        shots = _repeated(self._artefacts(folders), self._visits)
        rows = []
        results = self._run("Screens", [Trial(shot, "turns") for shot in shots])
        for name, some in _by(results, _folder).items():
            files = _by(some, lambda result: str(result.trial.shot.path)).values()
            worked = f"{sum(_unlocks(tries) > 0 for tries in files)} of {len(files)}"
            rate = f"{_unlocks(some) / len(some):.0%}"
            rows.append((name, worked, len(some), rate, _refusals(some)))
        heads = ("Matching clips on", "Artefacts that ever unlock", "Visits", "Unlocks", "Refused")
        return _table(heads, rows)

    def loops(self) -> str:
        settings = LivenessSettings()
        shares = {loop: share_passed(loop, settings) for loop in sweep()}
        best = max(shares.values())
        winners = [loop for loop, share in shares.items() if share == best]
        every = plans(settings.steps)
        shots = self._chance.choices(self._shots(0), k=math.ceil(self._visits / len(every)))
        videos = [(shot, self._chance.choice(winners)) for shot in shots]
        trials = [Trial(shot, loop, plan=plan) for shot, loop in videos for plan in every]
        results = self._run("Loops", trials)
        rows = [
            (f"The best of {len(shares)} loops, against every plan", f"{best:.1%}"),
            (
                f"{len(videos)} of those as perfect video, against every plan",
                f"{_unlocks(results)} of {len(results)} visits",
            ),
        ]
        return _table(("Looping video", "Passes"), rows)

    def turn(self, clip: Path) -> str:
        """Sets a real turn beside the same head rendered at the same angles."""
        faces = [self._finder.main_face(picture) for _, picture in frames(clip)]
        front = min(faces, key=lambda face: abs(head_angles(face)[0]))
        head, widest = Head(front), max(face.eye_distance for face in faces)
        rows = []
        for face in faces:
            # The eyes' foreshortening gives the angle without the nose, which is being checked.
            narrowed = math.degrees(math.acos(face.eye_distance / widest))
            angle = math.copysign(narrowed, nose_offset(face))
            if narrowed > TURN_DEGREES[1]:
                continue
            both = (face, self._finder.main_face(head.turned(angle)))
            turns = (f"{nose_offset(one) / FULL_TURN:+.2f}" for one in both)
            reliefs = (f"{relief(Reference(front), one).shown:+.2f}" for one in both)
            rows.append((f"{angle:+.0f}°", *turns, *reliefs))
        heads = ("Angle", "Real turn", "Rendered", "Real relief", "Rendered")
        return f"{_table(heads, rows)}\n{self._continuity(faces)}"

    def _continuity(self, real_turn: Sequence[Face]) -> str:
        people = [person.visits[0].face(self._finder) for person in self._people]
        rows = [
            (
                kind,
                len(scores),
                *(f"{pick(scores):.2f}" for pick in (min, median, max)),
                f"{sum(score >= LEAST_LIKENESS for score in scores) / len(scores):.1%}",
            )
            for kind, scores in likenesses(
                Recogniser(Bundle(self._bundle)), real_turn, people
            ).items()
            if scores
        ]
        return _table(
            ("Two looks", "Pairs", "Lowest", "Median", "Highest", f"Reach {LEAST_LIKENESS}"), rows
        )

    def _run(self, label: str, trials: Sequence[Trial]) -> list[Result]:
        return run_trials(self._bundle, self._people, trials, label, self._seed)

    def _shots(self, count: int) -> list[Shot]:
        return [self._chance.choice(person.visits) for person in _repeated(self._people, count)]

    def _someone_else(self, shot: Shot) -> Shot:
        others = [person for person in self._people if shot not in person.visits]
        return self._chance.choice(self._chance.choice(others).visits)

    def _artefacts(self, folders: Sequence[Path]) -> list[Shot]:
        """Those whose victim is enrolled: any other would be refused for the wrong reason."""
        names = {person.enrolled[0].person for person in self._people}
        shots = (shot for folder in folders for some in shots_in(folder) for shot in some)
        return [shot for shot in shots if shot.person in names]


def heads_table(visits: Sequence[HeadVisit]) -> str:
    rows = []
    for name in [*dict.fromkeys(visit.person for visit in visits), None]:
        some = [visit for visit in visits if name in (visit.person, None)]
        times = [visit.seconds for visit in some if visit.reason is Reason.MATCH]
        refused = _counted(visit.reason for visit in some if visit.reason is not Reason.MATCH)
        typical = f"{median(times):.2f} s" if times else ""
        rows.append((name or "All", len(some), f"{len(times) / len(some):.1%}", typical, refused))
    return _table(("Real heads", "Visits", "In at first visit", "Median", "Refused"), rows)


def _members_table(sets: dict[str, list[Result]]) -> str:
    rows = []
    for name, some in sets.items():
        times = [r.seconds for r in some if r.admitted == r.trial.shot.person]
        people = len({r.trial.shot.person for r in some})
        typical = f"{median(times):.2f} s" if times else ""
        misnamed = _unlocks(some) - len(times)
        share = f"{len(times) / len(some):.1%}"
        rows.append((name, people, len(some), share, typical, misnamed, _refusals(some)))
    heads = (
        "Members",
        "People",
        "Visits",
        "In at first visit",
        "Median",
        "Misnamed",
        "Refused",
    )
    return _table(heads, rows)


def _attacks_table(sets: dict[str, list[Result]]) -> str:
    rows = [(name, len(some), _unlocks(some), _refusals(some)) for name, some in sets.items()]
    return _table(("Simulated attack", "Visits", "Unlocks", "Refused"), rows)


def _repeated(items: Sequence[Item], count: int) -> list[Item]:
    return list(islice(cycle(items), max(count, len(items))))


def _groups(table: Path) -> dict[str, list[str]]:
    """The groups that each person is in."""
    expected = "it needs a name column, and any of sex, ethnicity and group"
    rows = (row.cells for row in read_table(table.read_bytes(), _HEADINGS, expected).rows)
    return {
        cells.get("name", ""): [f"{k}: {v}" for k, v in cells.items() if v and k != "name"]
        for cells in rows
    }


def _by(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    sets = defaultdict(list)
    for result in results:
        sets[key(result)].append(result)
    return sets


def _folder(result: Result) -> str:
    return "/".join(result.trial.shot.folder.parts[-2:])


def _unlocks(results: Iterable[Result]) -> int:
    return sum(result.admitted is not None for result in results)


def _refusals(results: Iterable[Result]) -> str:
    return _counted(r.reason or "no visit" for r in results if r.admitted is None)


def _counted(reasons: Iterable[str]) -> str:
    return ", ".join(f"{reason} {count}" for reason, count in Counter(reasons).most_common())


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return Table("", heads, [list(map(str, row)) for row in rows]).markdown() + "\n"
