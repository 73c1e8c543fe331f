"""Setup's test of the relay. It unlocks as the door does: through the core, and logged."""

import signal
import time
from contextlib import closing

from facelatch.core.events import Event
from facelatch.core.machine import Machine
from facelatch.core.rules import Rules
from facelatch.door.clock import SystemClock
from facelatch.door.relock_guard import GuardedLock, guarded
from facelatch.errors import Refusal
from facelatch.hardware.relay import GpioLock
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.settings.relay import Relay
from facelatch.store import Store


def pulse_relay(home: Home, relay: Relay, seconds: float, actor: str) -> None:
    """Unlock for `seconds`, while no door runs. Raises `Refusal` in a lockdown."""
    events: list[Event] = []
    rules = Rules(entry=(), unlock_seconds=seconds, held_open_seconds=0)
    clock = SystemClock()
    with (
        guarded(lambda: GpioLock(relay, home).close()) as guard,
        Store(home, create=True) as store,
        closing(GuardedLock(GpioLock(relay, home), guard)) as lock,
    ):
        machine = Machine(rules, clock, lock, events.append, lambda _, then: then(Reason.ERROR))
        machine.restore(store.lockdown.get(), {})
        # Neither Ctrl-Z nor a dropped connection may leave it unlocked.
        held_back = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            outcome = machine.unlock(actor, clock.now())
            while not machine.locked:
                time.sleep(0.02)
                guard.beat()
                machine.tick()
        finally:
            machine.shut_down()
            store.log.append(events)
            signal.pthread_sigmask(signal.SIG_SETMASK, held_back)
    if outcome.event == "denied":
        raise Refusal(outcome.reason, outcome.detail)
