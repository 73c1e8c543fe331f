"""Joins the state machine to the world. Nothing in its loop waits for disk, camera or client."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict

from facelatch.core.events import Event, Status
from facelatch.door.clock import Clock
from facelatch.door.entry import FRESH_SECONDS, Claim, Entry
from facelatch.door.lookups import Lookups
from facelatch.door.loop import Loop
from facelatch.door.machine import Machine
from facelatch.door.notify import ServiceManager
from facelatch.door.options import Options
from facelatch.door.panel import Panel
from facelatch.door.scribe import Scribe
from facelatch.door.server import Request, Server
from facelatch.door.sight import Sight
from facelatch.door.storage import Storage
from facelatch.door.watcher import Watcher
from facelatch.errors import FacelatchError, Refusal
from facelatch.hardware.readers.wiegand import Reading
from facelatch.hardware.relay import Lock
from facelatch.hardware.signals import Signals
from facelatch.home import Home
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
        entry = Entry(settings.door, clock, identity_alone=not options.liveness)
        self._machine = machine = Machine(
            entry, clock, lock, self._emit, magnet=settings.lock.kind == "magnet"
        )
        with ExitStack() as parts:
            self._loop = loop = Loop()
            parts.callback(loop.close)
            storage = Storage(home)
            self._scribe = Scribe(storage, loop, clock, machine)
            parts.callback(self._scribe.close)
            self._lookups = Lookups(storage, loop, machine)
            parts.callback(self._lookups.close)
            self._sight = Sight(loop, clock, machine, self._lookups, self._signals, self._blinded)
            parts.callback(self._sight.supervisor.close)
            self._server = Server(home, loop, self._answer)
            parts.callback(self._server.close)
            machine.announce("started", Reason.STARTED)
            self._panel = Panel(settings.io.pins, loop, machine, self._signals, self._read)
            parts.callback(self._panel.close)
            self.watcher = Watcher(home, options, loop, clock, self._reconfigure)
            parts.callback(self.watcher.close)
            self._parts = parts.pop_all()

    def run(self) -> None:
        """Until `stop` or the end of a clip. However it ends, the lock is locked first."""
        with self._parts:
            try:
                self._sight.configure(self._options.vision(self._home, self._settings))
                self._sight.tick()
                self._scribe.settle()
                self._manager.ready()
                while not self._finished():
                    self._turn()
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
        self._sight.tick()
        self._server.tick()
        trouble = self._scribe.trouble or self._lookups.trouble
        self._machine.alarm(Reason.STORAGE_FAULT, trouble is not None, trouble)
        self._scribe.tick()
        self._manager.feed_watchdog()

    def _finished(self) -> bool:
        if not self._sight.clip_ended or self._lookups.pending:
            return self._stopping
        if not self._machine.locked:
            self._sight.play_until(self._machine.deadline)
        return self._stopping or self._machine.locked

    def _emit(self, event: Event) -> None:
        self._signals.show(event, time.monotonic())
        self._scribe.note(event)
        self._server.publish(event)
        self._report(event)

    def _blinded(self, cause: str, named: bool) -> None:
        """End the run, unless the door is of use without this camera or may get it back."""
        if self._options.plays_clip(self._settings):
            too_many = self._sight.supervisor.generation >= MOST_CLIP_STARTS
            carry_on = self._sight.has_seen and not (named or too_many or self._options.fast)
        else:
            other_ways = self._wired.io.wiegand_d0 or self._wired.io.exit_button
            unattended = self._manager.present or self._options.keep_going
            carry_on = bool(self._sight.has_seen or other_ways or unattended)
        if not carry_on:
            raise FacelatchError(cause)

    def _read(self, reading: Reading) -> None:
        seen = self._clock.now() - max(0.0, time.monotonic() - reading.time)
        if reading.kind == "bad":
            self._machine.announce("denied", Reason.BAD_READ)
        elif reading.kind == "pin":
            self._lookups.identify(Claim("pin", seen, Reason.WRONG_PIN, counts=True), reading.value)
        elif not self._server.capture(reading.value):
            self._lookups.identify(Claim("card", seen, Reason.UNKNOWN_CARD), reading.value)

    def _reconfigure(self, settings: Settings | str) -> None:
        if isinstance(settings, str):
            self._machine.alarm(Reason.SETTINGS_FAULT, True, settings)
            return
        before, self._settings = self._settings, settings
        self._machine.configure(settings.door)
        if not self._sight.clip_ended:
            self._sight.configure(self._options.vision(self._home, settings))
        if any(getattr(before, n) != getattr(settings, n) for n in ("door", "camera", "liveness")):
            self._machine.announce("reloaded", Reason.SETTINGS_CHANGED)
        rewired = (settings.lock, settings.io) != (self._wired.lock, self._wired.io)
        advice = "The changes under [lock] and [io] wait for a restart of the door"
        self._machine.alarm(Reason.SETTINGS_FAULT, rewired, advice if rewired else None)

    def _answer(self, request: Request) -> object:
        machine = self._machine
        opens = request.command == "unlock" or (request.command == "lockdown" and not request.on)
        # Whoever asked a frozen door has since been told that it failed.
        if opens and not 0 <= time.monotonic() - request.sent <= FRESH_SECONDS:
            machine.announce("denied", Reason.STALE, actor=request.actor)
            raise Refusal(Reason.STALE)
        match request.command:
            case "unlock":
                event = machine.unlock_for(request.actor)
                if event.event == "denied":
                    raise Refusal(event.reason)
                return event.event == "unlocked"
            case "lock":
                machine.lock(Reason.REMOTE, request.actor)
            case "lockdown":
                machine.set_lockdown(request.on, request.actor)
            case "hold_shut":
                machine.hold_shut(request.seconds, request.actor)
        return asdict(self._status())

    def _status(self) -> Status:
        machine, now = self._machine, self._clock.now()
        relay = self._options.relay(self._wired)
        return Status(
            locked=machine.locked,
            door_open=machine.door_open,
            lockdown=bool(machine.lockdown),
            dry_run=machine.settings.dry_run,
            held_shut=machine.held_shut,
            alarms={reason.value: text for reason, text in machine.alarms.items()},
            camera=self._sight.camera,
            face_pause=machine.entry.pauses.left("face", now),
            pin_pause=machine.entry.pauses.left("pin", now),
            clock_trusted=machine.entry.clock_trusted,
            simulated=relay is None,
            relay_pin=relay.pin if relay else None,
            relay_active=relay.active if relay else None,
            pid=os.getpid(),
            vision_pid=self._sight.supervisor.pid,
        )
