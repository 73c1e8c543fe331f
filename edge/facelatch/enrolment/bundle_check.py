"""Tries a new bundle on the people who are stored, before the door comes to depend on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.bundle import Bundle, BundleError
from facelatch.errors import FacelatchError
from facelatch.face.view import View
from facelatch.matching.calibration import Calibration
from facelatch.recogniser import Recogniser
from facelatch.store import Store
from facelatch.store.keys import KeyLost
from facelatch.vision.installed import Models

_MOST_PEOPLE, _MOST_LOOKS = 30, 3
# A new bundle may recognise this share of what the installed one does, and confuse this share more.
_LEAST_KEPT, _MOST_CONFUSED = 0.5, 0.25
# A landmark's usual error from one picture to the next, in eye distances.
_LANDMARK_ERROR = 0.03


class _Result(NamedTuple):
    tried: int
    #: How many pictures passed as their own person, and how many as someone else.
    recognised: int
    confused: int


def check_against_people(store: Store, new: Models) -> None:
    """Raises `BundleError` if `new` does far worse on the stored faces than the installed one."""
    installed = store.faces.installed()
    if not installed or installed.id == new.installed.id or not (people := _some_people(store)):
        return
    result = _try(new.recogniser, people)
    problem = _problem(result, _Result(result.tried, recognised=result.tried, confused=0))
    with suppress(FacelatchError):  # The installed bundle may be damaged.
        old = Models(installed)
        problem = problem and _problem(result, _try(old.recogniser, people))
        calibrations = Calibration.of(Bundle(installed.path)), new.recogniser.calibration
        problem = problem or _lost_face_alone(*calibrations, store.faces.count())
    if problem:
        raise BundleError(
            f"This bundle {problem}, so the installed one stays; export one from the default "
            "weights or from many more people, or install it with --force"
        )


def _problem(new: _Result, old: _Result) -> str | None:
    if new.recognised < _LEAST_KEPT * old.recognised:
        return f"refuses {new.tried - new.recognised} of {new.tried} pictures of the stored people"
    if new.confused > old.confused + _MOST_CONFUSED * new.tried:
        return f"takes {new.confused} of {new.tried} stored pictures for someone else"
    return None


def _lost_face_alone(old: Calibration, new: Calibration, faces: int) -> str | None:
    """Whoever installs other matchers has chosen that, and is only warned."""
    alike = old.sources.keys() == new.sources.keys()
    if alike and new.supported_roster < faces <= old.supported_roster:
        return "was calibrated on too few people to let the stored ones in by face alone"
    return None


def _some_people(store: Store) -> dict[int, list[View]]:
    everyone = [person.id for person in store.people.all() if person.looks]
    people = {}
    for person in everyone[:: len(everyone) // _MOST_PEOPLE + 1]:
        with suppress(KeyLost):
            crops = list(store.faces.crops(person).values())[:_MOST_LOOKS]
            people[person] = [View.from_bytes(crop) for crop in crops]
    return people


def _try(recogniser: Recogniser, people: Mapping[int, Sequence[View]]) -> _Result:
    """Each look against its person's others, or in an altered form against itself."""
    templates = {person: list(map(recogniser.describe, views)) for person, views in people.items()}
    roster, recognised, confused = recogniser.roster(templates.items()), [], []
    for person, own in templates.items():
        for place, template in enumerate(own):
            others = own[:place] + own[place + 1 :]
            probe = template if others else recogniser.describe(_altered(people[person][place]))
            match = recogniser.roster([(person, others or own)]).match(probe)
            recognised.append(match.person == person)
            confused.append(roster.best_besides(person, probe) >= match.threshold)
    return _Result(len(recognised), sum(recognised), sum(confused))


def _altered(view: View) -> View:
    """Stands in for a second picture: mirrored, softer, grainier and less well aligned."""
    random, mirrored = np.random.default_rng(0), view.mirrored()
    soft = cv2.GaussianBlur(mirrored.image, (0, 0), 0.02 * view.eye_distance)
    image = (soft + random.normal(0, 6, soft.shape)).clip(0, 255).astype(np.uint8)
    errors = random.normal(0, _LANDMARK_ERROR * view.eye_distance, (5, 2))
    return View(image, mirrored.points + errors)
