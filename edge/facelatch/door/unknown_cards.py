"""The cards that were nobody's. They stay in memory, since one may be a mistyped PIN."""

import threading

from facelatch.ipc.status import UnknownCard
from facelatch.store.cards import facility_of

KEEP_SECONDS = 3600.0
MOST_KEPT, MOST_SHOWN = 1000, 10
#: So many different numbers of one facility within the hour are taken for a new box of cards.
#: More are guesses. Facility 0 gets none, since five digits on a keypad can send any of its cards.
FREE_NUMBERS = 25


class UnknownCards:
    """It may be used from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: Oldest first: when each came, and whether the owner may see it.
        self._cards: dict[str, tuple[float, bool]] = {}

    def note(self, card: str, wall: float, shown: bool) -> bool:
        """Returns whether it is a guess. The same card again, such as a revoked one, is not."""
        facility = facility_of(card)
        with self._lock:
            kept = self._kept(wall)
            again = kept.pop(card, None) is not None
            others = sum(facility_of(other) == facility for other in kept)
            self._cards = {**kept, card: (wall, shown)}
        return not again and (facility == "0" or others >= FREE_NUMBERS)

    def forget(self, card: str) -> None:
        with self._lock:
            self._cards.pop(card, None)

    def recent(self, wall: float) -> list[UnknownCard]:
        with self._lock:
            kept = reversed(self._kept(wall).items())
        return [UnknownCard(card, seen) for card, (seen, shown) in kept if shown][:MOST_SHOWN]

    def _kept(self, wall: float) -> dict[str, tuple[float, bool]]:
        newest = list(self._cards.items())[-MOST_KEPT:]
        return {card: seen for card, seen in newest if abs(wall - seen[0]) < KEEP_SECONDS}
