"""What a door tells the office about itself, every few seconds and at each change."""

from typing import Any

import msgspec

from facelatch.errors import FacelatchError
from facelatch.ipc.status import Status


class Condition(msgspec.Struct, frozen=True):
    #: None while the door is stopped.
    status: Status | None
    faces_missing: int
    #: What keeps the door from taking the roster, or from holding faces.
    problem: str
    #: What an enrolment at its camera is asking of the person.
    prompt: str

    def described(self, heard: float | None, confirmed: float | None, current: bool) -> object:
        """For `Site`, with the seconds since the door was heard, and since it was current."""
        times = {"heard": heard, "confirmed": confirmed, "current": current}
        return msgspec.to_builtins(self) | times


class Report(msgspec.Struct, frozen=True):
    #: From the office's last answer, so that an old report cannot be replayed.
    token: str | None
    #: The era and number of the door's roster.
    version: tuple[str, int]
    #: Tells the door's log from any that it had before.
    log_origin: str | None
    condition: Condition

    @classmethod
    def from_json(cls, values: Any) -> "Report":
        try:
            return msgspec.convert(values, cls)
        except msgspec.ValidationError:
            raise FacelatchError(
                "The office cannot read this door's report; upgrade both"
            ) from None
