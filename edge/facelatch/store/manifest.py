"""A backup's first frame, which holds all but the faces, the bundle, the settings and the log."""

import time
from typing import Any, TypedDict

from facelatch.store import Store
from facelatch.store.backup_file import FORMAT_VERSION
from facelatch.store.groups import Record
from facelatch.store.names import folded
from facelatch.store.records import Records


class Manifest(TypedDict):
    format: int
    made: float
    #: Tells the log of the home that it came from from any other's.
    origin: str | None
    log_fault: str | None
    #: The id of the bundle that the templates belong to.
    bundle: str | None
    #: Records by uid, as `Roster.export` gives them.
    schedules: dict[str, Record]
    groups: dict[str, Record]
    people: dict[str, Record]
    #: By uid, the id that the log uses for everyone, removed or not.
    ids: dict[str, int]
    #: By uid, the stamp of each face's enrolment.
    faces: dict[str, int]
    #: The journal's changes, so that a new home knows what was revoked.
    journal: list[Any]
    #: PIN salts in hexadecimal, by name.
    salts: dict[str, str]
    #: The meanings of a membership list's columns.
    list: dict[str, Any]
    #: Whether the home took its people from an office.
    follows: bool
    #: At an office: its place in the site, the site's records, and the key that they name.
    site: dict[str, Any] | None


def write_manifest(store: Store) -> Manifest:
    """Call it inside a snapshot."""
    installed, roster = store.faces.installed(), store.roster.export()
    faces = "SELECT uid, enrolled FROM faces JOIN identities ON id = person"
    return Manifest(
        format=FORMAT_VERSION,
        made=time.time(),
        origin=store.log.chain.origin(),
        log_fault=store.log.chain.fault(),
        bundle=installed.id if installed else None,
        schedules=roster["schedules"],
        groups=roster["groups"],
        people=roster["people"],
        ids=dict(store.database.rows("SELECT uid, id FROM identities")),
        faces=dict(store.database.rows(faces)),
        journal=store.journal.select(),
        salts={name: salt.hex() for name, salt in store.credentials.salts().items()},
        list=Records(store.database, "list").all(),
        follows=store.office.get().follows,
        site=_site(store),
    )


def _site(store: Store) -> dict[str, Any] | None:
    office, records = store.office.get(), Records(store.database, "site").all()
    if office.follows or not (records or office.door):
        return None
    secret = store.keys.find(records["secret"]) if "secret" in records else None
    return {"office": office, "records": records, "secret": secret and secret.hex()}


def from_format_1(old: dict[str, Any]) -> Manifest:
    """Everyone keeps exactly the access that they had, as in the database's migration."""
    timed = {name for name, schedule in old["groups"].items() if schedule}
    return Manifest(
        format=1,
        made=old["made"],
        origin=old["origin"],
        log_fault=old["log_fault"],
        bundle=old["bundle"],
        schedules={
            folded(name): {"name": name, "windows": windows, "exceptions": {}, "holidays": None}
            for name, windows in old["schedules"].items()
        },
        groups={
            folded(name): {"name": name, "schedule": _uid(hours), "any_time": False, "doors": None}
            for name, hours in old["groups"].items()
        },
        people={person["uid"]: _person(person, timed) for person in old["people"]},
        ids=old["removed"] | {person["uid"]: person["id"] for person in old["people"]},
        faces={person["uid"]: 0 for person in old["people"] if person["consent"]},
        journal=[[uid, "removed", True, True, 1] for uid in old["removed"]],
        salts={},
        list={},
        follows=False,
        site=None,
    )


def _person(old: dict[str, Any], timed_groups: set[str]) -> Record:
    access = old["access"]
    granted = "groups" if timed_groups.intersection(access["groups"]) else "any_time"
    has_only_pin = old["pin"] and not (old["cards"] or old["consent"] or access["groups"])
    return {
        **access,
        **{key: old[key] for key in ("name", "created", "cards", "consent")},
        **dict.fromkeys(("member_id", "listed", "uses_left", "unlock_seconds", "answer_seconds")),
        **dict.fromkeys(("uses_set", "lapsed", "pin_alone", "skip_challenge", "keyholder"), 0),
        "guest": bool(has_only_pin and access["valid_until"] is not None),
        "entry": access["entry"] and ",".join(access["entry"]),
        "granted": "schedule" if access["schedule"] else granted,
        "schedule": _uid(access["schedule"]),
        "groups": sorted(folded(name) for name in access["groups"]),
        "pin": [None, *old["pin"]] if old["pin"] else None,  # Its salt had no name.
    }


def _uid(name: str | None) -> str | None:
    return name and folded(name)
