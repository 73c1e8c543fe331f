"""The controller's dealings with vision: its health, its prompts and its verdicts."""

import math
from collections.abc import Callable
from typing import Literal

from facelatch.door.clock import ClipClock, Clock
from facelatch.door.entry import Claim
from facelatch.door.lookups import Lookups
from facelatch.door.loop import Loop
from facelatch.door.machine import Machine
from facelatch.door.supervisor import Supervisor
from facelatch.hardware.signals import Signals
from facelatch.ipc.messages import ClipEnded, FillLight, Heartbeat, Prompt, Report, Start, Verdict
from facelatch.reasons import Reason

Camera = Literal["starting", "ok", "failed", "off"]


class Sight:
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
        self._last_visit = (0, 0)
        self._last_match = -math.inf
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
            self._machine.entry.start_afresh()
            self.supervisor.run(self._start)
            self._enter("starting" if self._start else "off")
        self.supervisor.tick()
        if self._next_frame is not None and not self._lookups.pending:
            self.play_until(self._next_frame)
            self._next_frame = None
            self.supervisor.proceed()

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
                self._weigh(report)
            case ClipEnded():
                self.clip_ended = True
                self.configure(None)

    def _weigh(self, verdict: Verdict) -> None:
        visit = self.supervisor.generation, verdict.sequence
        same_frame = verdict.reason == Reason.MATCH and verdict.captured <= self._last_match
        if visit <= self._last_visit or same_frame or verdict.captured > self._clock.now():
            self._machine.announce("denied", Reason.STALE)
            return
        self._last_visit = visit
        if verdict.reason == Reason.MATCH and verdict.person is not None:
            self._last_match = verdict.captured
            alone = verdict.challenge_passed and verdict.roster_supported
            unanswered = not verdict.challenge_passed
            claim = Claim("face", verdict.captured, Reason.REMOVED, unanswered, alone)
            self._lookups.identify(claim, verdict.person)
        else:
            reason = Reason.ERROR if verdict.reason == Reason.MATCH else verdict.reason
            self._lookups.identify(Claim("face", verdict.captured, reason, verdict.failed), None)

    def _prompt(self, reason: Reason) -> None:
        self._prompting = reason != Reason.PROMPT_ENDED
        self._machine.announce("prompt", reason)

    def _fail(self, cause: str, named: bool) -> None:
        self._enter("failed")
        self._on_failure(cause, named)
        self._machine.alarm(Reason.CAMERA_FAULT, True, cause)

    def _enter(self, camera: Camera) -> None:
        self.camera = camera
        self._machine.entry.camera_broken = camera == "failed"
        self._signals.fill_light = False
        if self._prompting:
            self._prompt(Reason.PROMPT_ENDED)
