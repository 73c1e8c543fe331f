"""The picture of whoever last rang the bell. It is held in memory, and only briefly."""

import threading
from contextlib import suppress
from typing import NamedTuple

from facelatch.core.events import Event
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import load_settings
from facelatch.vision.client import preview

KEPT_SECONDS = 120.0


class Ring(NamedTuple):
    time: float
    jpeg: bytes


class Rings:
    def __init__(self, home: Home) -> None:
        self.latest: Ring | None = None
        self._home = home

    def hear(self, event: Event) -> None:
        """Take a picture at a ring, if the owner has turned that on and the camera gives one."""
        with suppress(FacelatchError):
            if event.event == "doorbell" and load_settings(self._home).door.ring_picture:
                self.latest = Ring(event.time, preview(self._home).jpeg)
                expiry = threading.Timer(KEPT_SECONDS, self._forget, [event.time])
                expiry.daemon = True
                expiry.start()

    def _forget(self, time: float) -> None:
        if self.latest and self.latest.time == time:
            self.latest = None
