"""What can be asked of a door whether or not it is running."""

import time
from contextlib import closing, suppress
from typing import Literal

from facelatch.core.events import Event, EventName
from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.errors import FacelatchError, PinBusy
from facelatch.hardware.relay import GpioLock, SimulatedLock
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings.relay import Relay
from facelatch.system.instance import AlreadyRunning, kill_door, sole_door

#: A door that does not lock within this many seconds is taken to be frozen.
LOCK_PATIENCE = 2.0
SAVE_PATIENCE = 5.0


def force_locked(home: Home, actor: str, simulated: bool = False) -> None:
    """Lock through the running door, else directly. Raises unless the lock is confirmed."""
    began = time.monotonic()
    with suppress(FacelatchError):
        status = DoorClient(home, LOCK_PATIENCE).lock(actor)
        # A trial run holds only the simulated lock, and the relay may have been left on.
        if simulated or not (status.simulated and home.saved_relay.exists()):
            return
    if simulated or _only_simulated(home):
        SimulatedLock(home).close()
        return
    with suppress(OSError):
        if home.simulated_lock.exists():
            SimulatedLock(home).close()
    relay = _relay(home)
    while (waited := time.monotonic() - began) < 2 * LOCK_PATIENCE:
        with suppress(PinBusy):
            GpioLock(relay, home).close()
            return
        if waited >= LOCK_PATIENCE:  # A frozen door holds the line, and only its end frees it.
            kill_door(home)
        time.sleep(0.05)
    GpioLock(relay, home).close()


def stopped_lock_state(home: Home) -> Literal["locked", "unlocked", "unknown"]:
    """For when no door answers. A relay keeps its level, so after a crash it is unknown."""
    with suppress(OSError):
        if _only_simulated(home):
            return "locked" if home.simulated_lock.read_text().strip() == "locked" else "unlocked"
        if home.relay_locked.exists():
            return "locked"
    return "unknown"


def set_lockdown(home: Home, on: bool, actor: str) -> bool:
    """Start or end a lockdown. A door that is not running finds it when it starts.

    Starting one locks too. Returns False if it has started but the lock could not be reached.
    """
    reached = True
    try:
        DoorClient(home).lockdown(on, actor)
    except DoorUnavailable:
        if on and (home.saved_relay.exists() or home.simulated_lock.exists()):
            try:
                force_locked(home, actor)
            except (FacelatchError, OSError):
                reached = stopped_lock_state(home) == "locked"
        _save_lockdown(home, on, actor)
    give_up = time.monotonic() + SAVE_PATIENCE
    while in_lockdown(home) != on:
        if time.monotonic() >= give_up:
            raise FacelatchError(
                f"The lockdown has {'begun' if on else 'ended'}, but that is not saved, and a "
                'restart would undo it; see "facelatch status"'
            )
        time.sleep(0.02)
    return reached


def in_lockdown(home: Home) -> bool:
    """What the store says. A running door's `Status` is newer."""
    from facelatch.door.storage import Storage

    with closing(Storage(home)) as storage:
        return storage.lockdown().get()


def log_if_possible(home: Home, name: EventName, reason: Reason, actor: str | None = None) -> None:
    """For what is done while no door runs, and must be done even on a full disk."""
    from facelatch.store import Store

    with suppress(FacelatchError, OSError), Store(home) as store:
        store.log.append([Event(name, None, reason, time.time(), actor=actor)])


def _save_lockdown(home: Home, on: bool, actor: str) -> None:
    from facelatch.door.storage import Storage

    try:
        with closing(Storage(home)) as storage:
            lockdown = storage.lockdown()
            if lockdown.get() == on:
                return
            with sole_door(home):
                lockdown.set(on)
                name: EventName = "lockdown_started" if on else "lockdown_ended"
                log_if_possible(home, name, Reason.REMOTE, actor)
    except AlreadyRunning:
        raise DoorUnavailable("The door does not answer; restart it, then try again") from None


def _only_simulated(home: Home) -> bool:
    """Whether this home has had the simulated lock, and shows no sign of a relay."""
    if home.saved_relay.exists() or not home.simulated_lock.exists():
        return False
    from facelatch.settings import load_settings

    with suppress(FacelatchError):
        return load_settings(home).lock.relay is None
    return False


def _relay(home: Home) -> Relay:
    try:
        return Relay.saved(home)
    except FacelatchError:
        from facelatch.settings import load_settings

        with suppress(FacelatchError):
            if relay := load_settings(home).lock.relay:
                return relay
        home.check_access()
        raise
