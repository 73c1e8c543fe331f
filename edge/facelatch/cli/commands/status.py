import json
import math
import time
from collections.abc import Iterator
from dataclasses import asdict

import click

from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.door.remote import stopped_lock_state
from facelatch.home import Home
from facelatch.ipc.status import Status


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON.")
@click.pass_obj
def command(home: Home, as_json: bool) -> None:
    """Show the running door's state and alarms."""
    try:
        status = DoorClient(home).status()
    except DoorUnavailable as error:
        state = stopped_lock_state(home)
        if state == "locked" or not (state == "unlocked" or home.saved_relay.exists()):
            raise
        lock = "is open" if state == "unlocked" else "may be open"
        raise DoorUnavailable(f'{error}. Its lock {lock}; "facelatch lock" locks it') from error
    if as_json:
        click.echo(json.dumps(asdict(status)))
        return
    for label, text in _rows(status):
        click.echo(f"{label:<8}{text}")


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    relay = "simulated" if status.simulated else f"pin {status.relay_pin}"
    yield "Lock", f"{'locked' if status.locked else 'unlocked'} ({relay})"
    if until := status.held_unlocked_until:
        yield "Mode", f"held unlocked until {time.strftime('%a %H:%M', time.localtime(until))}"
    yield "Ways in", ", ".join(status.entry)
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
    if status.roster_age is not None:
        expired = ", so everyone is refused" if status.roster_expired else ""
        yield "Office", f"last heard {status.roster_age:.0f} s ago{expired}"
    for pause in status.pauses:
        whose = "" if pause.person_id is None else f" of person {pause.person_id}"
        yield "Paused", f"{pause.what}{whose}, for {math.ceil(pause.seconds)} s more"
    for unknown in status.unknown_cards:
        seen = time.strftime("%H:%M:%S", time.localtime(unknown.time))
        yield "Card", f"{unknown.card} at {seen} was nobody's"
    yield from (("Alarm", text) for text in dict.fromkeys(status.alarms.values()))
