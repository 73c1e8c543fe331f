"""How the relay is wired. Kept light, because `facelatch lock` must start at once."""

import json
from contextlib import suppress
from typing import Literal, NamedTuple

from facelatch.errors import FacelatchError
from facelatch.home import Home

Active = Literal["high", "low"]

#: Pins that rest at the relay's idle level from power-on and have no job during boot.
SAFE_PINS: dict[Active, tuple[int, ...]] = {"high": (17, 22, 23, 24, 25, 27), "low": (5, 6)}
SAVED_FORMAT = 1


def unsafe_pin(pin: int, active: Active) -> str | None:
    """Why a relay must not hang on this pin, with the fix; None if it may."""
    if pin in SAFE_PINS[active]:
        return None
    return (
        f"pin {pin} could switch an active-{active} relay on while the Pi boots; "
        f"use one of {', '.join(map(str, SAFE_PINS[active]))}"
    )


class Relay(NamedTuple):
    """How the relay is wired."""

    pin: int
    active: Active

    def save(self, home: Home) -> None:
        with suppress(FacelatchError):
            if Relay.saved(home) == self:
                return
        home.write(
            home.saved_relay, json.dumps({"format": SAVED_FORMAT, **self._asdict()}).encode()
        )

    @classmethod
    def saved(cls, home: Home) -> "Relay":
        with suppress(OSError, ValueError, KeyError, TypeError):
            values = json.loads(home.saved_relay.read_bytes())
            if values["format"] == SAVED_FORMAT and not unsafe_pin(values["pin"], values["active"]):
                return cls(values["pin"], values["active"])
        raise FacelatchError(
            f"{home.saved_relay} does not give the relay's pin and polarity; "
            'run "facelatch setup", or pass --lock simulated'
        )
