"""`facelatch setup`: the questions that turn an installed Pi into this door."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from facelatch.doctor import service
from facelatch.doctor.camera_check import check_free_camera
from facelatch.doctor.wiring_questions import (
    SetupStopped,
    ask_lock_kind,
    ask_parts,
    ask_relay,
    try_relay,
)
from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import header_chip
from facelatch.home import Home
from facelatch.settings.camera import CameraSettings, source_kind, source_label
from facelatch.settings.file import load_settings, update_settings
from facelatch.settings.model import Settings
from facelatch.settings.relay import Relay
from facelatch.system.instance import sole_door

_TWO_FACTORS = ["face+card", "face+pin"]


def set_up(home: Home) -> None:
    """Saves all the answers at the end, or none."""
    current = load_settings(home)
    with _service_stopped(home), sole_door(home):
        click.echo("Enter takes the answer in [brackets]. Nothing is saved until the end.")
        _heading("Lock")
        kind = ask_lock_kind(current.lock)
        relay = ask_relay(current.lock, current.io)
        _confirm_relay(relay, kind, current)
        _heading("Other parts")
        pins = ask_parts(current.io, relay)
        _heading("Camera")
        camera = _ask_camera(current.camera)
        _heading("Ways in")
        door = _ask_rules(current, has_reader=pins["wiegand_d0"] is not None)
        if door["dry_run"] and kind == "magnet":
            click.echo("A magnet has no key: leave it unpowered for as long as the dry run lasts.")
        lock = {"kind": kind, **relay._asdict()}
        update_settings(home, {"lock": lock, "io": pins, "camera": camera, "door": door})
        click.echo(f"\nSaved in {home.settings}")
        if service.serves(home):
            service.save_boot_line(relay)
    _hand_over(home, camera)


@contextmanager
def _service_stopped(home: Home) -> Iterator[None]:
    """Frees the camera and the pins. If setup is abandoned, the door goes on as it was."""
    if not (service.serves(home) and service.is_started()):
        yield
        return
    click.confirm("The door stays locked and lets nobody in during setup. Go on?", abort=True)
    service.control("stop")
    try:
        yield
    except SetupStopped:
        click.echo("The door stays stopped, since its wiring may not fit its settings.")
        raise
    except BaseException:
        service.control("start")
        raise


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _confirm_relay(relay: Relay, kind: str, current: Settings) -> None:
    try:
        header_chip()
    except FacelatchError as error:
        click.echo(f"The relay cannot be tested: {str(error).partition('; ')[0]}.")
        if not click.confirm("A wrong polarity holds the door open. Go on without the test?"):
            raise SetupStopped("Go to the Pi itself and use sudo") from None
        return
    unchanged = (current.lock.kind, current.lock.relay) == (kind, relay)
    if not unchanged or click.confirm("Test the relay again?"):
        click.echo("Testing the relay. Stand at the door, with a key in your pocket.")
        try_relay(relay, kind)


def _ask_camera(current: CameraSettings) -> dict[str, Any]:
    while True:
        answers = _ask_source(current)
        answers["rotation"] = click.prompt(
            "Degrees to turn its picture clockwise, so that faces are upright",
            type=click.Choice([0, 90, 180, 270]),
            default=current.rotation,
        )
        current = current.model_copy(update=answers)
        finding = check_free_camera(current)
        click.echo(f"  {finding.detail}" + (f"; {finding.fix}" if finding.fix else ""))
        if finding.status == "ok" or click.confirm("Keep this camera all the same?"):
            return answers


def _ask_source(current: CameraSettings) -> dict[str, Any]:
    kinds = {"pi": "picamera2", "usb": "usb", "rtsp": "rtsp"}
    was = source_kind(current.source)
    choice = click.prompt(
        "Which kind of camera?",
        type=click.Choice(list(kinds), case_sensitive=False),
        default=next((name for name, kind in kinds.items() if kind == was), "pi"),
    )
    if choice == "pi":
        return {"source": "picamera2", "trust_rtsp": False}
    if choice == "rtsp" and not click.confirm(
        "Whoever reaches its cable or network can replace its pictures. Let it drive the lock?",
        default=current.trust_rtsp,
    ):
        return _ask_source(current)
    offered = current.source if was == choice else {"usb": "/dev/video0"}.get(choice)
    what = "device" if choice == "usb" else "rtsp:// address"
    while True:
        shown = f" [{source_label(offered)}]" if offered else ""
        source = click.prompt(f"  Its {what}{shown}", default=offered, show_default=False)
        if source_kind(source := source.strip().strip("\"'")) == choice:
            return {"source": source, "trust_rtsp": choice == "rtsp"}
        click.echo(f"  That is no {what}.")


def _ask_rules(current: Settings, has_reader: bool) -> dict[str, Any]:
    set_up_before = current.lock.pin is not None
    entry: list[str] = list(current.door.entry)
    if not (set_up_before and click.confirm(f"Keep {', '.join(entry)}?", default=True)):
        entry = _ask_entry(has_reader)
    dry_run = click.confirm(
        "Make this a dry run, which logs its decisions and lets nobody in?",
        default=current.door.dry_run,
    )
    return {"entry": entry, "dry_run": dry_run}


def _ask_entry(has_reader: bool) -> list[str]:
    if click.confirm("Is this an outside door?", default=True):
        click.echo("A good mask or video can fool a camera, so a face alone should not open it.")
        if not has_reader:
            click.echo("There is no reader yet: until one is fitted, nobody could get in that way.")
        if click.confirm("Ask for a card or PIN as well as the face?", default=True):
            return _TWO_FACTORS
    return list(Settings().door.entry)


def _hand_over(home: Home, camera: dict[str, Any]) -> None:
    if not service.serves(home):
        click.echo('Next: "facelatch enroll NAME", "facelatch run" and "facelatch doctor".')
        return
    if camera["trust_rtsp"]:
        click.echo(f"Note: {service.ALLOW_CAMERA}")
    service.control("start")
    click.echo('The door is running. Next: "sudo facelatch enroll NAME", "sudo facelatch doctor".')
