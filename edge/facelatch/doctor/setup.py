"""`facelatch setup`: the questions that turn an installed Pi into this door."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from facelatch.doctor import service
from facelatch.doctor.camera_check import check_geometry
from facelatch.doctor.camera_questions import ask_camera
from facelatch.doctor.entry_questions import ask_face_alone_with_pair, ask_ways
from facelatch.doctor.lock_questions import SetupStopped, ask_lock, confirm_relay
from facelatch.doctor.on_site import learn_mounting, passes_on_site_test
from facelatch.doctor.wiring_questions import ask_forced_alarm, ask_parts, ask_reader, ask_relay
from facelatch.home import Home
from facelatch.settings import load_settings, update_settings
from facelatch.settings.model import Settings
from facelatch.system.instance import sole_door


def set_up(home: Home) -> None:
    """Saves all the answers together, or none."""
    before = load_settings(home)
    with _service_stopped(home), sole_door(home):
        click.echo("Enter takes the answer in [brackets]. Nothing is saved until all are given.")
        settings = update_settings(home, _ask_all(home, before))
        click.echo(f"\nSaved in {home.settings}")
        if service.serves(home) and settings.lock.relay:
            service.save_boot_line(settings.lock.relay)
        if settings.camera.paired:
            _heading("Two cameras")
            _try_pair(home, settings)
    _hand_over(home, settings)


def _ask_all(home: Home, before: Settings) -> dict[str, dict[str, Any]]:
    """The changes to each section."""
    _heading("Lock")
    lock = ask_lock(before.lock)
    relay = ask_relay(before.lock, before.io)
    confirm_relay(home, relay, lock["kind"], before.lock)
    _heading("Reader and other parts")
    reader_kind, reader = ask_reader(home, before)
    pins = ask_parts(before.io, relay, wiegand=reader_kind == "wiegand")
    door: dict[str, Any] = {}
    if pins["door_sensor"]:
        door["forced_alarm"] = ask_forced_alarm(before.door.forced_alarm, lock["kind"])
    _heading("Camera")
    camera = ask_camera(home, before.camera)
    _heading("Ways in")
    after = before.camera.model_copy(update=camera)
    door["entry"] = ask_ways(before, after, has_reader=reader_kind != "none")
    door["dry_run"] = click.confirm(
        "Make this a dry run, which logs its decisions and lets nobody in?",
        default=before.door.dry_run,
    )
    if door["dry_run"] and lock["kind"] == "magnet":
        click.echo("A magnet has no key: leave it unpowered for as long as the dry run lasts.")
    lock |= relay._asdict()
    return {"lock": lock, "reader": reader, "io": pins, "camera": camera, "door": door}


def _try_pair(home: Home, settings: Settings) -> None:
    """Comes after saving, so that a door left here is safe: it asks for a card or PIN as well."""
    learnt = check_geometry(home, settings.camera).status == "ok"
    if not learnt or click.confirm("Has a camera been moved since it was set up?"):
        others = [way for way in settings.ways() if way != "face"]
        settings = update_settings(home, {"door": {"entry": others}})
        learnt = learn_mounting(home)
    if not learnt or "face" in settings.ways():
        return
    click.echo("A face alone can open this door once it has admitted you and refused your video.")
    if not click.confirm("Do that test now? You need a phone with a video of your face"):
        return
    if not passes_on_site_test(home):
        click.echo("A face still needs a card or PIN as well. Run setup again to repeat the test.")
    elif ask_face_alone_with_pair():
        update_settings(home, {"door": {"entry": ["face", *settings.ways()]}})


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


def _hand_over(home: Home, settings: Settings) -> None:
    if not service.serves(home):
        click.echo('Next: "facelatch enroll NAME", "facelatch run" and "facelatch doctor".')
        return
    if settings.camera.trust_rtsp:
        click.echo(f"Note: {service.ALLOW_CAMERA}")
    service.control("start")
    click.echo('The door is running. Next: "sudo facelatch enroll NAME", "sudo facelatch doctor".')
