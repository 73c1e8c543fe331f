"""What passes between the controller and the vision process, on a socket pair.

The controller runs `python -m facelatch.vision FD` and sends `Start`. From then on vision sends
reports through `ControllerLink`, and reads the controller's orders between frames.
Times are `time.monotonic()`, which both processes share; under `--fast`, seconds into the clip.
"""

import math
import socket
import time
from typing import Literal

from facelatch.ipc.framing import Channel, Message
from facelatch.reasons import Reason
from facelatch.settings.camera import CameraSettings
from facelatch.settings.liveness import LivenessSettings

HEARTBEAT_SECONDS = 0.5


class Start(Message, frozen=True):
    """All that vision needs. It never reads the settings file, which may be broken by now."""

    #: Both as `os.fsencode` gives them, since a path need not be valid text.
    home: bytes
    source: bytes
    camera: CameraSettings
    liveness: LivenessSettings
    check_liveness: bool
    fast: bool
    second_source: bytes = b""
    runtime: Literal["onnx", "numpy"] = "onnx"


class Heartbeat(Message, frozen=True):
    """A frame has arrived. The first one means ready; silence gets the process replaced."""

    captured: float


class Prompt(Message, frozen=True):
    """What the visitor should do now, for the LEDs, the buzzer and the event stream.

    LOOK_AT_CAMERA, TURN_LEFT or TURN_RIGHT (the visitor's own), PROMPT_ENDED, or a hint such as
    TOO_SMALL. Send it when it changes, and the same for strangers as for members.
    """

    reason: Reason


class FillLight(Message, frozen=True):
    on: bool


class Verdict(Message, frozen=True):
    """The one result of a visit. Passers-by get none."""

    #: The visit's number, rising within one process. A number used before opens nothing.
    sequence: int
    #: When the newest frame behind this verdict was captured.
    captured: float
    #: MATCH with the store's id of a person, or why not and None.
    reason: Reason
    person: int | None = None
    #: Whether this refusal counts towards the pause. One for poor light, say, does not.
    failed: bool = False
    #: With MATCH: the head-turn challenge or a second camera showed a live face. Without that it
    #: counts only for someone who is excused the challenge, and beside their card or PIN.
    challenge_passed: bool = False
    #: With MATCH: the roster is no larger than the bundle supports, so a face alone may do.
    roster_supported: bool = False
    #: With MATCH: one camera of two is out, or it matched only at the one-to-one threshold.
    needs_second_factor: bool = False


class CameraHealth(Message, frozen=True):
    """A fault that vision works on through: SECOND_CAMERA_FAULT or POOR_CAMERA. None ends it."""

    reason: Reason | None
    text: str = ""


class Fault(Message, frozen=True):
    """Vision cannot go on, and is about to exit. `text` is one line: the cause, then the fix."""

    text: str


class ClipEnded(Message, frozen=True):
    """The file has been played to its end."""


Report = Heartbeat | Prompt | FillLight | Verdict | CameraHealth | Fault | ClipEnded


class Expect(Message, frozen=True):
    """The people whose card or PIN now waits for their face. Empty once nobody's does."""

    people: tuple[int, ...]


class Admitted(Message, frozen=True):
    """The door unlocked for the live face of this visit, so vision may learn from it."""

    sequence: int


class Proceed(Message, frozen=True):
    """Under `--fast`: the controller has dealt with all that came before the last heartbeat."""


Order = Expect | Admitted


class ControllerLink:
    """Vision's end. Every method raises `ConnectionError` once the controller has gone."""

    def __init__(self, descriptor: int) -> None:
        self._channel = Channel[Start | Order | Proceed](
            socket.socket(fileno=descriptor), Start | Order | Proceed
        )
        self._last_beat = -math.inf
        start = self._channel.receive()
        if not isinstance(start, Start):
            raise ConnectionError("The controller sent no start")
        self.start = start

    def send(self, report: Report) -> None:
        self._channel.send(report)

    def beat(self, captured: float) -> list[Order]:
        """Call with every new frame, before looking at it. Returns the orders since the last.

        Under `--fast` this moves the controller's clock to `captured`, and waits for `Proceed`.
        """
        if self.start.fast or time.monotonic() - self._last_beat >= HEARTBEAT_SECONDS:
            self._last_beat = time.monotonic()
            self.send(Heartbeat(captured=captured))
        orders = []
        while isinstance(order := self._channel.receive(None if self.start.fast else 0), Order):
            orders.append(order)
        return orders
