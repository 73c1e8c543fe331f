"""Everyone in the doorway: finds new faces, and follows those already found."""

import math
from collections.abc import Callable, Iterator

from facelatch.numeric.arrays import Image
from facelatch.recogniser import Recogniser
from facelatch.vision.track import Followed, Track, fit_face
from facelatch.vision.visitor import Visitor

#: Seconds between searches for other faces, and for small faces while something moves or not.
_LOOK_FOR_OTHERS, _LOOK_FAR, _LOOK_BEHIND = 0.5, 0.25, 1.0
#: Seconds out of sight after which a face that returns has come anew.
GONE = 1.0
_MOST_VISITORS = 8


class Visitors:
    """`on_arrival` makes the visitor for a new track. `on_leaving` hears if the face `changed`."""

    def __init__(
        self,
        recogniser: Recogniser,
        on_arrival: Callable[[Track], Visitor],
        on_leaving: Callable[[Visitor, bool], None],
    ) -> None:
        self._recogniser = recogniser
        self._on_arrival, self._on_leaving = on_arrival, on_leaving
        self._all: list[Visitor] = []
        self._searched = self._searched_far = -math.inf

    def __iter__(self) -> Iterator[Visitor]:
        return iter(list(self._all))

    @property
    def in_sight(self) -> list[Visitor]:
        """The nearest first."""
        seen = (visitor for visitor in self._all if visitor.missed is None)
        return sorted(seen, key=lambda visitor: -visitor.track.box.height)

    def follow(self, visitor: Visitor, image: Image, now: float) -> None:
        followed = visitor.track.follow(image, now)
        if followed is Followed.CHANGED:
            self.drop(visitor, changed=True)
        elif followed is Followed.MISSING:
            if visitor.missed is None:
                visitor.missed, self._searched = now, -math.inf
            if now - visitor.missed >= GONE:
                self.drop(visitor)
        elif self._is_double(visitor):
            self.drop(visitor)
        else:
            visitor.missed = None

    def drop(self, visitor: Visitor, changed: bool = False) -> None:
        self._on_leaving(visitor, changed)
        self._all.remove(visitor)
        self._searched = self._searched_far = -math.inf

    def search(self, image: Image, now: float, moved: bool) -> None:
        """Take up any new faces."""
        in_sight = self.in_sight
        if in_sight and now - self._searched < _LOOK_FOR_OTHERS:
            return
        self._searched = now
        if self._take_up_new_faces(image, now, far=False):
            return
        # Someone may be standing behind those who have had their turn.
        unoccupied = all(visitor.finished for visitor in in_sight)
        wait = _LOOK_BEHIND if in_sight else _LOOK_FAR if moved else 0.0
        if unoccupied and now - self._searched_far >= wait:
            self._searched_far = now
            self._take_up_new_faces(image, now, far=True)

    def _take_up_new_faces(self, image: Image, now: float, far: bool) -> bool:
        finder, found = self._recogniser.finder, False
        for detection in finder.detect(image, far)[:_MOST_VISITORS]:
            if any(visitor.track.is_at(detection.box) for visitor in self.in_sight):
                continue
            if face := fit_face(finder, image, detection):
                self._all.append(self._on_arrival(Track(self._recogniser, face, now)))
                if len(self._all) > _MOST_VISITORS:
                    self._all.remove(min(self._all, key=_worth_keeping))
                found = True
        return found

    def _is_double(self, visitor: Visitor) -> bool:
        """Whether this track has slid onto a face that an older one is following."""
        older = self._all[: self._all.index(visitor)]
        return any(v.missed is None and v.track.is_at(visitor.track.box) for v in older)


def _worth_keeping(visitor: Visitor) -> tuple[bool, float]:
    return visitor.missed is None, visitor.track.box.height
