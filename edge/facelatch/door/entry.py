"""Weighs each face, card and PIN, alone or with the one before it. It moves nothing."""

from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

from facelatch.core.pauses import Pauses
from facelatch.core.rights import Factor, barred, ways_in
from facelatch.door.clock import Clock
from facelatch.reasons import Reason
from facelatch.settings.door import DoorSettings
from facelatch.store.person import Person

#: Evidence older than this many seconds opens nothing.
FRESH_SECONDS = 2.0
#: How long the first of two factors waits for the second.
SECOND_FACTOR_SECONDS = 20.0

_GRANTS = {
    frozenset({"face"}): Reason.MATCH,
    frozenset({"card"}): Reason.CARD,
    frozenset({"pin"}): Reason.PIN,
    frozenset({"face", "card"}): Reason.FACE_AND_CARD,
    frozenset({"face", "pin"}): Reason.FACE_AND_PIN,
    frozenset({"card", "pin"}): Reason.CARD_AND_PIN,
}
_PAUSED = {"face": Reason.FACE_PAUSED, "pin": Reason.PIN_PAUSED}


@dataclass(frozen=True)
class Claim:
    """One face, card or PIN, after the store has said whose it is."""

    factor: Factor
    #: When it was seen, on the monotonic clock.
    time: float
    #: Whose it is, or why it is nobody's.
    holder: Person | Reason
    #: Whether a refusal counts towards a pause.
    counts: bool = False
    #: A face that answered no challenge, or matched in too large a roster, needs company.
    enough_alone: bool = True


class Decision(NamedTuple):
    granted: bool
    reason: Reason
    member: Person | None = None


class _Half(NamedTuple):
    """A factor that waits for a second."""

    factor: Factor
    person: int

    def streak(self, second: Factor) -> str:
        return f"{second} after {self.factor} of {self.person}"


class Entry:
    """With `identity_alone`, which needs the simulated lock, a face needs no second factor.

    A failure counts against everyone who tries that factor first, and also against each factor
    that is waiting. Someone who starts with their card answers only for what followed that card,
    so a stranger cannot shut them out, and a thief with the card still cannot keep guessing.
    """

    def __init__(self, settings: DoorSettings, clock: Clock, identity_alone: bool = False) -> None:
        self.settings = settings
        self.pauses = Pauses()
        self.camera_broken = False
        self._clock = clock
        self._identity_alone = identity_alone
        self._halves: dict[_Half, float] = {}
        self._paused_face: Claim | None = None

    @property
    def clock_trusted(self) -> bool:
        return self._clock.is_set or self.settings.trust_clock

    def decide(self, claim: Claim, lockdown: bool) -> Decision:
        now = self._clock.now()
        if not 0 <= now - claim.time <= FRESH_SECONDS:
            return Decision(False, Reason.STALE)
        self._halves = {
            half: seen for half, seen in self._halves.items() if now - seen <= SECOND_FACTOR_SECONDS
        }
        decision = self._weigh(claim, lockdown, now)
        face = self._paused_face
        if claim.factor == "face":
            self._paused_face = claim if decision.reason == Reason.FACE_PAUSED else None
        elif face and decision.reason == Reason.SECOND_FACTOR_NEEDED:
            # The camera sees people before they reach the reader, so the face gets its turn now.
            self._paused_face = None
            if now - face.time <= SECOND_FACTOR_SECONDS:
                again = self._weigh(_refreshed(face, decision.member), lockdown, now)
                return again if again.granted else decision
        return decision

    def start_afresh(self) -> None:
        self._halves.clear()
        self._paused_face = None

    def _weigh(self, claim: Claim, lockdown: bool, now: float) -> Decision:
        factor, member = claim.factor, claim.holder
        paused = self.pauses.left(factor, now) > 0
        waiting = [
            half
            for half in self._halves
            if half.factor != factor and not self.pauses.left(half.streak(factor), now)
        ]
        if isinstance(member, Reason):
            decision = Decision(False, _PAUSED[factor] if paused else member)
        elif (own := {half.factor for half in waiting if half.person == member.id}) or not paused:
            decision = self._admit(claim, member, frozenset({factor, *own}), lockdown)
        else:  # A right PIN must look just like a wrong one.
            decision = Decision(False, _PAUSED[factor])
        # An unanswered challenge counts too, or a recording could wait for prompts that suit it.
        unanswered = factor == "face" and decision.reason == Reason.SECOND_FACTOR_NEEDED
        if claim.counts and (decision.member is None or unanswered):
            for half in waiting:
                self.pauses.fail(half.streak(factor), now)
            if not paused:
                self.pauses.fail(factor, now)
        return decision

    def _admit(
        self, claim: Claim, member: Person, shown: frozenset[Factor], lockdown: bool
    ) -> Decision:
        if lockdown:
            return Decision(False, Reason.LOCKDOWN, member)
        if bar := barred(member, self._clock.wall(), self.clock_trusted, self.settings.zone):
            return Decision(False, bar, member)
        ways = ways_in(self.settings.entry, member.entry)
        if self._suffices(claim, shown, ways):
            self._succeed(member, shown)
            return Decision(True, _GRANTS.get(shown, Reason.CARD_AND_PIN), member)
        if not any(claim.factor in way for way in ways):
            return Decision(False, Reason.METHOD_NOT_ALLOWED, member)
        self._halves[_Half(claim.factor, member.id)] = claim.time
        return Decision(False, Reason.SECOND_FACTOR_NEEDED, member)

    def _suffices(self, claim: Claim, shown: frozenset[Factor], ways: set[frozenset[str]]) -> bool:
        if claim.factor == "face" and self._identity_alone:
            return any("face" in way for way in ways)
        if len(shown) == 1 and not claim.enough_alone:
            return False
        waived = self.camera_broken and self.settings.one_factor_without_camera
        return any(way <= shown for way in ways) or (waived and shown | {"face"} in ways)

    def _succeed(self, member: Person, shown: frozenset[Factor]) -> None:
        self._paused_face = None
        self.pauses.clear("face")
        for half in (_Half(factor, member.id) for factor in get_args(Factor)):
            self._halves.pop(half, None)
            self.pauses.clear(half.streak("face"))
            if "pin" in shown:
                self.pauses.clear(half.streak("pin"))
        if "pin" in shown:
            # Clearing all would give a guesser five new tries whenever any member came by.
            self.pauses.forgive_one("pin")


def _refreshed(claim: Claim, member: Person | None) -> Claim:
    """The claim with the newer record of its holder. Anyone else's face is a stranger's here."""
    if member and isinstance(claim.holder, Person) and claim.holder.id == member.id:
        return replace(claim, holder=member)
    return replace(claim, holder=Reason.NO_MATCH)
