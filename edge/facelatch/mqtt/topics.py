"""The door as Home Assistant sees it: which topic holds what."""

import json
from importlib.metadata import version
from typing import NamedTuple

from facelatch.core.events import Event
from facelatch.ipc.status import Status
from facelatch.reasons import Reason
from facelatch.settings.mqtt import MqttSettings

ENTRY_EVENTS = ("unlocked", "denied", "would_unlock", "held_unlocked")

#: Each alarm's name and device class in Home Assistant.
ALARMS = {
    Reason.HELD_OPEN: ("Held open", "problem"),
    Reason.FORCED_OPEN: ("Forced open", "safety"),
    Reason.TAMPER: ("Tamper", "tamper"),
    Reason.CAMERA_FAULT: ("Camera", "problem"),
    Reason.SECOND_CAMERA_FAULT: ("Second camera", "problem"),
    Reason.READER_FAULT: ("Reader", "problem"),
    Reason.REPEATING: ("Reader repeating", "problem"),
    Reason.READER_TAMPER: ("Reader tamper", "tamper"),
    Reason.POOR_CAMERA: ("Picture quality", "problem"),
    Reason.ROSTER_STALE: ("Office link", "problem"),
    Reason.STORAGE_FAULT: ("Storage", "problem"),
    Reason.WIRING_FAULT: ("Wiring", "problem"),
    Reason.SETTINGS_FAULT: ("Settings", "problem"),
}
NEED_DOOR_SENSOR = ("door", Reason.HELD_OPEN, Reason.FORCED_OPEN)

Entity = dict[str, object]


class Offer(NamedTuple):
    """What decides which entities the door has, and the commands that they send."""

    door_sensor: bool = True
    ring_picture: bool = True
    unlock_command: str = ""
    end_lockdown_command: str = ""


class Topics:
    def __init__(self, settings: MqttSettings) -> None:
        self._settings = settings
        self._root = f"facelatch/{settings.id}"
        self._device = {
            "identifiers": [f"facelatch_{settings.id}"],
            "name": settings.name,
            "model": "facelatch",
            "sw_version": version("facelatch"),
        }
        self.availability = f"{self._root}/availability"
        self.command = f"{self._root}/lock/set"
        self.lockdown_command = f"{self._root}/lockdown/set"
        self.picture = f"{self._root}/picture"
        self.home_assistant_status = f"{settings.discovery_prefix}/status"

    def retained(self, status: Status | None, offer: Offer) -> dict[str, str]:
        """All that the broker should hold, in sending order; an empty payload removes a topic.

        "online" comes last, so that nobody takes a state from before an outage as current.
        """
        if status is None:
            return {self.availability: "offline"}
        flags = {
            "door": status.door_open,
            "lockdown": status.lockdown,
            "held_unlocked": status.held_unlocked_until is not None,
            "paused": bool(status.pauses or status.face_pause or status.pin_pause),
        }
        flags |= {alarm: alarm in status.alarms for alarm in ALARMS}
        states = {name: "" if on is None else "ON" if on else "OFF" for name, on in flags.items()}
        states["lock"] = "LOCKED" if status.locked else "UNLOCKED"
        return {
            **{f"{self._root}/{name}": state for name, state in states.items()},
            **dict(self._discovery(*item) for item in self._entities(offer)),
            self.availability: "online",
        }

    def removal(self) -> dict[str, str]:
        """What leaves the broker with nothing of this door, whoever published it."""
        topics = [self.availability]
        for component, key, _ in self._entities(Offer()):
            topics += [self._discovery(component, key, None)[0], f"{self._root}/{key}"]
        return dict.fromkeys(topics, "")

    def news(self, event: Event) -> tuple[str, str] | None:
        """The topic and payload of an event, if it is one that is passed on."""
        if event.event == "doorbell":
            return f"{self._root}/doorbell", json.dumps({"event_type": "ring"})
        if event.event not in ENTRY_EVENTS:
            return None
        fields = {
            "event_type": event.event,
            "person": event.person,
            "reason": event.reason,
            "explanation": event.reason.text,
            "actor": event.actor,
            "time": event.time,
        }
        return f"{self._root}/entry", json.dumps(fields)

    def _entities(self, offer: Offer) -> list[tuple[str, str, Entity | None]]:
        """Each entity's component, id and description; None for those this door lacks."""
        # Home Assistant's lock always has an unlock button, so a sensor stands in for it.
        lock: Entity = {
            "name": None,
            "command_topic": self.command,
            "payload_unlock": offer.unlock_command,
        }
        lock_sensor: Entity = {
            "name": "Lock",
            "device_class": "lock",
            "payload_on": "UNLOCKED",
            "payload_off": "LOCKED",
        }
        lockdown: Entity = {"name": "Lockdown", "icon": "mdi:shield-lock"}
        lockdown_switch = lockdown | {
            "command_topic": self.lockdown_command,
            "payload_off": offer.end_lockdown_command,
            "state_off": "OFF",
        }
        picture: Entity = {
            "name": "Doorbell picture",
            "image_topic": self.picture,
            "content_type": "image/jpeg",
        }
        remote = self._settings.remote_unlock
        entities: list[tuple[str, str, Entity | None]] = [
            ("lock", "lock", lock if remote else None),
            ("binary_sensor", "lock", None if remote else lock_sensor),
            ("binary_sensor", "lockdown", lockdown),
            ("switch", "lockdown", lockdown_switch if remote else None),
            ("binary_sensor", "held_unlocked", {"name": "Held unlocked", "icon": "mdi:lock-open"}),
            ("binary_sensor", "paused", {"name": "Paused", "icon": "mdi:timer-pause"}),
            ("image", "picture", picture if offer.ring_picture else None),
            ("event", "entry", {"name": "Entry", "event_types": ENTRY_EVENTS}),
            (
                "event",
                "doorbell",
                {"name": "Doorbell", "device_class": "doorbell", "event_types": ["ring"]},
            ),
        ]
        for key, (name, kind) in [("door", ("Door", "door")), *ALARMS.items()]:
            fitted = offer.door_sensor or key not in NEED_DOOR_SENSOR
            sensor: Entity = {"name": name, "device_class": kind}
            entities.append(("binary_sensor", key, sensor if fitted else None))
        return entities

    def _discovery(self, component: str, key: str, entity: Entity | None) -> tuple[str, str]:
        unique_id = f"facelatch_{self._settings.id}_{key}"
        shared = {
            "unique_id": unique_id,
            "state_topic": f"{self._root}/{key}",
            "availability_topic": self.availability,
            "device": self._device,
        }
        topic = f"{self._settings.discovery_prefix}/{component}/{unique_id}/config"
        return topic, json.dumps(entity | shared) if entity else ""
