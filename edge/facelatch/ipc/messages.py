"""What passes between the controller and the vision process: JSON lines on a socket pair.

The controller runs `python -m facelatch.vision FD` and sends `Start`. From then on vision talks
through `ControllerLink`, and the controller only answers heartbeats, and only under `--fast`.
Times are `time.monotonic()`, which both processes share; under `--fast`, seconds into the clip.
"""

import math
import socket
import time
from functools import cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from facelatch.reasons import Reason
from facelatch.settings.camera import CameraSettings
from facelatch.settings.liveness import LivenessSettings

HEARTBEAT_SECONDS = 0.5
PROCEED = b"\n"


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Start(_Message):
    """All that vision needs. It never reads the settings file, which may be broken by now."""

    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    #: Both as `os.fsencode` gives them, since a path need not be valid text.
    home: bytes
    source: bytes
    camera: CameraSettings
    liveness: LivenessSettings
    check_liveness: bool
    fast: bool


class Heartbeat(_Message):
    """A frame has arrived. The first one means ready; silence gets the process replaced."""

    kind: Literal["heartbeat"] = "heartbeat"
    captured: float


class Prompt(_Message):
    """What the visitor should do now, for the LEDs, the buzzer and the event stream.

    LOOK_AT_CAMERA, TURN_LEFT or TURN_RIGHT (the visitor's own), PROMPT_ENDED, or a hint such as
    TOO_SMALL. Send it when it changes, and the same for strangers as for members.
    """

    kind: Literal["prompt"] = "prompt"
    reason: Reason


class FillLight(_Message):
    kind: Literal["fill_light"] = "fill_light"
    on: bool


class Verdict(_Message):
    """The one result of a visit. Passers-by get none."""

    kind: Literal["verdict"] = "verdict"
    #: The visit's number, rising within one process. A number used before opens nothing.
    sequence: int
    #: When the newest frame behind this verdict was captured.
    captured: float
    #: MATCH with the store's id of a person, or why not and None.
    reason: Reason
    person: int | None = None
    #: Whether this refusal counts towards the pause. One for poor light, say, does not.
    failed: bool = False
    #: With MATCH: the head-turn challenge was answered. Without that the face is only half of
    #: face plus card or PIN, unless liveness is off.
    challenge_passed: bool = False
    #: With MATCH: the roster is no larger than the bundle supports, so a face alone may do.
    roster_supported: bool = False


class Fault(_Message):
    """Vision cannot go on, and is about to exit. `text` is one line: the cause, then the fix."""

    kind: Literal["fault"] = "fault"
    text: str


class ClipEnded(_Message):
    kind: Literal["clip_ended"] = "clip_ended"


Report = Heartbeat | Prompt | FillLight | Verdict | Fault | ClipEnded


@cache
def report_parser() -> TypeAdapter[Report]:
    return TypeAdapter(Annotated[Report, Field(discriminator="kind")])


class ControllerLink:
    """Vision's end. Every method raises `ConnectionError` once the controller has gone."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._reader = self._socket.makefile("rb")
        self._last_beat = -math.inf
        self.start = Start.model_validate_json(self._read())

    def send(self, report: Report) -> None:
        self._socket.sendall(report.line())

    def beat(self, captured: float) -> None:
        """Call with every new frame, before looking at it.

        Under `--fast` this moves the controller's clock to `captured`, and waits until the
        controller has dealt with all that came before.
        """
        if self.start.fast:
            self.send(Heartbeat(captured=captured))
            self._read()
        elif time.monotonic() - self._last_beat >= HEARTBEAT_SECONDS:
            self._last_beat = time.monotonic()
            self.send(Heartbeat(captured=captured))

    def _read(self) -> bytes:
        if line := self._reader.readline():
            return line
        raise ConnectionError("The controller has gone")
