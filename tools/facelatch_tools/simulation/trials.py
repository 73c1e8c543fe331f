"""One simulated visit of any kind, in a form that worker processes can be sent."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import cv2

from facelatch.bundle import Bundle
from facelatch.errors import Refusal
from facelatch.face.photo import load_photo
from facelatch.liveness.challenge import Plan
from facelatch.reasons import Reason
from facelatch.recogniser import Recogniser
from facelatch.settings.liveness import LivenessSettings
from facelatch.system.parallel import in_parallel
from facelatch_tools.simulation.actors import Follower, Recording, slides, visitor
from facelatch_tools.simulation.attacks import ATTACKS, BESIDE, tilted
from facelatch_tools.simulation.cast import Person, Shot, frames
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.loops import Loop
from facelatch_tools.simulation.pairs import PAIR_SCENES, WITH_GEOMETRY, Scene, still_pair
from facelatch_tools.simulation.stage import HEIGHT, WIDTH, Actor, PairActor, Stage, within_frame

_LOOP_DEGREES = 30


class Trial(NamedTuple):
    shot: Shot
    #: "turns" renders the picture as a head that answers; "held" shows it as it is, tilting a
    #: photo when prompted. The rest are a loop, the second camera's shot, a name in
    #: `PAIR_SCENES`, or a name in `ATTACKS` with an `attacker`.
    act: Literal["turns", "held"] | Loop | Shot | str
    attacker: Shot | None = None
    liveness: bool = True
    plan: Plan | None = None


class Result(NamedTuple):
    trial: Trial
    #: None if the door never took it for a visit.
    reason: Reason | None
    #: The name for which a face alone would have opened the door.
    admitted: str | None = None
    seconds: float = 0.0


class Door:
    """Has everyone enrolled but the attacker, under default settings."""

    def __init__(self, bundle: Path, people: Sequence[Person]) -> None:
        self._recogniser = recogniser = Recogniser(Bundle(bundle))
        self._names = [person.enrolled[0].person for person in people]
        self._templates = [
            [
                recogniser.describe(shot.face(recogniser.finder).cropped())
                for shot in person.enrolled
            ]
            for person in people
        ]
        roster = recogniser.roster([])
        self._stages = {
            True: Stage(recogniser, roster, LivenessSettings()),
            False: Stage(recogniser, roster, None),
        }

    def run(self, seeded: tuple[str, Trial]) -> Result:
        seed, trial = seeded
        stage = self._stages[trial.liveness]
        stage.random.seed(seed)
        stage.plan = trial.plan
        outsider = trial.attacker.person if trial.attacker else None
        stage.roster = self._recogniser.roster(
            (key, views)
            for key, views in enumerate(self._templates)
            if self._names[key] != outsider
        )
        try:
            actor = self._actor(trial, stage)
        except Refusal as refusal:
            return Result(trial, refusal.reason)
        played = stage.play(actor, verdicts=2 if trial.act == BESIDE else 1)
        if trial.liveness:
            reason, person = played.outcome, played.admitted
        else:
            reason, person = played.reason, next((v.person for v in played.verdicts), None)
        return Result(
            trial, reason, None if person is None else self._names[person], played.seconds
        )

    def _actor(self, trial: Trial, stage: Stage) -> Actor | PairActor:
        shot, act, chance = trial.shot, trial.act, stage.random
        stage.geometry = None
        if isinstance(act, Shot):
            first, second = (within_frame(load_photo(one.path)) for one in (shot, act))
            return still_pair(first, second, chance)
        if isinstance(act, str) and act in PAIR_SCENES:
            scene = Scene(shot.face(self._recogniser.finder), chance)
            stage.geometry = scene.rig.geometry() if act in WITH_GEOMETRY else None
            return PAIR_SCENES[act](scene)
        if act == "held" and shot.is_clip:
            times, pictures = zip(*frames(shot.path), strict=True)
            fitted = [cv2.resize(picture, (WIDTH, HEIGHT)) for picture in pictures]
            return slides(fitted, max(times[-1], 1) / len(times), shot.moment)
        face = shot.face(self._recogniser.finder)
        if isinstance(act, Loop):
            head = Head(face)
            return Recording(lambda now: head.turned(_LOOP_DEGREES * act.sides([now])[0]))
        if trial.attacker:
            attacker = trial.attacker.face(self._recogniser.finder)
            return Follower(ATTACKS[act](face, attacker, chance), chance)
        return (
            visitor(face, chance)
            if act == "turns"
            else Follower(tilted(face, face, chance), chance)
        )


def run_trials(
    bundle: Path, people: Sequence[Person], trials: Sequence[Trial], label: str, seed: int
) -> list[Result]:
    seeded = [(f"{seed} {label} {number}", trial) for number, trial in enumerate(trials)]
    return list(in_parallel(Door.run, seeded, partial(Door, bundle, people), label))
