"""Claims to enter, and the three tests that any must pass: fresh, not replayed and not stuck."""

import math
from dataclasses import dataclass

from facelatch.core.rights import Factor, Member
from facelatch.reasons import Reason

#: Evidence or a request that is older than this many seconds opens nothing.
FRESH_SECONDS = 2.0
#: A card or PIN that is granted more often than this without a break is stuck on the reader.
MOST_REPEATS = 5


@dataclass(frozen=True)
class Claim:
    """One face, card or PIN, after the store has said whose it is."""

    factor: Factor
    #: When it was seen, on the monotonic clock.
    time: float
    #: Whose it is, or why it is nobody's.
    holder: Member | Reason
    #: Whether a refusal counts towards a pause. One for poor light, say, does not.
    counts: bool = False
    #: For a card: its facility code. Guesses at one code pause only the cards that share it.
    facility: str = ""
    #: For a face: the vision process's number, and the visit's number within it.
    visit: tuple[int, int] | None = None
    #: For a face: the challenge or a second camera showed that it was alive.
    live: bool = True
    #: For a face: it matched surely enough to need no card or PIN.
    enough_alone: bool = True
    #: Words for the log, if it turns out to be nobody's. Never a number that could be a PIN.
    detail: str | None = None

    @property
    def kind(self) -> str:
        """What a pause applies to: "face", "pin", or cards such as "card 12"."""
        return f"{self.factor} {self.facility}".strip()


def is_fresh(time: float, now: float) -> bool:
    return 0 <= now - time <= FRESH_SECONDS


class ReplayCheck:
    """Lets each visit, and each frame that matched, be used once."""

    def __init__(self) -> None:
        self._last_visit = (0, 0)
        self._last_match = -math.inf

    def accepts(self, claim: Claim, now: float) -> bool:
        """Whether the claim is both fresh and new. Call it once for each claim."""
        if claim.visit is None:
            return is_fresh(claim.time, now)
        is_new = claim.visit > self._last_visit
        self._last_visit = max(self._last_visit, claim.visit)
        if not (is_new and is_fresh(claim.time, now)):
            return False
        if isinstance(claim.holder, Reason):
            return True
        is_new_frame = claim.time > self._last_match
        self._last_match = max(self._last_match, claim.time)
        return is_new_frame


class RepeatCheck:
    """Counts each member's grants at the reader, for as long as they come without a break."""

    def __init__(self) -> None:
        #: For each member: how many in a row, and when that run ends unless another comes.
        self._runs: dict[int, tuple[int, float]] = {}

    def is_stuck(self, member: Member, now: float, unlock_seconds: float) -> bool:
        """Count one more grant, and say whether it is too many."""
        self._runs = {key: (count, end) for key, (count, end) in self._runs.items() if now < end}
        before = self._runs[member.id][0] if member.id in self._runs else 0
        # A break must be longer than an unlock, or slow repeats would keep the door mostly open.
        self._runs[member.id] = before + 1, now + 2 * unlock_seconds + 2
        return before >= MOST_REPEATS

    def any_stuck(self, now: float) -> bool:
        return any(count > MOST_REPEATS and now < end for count, end in self._runs.values())

    def forgive(self) -> None:
        """Someone has come through the door, so runs that are not stuck were a person's own."""
        self._runs = {key: run for key, run in self._runs.items() if run[0] > MOST_REPEATS}
