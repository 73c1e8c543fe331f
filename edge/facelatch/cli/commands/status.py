import json
import math
from collections.abc import Iterator
from dataclasses import asdict

import click

from facelatch.core.events import Status
from facelatch.door.client import DoorClient
from facelatch.home import Home


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON.")
@click.pass_obj
def command(home: Home, as_json: bool) -> None:
    """Show the running door's state and alarms."""
    status = DoorClient(home).status()
    if as_json:
        click.echo(json.dumps(asdict(status)))
        return
    for label, text in _rows(status):
        click.echo(f"{label:<8}{text}")


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    relay = "simulated" if status.simulated else f"pin {status.relay_pin}"
    yield "Lock", f"{'locked' if status.locked else 'unlocked'} ({relay})"
    if status.door_open is not None:
        yield "Door", "open" if status.door_open else "shut"
    yield "Camera", status.camera
    yield "Clock", "trusted" if status.clock_trusted else "not set, so timed access is refused"
    modes = {
        "lockdown": status.lockdown,
        "dry run": status.dry_run,
        "held shut for a test": status.held_shut,
    }
    yield from (("Mode", mode) for mode, on in modes.items() if on)
    for what, seconds in (("faces", status.face_pause), ("PINs", status.pin_pause)):
        if seconds:
            yield "Paused", f"{what}, for {math.ceil(seconds)} s more"
    yield from (("Alarm", text) for text in status.alarms.values())
