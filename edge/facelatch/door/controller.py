"""Joins the state machine to the world. Nothing in its loop waits for disk, camera or client."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from facelatch.core.events import Event
from facelatch.core.machine import Machine
from facelatch.core.rights import Member
from facelatch.core.rules import Clock, Lock
from facelatch.door.lookups import Lookups
from facelatch.door.loop import Loop
from facelatch.door.notify import ServiceManager
from facelatch.door.options import Options
from facelatch.door.panel import Panel
from facelatch.door.recorder import Recorder
from facelatch.door.server import Server
from facelatch.door.settings_watcher import SettingsWatcher
from facelatch.door.status import status_of
from facelatch.door.storage import Storage
from facelatch.door.vision_link import VisionLink
from facelatch.errors import FacelatchError, Refusal
from facelatch.hardware.readers.reader import Reading
from facelatch.hardware.signals import Signals
from facelatch.home import Home
from facelatch.ipc.control import Reply, Request
from facelatch.reasons import Reason
from facelatch.settings import Settings

LONGEST_SLEEP = 0.25
#: A clip starts again with each new vision process, so this many must be enough.
MOST_CLIP_STARTS = 4


class Controller:
    """`report` is given every event, in the loop, and must not wait either."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        options: Options,
        lock: Lock,
        clock: Clock,
        report: Callable[[Event], None],
    ) -> None:
        self._home = home
        self._options = options
        self._clock = clock
        self._report = report
        #: The wiring stays as it was at the start.
        self._wired = self._settings = settings
        self._stopping = False
        self._manager = ServiceManager()
        self._signals = Signals()
        rules = options.rules(settings, settings)
        self._machine = machine = Machine(rules, clock, lock, self._emit, self._spend_use)
        with ExitStack() as parts:
            self._loop = loop = Loop()
            parts.callback(loop.close)
            storage = Storage(home)
            self._recorder = Recorder(storage, loop, clock, machine, settings.door.log_days)
            parts.callback(self._recorder.close)
            self._lookups = Lookups(storage, loop, machine)
            self._lookups.unlocked_schedule = settings.door.unlocked_schedule
            parts.callback(self._lookups.close)
            self._vision = VisionLink(
                loop, clock, machine, self._lookups, self._signals, self._on_camera_failure
            )
            parts.callback(self._vision.supervisor.close)
            self._server = Server(home, loop, self._answer)
            parts.callback(self._server.close)
            machine.announce("started", Reason.STARTED)
            self._panel = Panel(home, settings, loop, machine, self._signals, self._read)
            parts.callback(self._panel.close)
            self.watcher = SettingsWatcher(home, options, loop, clock, self._reconfigure)
            parts.callback(self.watcher.close)
            self._parts = parts.pop_all()

    def run(self, beat: Callable[[], None]) -> None:
        """Until `stop` or the end of a clip. However it ends, the lock is locked first.

        `beat` is called at each turn, to show that the loop that relocks is alive.
        """
        with self._parts:
            try:
                self._vision.configure(self._options.vision(self._home, self._settings))
                self._vision.tick()
                self._recorder.settle()
                self._manager.ready()
                while not self._finished():
                    self._turn()
                    beat()
            finally:
                self._machine.shut_down()

    def stop(self) -> None:
        self._stopping = True
        self._loop.wake()

    def _turn(self) -> None:
        now = time.monotonic()
        wait = min(self._machine.deadline - self._clock.now(), self._panel.deadline - now)
        self._loop.turn(min(wait, LONGEST_SLEEP), between=self._machine.tick)
        self._machine.tick()
        self._panel.tick()
        self._vision.tick()
        self._lookups.tick()
        self._server.tick()
        trouble = self._recorder.trouble or self._lookups.trouble
        self._machine.alarm(Reason.STORAGE_FAULT, trouble is not None, trouble)
        self._recorder.tick()

    def _finished(self) -> bool:
        if not self._vision.clip_ended or self._lookups.pending:
            return self._stopping
        if not self._machine.locked:
            self._vision.play_until(self._machine.deadline)
        return self._stopping or self._machine.locked

    def _emit(self, event: Event) -> None:
        self._signals.show(event, time.monotonic())
        self._recorder.note(event)
        self._server.publish(event)
        self._vision.note(event)
        self._report(event)

    def _on_camera_failure(self, cause: str, named: bool) -> None:
        """End the run, unless the door is of use without this camera or may get it back."""
        if self._options.plays_clip(self._settings):
            too_many = self._vision.supervisor.generation >= MOST_CLIP_STARTS
            carry_on = self._vision.has_seen and not (named or too_many or self._options.fast)
        else:
            io, reader = self._wired.io, self._wired.reader
            other_ways = io.wiegand_d0 or io.exit_button or reader.osdp_port
            unattended = self._manager.present or self._options.keep_going
            carry_on = bool(self._vision.has_seen or other_ways or unattended)
        if not carry_on:
            raise FacelatchError(cause)

    def _spend_use(self, member: Member, then: Callable[[Reason | None], None]) -> None:
        self._lookups.spend_use(member, then)

    def _on_door_clock(self, moment: float) -> float:
        """A real monotonic time as the door's clock has it, which differs for a fast clip."""
        return self._clock.now() - (time.monotonic() - moment)

    def _read(self, reading: Reading) -> None:
        seen = self._on_door_clock(reading.time)
        if reading.kind == "pin":
            self._lookups.identify_pin(reading.value, seen)
        elif reading.kind != "card":
            reason = Reason.BAD_READ if reading.kind == "bad" else Reason.UNKNOWN_FORMAT
            self._machine.announce("denied", reason, detail=f"It came as {reading.bits} bits")
        elif not self._server.capture(reading.value):
            self._lookups.identify_card(reading, seen)

    def _reconfigure(self, settings: Settings | str) -> None:
        if isinstance(settings, str):
            self._machine.alarm(Reason.SETTINGS_FAULT, True, settings)
            return
        before, self._settings = self._settings, settings
        rules = self._options.rules(settings, self._wired)
        changed = rules != self._machine.rules or any(
            getattr(before, name) != getattr(settings, name)
            for name in ("door", "camera", "liveness")
        )
        self._machine.configure(rules)
        self._recorder.log_days = settings.door.log_days
        self._lookups.unlocked_schedule = settings.door.unlocked_schedule
        if not self._vision.clip_ended:
            self._vision.configure(self._options.vision(self._home, settings))
        if changed:
            self._machine.announce("reloaded", Reason.SETTINGS_CHANGED)
        rewired = _wiring(settings) != _wiring(self._wired)
        advice = "The changes under [lock], [io] or [reader] wait for a restart of the door"
        self._machine.alarm(Reason.SETTINGS_FAULT, rewired, advice if rewired else None)

    def _answer(self, request: Request) -> Reply:
        machine, actor, sent = self._machine, request.actor, self._on_door_clock(request.sent)
        match request.command:
            case "unlock":
                event = machine.unlock(actor, sent, request.seconds)
                if event.event == "denied":
                    raise Refusal(event.reason)
                return Reply(unlocked=event.event == "unlocked")
            case "lock":
                machine.lock(Reason.REMOTE, actor)
            case "lockdown" if request.on:
                machine.start_lockdown(actor)
            case "lockdown" if not machine.end_lockdown(actor, sent):
                raise Refusal(Reason.STALE)
            case "hold_shut":
                machine.hold_shut(request.seconds or 0, actor)
            case "end_pauses":
                machine.end_pauses(actor)
            case "roster_confirmed":
                machine.confirm_roster()
            case "present":
                self._play(request)
        relay = self._options.relay(self._wired)
        status = status_of(machine, self._vision, self._lookups, relay, self._clock.wall())
        return Reply(status=status)

    def _play(self, request: Request) -> None:
        """Act as if the input had come by its wire."""
        if not self._options.simulated:
            raise Refusal(Reason.NOT_SIMULATED)
        match request.input:
            case "card" | "pin" as kind:
                self._read(Reading(kind, request.value, request.sent))
            case "bell":
                self._machine.announce("doorbell", Reason.DOORBELL)
            case "exit":
                self._machine.press_exit()
            case "door-open" | "door-shut":
                if self._machine.door_open is None:  # With no sensor, it has been shut until now.
                    self._machine.sense_door(False)
                self._machine.sense_door(request.input == "door-open")


def _wiring(settings: Settings) -> object:
    return settings.lock.kind, settings.lock.relay, settings.io, settings.reader
