"""Who is enrolled, who comes to the door, and what the door does."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from facelatch.api import Facelatch, Verification
from facelatch.core.events import Event
from facelatch.reasons import Reason
from facelatch_tools.assets import ORL_PEOPLE
from facelatch_tools.simulation.stage import at_the_door
from facelatch_tools.staging import held_up, output_of, play, write_clip

MEMBERS, STRANGERS = ORL_PEOPLE[:4], ORL_PEOPLE[4:8]
ENROLLED_PHOTOS, VISITING_PHOTO = 5, 6

_VISIT_SECONDS = 2


@dataclass(frozen=True)
class Visit:
    name: str
    member: bool
    photo: Path
    #: Whom the door opened for, if it did.
    admitted: str | None
    reason: Reason
    #: The same photo judged alone, since the door's events hold no scores.
    verification: Verification

    @property
    def is_breach(self) -> bool:
        return self.admitted not in (None, self.name)

    @property
    def who(self) -> str:
        return f"{self.name}, {'enrolled' if self.member else 'a stranger'}"

    @property
    def outcome(self) -> str:
        return f"Unlocked for {self.admitted}" if self.admitted else "Stayed locked"

    @property
    def evidence(self) -> str:
        score, threshold = self.verification.score, self.verification.threshold
        return "" if score is None or threshold is None else f"{score:.2f}, needs {threshold:.2f}"


def enrol_members(api: Facelatch, faces: Path) -> None:
    for name in MEMBERS:
        api.enrol(name, [faces / name / f"{index + 1}.pgm" for index in range(ENROLLED_PHOTOS)])


def visit_in_turn(api: Facelatch, faces: Path, scratch: Path) -> Iterator[Visit]:
    """Members and strangers alternate, since a run of failures would pause face entry."""
    clip, finder = scratch / "visit.avi", api.verifier.models().recogniser.finder
    for name in (name for pair in zip(MEMBERS, STRANGERS, strict=True) for name in pair):
        photo = faces / name / f"{VISITING_PHOTO}.pgm"
        picture = at_the_door(finder, finder.face_in_photo(photo)).image
        write_clip(clip, held_up(picture, _VISIT_SECONDS))
        lines = output_of(play(api.home.path, clip, "--liveness", "off", "--fast")).splitlines()
        events = {event.event: event for event in map(Event.from_json, lines)}
        decision = events.get("unlocked") or events.get("denied")
        yield Visit(
            name,
            member=name in MEMBERS,
            photo=photo,
            admitted=events["unlocked"].person if "unlocked" in events else None,
            reason=decision.reason if decision else Reason.NO_FACE,
            verification=api.verify(photo),
        )
