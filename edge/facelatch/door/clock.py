"""The door's two clocks: a monotonic one for durations, and the date for schedules and the log."""

import ctypes
import time
from pathlib import Path

TIMESYNCD_MARK = Path("/run/systemd/timesync/synchronized")
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")
_TIME_ERROR = 5
#: 1 January 2025. A hardware clock that loses its power starts again in 1970 or 2000.
_EARLIEST_DATE = 1_735_689_600


class SystemClock:
    def __init__(self) -> None:
        #: Whether the date has been set from the network since boot.
        self.is_set = False
        self.lost_power = False

    def now(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()


class ClipClock(SystemClock):
    """Stands still until a clip that plays without waiting moves it."""

    def __init__(self) -> None:
        super().__init__()
        self.position = 0.0

    def now(self) -> float:
        return self.position


def clock_lost_power() -> bool:
    """Whether there is a hardware clock that has forgotten the date, as one with no battery has."""
    try:
        return int(HARDWARE_CLOCK.read_text()) < _EARLIEST_DATE
    except FileNotFoundError:
        return False
    except (OSError, ValueError):  # Some refuse to be read until they have been set again.
        return True


def clock_is_set() -> bool:
    """Asks systemd-timesyncd, then the kernel, which chrony and ntpd inform."""
    if TIMESYNCD_MARK.exists():
        return True
    # A zeroed `struct timex` changes nothing and only reads.
    state: int = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512))
    return 0 <= state < _TIME_ERROR
