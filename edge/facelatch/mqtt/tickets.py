"""Commands that unlock or end a lockdown work once, and only while they are fresh.

A bare UNLOCK cannot be told from a copy of itself that a broker or a client kept for later. So
the word carries a random ticket, which Home Assistant learns from a discovery message.
"""

import hmac
import secrets
import time
from collections.abc import Callable

RENEW_SECONDS = 10.0
#: Longer than the above, so that a command survives crossing its successor on the wire.
VALID_SECONDS = 15.0


class Tickets:
    def __init__(self, clock: Callable[[], float] = time.monotonic, word: str = "UNLOCK") -> None:
        self._word = word
        self._clock = clock
        self._issued: list[tuple[str, float]] = []

    def current(self) -> str:
        """The payload that works now."""
        if not self._issued or self._clock() - self._issued[-1][1] >= RENEW_SECONDS:
            payload = f"{self._word} {secrets.token_hex(12)}"
            self._issued = [*self._issued[-1:], (payload, self._clock())]
        return self._issued[-1][0]

    def redeem(self, payload: bytes) -> bool:
        """Whether `payload` may be obeyed. If so, nothing issued so far ever will again."""
        valid = any(
            hmac.compare_digest(payload, command.encode()) and self._clock() - born < VALID_SECONDS
            for command, born in self._issued
        )
        if valid:
            self.void()
        return valid

    def void(self) -> None:
        self._issued.clear()
