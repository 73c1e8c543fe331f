"""What every kind of reader gives the door."""

from dataclasses import dataclass
from typing import Literal, Protocol

from facelatch.reasons import Reason


@dataclass(frozen=True, repr=False)
class Reading:
    #: "bad" is a damaged frame, and "unknown" a whole one of a length that is not read.
    kind: Literal["card", "pin", "bad", "unknown"]
    #: A card's stored name, or a PIN's digits.
    value: str
    #: On the monotonic clock.
    time: float
    #: The length of the frame that held it; 0 if it did not come as one frame.
    bits: int = 0
    #: For a card: the frame's data as one number, which is how some keypads send a PIN.
    data: int = 0


class Reader(Protocol):
    """No call may wait. `read` may raise `OSError`, after which the reader is closed."""

    def fileno(self) -> int:
        """Readable when there is something for `read`."""

    @property
    def deadline(self) -> float:
        """When to call `read` even if nothing has arrived."""

    @property
    def faults(self) -> dict[Reason, str]:
        """READER_FAULT and READER_TAMPER, with words for the owner, while they last."""

    def read(self, now: float) -> list[Reading]: ...

    def show(self, lit: set[str]) -> None:
        """Mirror the outputs that are on, such as "led_green", if the reader can."""

    def close(self) -> None: ...
