"""A person's standing: whether they can get in now, why not, and when they next can.

The answers come from `core.rights`, which the door itself decides by.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from facelatch.core.rights import Way, barred, satisfies, ways_of
from facelatch.errors import FacelatchError
from facelatch.reasons import Reason
from facelatch.store import Store
from facelatch.store.cards import facility_of
from facelatch.store.groups import Group
from facelatch.store.hours import format_hours
from facelatch.store.person import WAYS, Person

#: How many days ahead the next opening is looked for.
SEARCH_DAYS = 400

#: For each code of a closed door: a label for lists, and the cause as a clause.
_CAUSES = {
    Reason.SUSPENDED: ("Suspended", "they are suspended"),
    Reason.NO_ACCESS: ("No access", "they have no access to this door"),
    Reason.PASS_USED_UP: ("Pass used up", "their pass has been used up"),
    Reason.PASS_EXPIRED: ("Expired", "their access has ended"),
    Reason.PASS_NOT_STARTED: ("Starts later", "their access has not started"),
    Reason.OUTSIDE_SCHEDULE: ("Outside hours", "it is outside their hours"),
    Reason.CLOCK_UNTRUSTED: ("Clock not set", "the door's clock is not set, so timed access waits"),
    Reason.LOCKDOWN: ("Lockdown", "the door is in lockdown"),
    Reason.ROSTER_EXPIRED: ("Door cut off", "the door has not heard from its office for too long"),
    Reason.CAMERA_FAULT: ("Camera out", "they need the camera, which is not working"),
    Reason.READER_FAULT: ("No reader", "they need a reader, and none is fitted and working"),
    Reason.FACE_PAUSED: ("Paused", "face entry is paused"),
    Reason.PIN_PAUSED: ("Paused", "PIN entry is paused after wrong PINs"),
    Reason.CARD_PAUSED: ("Paused", "cards like theirs are paused after many unknown numbers"),
    "no_way_in": ("No way in", "they hold nothing that this door accepts"),
    "test": ("Door in a test", "the door is in a dry run or a test, and does not unlock"),
}
_LASTING = {Reason.SUSPENDED, Reason.NO_ACCESS, Reason.PASS_USED_UP, Reason.PASS_EXPIRED}


class Standing(NamedTuple):
    #: None if nothing of theirs stands in the way, but no door is running to ask.
    can_enter: bool | None
    #: "allowed", "door_stopped", "no_way_in", "test", or the `Reason` code of the refusal.
    code: str
    #: Two or three words, for lists.
    label: str
    #: One or two sentences, with the reason and the next opening.
    words: str
    #: When the door next opens for them, if that is only a matter of time.
    next_opening: float | None
    #: The ways in that this door accepts from them and that they hold.
    ways: tuple[Way, ...]


State = Literal["allowed", "refused", "suspended", "expired", "guest", "no-way-in"]

#: What lists of people can be filtered by.
STATES: dict[State, Callable[[Person, Standing], bool]] = {
    "allowed": lambda _, standing: standing.can_enter is not False,
    "refused": lambda _, standing: standing.can_enter is False,
    "suspended": lambda person, _: person.suspended,
    "expired": lambda _, standing: standing.code in (Reason.PASS_EXPIRED, Reason.PASS_USED_UP),
    "guest": lambda person, _: person.guest,
    "no-way-in": lambda _, standing: not standing.ways,
}


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """The state of the door that bears on who can get in."""

    ways: tuple[Way, ...]
    now: float = field(default_factory=time.time)
    zone: tzinfo | None = None
    running: bool = True
    #: This home is a site's office and no door itself, so it can speak only of the other doors.
    office_only: bool = False
    lockdown: bool = False
    clock_trusted: bool = True
    roster_expired: bool = False
    #: In a dry run or a test, the door decides but does not unlock.
    testing: bool = False
    camera_working: bool = True
    reader_working: bool = True
    #: The camera is broken, and the owner lets a card or PIN do without the face then.
    face_waived: bool = False
    #: Seconds until a face, or a PIN, works alone again.
    face_pause: float = 0.0
    pin_pause: float = 0.0
    #: The same for one person's face, by their id.
    own_face_pauses: Mapping[int | None, float] = field(default_factory=dict)
    #: The same for cards, by their facility code.
    card_pauses: Mapping[str, float] = field(default_factory=dict)


def read_conditions(store: Store) -> Conditions:
    """Asks the running door. Without one, reads what the door would start with."""
    from facelatch.door.client import DoorClient
    from facelatch.settings import Settings, load_settings

    settings = Settings()
    with suppress(FacelatchError):  # People must be shown even while the file has a mistake.
        settings = load_settings(store.home)
    zone = settings.door.zone
    try:
        status = DoorClient(store.home, timeout=1.0).status()
    except FacelatchError:
        ways = _without_face_alone_if_unsure(store, settings.ways(), one_camera_out=False)
        office = store.office.get()
        return Conditions(
            ways=ways,
            zone=zone,
            running=False,
            lockdown=store.lockdown.get(),
            office_only=bool(office.door) and not (office.follows or store.home.run_lock.exists()),
        )
    has_reader = status.simulated or bool(settings.io.wiegand_d0 or settings.reader.osdp_port)
    one_camera_out = Reason.SECOND_CAMERA_FAULT in status.alarms
    return Conditions(
        ways=_without_face_alone_if_unsure(store, status.entry, one_camera_out),
        zone=zone,
        lockdown=status.lockdown,
        clock_trusted=status.clock_trusted,
        roster_expired=status.roster_expired,
        testing=status.dry_run or status.held_shut,
        camera_working=status.camera in ("ok", "starting"),
        reader_working=has_reader and Reason.READER_FAULT not in status.alarms,
        face_waived=status.camera == "failed" and settings.door.one_factor_without_camera,
        face_pause=status.face_pause,
        pin_pause=status.pin_pause,
        own_face_pauses={p.person_id: p.seconds for p in status.pauses if p.what == "faces"},
        card_pauses={p.facility: p.seconds for p in status.pauses if p.facility},
    )


def standing(person: Person, door: Conditions) -> Standing:
    ways = usable_ways(person, door.ways)
    if door.office_only and ways and person.doors != ():
        # Their hours here say nothing of other doors, so only what holds everywhere is judged.
        person = replace(person, hours=None)
        if barred(person, door.now, True, door.zone) is None:
            doors = ", ".join(person.doors) if person.doors else "every door"
            words = f"Allowed at {doors}, in their hours there."
            return Standing(None, "door_stopped", "Allowed", words, None, ways)
    if obstacle := _obstacle(person, door, ways):
        code, opening = obstacle
        label, cause = _CAUSES.get(code) or ("Refused", Reason(code).text.lower())
        words = f"Cannot get in: {cause}."
        if code == "no_way_in":
            words += f" It asks them for {ways_in_words(accepted_ways(person, door.ways))}."
        if opening is not None:
            local = datetime.fromtimestamp(opening, door.zone)
            words += f" Next opening: {local:%a} {local.day} {local:%b %Y, %H:%M}."
        return Standing(False, str(code), label, words, opening, ways)
    if not door.running:
        words = f"Allowed in by {ways_in_words(ways)}, but no door program is running here."
        return Standing(None, "door_stopped", "Allowed", words, None, ways)
    words = f"Can get in now, by {ways_in_words(_working(ways, door))}."
    return Standing(True, "allowed", "Can get in", words, None, ways)


def accepted_ways(person: Person, door: Iterable[Way]) -> tuple[Way, ...]:
    """What the door would accept from this person, whether or not they hold it."""
    accepted = ways_of(person, door)
    return tuple(way for way in WAYS if _factors(way) in accepted)


def usable_ways(person: Person, door: Iterable[Way]) -> tuple[Way, ...]:
    """The accepted ways for which they hold everything."""
    held = {"face": person.looks, "card": person.cards, "pin": person.has_pin}
    accepted = accepted_ways(person, door)
    return tuple(way for way in accepted if all(held[factor] for factor in _factors(way)))


def next_opening(person: Person, after: float, zone: tzinfo | None) -> float | None:
    """The first moment from `after` on at which the person's dates and hours let them in."""
    for moment in _possible_openings(person, max(after, person.valid_from or after), zone):
        reason = barred(person, moment, True, zone)
        if reason is None:
            return moment
        if reason in _LASTING:
            break
    return None


def granted_in_words(person: Person) -> str:
    """Their doors and hours, such as "every door, any time"."""
    if person.doors == ():
        return "no door"
    hours = "any time" if person.hours is None else format_hours(person.hours)
    if person.doors is None:
        return f"every door, {hours or 'no weekly hours'}"
    return f"{', '.join(person.doors)} only" + (f"; here, {hours}" if hours else "")


def group_grant_in_words(group: Group) -> str:
    """The doors and hours that a group gives its members."""
    if not (group.schedule or group.any_time):
        return "only a label, which neither gives nor limits access"
    doors = "every door" if group.doors is None else ", ".join(group.doors) or "no door"
    return f"{doors}, {f'schedule {group.schedule}' if group.schedule else 'any time'}"


def allowances_in_words(person: Person) -> list[str]:
    """What the door does differently for this person."""
    allowances = {
        "keyholder": person.keyholder,
        "PIN opens alone": person.pin_alone,
        "need not turn to the prompts": person.skip_challenge,
        f"unlocks for {person.unlock_seconds or 0:g} s": person.unlock_seconds,
        f"{person.answer_seconds or 0:g} s to follow each prompt": person.answer_seconds,
    }
    return [words for words, applies in allowances.items() if applies]


def ways_in_words(ways: Iterable[Way]) -> str:
    """Such as "face, or card and PIN". A way that holds a shorter one is left out."""
    factors = {way: _factors(way) for way in ways}
    least = [way for way, own in factors.items() if not any(f < own for f in factors.values())]
    joint = ", or " if any("+" in way for way in least) else " or "
    return joint.join(least).replace("+", " and ").replace("pin", "PIN")


def _without_face_alone_if_unsure(
    store: Store, ways: Iterable[Way], one_camera_out: bool
) -> tuple[Way, ...]:
    """A face needs a card or PIN while a camera is out, or among more than the bundle supports."""
    chosen = set(ways)
    if "face" in chosen and (faces := store.faces.count()):
        installed = store.faces.installed()
        if one_camera_out or not installed or faces > _supported_roster(installed.path):
            chosen = chosen - {"face"} | {"face+card", "face+pin"}
    return tuple(way for way in WAYS if way in chosen)


@lru_cache(maxsize=1)
def _supported_roster(bundle: Path) -> int:
    from facelatch.bundle import Bundle
    from facelatch.matching.calibration import Calibration

    try:
        return Calibration.of(Bundle(bundle)).supported_roster
    except FacelatchError:  # The door cannot use it either.
        return 0


def _obstacle(
    person: Person, door: Conditions, ways: tuple[Way, ...]
) -> tuple[str, float | None] | None:
    """What keeps them out, and when that ends. What lasts longest is named first."""
    bar = barred(person, door.now, door.clock_trusted, door.zone)
    if bar in _LASTING:
        return str(bar), None
    working = _working(ways, door)
    blocks = {
        "no_way_in": not ways,
        Reason.LOCKDOWN: door.lockdown,
        Reason.ROSTER_EXPIRED: door.roster_expired,
        Reason.CLOCK_UNTRUSTED: bar == Reason.CLOCK_UNTRUSTED,
        Reason.READER_FAULT: not door.reader_working and "face" not in ways,
        Reason.CAMERA_FAULT: not working,
        "test": door.testing,
    }
    if block := next((code for code, applies in blocks.items() if applies), None):
        return block, None
    wait, pause = min(_pause(way, person, door) for way in working)
    if bar or wait:
        return bar or pause, next_opening(person, door.now + wait, door.zone)
    return None


def _working(ways: tuple[Way, ...], door: Conditions) -> list[Way]:
    """The ways that are left while the camera or the reader is out."""
    if not door.reader_working:
        return ["face"] if "face" in ways and door.camera_working else []
    if door.camera_working:
        return list(ways)
    accepted = {_factors(way) for way in ways}
    faceless = (way for way in WAYS if any(_factors(way) == each - {"face"} for each in accepted))
    return [way for way in faceless if satisfies(_factors(way), accepted, door.face_waived)]


def _pause(way: Way, person: Person, door: Conditions) -> tuple[float, Reason]:
    """A stranger's failures pause single factors, and never a pair."""
    if "+" in way:
        return 0.0, Reason.CARD
    cards = (door.card_pauses.get(facility_of(card), 0.0) for card in person.cards)
    pauses = {
        "card": (min(cards, default=0.0), Reason.CARD_PAUSED),
        "face": (
            max(door.face_pause, door.own_face_pauses.get(person.id, 0.0)),
            Reason.FACE_PAUSED,
        ),
        "pin": (door.pin_pause, Reason.PIN_PAUSED),
    }
    return pauses[way]


def _possible_openings(person: Person, first: float, zone: tzinfo | None) -> Iterator[float]:
    """`first`, then each later moment at which a window may begin, in order."""
    yield first
    today = datetime.fromtimestamp(first, zone).date()
    for day in (today + timedelta(ahead) for ahead in range(SEARCH_DAYS)):
        if not (person.hours or person.dated_hours):
            return
        midnight = datetime(day.year, day.month, day.day, tzinfo=zone)
        weekly = [window for window in person.hours or () if window.day == day.weekday()]
        starts = [
            midnight + timedelta(minutes=w.start) for w in person.dated_hours.get(day, weekly)
        ]
        # When the clocks change, a start may come twice, or be skipped until the next full hour.
        starts += [start.replace(minute=0) for start in starts]
        moments = {start.replace(fold=fold).timestamp() for start in starts for fold in (0, 1)}
        yield from sorted(moment for moment in moments if moment > first)


def _factors(way: Way) -> frozenset[str]:
    return frozenset(way.split("+"))
