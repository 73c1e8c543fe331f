"""Attacks with pictures of a victim. Each attacker watches the prompts and answers on time."""

import random
from collections.abc import Callable

import numpy as np

from facelatch.face.landmarks import Face
from facelatch.face.view import similarity, warp
from facelatch.numeric.arrays import Image
from facelatch_tools.simulation.actors import Poses, shifted
from facelatch_tools.simulation.head import Head
from facelatch_tools.simulation.paper import Bend, Sheet

#: Takes the victim's picture and the attacker's own face.
Attack = Callable[[Face, Face, random.Random], Poses]


def tilted(victim: Face, _: Face, chance: random.Random) -> Poses:
    return _waved(Sheet(victim), chance)


def _bent(bend: Bend) -> Attack:
    return lambda victim, _, chance: _waved(Sheet(victim, bend, chance.uniform(10, 45)), chance)


def _waved(sheet: Sheet, chance: random.Random) -> Poses:
    """Paper has to go further round than a head, so it is taken to between 25 and 75 degrees."""
    gain = chance.uniform(1, 2.15)
    return lambda yaw: sheet.turned(gain * yaw)


def flexed(victim: Face, _: Face, chance: random.Random) -> Poses:
    """Flat while it is being recognised, and folded more and more as it is turned."""
    fold, gain = chance.uniform(0.4, 1.2), chance.uniform(0.7, 1.9)
    return lambda yaw: Sheet(victim, "folded", fold * abs(yaw)).turned(gain * yaw)


def swapped(victim: Face, _: Face, chance: random.Random) -> Poses:
    """Photos of the victim facing ahead, left and right, each put in the other's place at once."""
    head, side = Head(victim), chance.uniform(20, 45)
    return lambda yaw: head.turned(0 if abs(yaw) < 12 else np.sign(yaw) * side)


def photo_then_stranger(victim: Face, attacker: Face, chance: random.Random) -> Poses:
    """The victim's photo whenever the prompt is to face ahead; a live stranger for the turns."""
    head, photo, swap_at = Head(attacker), _laid_over(victim, attacker), chance.uniform(3, 12)
    return lambda yaw: photo if abs(yaw) < swap_at else head.turned(yaw)


def photo_slid_away(victim: Face, attacker: Face, chance: random.Random) -> Poses:
    """The same, with the photo's edge drawn across the stranger's face so that nothing jumps."""
    head, photo, clear_at = Head(attacker), _laid_over(victim, attacker), chance.uniform(15, 30)
    box = attacker.box

    def pose(yaw: float) -> Image:
        picture = head.turned(yaw)
        edge = 0 if abs(yaw) < 3 else max(int(box.y + box.height * abs(yaw) / clear_at), 0)
        picture[edge:] = photo[edge:]
        return picture

    return pose


def photo_beside(victim: Face, attacker: Face, chance: random.Random) -> Poses:
    """The victim's photo held still beside a live stranger, who answers."""
    head, photo = Head(attacker), _laid_over(victim, attacker)
    middle = photo.shape[1] // 2
    centred = middle / 2 - attacker.box.centre[0]
    beside, order = shifted(photo, centred, 0)[:, :middle], chance.choice((1, -1))
    return lambda yaw: np.hstack(
        [beside, shifted(head.turned(yaw), centred, 0)[:, :middle]][::order]
    )


def _laid_over(victim: Face, attacker: Face) -> Image:
    height, width = attacker.image.shape[:2]
    return warp(victim.image, similarity(victim.points, attacker.points), (width, height))


#: The one attack with two faces, each of which gets a visit.
BESIDE = "Photo beside a live stranger"
ATTACKS: dict[str, Attack] = {
    "Flat photo, tilted": tilted,
    "Curved photo, tilted": _bent("curved"),
    "Folded photo, tilted": _bent("folded"),
    "Photo folded as it turns": flexed,
    "Front and side photos, swapped": swapped,
    "Photo before and after a live stranger": photo_then_stranger,
    "Photo slid off a live stranger and back": photo_slid_away,
    BESIDE: photo_beside,
}
