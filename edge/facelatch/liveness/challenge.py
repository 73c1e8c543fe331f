"""The head-turn challenge: follow the prompts to the left, the right and back, each on time.

A head's movement is read as moves without regard to what was asked, and two plans always differ
in the aim or the time slot of some move. So one recording fits at most one plan, and the plan
is drawn evenly from all of them.
"""

import math
from collections import deque
from enum import IntEnum
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from facelatch.reasons import Reason


class Side(IntEnum):
    """The visitor's own, signed like a turn."""

    RIGHT = -1
    AHEAD = 0
    LEFT = 1


PROMPTS = {
    Side.LEFT: Reason.TURN_LEFT,
    Side.RIGHT: Reason.TURN_RIGHT,
    Side.AHEAD: Reason.LOOK_AT_CAMERA,
}

#: Nobody sees a prompt and visibly moves in fewer seconds than this.
QUICKEST_ANSWER = 0.3
#: Seconds from the start of a move to its end, at most.
TRAVEL_SECONDS = 2.0

#: A move starts on leaving the middle, in full turns, or on falling back to this share of the
#: furthest that the head went to its side.
_MIDDLE, _FALLING_BACK = 0.55, 0.55
#: The head is back in the middle once it has kept within this sway there for this long.
_REST_SECONDS, _REST_SWAY = 0.15, 0.2


class Move(NamedTuple):
    #: Time slots to wait before the prompt.
    pause: int
    #: If the head is there already, it must stay there for one slot.
    to: Side


Plan = tuple[Move, ...]


@cache
def plans(steps: int) -> tuple[Plan, ...]:
    """Every plan of that many steps. The first faces ahead, and each other is a move or a pause."""
    found = []
    for later in product(Side, repeat=steps - 1):
        moves, pause = [], 0
        for before, side in pairwise((Side.AHEAD, *later)):
            if side is before:
                pause += 1
            else:
                moves.append(Move(pause, side))
                pause = 0
        if pause == 0:
            found.append(tuple(moves))
        elif pause == 1 and len(moves) > 1:
            found.append((*moves, Move(0, later[-1])))
    return tuple(found)


class Challenge:
    """Give it each frame's turn until it has `passed` or has a `failure`."""

    def __init__(self, plan: Plan, answer_seconds: float, now: float) -> None:
        self._moves = deque(plan)
        self._slot = answer_seconds - QUICKEST_ANSWER
        self._due = now + plan[0].pause * self._slot
        self._set_off: float | None = None
        self._furthest = 0.0
        self._rest_began, self._rest_turn = now, 0.0
        #: A head that is still at this time fits no plan at all.
        self.last_chance = now + QUICKEST_ANSWER + self._slot * sum(m.pause + 1 for m in plan)
        self.side = Side.AHEAD
        self.prompt = Reason.LOOK_AT_CAMERA
        self.failure: Reason | None = None
        #: Whether the head has ever left the middle.
        self.attempted = False

    @property
    def passed(self) -> bool:
        return not self._moves

    def observe(self, turn: float, now: float) -> None:
        self.attempted |= not abs(turn) <= _MIDDLE
        if self._moves and self.failure is None:
            self.failure = self._step(turn, now)
        if self._moves and self.failure is None and now >= self._due:
            self.prompt = PROMPTS[self._moves[0].to]

    def _step(self, turn: float, now: float) -> Reason | None:
        if math.isnan(turn):
            return Reason.FACE_CHANGED
        if abs(turn) > _MIDDLE or abs(turn - self._rest_turn) > _REST_SWAY:
            self._rest_began, self._rest_turn = now, turn
        if self._set_off is None:
            slots_late = (now - self._due - QUICKEST_ANSWER) / self._slot
            if slots_late >= 1:
                staying = self._moves[0].to is self.side
                return self._arrive(self.side, now) if staying else Reason.CHALLENGE_TIMEOUT
            if self._has_stayed(turn):
                return None
            self._set_off = now
            if slots_late < 0 or self._moves[0].to is self.side:
                return Reason.CHALLENGE_EARLY
        if now - self._set_off > TRAVEL_SECONDS:
            return Reason.CHALLENGE_TIMEOUT
        reached = self._reached(turn, now)
        return None if reached is self.side else self._arrive(reached, now)

    def _has_stayed(self, turn: float) -> bool:
        if self.side is Side.AHEAD:
            return abs(turn) <= _MIDDLE
        self._furthest = max(self._furthest, turn * self.side)
        return turn * self.side >= _FALLING_BACK * self._furthest

    def _reached(self, turn: float, now: float) -> Side:
        if abs(turn) >= 1:
            return Side(int(math.copysign(1, turn)))
        return Side.AHEAD if now - self._rest_began >= _REST_SECONDS else self.side

    def _arrive(self, side: Side, now: float) -> Reason | None:
        if side is not self._moves[0].to:
            return Reason.CHALLENGE_WRONG
        self._moves.popleft()
        self.side, self._set_off, self._furthest = side, None, 1.0
        if self._moves:
            self._due = now + self._moves[0].pause * self._slot
        return None
