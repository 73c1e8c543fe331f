"""Starts a door: its settings, its lock, its signals and its output."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from facelatch.core.events import Event
from facelatch.core.rules import Lock
from facelatch.door.clock import ClipClock, SystemClock
from facelatch.door.controller import Controller
from facelatch.door.loop import Worker
from facelatch.door.notify import ServiceManager
from facelatch.door.options import Options
from facelatch.door.relock_guard import Guard, GuardedLock
from facelatch.hardware.relay import GpioLock, SimulatedLock
from facelatch.home import Home
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.settings.writing import keep_last_good
from facelatch.store.names import printable
from facelatch.system.instance import sole_door

_MOST_UNPRINTED = 10_000


def run_door(home: Home, options: Options, as_json: bool, guard: Guard | None = None) -> None:
    """Returns when the door is stopped or its clip ends. Call it on the main thread."""
    settings = _settings(home, options)
    relay = options.relay(settings)
    with ExitStack() as stack:
        stack.enter_context(sole_door(home))
        lock: Lock = GpioLock(relay, home) if relay else SimulatedLock(home)
        lock = stack.enter_context(closing(GuardedLock(lock, guard) if guard else lock))
        if relay:
            relay.save(home)
            keep_last_good(home, settings)
        for path in (home.control_socket, home.vision_socket):  # They trip up copying a home.
            stack.callback(_remove, path)
        printer = Worker("printer")  # A full pipe or a paused terminal must not hold the door open.
        stack.callback(printer.close, 2.0)
        report = partial(_report, printer, Event.to_json if as_json else _describe)
        clock = ClipClock() if options.fast else SystemClock()
        controller = Controller(home, settings, options, lock, clock, report)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, lambda *_: controller.stop())
        signal.signal(signal.SIGHUP, lambda *_: controller.watcher.reload())
        for number in (signal.SIGTSTP, signal.SIGTTOU):  # Nor must Ctrl-Z.
            signal.signal(number, signal.SIG_IGN)
        controller.run(guard.beat if guard else ServiceManager().feed_watchdog)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _settings(home: Home, options: Options) -> Settings:
    try:
        settings = load_settings(home)
        options.check(settings)
    except SettingsError:
        # After a power cut nobody is there to mend a typing error, and they may be outside.
        if options.simulated or not (ServiceManager().present and home.last_good_settings.exists()):
            raise
        settings = load_settings(home, home.last_good_settings)
        options.check(settings)
    return settings


def _report(printer: Worker, render: Callable[[Event], str], event: Event) -> None:
    if printer.backlog < _MOST_UNPRINTED:
        printer.do(partial(_print, render, event))


def _print(render: Callable[[Event], str], event: Event) -> None:
    # Unbuffered, since Python cannot exit while a stuck thread holds a stream's lock.
    with suppress(OSError):
        os.write(1, f"{render(event)}\n".encode(sys.getfilesystemencoding(), "replace"))
    if event.event == "alarm" and ServiceManager().present:
        with suppress(OSError):
            os.write(2, f"{event.detail or event.reason.text}\n".encode(errors="replace"))


def _describe(event: Event) -> str:
    return printable(event.describe())
