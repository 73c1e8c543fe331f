"""Weighs each face, card and PIN, alone or with the one before it. It moves nothing.

A failure counts against everyone who starts with that kind of factor, and also against each
factor that is waiting for a second. Someone who shows their card answers only for what came with
that card. So a stranger cannot shut them out, and a thief with the card cannot keep guessing.
"""

from collections.abc import Callable
from typing import NamedTuple, get_args

from facelatch.core.claims import Claim, RepeatCheck
from facelatch.core.pauses import Pauses
from facelatch.core.rights import Factor, Member, satisfies, ways_of
from facelatch.core.rules import Rules
from facelatch.reasons import Reason

#: How long the first of two factors waits for the second.
SECOND_FACTOR_SECONDS = 20.0

_GRANTED = {
    frozenset({"face"}): Reason.MATCH,
    frozenset({"card"}): Reason.CARD,
    frozenset({"pin"}): Reason.PIN,
    frozenset({"face", "card"}): Reason.FACE_AND_CARD,
    frozenset({"face", "pin"}): Reason.FACE_AND_PIN,
    frozenset({"card", "pin"}): Reason.CARD_AND_PIN,
    frozenset({"face", "card", "pin"}): Reason.CARD_AND_PIN,
}
_PAUSED = {"face": Reason.FACE_PAUSED, "card": Reason.CARD_PAUSED, "pin": Reason.PIN_PAUSED}


class Decision(NamedTuple):
    granted: bool
    reason: Reason
    member: Member | None = None


class Situation(NamedTuple):
    """All that a decision depends on besides the claims."""

    now: float
    rules: Rules
    camera_broken: bool
    #: Why a member may not enter now by any means, or None.
    barred: Callable[[Member], Reason | None]


class FirstFactor(NamedTuple):
    """A factor that waits for a second."""

    claim: Claim
    member: Member
    #: A pause refused it, so it waits unseen, and only while its own guesses are not paused.
    paused: bool = False


class Admission:
    def __init__(self, pauses: Pauses, repeats: RepeatCheck) -> None:
        self._pauses = pauses
        self._repeats = repeats
        self._waiting: dict[tuple[Factor, int], FirstFactor] = {}
        #: The latest claim of each factor, if a pause refused it.
        self._paused_claims: dict[Factor, Claim] = {}

    def decide(self, claim: Claim, situation: Situation) -> Decision:
        now = situation.now
        # Only the latest paused try of a factor stands, or several guesses could wait at once.
        self._paused_claims.pop(claim.factor, None)
        self._waiting = {
            key: first
            for key, first in self._waiting.items()
            if _waits(first.claim, now) and not (first.paused and key[0] == claim.factor)
        }
        return self._weigh(claim, situation)

    def awaiting_face(self, now: float) -> set[int]:
        """The members whose card or PIN is known to wait for a second factor."""
        return {
            member.id
            for claim, member, paused in self._waiting.values()
            if claim.factor != "face" and _waits(claim, now) and not paused
        }

    def forget_claims(self) -> None:
        self._waiting.clear()
        self._paused_claims.clear()

    def _weigh(self, claim: Claim, situation: Situation) -> Decision:
        now, holder, pauses = situation.now, claim.holder, self._pauses
        firsts = [first for first in self._waiting.values() if self._may_pair(first, claim, now)]
        paused = pauses.left(claim.kind, now) > 0
        if isinstance(holder, Reason):
            decision = Decision(False, _PAUSED[claim.factor] if paused else holder)
        else:
            # The records must be equal: any change to a person voids what they showed before it.
            own = [first.claim for first in firsts if first.member == holder]
            paused = paused or pauses.left(_of(claim.factor, holder), now) > 0
            if own or not paused:
                decision = self._admit(claim, own, holder, situation)
            else:  # A right PIN must look just like a wrong one.
                decision = Decision(False, _PAUSED[claim.factor])
                if claim.live or holder.skip_challenge:
                    self._start_waiting(FirstFactor(claim, holder, paused=True), now)
        if decision.reason in _PAUSED.values() and claim.counts:
            self._paused_claims[claim.factor] = claim
        # An unanswered challenge counts too, or a recording could wait for prompts that suit it.
        # It counts against that member alone, since they may simply be unable to turn.
        unanswered = decision.reason in (Reason.CHALLENGE_TIMEOUT, Reason.NOT_TURNED)
        if claim.counts and (decision.member is None or unanswered):
            for first in firsts:
                pauses.fail(_after(claim, first.claim, first.member), now)
            if not paused:
                key = _of(claim.factor, decision.member) if decision.member else claim.kind
                pauses.fail(key, now)
        return decision

    def _admit(
        self, claim: Claim, earlier: list[Claim], member: Member, situation: Situation
    ) -> Decision:
        if reason := situation.barred(member):
            return Decision(False, reason, member)
        ways = ways_of(member, situation.rules.entry)
        # A pair that the door lists counts even if its other half would do alone.
        listed = () if member.entry else situation.rules.entry
        if not any(claim.factor in way for way in [*ways, *listed]):
            return Decision(False, Reason.METHOD_NOT_ALLOWED, member)
        shown = frozenset(each.factor for each in [claim, *earlier])
        if claim.factor == "face" and situation.rules.identity_alone:
            suffices = True
        elif not (claim.live or member.skip_challenge):
            return Decision(False, Reason.CHALLENGE_TIMEOUT, member)
        elif not earlier and not (claim.live and claim.enough_alone):
            suffices = False
        else:
            face_waived = situation.camera_broken and situation.rules.one_factor_without_camera
            suffices = satisfies(shown, ways, face_waived)
        if not suffices:
            self._start_waiting(FirstFactor(claim, member), situation.now)
            reason = Reason.SECOND_FACTOR_NEEDED if claim.live else Reason.NOT_TURNED
            return Decision(False, reason, member)
        unlock_seconds = situation.rules.unlock_seconds_for(member)
        if claim.factor != "face" and self._repeats.is_stuck(member, situation.now, unlock_seconds):
            return Decision(False, Reason.REPEATING, member)
        self._reward([claim, *earlier], member)
        return Decision(True, _GRANTED[shown], member)

    def _may_pair(self, first: FirstFactor, second: Claim, now: float) -> bool:
        keys = [_after(second, first.claim, first.member)]
        if first.paused:
            keys.append(_after(first.claim, second, first.member))
        unpaused = not any(self._pauses.left(key, now) for key in keys)
        return first.claim.factor != second.factor and unpaused

    def _start_waiting(self, first: FirstFactor, now: float) -> None:
        """Factors may come in either order, so paused guesses just before it count against it."""
        self._waiting[first.claim.factor, first.member.id] = first
        guesses, self._paused_claims = self._paused_claims.values(), {}
        for guess in guesses:
            key = _after(guess, first.claim, first.member)
            if _waits(guess, now) and not self._pauses.left(key, now):
                self._pauses.fail(key, now)

    def _reward(self, claims: list[Claim], member: Member) -> None:
        """Use up the member's factors, and take back the failures that their entry explains."""
        self._paused_claims.clear()
        proven = {"face", *(claim.factor for claim in claims)}
        for first in get_args(Factor):
            self._waiting.pop((first, member.id), None)
            for second in proven:
                self._pauses.clear(_of(f"{second} after {first}", member))
        self._pauses.clear("face")
        self._pauses.clear(_of("face", member))
        # Clearing all would give a guesser five new tries whenever any member came by.
        for claim in claims:
            self._pauses.forgive_one(claim.kind)


def _waits(claim: Claim, now: float) -> bool:
    return now - claim.time <= SECOND_FACTOR_SECONDS


def _of(kind: str, member: Member) -> str:
    """The key of a pause that applies to one member."""
    return f"{kind} of {member.id}"


def _after(guess: Claim, proven: Claim, member: Member) -> str:
    """The key of the pause for guessing a second factor, such as "pin after card of 3"."""
    return _of(f"{guess.factor} after {proven.factor}", member)
