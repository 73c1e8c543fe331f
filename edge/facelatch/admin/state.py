"""What the routes share, and how each request gets its part of that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import tzinfo
from typing import Annotated

from anyio import from_thread
from fastapi import Depends, HTTPException, Request

from facelatch.admin.accounts import Accounts, Caller
from facelatch.admin.recent import RecentEvents
from facelatch.admin.rings import Rings
from facelatch.admin.signin import PasswordCheck
from facelatch.api import Facelatch
from facelatch.core.events import Event
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.vision.client import Progress


class SharedState:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.api = Facelatch(home)
        self.accounts = Accounts(home)
        self.passwords = PasswordCheck(self.accounts)
        self.events = RecentEvents()
        self.rings = Rings(home)
        #: Held while someone is guided at the camera. `progress` is how far they have got.
        self.enrolling = threading.Lock()
        self.progress: Progress | None = None

    def hear(self, event: Event) -> None:
        self.rings.hear(event)  # First, so that a page woken by the event finds the picture.
        self.events.add(event)

    @contextmanager
    def guiding(self, request: Request) -> Iterator[Callable[[Progress], None]]:
        """Reserve the camera. What is passed to the yielded function shows in the live view."""

        def show(progress: Progress) -> None:
            check_still_waiting(request)
            self.progress = progress

        if not self.enrolling.acquire(blocking=False):
            raise HTTPException(409, "Someone is being guided at the camera; wait for them")
        try:
            yield show
        finally:
            self.progress = None
            self.enrolling.release()

    def record(self, event: str, actor: str, detail: str) -> None:
        self.api.acting_as(actor).record(event, detail=detail)

    def settings(self) -> Settings:
        """For showing things, which a slip in the settings file must not prevent."""
        with suppress(SettingsError):
            return load_settings(self.home)
        return Settings()

    def zone(self) -> tzinfo | None:
        return self.api.display_zone()


def check_still_waiting(request: Request) -> None:
    """What turns up at the door is saved only while the admin who asked for it is watching."""
    if from_thread.run(request.is_disconnected):
        raise FacelatchError("Cancelled, since nobody is waiting for the answer")


async def _shared(request: Request) -> SharedState:
    shared: SharedState = request.app.state.shared
    return shared


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Shared = Annotated[SharedState, Depends(_shared)]
CurrentCaller = Annotated[Caller, Depends(_caller)]


async def _actor(caller: CurrentCaller) -> str:
    return caller.actor


async def _api(shared: Shared, caller: CurrentCaller) -> Facelatch:
    return shared.api.acting_as(caller.actor)


Actor = Annotated[str, Depends(_actor)]
Api = Annotated[Facelatch, Depends(_api)]
