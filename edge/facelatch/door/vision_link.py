"""The controller's dealings with vision: its health, its prompts and its verdicts."""

from collections.abc import Callable
from typing import Literal

from facelatch.core.claims import Claim
from facelatch.core.events import Event
from facelatch.core.machine import Machine
from facelatch.core.rules import Clock
from facelatch.door.clock import ClipClock
from facelatch.door.lookups import Lookups
from facelatch.door.loop import Loop
from facelatch.door.supervisor import Supervisor
from facelatch.hardware.signals import Signals
from facelatch.ipc.messages import (
    Admitted,
    CameraHealth,
    ClipEnded,
    Expect,
    FillLight,
    Heartbeat,
    Proceed,
    Prompt,
    Report,
    Start,
    Verdict,
)
from facelatch.reasons import Reason

Camera = Literal["starting", "ok", "failed", "off"]

_BY_FACE = (Reason.MATCH, Reason.FACE_AND_CARD, Reason.FACE_AND_PIN)


class VisionLink:
    """`on_failure` gets the cause and whether vision named it, before any alarm is raised."""

    def __init__(
        self,
        loop: Loop,
        clock: Clock,
        machine: Machine,
        lookups: Lookups,
        signals: Signals,
        on_failure: Callable[[str, bool], None],
    ) -> None:
        self.camera: Camera = "off"
        self.has_seen = False
        self.clip_ended = False
        self.supervisor = Supervisor(loop, self._take, self._fail)
        self._clock = clock
        self._machine = machine
        self._lookups = lookups
        self._signals = signals
        self._on_failure = on_failure
        self._start: Start | None = None
        self._prompting = False
        self._expected: set[int] = set()
        #: The latest verdict that matched a live face.
        self._last_match: Verdict | None = None
        self._next_frame: float | None = None

    def configure(self, start: Start | None) -> None:
        if start != self._start:
            self._start = start
            self.supervisor.run(start)
            self._enter("starting" if start else "off")
            if not start:
                self._machine.alarm(Reason.CAMERA_FAULT, False)

    def tick(self) -> None:
        if self._lookups.store_was_replaced():  # Vision's roster has the old file's ids.
            self._machine.forget_claims()
            self.supervisor.run(self._start)
            self._enter("starting" if self._start else "off")
        self.supervisor.tick()
        if self.camera == "ok" and (awaited := self._machine.awaiting_face) != self._expected:
            self._expected = awaited
            self.supervisor.send(Expect(people=tuple(sorted(awaited))))
        if self._next_frame is not None and not self._lookups.pending:
            self.play_until(self._next_frame)
            self._next_frame = None
            self.supervisor.send(Proceed())

    def note(self, event: Event) -> None:
        """Tell vision when the door has opened for a face."""
        verdict, by_face = self._last_match, event.event == "unlocked" and event.reason in _BY_FACE
        if by_face and verdict and verdict.person == event.person_id:
            self._last_match = None
            self.supervisor.send(Admitted(sequence=verdict.sequence))

    def play_until(self, moment: float) -> None:
        """Move a clip's own clock on."""
        if isinstance(self._clock, ClipClock):
            self._clock.position = max(self._clock.position, moment)
            self._machine.tick()

    def _take(self, report: Report) -> None:
        match report:
            case Heartbeat():
                if self.camera != "ok":
                    self.has_seen = True
                    self._enter("ok")
                    self._machine.alarm(Reason.CAMERA_FAULT, False)
                    self._machine.announce("ready", Reason.WATCHING)
                if isinstance(self._clock, ClipClock):
                    self._next_frame = report.captured
            case Prompt():
                self._prompt(report.reason)
            case FillLight():
                self._signals.fill_light = report.on
            case Verdict():
                self._present(report)
            case CameraHealth():
                self._report_health(report)
            case ClipEnded():
                self.clip_ended = True
                self.configure(None)

    def _present(self, verdict: Verdict) -> None:
        visit = self.supervisor.generation, verdict.sequence
        if verdict.reason != Reason.MATCH or verdict.person is None:
            reason = Reason.ERROR if verdict.reason == Reason.MATCH else verdict.reason
            claim = Claim("face", verdict.captured, reason, counts=verdict.failed, visit=visit)
            self._lookups.identify_face(claim, None)
            return
        claim = Claim(
            "face",
            verdict.captured,
            Reason.REMOVED,
            counts=not verdict.challenge_passed,
            visit=visit,
            live=verdict.challenge_passed,
            enough_alone=verdict.roster_supported and not verdict.needs_second_factor,
        )
        self._last_match = verdict if claim.live else None
        self._lookups.identify_face(claim, verdict.person)

    def _report_health(self, health: CameraHealth) -> None:
        for reason in (Reason.SECOND_CAMERA_FAULT, Reason.POOR_CAMERA):
            on = health.reason == reason
            self._machine.alarm(reason, on, health.text if on else None)

    def _prompt(self, reason: Reason) -> None:
        self._prompting = reason != Reason.PROMPT_ENDED
        self._machine.announce("prompt", reason)

    def _fail(self, cause: str, named: bool) -> None:
        self._enter("failed")
        self._on_failure(cause, named)
        self._machine.alarm(Reason.CAMERA_FAULT, True, cause)

    def _enter(self, camera: Camera) -> None:
        self.camera = camera
        self._machine.set_camera_broken(camera == "failed")
        self._expected, self._last_match = set(), None
        self._report_health(CameraHealth(reason=None))
        self._signals.fill_light = False
        if self._prompting:
            self._prompt(Reason.PROMPT_ENDED)
