"""The lock's two drivers. Kept light, because `facelatch lock` must start at once."""

import os
from contextlib import closing, suppress

from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import Outputs
from facelatch.home import Home
from facelatch.settings.relay import Relay


class GpioLock:
    """A relay on a GPIO line. The line is claimed at its locked level, in one step.

    With a `home`, it leaves a mark there on closing, for processes that may not read the pin.
    """

    def __init__(self, relay: Relay, home: Home | None = None) -> None:
        self._line = Outputs({"relay": relay.pin}, active_low=relay.active == "low")
        self._home = home
        if home:
            with suppress(OSError):
                home.relay_locked.unlink()

    def drive(self, unlocked: bool) -> None:
        self._line.set("relay", unlocked)
        if self._line.get("relay") != unlocked:
            raise FacelatchError("The relay's pin does not follow its setting; check its wiring")

    def close(self) -> None:
        with closing(self._line):
            self.drive(False)
            if self._home:  # While the line is still ours, so that no door has started since.
                with suppress(OSError), self._home.as_owner():
                    self._home.relay_locked.touch(0o600)


class SimulatedLock:
    """A word in a file. Like a pin, it stays as it is when the process dies."""

    def __init__(self, home: Home) -> None:
        home.create()
        with home.as_owner():
            self._file = os.open(home.simulated_lock, os.O_WRONLY | os.O_CREAT, 0o600)
        self.drive(False)

    def drive(self, unlocked: bool) -> None:
        # Overwriting in place needs no free space, and the padding keeps each moment readable.
        word = b"unlocked" if unlocked else b"locked"
        os.pwrite(self._file, word.ljust(len(b"unlocked"), b"\n"), 0)
        os.ftruncate(self._file, len(word))

    def close(self) -> None:
        try:
            self.drive(False)
        finally:
            os.close(self._file)
