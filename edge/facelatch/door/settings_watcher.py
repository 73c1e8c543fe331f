"""Notices changes to the settings file and the setting of the clock, away from the loop."""

import threading
import time
from collections.abc import Callable
from functools import partial

from facelatch.core.rules import Clock
from facelatch.door.clock import clock_is_set, clock_lost_power
from facelatch.door.loop import Loop
from facelatch.door.options import Options
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import Settings, load_settings
from facelatch.settings.writing import keep_last_good

POLL_SECONDS = 0.25


class SettingsWatcher:
    """`on_settings` runs in the loop, with the new settings or with what is wrong with them."""

    def __init__(
        self,
        home: Home,
        options: Options,
        loop: Loop,
        clock: Clock,
        on_settings: Callable[[Settings | str], None],
    ) -> None:
        self._home = home
        self._options = options
        self._loop = loop
        self._clock = clock
        self._on_settings = on_settings
        self._loaded: object = None
        self._closed = threading.Event()
        clock.is_set, clock.lost_power = clock_is_set(), clock_lost_power()
        threading.Thread(target=self._watch, name="watcher", daemon=True).start()

    def reload(self) -> None:
        self._loaded = None

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        stamp = self._stamp()
        while not self._closed.wait(POLL_SECONDS):
            self._clock.is_set = self._clock.is_set or clock_is_set()
            self._clock.lost_power = self._clock.lost_power and clock_lost_power()
            time.tzset()  # Else a change of the system's zone would wait for a restart.
            before, stamp = stamp, self._stamp()
            # An editor may be half-way through saving, and half a file can be a laxer one.
            if stamp == before != self._loaded:
                settings = self._load()
                if self._stamp() == stamp:
                    self._loaded = stamp
                    self._loop.post(partial(self._on_settings, settings))

    def _load(self) -> Settings | str:
        try:
            settings = load_settings(self._home)
            self._options.check(settings)
        except FacelatchError as error:
            return str(error)
        if not self._options.simulated:
            keep_last_good(self._home, settings)
        return settings

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._home.settings.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_ctime_ns
