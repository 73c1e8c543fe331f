"""Pauses that grow with repeated failures, against guessing at the camera or the reader."""

from collections.abc import Mapping
from typing import NamedTuple

FREE_FAILURES = 5
FIRST_PAUSE = 60.0
LONGEST_PAUSE = 900.0
#: Counting stops where the pause stops growing.
MOST_FAILURES = FREE_FAILURES + 4
#: Failures are forgotten after this long without one.
MEMORY_SECONDS = 86_400.0


class Streak(NamedTuple):
    failures: int
    #: The time of the latest one.
    latest: float


class Pauses:
    """A streak of failures for each key. Times are monotonic."""

    def __init__(self) -> None:
        self._streaks: dict[str, Streak] = {}

    def left(self, key: str, now: float) -> float:
        """Seconds until this pause is over; 0 if there is none."""
        streak = self._streaks.get(key)
        if streak is None or streak.failures < FREE_FAILURES:
            return 0.0
        length = min(FIRST_PAUSE * 2.0 ** (streak.failures - FREE_FAILURES), LONGEST_PAUSE)
        return max(0.0, streak.latest + length - now)

    def running(self, now: float) -> dict[str, float]:
        return {key: left for key in self._streaks if (left := self.left(key, now))}

    def fail(self, key: str, now: float) -> None:
        self._streaks = {k: s for k, s in self._streaks.items() if now - s.latest < MEMORY_SECONDS}
        before = self._streaks[key].failures if key in self._streaks else 0
        self._streaks[key] = Streak(min(before + 1, MOST_FAILURES), now)

    def forgive_one(self, key: str) -> None:
        streak = self._streaks.pop(key, None)
        if streak and streak.failures > 1:
            self._streaks[key] = Streak(streak.failures - 1, streak.latest)

    def clear(self, key: str) -> None:
        self._streaks.pop(key, None)

    def clear_all(self) -> None:
        self._streaks.clear()

    def saved(self, now: float, wall: float) -> dict[str, tuple[int, float]]:
        """Each streak with the date of its latest failure: monotonic time ends at a reboot."""
        return {k: (s.failures, wall - (now - s.latest)) for k, s in self._streaks.items()}

    def restore(self, saved: Mapping[str, tuple[int, float]], now: float, wall: float) -> None:
        """A clock that is behind after a power cut makes a pause start again, and no longer."""
        for key, (failures, date) in saved.items():
            self._streaks[key] = Streak(failures, now - max(0.0, wall - date))
