"""Puts together what a running door says of itself."""

import os

from facelatch.core.machine import Machine
from facelatch.door.lookups import Lookups
from facelatch.door.vision_link import VisionLink
from facelatch.ipc.status import Pause, Status
from facelatch.settings.relay import Relay

_PLURALS = {"face": "faces", "pin": "PINs", "card": "cards"}


def status_of(
    machine: Machine, vision: VisionLink, lookups: Lookups, relay: Relay | None, wall: float
) -> Status:
    pauses, held = machine.pauses, machine.held_unlocked_left
    return Status(
        locked=machine.locked,
        door_open=machine.door_open,
        lockdown=bool(machine.lockdown),
        dry_run=machine.rules.dry_run,
        held_shut=machine.held_shut_left > 0,
        alarms={reason.value: text for reason, text in machine.alarms.items()},
        camera=vision.camera,
        face_pause=pauses.get("face", 0.0),
        pin_pause=pauses.get("pin", 0.0),
        clock_trusted=machine.clock_trusted,
        simulated=relay is None,
        relay_pin=relay.pin if relay else None,
        relay_active=relay.active if relay else None,
        pid=os.getpid(),
        vision_pid=vision.supervisor.pid,
        entry=machine.rules.entry,
        held_unlocked_until=wall + held if held else None,
        held_shut_left=machine.held_shut_left,
        pauses=[_pause(key, seconds) for key, seconds in pauses.items()],
        unknown_cards=lookups.unknown_cards.recent(wall),
        roster_age=machine.roster_age,
        roster_expired=machine.roster_expired,
    )


def _pause(key: str, seconds: float) -> Pause:
    """From a key such as "pin", "card 12" or "pin after card of 3"."""
    kind, _, person = key.partition(" of ")
    factor, *rest = kind.split()
    what, facility = _PLURALS[factor], None
    if len(rest) == 2:
        what += f" with the {rest[1].replace('pin', 'PIN')}"
    elif rest:
        facility = rest[0]
        what += f" of facility {facility}"
    return Pause(what, int(person) if person else None, seconds, facility)
