"""Follows the running door's events, through its stops and restarts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from facelatch.core.events import Event
from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.home import Home
from facelatch.ipc.status import Status

RETRY_SECONDS = 0.25
FIRST_TRY_SECONDS = 5.0


def status_of(home: Home) -> Status | None:
    """None while the door is stopped or does not answer."""
    try:
        return DoorClient(home, timeout=2.0).status()
    except DoorUnavailable:
        return None


@contextmanager
def following(home: Home, deliver: Callable[[Event], None]) -> Iterator[None]:
    """Call `deliver` with each event, from another thread, until the block ends."""
    tried, done = threading.Event(), threading.Event()

    def follow() -> None:
        while not done.is_set():
            with suppress(DoorUnavailable), DoorClient(home).events() as stream:
                tried.set()
                while not done.is_set():
                    if event := stream.get(RETRY_SECONDS):
                        deliver(event)
            tried.set()
            done.wait(RETRY_SECONDS)

    thread = threading.Thread(target=follow, name="door events", daemon=True)
    thread.start()
    tried.wait(FIRST_TRY_SECONDS)  # So that a running door's next event is not missed.
    try:
        yield
    finally:
        done.set()
        thread.join()
