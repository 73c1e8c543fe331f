"""The Python interface to a site, on which the command line and the pages stand."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from facelatch.api import Crop, Facelatch, NotFound
from facelatch.door.client import DoorClient
from facelatch.door.feed import status_of
from facelatch.door.remote import set_lockdown
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings
from facelatch.settings.site import parse_address
from facelatch.site import DEFAULT_LISTEN, INVITATION_MINUTES, server
from facelatch.site.code import DOOR_ID_BYTES, JoinCode
from facelatch.site.crypto import to_bytes, to_text
from facelatch.site.ledger import Ledger
from facelatch.site.link_client import LinkUnavailable, ask_link
from facelatch.site.roster import of_kind
from facelatch.site.state import OFFICE_ID, SERVER_ID, DoorRecord, ErasureRecord, Role, SiteState
from facelatch.store.names import clean_name, folded, not_found
from facelatch.store.office import Office
from facelatch.vision.client import enrolment_crops

#: A door that has not reported for this long has missed two reports.
_OFFLINE_SECONDS = 25.0
_COMMAND_SECONDS = 75.0
_COMMANDS_AT_ONCE = 50
_LOCK_UNREACHED = "Saved, but the door is stopped and its lock could not be reached; check it"


class Invitation(NamedTuple):
    door: str
    code: str
    expires: float


@dataclass(frozen=True)
class DoorState:
    name: str
    #: "unknown" while the link here is not running.
    link: Literal["office", "online", "offline", "invited", "unknown"]
    #: Whether it had the office's newest roster when it last reported.
    current: bool = False
    #: Seconds since it last reported, and since it last had the newest roster. None if that has
    #: not happened since the link here started.
    last_heard: float | None = None
    roster_age: float | None = None
    #: Faces that it should hold and does not yet.
    faces_missing: int = 0
    #: What keeps it from taking the roster, or from holding faces.
    problem: str = ""
    #: What an enrolment at its camera is asking of the person.
    prompt: str = ""
    #: The fields of the door's `Status`. None if it is stopped, or cannot be reached.
    status: dict[str, Any] | None = field(default=None, hash=False)

    @property
    def lock_words(self) -> str:
        if self.status is None:
            return "Door stopped" if self.link in ("office", "online") else "Lock not known"
        words = ["Locked" if self.status["locked"] else "Unlocked"]
        words += ["open"] * bool(self.status["door_open"]) + ["lockdown"] * self.status["lockdown"]
        return ", ".join(words)

    @property
    def roster_words(self) -> str:
        if self.link == "invited":
            return "None yet"
        if self.current and self.link != "offline":
            return (
                f"Current, with {self.faces_missing} faces to come"
                if self.faces_missing
                else "Current"
            )
        if self.roster_age is None:
            return "Not confirmed"
        return f"Last confirmed {_duration(self.roster_age)} ago"

    @property
    def warnings(self) -> list[str]:
        alarms = self.status["alarms"].values() if self.status else ()
        return [words for words in (self.problem, *alarms) if words]


class Erasure(NamedTuple):
    """People who were removed, or whose face was erased or replaced, at one moment."""

    time: float
    #: Each as the log names them.
    people: list[str]
    #: The names of doors, and "the server".
    confirmed: list[str]
    waiting: list[str]

    @property
    def summary(self) -> str:
        more = len(self.people) - 3
        return ", ".join(self.people[:3]) + f" and {more:,} more" * (more > 0)


class Site:
    """The site that a home is the office of. A door that follows can only list itself."""

    def __init__(self, api: Facelatch) -> None:
        self._api = api
        self._home = api.home
        self._store = api.store
        self._state = SiteState(api.store)

    @property
    def role(self) -> Role | None:
        """It is "office", "door" for one that follows, or None for a home in no site."""
        return self._state.role()

    @property
    def name(self) -> str | None:
        """This home's name as a door."""
        return self._store.office.get().door

    def create(self, listen: str | None = None, name: str = "office") -> None:
        """Make this home the office of a new site. `name` is its own, should it be a door."""
        from facelatch.site.certificates import server_certificate

        try:
            listen = parse_address(listen or DEFAULT_LISTEN)
        except ValueError as error:
            raise FacelatchError(f"Cannot listen there; {error}") from None
        name = door_name(name)
        if not server.has_own_servers(self._home):
            server.find_program()
        with self._store.transaction():
            if self.role:
                raise FacelatchError('This home is in a site already; see "facelatch site doors"')
            self._state.records.set("secret", self._store.keys.create())
            self._state.records.set("listen", listen)
            self._state.records.set("certificate", to_text(server_certificate(self._state.keys())))
            self._store.office.set(Office(name))
            self._store.log.record("site_created", self._api.actor, detail=name)
            server.write_server_key(self._home, self._state)
        self._update_accounts()

    def invite(self, door: str) -> Invitation:
        """A code with which one door can join under this name. It ends any earlier one for it."""
        keys, name = self._state.keys(), door_name(door)
        servers = server.servers_of(self._state, load_settings(self._home).site, for_doors=True)
        door_id, expires = os.urandom(DOOR_ID_BYTES).hex(), time.time() + 60 * INVITATION_MINUTES
        with self._store.transaction():
            if folded(name) in map(folded, [self.name or "", *self._state.joined().values()]):
                raise FacelatchError(f'There is a door "{name}"; remove it, or choose another name')
            for earlier, record in self._state.doors().items():
                if record.state == "invited" and folded(record.name) == folded(name):
                    self._state.set_door(earlier, None)
            self._state.set_door(door_id, DoorRecord(name, "invited", expires))
            self._store.log.record("door_invited", self._api.actor, detail=name)
        self._update_accounts()
        code = JoinCode(door_id, keys.invitation_secret(door_id), servers)
        return Invitation(name, str(code), expires)

    def remove(self, door: str) -> str:
        """Shut a door out of all that follows, or cancel its invitation. Returns its name."""
        with self._store.transaction():
            door_id, name = self._find(door, invited=True)
            if door_id == OFFICE_ID:
                raise FacelatchError(f'"{name}" is the office itself; it cannot be removed')
            self._state.set_door(door_id, DoorRecord(name, "removed"))
            self._store.log.record("door_removed", self._api.actor, detail=name)
        self._update_accounts()
        return name

    def door_names(self) -> list[str]:
        """What a group's doors can be, invited ones included. Empty for a home in no site."""
        own = [self.name] if self.role and self.name else []
        return own + sorted((door.name for door in self._listed().values()), key=folded)

    def doors(self) -> list[DoorState]:
        """Every door, as it last reported. The office is among them if it has run as a door."""
        reports = self._reports()
        if membership := self._state.membership():
            state = _state_of(self.name or "", membership.door_id, reports)
            return [replace(state, status=self._own_status())]
        self._state.keys()
        doors = [
            DoorState(door.name, "invited") if door.may_join else _state_of(door.name, key, reports)
            for key, door in self._listed().items()
        ]
        doors.sort(key=lambda door: folded(door.name))
        if self._is_a_door():
            own = DoorState(self.name or "", "office", True, 0, 0, status=self._own_status())
            doors.insert(0, own)
        return doors

    def delay_warning(self) -> str | None:
        """Why a change made now would not reach every door at once, if it would not."""
        if self.role != "office" or not (doors := self._state.joined()):
            return None
        if (reports := self._reports()) is None:
            return 'No door gets this change until "facelatch site run" is running here'
        states = (_state_of(name, door_id, reports) for door_id, name in doors.items())
        offline = ", ".join(state.name for state in states if state.link == "offline")
        return f"This change must wait for doors that are offline: {offline}" if offline else None

    @contextmanager
    def warning_of_delay(self, warn: Callable[[list[str]], None]) -> Iterator[None]:
        """Pass on `delay_warning` if the block changes people, groups, hours or doors."""
        before = self._state.change_mark()
        yield
        if self._state.change_mark() != before and (warning := self.delay_warning()):
            warn([warning])

    def erasures(self) -> list[Erasure]:
        """Newest first: every one that is still unconfirmed somewhere, and the latest others."""
        self._state.keys()
        unpublished = self._unpublished_erasures() if self._reports() is None else []
        names = {SERVER_ID: "the server"} | {
            key: door.name + " (removed)" * (door.state == "removed")
            for key, door in self._state.doors().items()
        }

        def person(person_id: int) -> str:
            found = self._store.people.find(person_id)
            return f"{found.name}'s face" if found else f"Removed person {person_id}"

        return [
            Erasure(
                erasure.time,
                [person(person_id) for person_id in erasure.people],
                [names[holder] for holder in erasure.confirmed],
                [names[holder] for holder in erasure.waiting],
            )
            for erasure in reversed(self._state.erasures() + unpublished)
        ]

    def unlock(self, door: str) -> bool:
        """As `DoorClient.unlock`. A request that cannot be delivered at once is dropped."""
        door_id, _ = self._find(door)
        if door_id == OFFICE_ID:
            return DoorClient(self._home).unlock(self._api.actor)
        return bool(self._command(door_id, "unlock", actor=self._api.actor))

    def lockdown(self, on: bool, door: str | None = None) -> dict[str, str | None]:
        """Start or end a lockdown at one door, or all. By name, gives None or why it failed."""
        self._state.keys()
        own = {OFFICE_ID: self.name or ""} if self._is_a_door() else {}
        doors = own | self._state.joined() if door is None else dict([self._find(door)])

        def fault_at(door_id: str) -> str | None:
            try:
                if door_id == OFFICE_ID:
                    locked = set_lockdown(self._home, on, self._api.actor)
                else:
                    locked = self._command(door_id, "lockdown", on=on, actor=self._api.actor)
            except FacelatchError as error:
                return str(error)
            return None if locked or not on else _LOCK_UNREACHED

        with ThreadPoolExecutor(_COMMANDS_AT_ONCE) as pool:
            return dict(zip(doors.values(), pool.map(fault_at, doors), strict=True))

    def capture_face(
        self, door: str, on_prompt: Callable[[str], None] = lambda _: None
    ) -> list[Crop]:
        """Guide the person at a door's camera, and return views for `Facelatch.enrol`."""
        door_id, _ = self._find(door)
        if door_id == OFFICE_ID:
            crops = enrolment_crops(self._home, lambda progress: on_prompt(progress.prompt))
            return [Crop(crop) for crop in crops]
        with ThreadPoolExecutor(1) as pool:
            capture, shown = pool.submit(self._command, door_id, "enrol"), ""
            while wait([capture], 0.3).not_done:
                with suppress(LinkUnavailable, KeyError):
                    prompt = ask_link(self._home, "doors", 5.0)[door_id]["prompt"]
                    if prompt and prompt != shown:
                        on_prompt(shown := prompt)
        return [Crop(to_bytes(crop)) for crop in capture.result()]

    def _update_accounts(self) -> None:
        """For an owner to copy at once. The link does this for the office's own server."""
        if server.has_own_servers(self._home):
            server.write_accounts(self._home, self._state)

    def _command(self, door_id: str, name: str, **details: object) -> Any:
        return ask_link(self._home, name, _COMMAND_SECONDS, door_id, **details)

    def _own_status(self) -> dict[str, Any] | None:
        """Without the cards that the door did not know, since one may be a mistyped PIN."""
        status = status_of(self._home)
        return asdict(replace(status, unknown_cards=[])) if status else None

    def _reports(self) -> dict[str, Any] | None:
        """By door id; None while the link is not running."""
        try:
            return dict(ask_link(self._home, "doors", 5.0))
        except LinkUnavailable:
            return None

    def _unpublished_erasures(self) -> list[ErasureRecord]:
        """Those that the link has yet to see, as it has while it is stopped."""
        store, ledger = self._store, Ledger(self._state.records, self._state.keys())
        people, with_faces = store.people.versions(), set(self._state.awaited_faces())
        with_faces |= self._state.uids_with_faces()
        published = of_kind("person", dict.fromkeys(ledger.keys()))
        uids = [
            uid
            for uid in published
            if uid not in people or (ledger.face_of(uid) and uid not in with_faces)
        ]
        waiting = [SERVER_ID, *self._state.joined()]
        ids = [store.people.identity(uid) for uid in uids]
        return [ErasureRecord(time.time(), ids, [], waiting)] if ids else []

    def _is_a_door(self) -> bool:
        return self._home.run_lock.exists()

    def _listed(self) -> dict[str, DoorRecord]:
        doors = self._state.doors().items()
        return {key: door for key, door in doors if door.state == "joined" or door.may_join}

    def _find(self, name: str, invited: bool = False) -> tuple[str, str]:
        """A door's id, and its name as it is stored."""
        self._state.keys()
        doors = {key: door.name for key, door in self._listed().items()}
        for door_id, known in {OFFICE_ID: self.name or "", **doors}.items():
            if folded(known) == folded(name):
                if not invited and door_id in doors.keys() - self._state.joined().keys():
                    raise NotFound(f'"{known}" has not joined yet; use its code there')
                return door_id, known
        raise not_found("door", name, self.door_names())


def door_name(text: str) -> str:
    name = clean_name(text)
    if len(name) > 40 or re.search(r"[,;]", name):
        raise FacelatchError("A door's name has at most 40 characters, and no comma or semicolon")
    return name


def _state_of(name: str, door_id: str, reports: Mapping[str, Any] | None) -> DoorState:
    if reports is None:
        return DoorState(name, "unknown")
    if not (report := reports.get(door_id)):
        return DoorState(name, "offline")
    online = report["heard"] is not None and report["heard"] < _OFFLINE_SECONDS
    return DoorState(
        name,
        "online" if online else "offline",
        current=report["current"],
        last_heard=report["heard"],
        roster_age=report["confirmed"],
        faces_missing=report["faces_missing"],
        problem=report["problem"],
        prompt=report["prompt"],
        status=report["status"] if online else None,
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
