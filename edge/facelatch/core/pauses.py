"""Pauses that grow with repeated failures, against guessing at the camera or the keypad."""

from collections.abc import Mapping
from dataclasses import dataclass

FREE_FAILURES = 5
FIRST_PAUSE = 60.0
LONGEST_PAUSE = 900.0
#: Failures are forgotten after this long without one.
MEMORY = 86_400.0


@dataclass
class _Streak:
    failures: int
    latest: float

    @property
    def pause_ends(self) -> float:
        if self.failures < FREE_FAILURES:
            return self.latest
        return self.latest + min(
            FIRST_PAUSE * 2.0 ** (self.failures - FREE_FAILURES), LONGEST_PAUSE
        )


class Pauses:
    """A streak of failures for each key. Times are monotonic."""

    #: Counting stops where the pause stops growing.
    _MOST_FAILURES = FREE_FAILURES + 4

    def __init__(self) -> None:
        self._streaks: dict[str, _Streak] = {}

    def left(self, key: str, now: float) -> float:
        streak = self._streaks.get(key)
        return max(0.0, streak.pause_ends - now) if streak else 0.0

    def fail(self, key: str, now: float) -> None:
        self._streaks = {k: s for k, s in self._streaks.items() if now - s.latest < MEMORY}
        before = self._streaks[key].failures if key in self._streaks else 0
        self._streaks[key] = _Streak(min(before + 1, self._MOST_FAILURES), now)

    def forgive_one(self, key: str) -> None:
        if streak := self._streaks.get(key):
            streak.failures -= 1
            if not streak.failures:
                self.clear(key)

    def clear(self, key: str) -> None:
        self._streaks.pop(key, None)

    def saved(self, now: float, wall: float) -> dict[str, tuple[int, float]]:
        """Each streak with the date of its latest failure: monotonic time ends at a reboot."""
        return {k: (s.failures, wall - (now - s.latest)) for k, s in self._streaks.items()}

    def restore(self, saved: Mapping[str, tuple[int, float]], now: float, wall: float) -> None:
        """A clock that is behind after a power cut makes a pause start again, and no longer."""
        for key, (failures, date) in saved.items():
            self._streaks[key] = _Streak(failures, now - max(0.0, wall - date))
