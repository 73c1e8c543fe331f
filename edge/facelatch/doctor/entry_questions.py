"""Setup's questions about what opens the door."""

import click

from facelatch.core.rights import Way
from facelatch.settings.camera import CameraSettings
from facelatch.settings.model import REAL_LOCK_WAYS, Settings

_FACE_AND_ANOTHER: tuple[Way, ...] = ("face+card", "face+pin")
_ONE_CAMERA_LIMITS = (
    "One camera stops photos and ordinary videos. It does not stop a mask, or someone who plays "
    "clips of your face that follow the prompts."
)


def ask_ways(before: Settings, camera: CameraSettings, has_reader: bool) -> list[Way]:
    ways = _ask_ways_but_face(before)
    if not has_reader:
        click.echo("There is no reader: until one is fitted, no card or PIN can be used.")
    if camera.paired:
        # Only the on-site test, which comes later, gives new cameras a face alone.
        unchanged = camera.model_dump() == before.camera.model_dump()
        chosen = unchanged and before.lock.pin and "face" in before.ways()
        face_alone = chosen and click.confirm("Still let a face alone open it?", default=True)
    else:
        click.echo(_ONE_CAMERA_LIMITS)
        face_alone = click.confirm("Let a face alone open this door all the same?")
    return ["face", *ways] if face_alone else ways


def ask_face_alone_with_pair() -> bool:
    """For two cameras that have just passed the on-site test."""
    click.echo(
        "Two cameras stop prints and screens. They may not stop a lifelike mask, or a separate "
        "picture held before each lens."
    )
    return click.confirm("Let a face alone open this door?", default=True)


def _ask_ways_but_face(before: Settings) -> list[Way]:
    if before.lock.pin:
        ways: list[Way] = [way for way in before.ways() if way != "face"]
        if "face" in before.ways():
            ways += [way for way in _FACE_AND_ANOTHER if way not in ways]
        if click.confirm(f"Keep {', '.join(ways)}?", default=True):
            return ways
    if click.confirm("Is this an outside door?", default=True):
        click.echo("A card can be lost or copied, and someone can watch a PIN being typed.")
        if click.confirm("Take them only together, or with their owner's face?", default=True):
            return list(_FACE_AND_ANOTHER)
    return list(REAL_LOCK_WAYS)
