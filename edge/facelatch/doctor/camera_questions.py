"""Setup's questions about the camera, or the two cameras."""

from typing import Any

import click

from facelatch.doctor.camera_check import check_free_camera
from facelatch.home import Home
from facelatch.settings.camera import (
    SIDE_BY_SIDE,
    CameraSettings,
    Rotation,
    device_name,
    source_kind,
    source_label,
)

#: A camera on its side sees much more than a face, so it needs more pixels: alone, and in a pair.
_ON_ITS_SIDE, _PAIR_ON_ITS_SIDE = (1280, 720), (1920, 1080)


def ask_camera(home: Home, current: CameraSettings) -> dict[str, Any]:
    """The changes to [camera], once it has given good pictures or the owner has insisted."""
    answers: dict[str, Any] = {}
    while True:
        answers |= _ask_answers(current)
        current = current.model_copy(update=answers)
        if problem := current.pair_problem():
            click.echo(f"  That will not work: {problem}.")
            continue
        click.echo("Look at the camera for a few seconds.")
        finding = check_free_camera(home, current)
        click.echo(f"  {finding.detail}" + (f"; {finding.fix}" if finding.fix else ""))
        if finding.status == "ok" or click.confirm("Keep this camera all the same?"):
            return answers


def _ask_answers(current: CameraSettings) -> dict[str, Any]:
    source = _ask_first(current)
    rotation = _ask_rotation("its picture", current.rotation)
    network = source_kind(source) == "rtsp"
    second = None if network else _ask_second(source, current.second_source)
    second_rotation = rotation
    if second not in (None, SIDE_BY_SIDE):
        offered = rotation if current.second_rotation is None else current.second_rotation
        second_rotation = _ask_rotation("the second picture", offered)
    answers = {
        "source": source,
        "trust_rtsp": network,
        "rotation": rotation,
        "second_source": second,
        "second_rotation": None if second_rotation == rotation else second_rotation,
    }
    width, height = _PAIR_ON_ITS_SIDE if second else _ON_ITS_SIDE
    if rotation in (90, 270) and current.width < width:
        answers |= {"width": width, "height": height}
    return answers


def _ask_first(current: CameraSettings) -> str:
    choice = _ask_kind("Which kind of camera?", ["pi", "usb", "rtsp"], _kind_of(current.source))
    earlier = current.source if _kind_of(current.source) == choice else None
    if choice == "pi":
        return earlier or "picamera2"
    if choice == "usb":
        return _ask_address("usb", earlier or "/dev/video0")
    if click.confirm(
        "Whoever reaches its cable or network can replace its pictures. Let it drive the lock?",
        default=current.trust_rtsp,
    ):
        return _ask_address("rtsp", earlier)
    return _ask_first(current)


def _ask_second(first: str, current: str | None) -> str | None:
    click.echo("A second camera shows that a face is solid, so visitors need not turn their heads.")
    kinds = ["none", "pi", "usb"] + [SIDE_BY_SIDE] * (_kind_of(first) == "usb")
    choice = _ask_kind("Which kind of second camera?", kinds, _kind_of(current))
    if choice == "pi":
        return "picamera2:1" if device_name(first) == "picamera2:0" else "picamera2"
    if choice == "usb":
        # A USB camera takes two device numbers, and only its first gives pictures.
        usual = "/dev/video2" if _kind_of(first) == "usb" else "/dev/video0"
        return _ask_address("usb", current if _kind_of(current) == "usb" else usual)
    return None if choice == "none" else SIDE_BY_SIDE


def _kind_of(source: str | None) -> str:
    """The source's kind, as the questions call it."""
    if source is None or source == SIDE_BY_SIDE:
        return source or "none"
    return source_kind(source).replace("picamera2", "pi")


def _ask_kind(question: str, kinds: list[str], current: str) -> str:
    default = current if current in kinds else kinds[0]
    return str(
        click.prompt(question, type=click.Choice(kinds, case_sensitive=False), default=default)
    )


def _ask_address(kind: str, offered: str | None) -> str:
    what = "device" if kind == "usb" else "rtsp:// address"
    shown = f" [{source_label(offered)}]" if offered else ""
    while True:
        typed: str = click.prompt(f"  Its {what}{shown}", default=offered, show_default=False)
        if source_kind(source := typed.strip().strip("\"'")) == kind:
            return source
        click.echo(f"  That is no {what}.")


def _ask_rotation(picture: str, offered: Rotation) -> Rotation:
    rotation: Rotation = click.prompt(
        f"Degrees to turn {picture} clockwise, so that faces are upright",
        type=click.Choice([0, 90, 180, 270]),
        default=offered,
    )
    return rotation
