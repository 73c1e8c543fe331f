"""All sections together, and plain words for what is wrong with them."""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from facelatch.core.rights import Way
from facelatch.errors import FacelatchError
from facelatch.settings.admin import AdminSettings
from facelatch.settings.camera import CameraSettings
from facelatch.settings.door import DoorSettings
from facelatch.settings.liveness import LivenessSettings
from facelatch.settings.mqtt import MqttSettings
from facelatch.settings.reader import ReaderSettings
from facelatch.settings.section import Section
from facelatch.settings.site import SiteSettings
from facelatch.settings.wiring import IoSettings, LockSettings

FORMAT_VERSION = 1
#: A real lock's ways in, until its owner has chosen. A face alone is never among them.
REAL_LOCK_WAYS: tuple[Way, ...] = ("card", "pin", "face+card", "face+pin")

_TYPE_FIXES = {
    "bool_type": "write true or false, without quotes",
    "int_type": "write a whole number, without quotes",
    "float_type": "write a number, without quotes",
    "string_type": "write text in double quotes",
    "list_type": 'write a list, such as ["a", "b"]',
    "model_type": "it is a section, so write its name in square brackets on a line of its own",
}


class SettingsError(FacelatchError):
    """Settings that cannot be used."""


class Settings(Section):
    format: int = FORMAT_VERSION
    door: DoorSettings = DoorSettings.model_validate({})
    lock: LockSettings = LockSettings.model_validate({})
    io: IoSettings = IoSettings.model_validate({})
    reader: ReaderSettings = ReaderSettings()
    camera: CameraSettings = CameraSettings.model_validate({})
    liveness: LivenessSettings = LivenessSettings.model_validate({})
    admin: AdminSettings = AdminSettings.model_validate({})
    mqtt: MqttSettings = MqttSettings.model_validate({})
    site: SiteSettings = SiteSettings.model_validate({})

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this facelatch reads format {FORMAT_VERSION}; upgrade facelatch")
        return version

    @model_validator(mode="after")
    def _one_job_a_pin(self) -> Self:
        jobs = {self.lock.pin: "lock.pin"}
        for name, pin in self.io.pins.items():
            if pin in jobs:
                raise ValueError(f"io.{name} and {jobs[pin]} are both pin {pin}; move one of them")
            jobs[pin] = f"io.{name}"
        return self

    def ways(self, simulated: bool = False) -> tuple[Way, ...]:
        """The door's ways in. Use this, not `door.entry`, whose default is the simulated lock's."""
        chosen = "entry" in self.door.model_fields_set
        return (
            tuple(self.door.entry) if chosen or simulated or not self.lock.pin else REAL_LOCK_WAYS
        )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> "Settings":
        """Raises `SettingsError`, which names each bad key and its fix but repeats no value."""
        try:
            return cls.model_validate(values, strict=True)
        except ValidationError as error:
            raise SettingsError(". ".join(map(_explain, error.errors()[:5]))) from None


def sections(settings: Settings) -> dict[str, Section]:
    return {name: section for name, section in settings if name != "format"}


def _explain(error: ErrorDetails) -> str:
    key = ".".join(ascii(part)[1:-1] for part in error["loc"] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        return f"{key} is not a setting; {_suggestion(key)}"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    fix = _TYPE_FIXES.get(error["type"], message)
    return f"{key}: {fix}" if key else fix


def _suggestion(key: str) -> str:
    known = sections(Settings())
    keys = [f"{name}.{field}" for name, section in known.items() for field, _ in section]
    last = key.rpartition(".")[2].lower()
    misplaced = [candidate for candidate in keys if candidate.endswith(f".{last}")]
    close = misplaced or difflib.get_close_matches(key.lower(), [*known, *keys], n=1)
    if not close:
        return "remove it"
    section, _, field = close[0].partition(".")
    return f"did you mean {field} under [{section}]?" if field else f"did you mean [{section}]?"
