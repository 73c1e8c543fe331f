"""Whatever admins, imports, restores and mishaps do, nobody has more than the model grants them.

The model knows only what admins asked for. It is the ceiling, and while nothing has been lost it is
also the floor for cards, PINs and faces.
"""

import random
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from unittest.mock import Mock

import pytest

from facelatch.api import Facelatch
from facelatch.core.rights import barred
from facelatch.enrolment import restoring
from facelatch.errors import FacelatchError
from facelatch.store import backup_file, pin_hashes
from facelatch.store.faces import Installed
from facelatch.store.office import Office
from tests.facelatch.store import mishaps

HOURS = (9, 13, 17)
DOORS = ("front", "back")
YEARS = (2040, 2046, 2052)
SCHEDULES, GROUPS = ("S1", "S2"), ("G1", "G2")

#: Each step's method, how often it is taken, and how to draw its arguments.
STEPS = []


def rule(weight=1, **draws):
    def register(method):
        STEPS.append((method, weight, draws))
        return method

    return register


def one_of(*values):
    return lambda chance: chance.choice(values)


def some_of(values, least=0):
    return lambda chance: set(chance.sample(values, chance.randint(least, len(values))))


someone, a_copy, either = one_of(*range(12)), one_of(0, 1, -1), one_of(False, True)
a_schedule, a_group = one_of(*SCHEDULES), one_of(*GROUPS)
when_full = one_of(False, False, True)


def key(name):
    """What stays of a name when it is changed."""
    return name.split()[0]


def moment(year, hour=0):
    return datetime(year, 6, 1, hour, 30, tzinfo=UTC).timestamp()


@dataclass
class Granted:
    cards: set
    pin: str | None
    face: bytes | None = None
    any_time: bool = True
    schedule: str | None = None
    groups: set = field(default_factory=set)
    until: int | None = None
    suspended: bool = False
    barred: bool = False
    used_up: bool = False


@dataclass
class GroupGrant:
    schedule: str | None = None
    doors: set | None = None
    any_time: bool = False

    @property
    def gives(self):
        return bool(self.schedule or self.any_time)


class Door:
    def __init__(self, folder):
        self.folder = folder
        self.api = Facelatch(self.folder / "home", create=True)
        self.numbers = count(1)
        self.people, self.schedules = {}, {}
        self.groups = {name: GroupGrant() for name in GROUPS}
        self.lockdown, self.is_whole = False, True
        self.backups, self.lists, self.pins = [], [], []

    def start(self):
        for name, hours in zip(SCHEDULES, ({9, 13}, {13, 17}), strict=True):
            self.set_schedule(name, hours, False)
        for name in GROUPS:
            self.api.set_group(name)
        self.set_group("G1", "S1", None)
        for groups in ((), ("G1",), GROUPS):
            self.add(groups)
            self.enrol_face(len(self.people) - 1)
        self.grant_hours(2, "S2")
        self.back_up()
        self.save_list()

    # Admins give

    @rule(groups=some_of(GROUPS))
    def add(self, groups):
        number = next(self.numbers)
        name, card, pin = f"P{number}", f"1:{number}", self.new_pin()
        member_id = None if number % 3 == 0 else str(number)
        self.api.add_person(name, cards=[card], pin=pin, groups=[*groups], member_id=member_id)
        self.people[name] = Granted({card}, pin)
        self.joined(self.people[name], set(groups))

    @rule(who=someone)
    def give_card_and_pin(self, who):
        for name, model in self.chosen(who):
            model.cards.add(self.api.add_card(name, f"1:{next(self.numbers)}"))
            model.pin = self.api.set_pin(name, self.new_pin())

    @rule(who=someone)
    def rename(self, who):
        for name, _ in self.chosen(who):
            if self.api.person(name).member_id:  # Else an old list would mean someone else.
                self.api.rename(name, f"{key(name)} {next(self.numbers)}")

    @rule(who=someone, full=when_full)
    def spend_last_use(self, who, full):
        for name, model in self.chosen(who):
            person = self.api.set_access(name, uses_left=1)
            with self.disk(full):
                model.used_up = self.api.store.people.spend_use(person.id)

    @rule(who=someone, on=either)
    def bar(self, who, on):
        for name, model in self.chosen(who):
            model.barred = "door" in self.api.bar(name, on).suspended_by

    @rule(who=someone)
    def enrol_face(self, who):
        for name, model in self.chosen(who):
            model.face = f"face {next(self.numbers)}".encode()
            self.api.erase_face(name)
            mishaps.give_face(self.api, name, model.face)

    @rule(who=someone, groups=some_of(GROUPS))
    def set_groups(self, who, groups):
        for name, model in self.chosen(who):
            self.api.set_access(name, groups=[*groups])
            self.joined(model, groups)

    @rule(who=someone, schedule=one_of(None, *SCHEDULES))
    def grant_hours(self, who, schedule):
        for name, model in self.chosen(who):
            self.api.set_access(
                name, **({"schedule": schedule} if schedule else {"any_time": True})
            )
            model.schedule, model.any_time = schedule, not schedule

    @rule(name=a_schedule, hours=some_of(HOURS, 1), full=when_full)
    def set_schedule(self, name, hours, full):
        with self.disk(full):
            self.api.set_schedule(name, "daily " + ", ".join(f"{h:02}:00-{h:02}:59" for h in hours))
        self.schedules[name] = hours

    @rule(name=a_group, schedule=a_schedule, doors=one_of(None, None, {"front"}, set(DOORS)))
    def set_group(self, name, schedule, doors):
        self.api.set_group(name, schedule, doors=doors if doors is None else [*doors])
        for model in self.people.values():
            model.any_time &= self.groups[name].gives or name not in model.groups
        self.groups[name] = GroupGrant(schedule, doors)

    @rule(who=someone, suspended=either, until=one_of(None, *YEARS))
    def limit(self, who, suspended, until):
        for name, model in self.chosen(who):
            end = until and moment(until)
            self.api.set_access(name, suspended=suspended, valid_until=end, uses_left=None)
            model.suspended, model.until, model.used_up = suspended, until, False

    @rule(on=either, full=when_full)
    def set_lockdown(self, on, full):
        with self.disk(full):
            self.api.store.lockdown.set(on)
        self.lockdown = on

    # Admins take away, which leaves nobody with more

    @rule(
        8,
        who=someone,
        what=one_of("person", "entry", "card", "pin", "face", "hours", "any", *GROUPS),
        full=when_full,
    )
    def take(self, who, what, full):
        api, before = self.api, self.openings()
        for name, model in self.chosen(who):
            with self.disk(full):
                if what == "person":
                    api.remove(name)
                    del self.people[key(name)]
                elif what == "entry":
                    model.suspended = api.set_access(name, suspended=True).suspended
                elif what == "card":
                    for card in api.person(name).cards[:1]:
                        api.remove_card(name, card)
                        model.cards.remove(card)
                elif what == "pin" and api.person(name).has_pin:
                    model.pin = api.clear_pin(name)
                elif what == "face":
                    model.face = api.erase_face(name)
                elif what == "hours":
                    model.schedule = api.set_access(name, schedule=None).schedule
                elif what == "any":
                    model.any_time = api.set_access(name, any_time=False).any_time
                elif what in GROUPS:
                    api.leave_group(what, [name])
                    model.groups.discard(what)
        assert self.openings() <= before

    @rule(name=a_group, remove=either)
    def take_from_group(self, name, remove):
        before = self.openings()
        with suppress(FacelatchError):  # A group that gives members their hours is not removed.
            if remove:
                self.api.remove_group(name)
                self.api.set_group(name)
                self.groups[name] = GroupGrant()
                # A list that named the new group would be a grant of its own.
                self.lists = [data.replace(name.encode(), b"") for data in self.lists]
                for model in self.people.values():
                    model.groups.discard(name)
            else:
                self.api.set_group(name, None)
                self.groups[name].schedule = None
        assert self.openings() <= before

    # Old copies come back

    @rule()
    def back_up(self):
        self.backups.append(mishaps.backup(self.api))

    @rule(which=a_copy)
    def restore(self, which):
        self.api.restore(self.backups[which % len(self.backups)], mishaps.PASSPHRASE)

    @rule()
    def save_list(self):
        rows = ["member id,name,card,pin,groups,until"]
        for person in self.api.people():
            model = self.people[key(person.name)]
            pin = model.pin if person.has_pin else ""
            until = f"{model.until}-05-31" if model.until else ""
            cells = (person.name, "".join(person.cards[:1]), pin, ";".join(person.groups), until)
            rows.append(",".join((person.member_id or "", *cells)))
        self.lists.append("\n".join(rows).encode())

    @rule(3, which=a_copy, sync=either)
    def import_old_list(self, which, sync):
        data = self.lists[which % len(self.lists)]
        here = {person.uid for person in self.api.people()}
        with suppress(FacelatchError):  # As when the list is empty, or a loss awaits its repair.
            sheet = self.api.read_sheet(data)
            if sync:
                self.api.sync(sheet, shut_out=99)
            else:
                list(self.api.import_people(sheet.candidates, add=True))
            self.is_whole &= not sync  # A list may take away what it gave.
        for person in self.api.people():
            # Added anew after a loss that was accepted. With no hours, that is a grant of any time.
            if person.uid not in here and not any(self.groups[g].gives for g in person.groups):
                self.people[key(person.name)].any_time = True

    @rule()
    def accept_loss(self):
        self.api.accept_loss()

    # Files are lost

    @rule(
        3,
        how=one_of("moved", "emptied", "rolled back", "rolled back", "journal"),
        mend=one_of(True, True, False),
    )
    def lose(self, how, mend):
        if how == "journal":
            self.api.accept_loss()  # Any write saves what a full disk left in the journal alone.
            self.api.home.journal.unlink()
            return
        if how == "rolled back":
            folder = self.folder / str(next(self.numbers))
            self.api = mishaps.cut_power_and_flip_a_bit(self.api, folder)
        else:
            self.api = (mishaps.move_aside if how == "moved" else mishaps.empty)(self.api)
            assert self.api.store_trouble()
        self.is_whole = False
        if mend:
            self.restore(-1)

    def nobody_has_more_than_was_granted(self):
        store = self.api.store
        assert store.lockdown.get() == self.lockdown
        assert self.openings() <= set(self.granted_openings())
        pins = {store.credentials.pin_holder(pin): pin for pin in self.pins}
        for person in self.api.people():
            model = self.people[key(person.name)]
            has = {*person.cards, pins.get(person.id), None}
            if person.id not in store.faces.unreadable():
                has |= set(store.faces.crops(person.id).values())
            may_have = {*model.cards, model.pin, model.face, None}
            assert has == may_have if self.is_whole else has <= may_have

    def openings(self):
        """Each (name, door, year, hour) at which the door's own rule lets someone in."""
        found = set()
        for door in DOORS:
            with self.api.store.rehearsal():
                self.api.store.office.set(Office(door))
                found |= {
                    (key(person.name), door, year, hour)
                    for person in self.api.people()
                    for year in YEARS
                    for hour in HOURS
                    if not barred(person, moment(year, hour), True, UTC)
                }
        return found

    def granted_openings(self):
        for name, model in self.people.items():
            shut_out = model.suspended or model.barred or model.used_up
            years = [year for year in YEARS if not shut_out and year < (model.until or 9999)]
            for door in DOORS:
                hours = set(HOURS) if model.any_time else self.schedules.get(model.schedule, set())
                for group in (self.groups[group] for group in model.groups if not model.schedule):
                    if group.doors is None or door in group.doors:
                        hours = hours | self.schedules.get(group.schedule, set())
                yield from ((name, door, year, hour) for year in years for hour in hours)

    def joined(self, model, groups):
        model.any_time &= not any(self.groups[group].gives for group in groups - model.groups)
        model.groups = set(groups)

    def chosen(self, who):
        people = self.api.people()
        names = [people[who % len(people)].name] if people else []
        return [(name, self.people[key(name)]) for name in names]

    def new_pin(self):
        self.pins.append(f"7391{next(self.numbers):04}")
        return self.pins[-1]

    def disk(self, full):
        return mishaps.full_disk(self.api) if full else nullcontext()


def admit_stand_in(store, bundle, data):
    store.home.write(store.faces.bundle_path(bundle), data)
    return Mock(installed=Installed(bundle, store.faces.bundle_path(bundle), None))


@pytest.fixture(autouse=True)
def quick_hashes_and_no_models(monkeypatch):
    monkeypatch.setattr(backup_file, "_KIBIBYTES", 8)
    monkeypatch.setattr(pin_hashes, "_KIBIBYTES", 8)
    monkeypatch.setattr(restoring, "admit", admit_stand_in)
    monkeypatch.setattr(restoring, "roster_warnings", lambda *_: [])


@pytest.mark.parametrize("seed", range(25))
def test_access_is_only_ever_granted_and_revocations_hold(seed, tmp_path):
    chance, door = random.Random(seed), Door(tmp_path)
    door.start()
    for method, _, draws in chance.choices(STEPS, [weight for _, weight, _ in STEPS], k=30):
        arguments = {name: draw(chance) for name, draw in draws.items()}
        print(method.__name__, arguments)
        method(door, **arguments)
        door.nobody_has_more_than_was_granted()
    door.api.close()
