"""Brings an office that was restored from a backup up to date, from a door that is ahead of it.

The door hands back the roster as the office once signed it, so it can add nothing of its own.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from facelatch.site.commands import send_command
from facelatch.site.connection import Connection
from facelatch.site.crypto import NotAuthentic, Piece, to_bytes
from facelatch.site.faces import Face, for_bundle
from facelatch.site.ledger import Merge
from facelatch.site.publisher import Publisher
from facelatch.site.roster import (
    Index,
    RosterEntry,
    Value,
    entry_key,
    of_kind,
    put_values,
    unpack_shard,
)
from facelatch.site.state import AwaitedFace, DoorRecord, SiteState
from facelatch.store import Store
from facelatch.store.person import Consent

_ACTOR = "facelatch"

logger = logging.getLogger(__name__)


async def recover_from(
    door_id: str, connection: Connection, store: Store, publisher: Publisher
) -> None:
    keys = SiteState(store).keys()
    saved = await send_command(connection, keys.channel(door_id), "roster")
    index = Index.from_json(keys.door_view(door_id).open("index", to_bytes(saved["index"])))
    entries: dict[str, RosterEntry] = {}
    for shard, key in index.shards.items():
        if (piece := Piece.of(to_bytes(saved["shards"][shard]))).key != key:
            raise NotAuthentic("roster")
        entries |= unpack_shard(piece.content)

    await asyncio.to_thread(_merge, store, publisher, door_id, entries, index)


async def recover_faces(door_id: str, connection: Connection, store: Store) -> None:
    """Take from a door those faces that are newer than the backup, and that it holds."""
    state = SiteState(store)
    channel, faces = state.keys().channel(door_id), {}
    for uid, awaited in state.awaited_faces().items():
        text = await send_command(connection, channel, "face", uid=uid)
        # The digest proves the pictures but not the templates, so those are made anew.
        if text and (face := Face.from_text(text)).digest == awaited.digest:
            faces[uid] = face._replace(bundle="")
    if faces:
        await asyncio.to_thread(_save_faces, store, faces)


def _save_faces(store: Store, faces: Mapping[str, Face]) -> None:
    state, rebuilt = SiteState(store), for_bundle(store.faces.required(), list(faces.values()))
    with store.transaction():
        awaited = state.awaited_faces()
        for uid, face in zip(faces, rebuilt, strict=True):
            if uid in awaited and awaited[uid].digest == face.digest:
                consent = Consent(*awaited.pop(uid).consent)
                store.faces.add(store.people.identity(uid), face.looks, face.bundle, consent)
        state.set_awaited_faces(awaited)


def _merge(
    store: Store,
    publisher: Publisher,
    door_id: str,
    entries: Mapping[str, RosterEntry],
    index: Index,
) -> None:
    with publisher.lock:
        # In one transaction, so that no edit slips in between the comparison and the changes.
        with store.transaction():
            publisher.read_changes()
            merge = publisher.ledger.compare(entries, index.history)
            values = _merged_values(merge, publisher.ledger.values)
            _repeat_revocations(store, of_kind("person", values))
            clashes = _put_what_fits(store, values)
            _put_doors(store, of_kind("door", values))
            _erase_old_faces(store, publisher, of_kind("person", values))
            for key in merge.conflicts | clashes:
                _log_conflict(store, key, (values | clashes).get(key))
            door = SiteState(store).doors()[door_id].name
            store.log.record(
                "roster_recovered", _ACTOR, detail=f"Changes from {door}: {len(values)}"
            )
        for key, entry in merge.newer.items():
            # An erasure is left for the publisher to find, so that the doors must confirm it.
            if entry.value or key not in publisher.ledger.values:
                publisher.ledger.adopt(key, entry)
        publisher.ledger.extend_history(index.history)
        publisher.refresh(everyone=True)
    logger.info("Took %d changes made since the backup from %s", len(values), door)


def _merged_values(merge: Merge, own: Mapping[str, Value]) -> dict[str, Value]:
    """What was changed at both ends keeps only what both allow, and is deleted if either did."""
    values = {key: entry.value for key, entry in merge.newer.items()}
    for key, theirs in merge.conflicts.items():
        kind, ours = key.partition("/")[0], own.get(key)
        if kind != "door":
            values[key] = ours and theirs and _STRICTER[kind](ours, theirs)
        elif theirs and theirs["state"] == "removed":
            values[key] = theirs
    return values


def _stricter_group(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    limited = [group for group in (ours, theirs) if not group["any_time"]] or [ours]
    named = [group["doors"] for group in (ours, theirs) if group["doors"] is not None]
    doors = [door for door in named[0] if door in named[-1]] if named else None
    agreed = limited[0]["schedule"] == limited[-1]["schedule"]
    return {**limited[0], "doors": doors if agreed else []}


def _stricter_schedule(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    def common(first: Sequence[object], second: Sequence[object]) -> list[object]:
        return [window for window in first if window in second]

    here, there = ours["exceptions"], theirs["exceptions"]
    return {
        **ours,
        "windows": common(ours["windows"], theirs["windows"]),
        "exceptions": {day: common(here.get(day, ()), there.get(day, ())) for day in here | there},
        "holidays": ours["holidays"] or theirs["holidays"],
    }


def _stricter_person(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """They wait for an admin, unless the two ends have only counted a pass's uses differently."""
    if None not in (uses := (ours["uses_left"], theirs["uses_left"])):
        ours, theirs = ({**person, "uses_left": min(uses)} for person in (ours, theirs))
    if ours == theirs:
        return dict(ours)
    return {
        **ours,
        "suspended": 1,
        "cards": [card for card in ours["cards"] if card in theirs["cards"]],
        "groups": [group for group in ours["groups"] if group in theirs["groups"]],
        "pin": ours["pin"] if ours["pin"] == theirs["pin"] else None,
        "face": ours["face"] if ours["face"] == theirs["face"] else "",
    }


_STRICTER = {"person": _stricter_person, "group": _stricter_group, "schedule": _stricter_schedule}


def _repeat_revocations(store: Store, people: Mapping[str, Value]) -> None:
    """Take these away as an admin does, so that no later import gives them back."""
    for uid, old in store.roster.people(people).items():
        person, new = store.people.identity(uid), people[uid]
        if not new:
            store.people.remove(person)
            continue
        if new["suspended"]:
            store.people.set_access(person, suspended=True)
        for card in set(old["cards"]) - set(new["cards"]):
            store.credentials.remove_card(person, card)
        if old["pin"] != new["pin"]:
            store.credentials.clear_pin(person)


def _put_what_fits(store: Store, values: Mapping[str, Value]) -> dict[str, Value]:
    """Put the values, less what has gone to someone else here since. Returns whom that affects."""
    people = of_kind("person", values)
    staying = [record for uid, record in store.roster.people().items() if uid not in people]
    cards = {card for record in staying for card in record["cards"]}
    pins = {tuple(record["pin"]) for record in staying if record["pin"]}
    member_ids = {record["member_id"] for record in staying} - {None}
    clashes: dict[str, Value] = {}
    for uid, person in people.items():
        if not person:
            continue
        free = {
            **person,
            "cards": [card for card in person["cards"] if card not in cards],
            "pin": None if tuple(person["pin"] or ()) in pins else person["pin"],
            "member_id": None if person["member_id"] in member_ids else person["member_id"],
        }
        rival = store.people.rival(person["name"], free["member_id"], store.rows.present(uid))
        if rival and store.rows.uid(rival) not in people:
            free["name"] = f"{person['name'][:80]} ({uid[:6]})"
        if free != person:
            clashes[entry_key("person", uid)] = {**free, "suspended": 1}
    put_values(store, {**values, **clashes})
    return clashes


def _put_doors(store: Store, doors: Mapping[str, Value]) -> None:
    for door_id, door in doors.items():
        if door:
            SiteState(store).set_door(door_id, DoorRecord(door["name"], door["state"]))


def _erase_old_faces(store: Store, publisher: Publisher, people: Mapping[str, Value]) -> None:
    """Where a face has changed since the backup, erase the old one and await the new."""
    state = SiteState(store)
    awaited = state.awaited_faces()
    for uid, person in people.items():
        if person and person["face"] != publisher.ledger.face_of(uid):
            store.faces.erase(store.people.identity(uid))
            awaited.pop(uid, None)
            if person["face"]:
                erased = store.journal.value(uid, "face")
                awaited[uid] = AwaitedFace(person["face"], person["consent"], erased)
    state.set_awaited_faces(awaited)


def _log_conflict(store: Store, key: str, value: Value) -> None:
    kind, _, uid = key.partition("/")
    words = "both before and after the restore"
    if value and kind == "person" and value["suspended"]:
        detail = f"Changed {words}, so suspended; check them"
        store.log.record("roster_conflict", _ACTOR, store.rows.present(uid), detail)
    elif value and kind in ("group", "schedule"):
        detail = f"The {kind} {value['name']} was changed {words}, so gives less; check it"
        store.log.record("roster_conflict", _ACTOR, detail=detail)
