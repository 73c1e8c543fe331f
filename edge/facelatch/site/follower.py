"""Makes a door's people those of the office's newest index: whole, and never going back."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from facelatch.errors import FacelatchError
from facelatch.site import subjects
from facelatch.site.connection import in_batches
from facelatch.site.crypto import Channel, Piece, piece_name, to_bytes, to_text
from facelatch.site.faces import Face, for_bundle
from facelatch.site.roster import (
    FORMAT,
    NO_VERSION,
    Index,
    RosterEntry,
    Value,
    Version,
    entry_key,
    of_kind,
    put_values,
    shard_of,
    unpack_shard,
)
from facelatch.site.state import SiteState
from facelatch.store import Store, StoreError
from facelatch.store.person import Consent
from facelatch.store.rows import DETAILS

#: Faces are saved a few at a time, so that a suspension never waits long behind them.
_FACES_AT_ONCE = 25
_FACE_LIST = "faces"

#: Reads a value from the bucket.
Getter = Callable[[str], Awaitable[bytes | None]]


class PieceMissing(FacelatchError):
    """The server lacks a piece, as it does once a newer index has replaced the one in hand."""


class Follower:
    """It saves the index and its pieces too, since a restored office may need them back."""

    def __init__(self, store: Store, channel: Channel) -> None:
        self._store = store
        self._channel = channel
        self._records = SiteState(store).records
        self._held_faces = SiteState(store).held_faces
        self._lock = threading.Lock()
        saved = self._records.get("index")
        self._index = self._open(to_bytes(saved)) if saved else None
        #: The newest version seen. It is ahead of the saved one while the disk is full.
        self._newest = self.version
        #: The digest and key of each face that is still to be fetched, by uid.
        self._wanted_faces = self._missing_faces()

    @property
    def version(self) -> Version:
        return self._index.version if self._index else NO_VERSION

    @property
    def faces_missing(self) -> int:
        return len(self._wanted_faces)

    async def take(self, sealed_index: bytes, get: Getter) -> bool:
        """Apply an index, unless it is no advance. Raises if it is not the office's."""
        index = self._open(sealed_index)
        if index.version == self.version or not self._newest.is_in(index.history):
            return False
        held = self._keys_of(self._index) if self._index else {}
        keys = {part: key for part, key in self._keys_of(index).items() if key != held.get(part)}

        async def fetch(key: str) -> Piece:
            if piece := await _fetch(get, key):
                return piece
            raise PieceMissing

        pieces = dict(zip(keys, await in_batches(fetch, keys.values()), strict=True))
        await asyncio.to_thread(self._apply, sealed_index, index, pieces)
        return True

    async def fetch_some_faces(self, get: Getter) -> bool:
        """Returns whether any were saved."""
        if not self._wanted_faces:
            return False
        installed, waiting = self._store.faces.required(), iter(self._wanted_faces.items())
        # The office may still be sending them, in an order of its own.
        while batch := dict(islice(waiting, _FACES_AT_ONCE)):
            pieces = await in_batches(lambda face: _fetch(get, face[1]), batch.values())
            found = {uid: Face.unpack(p.content) for uid, p in zip(batch, pieces, strict=True) if p}
            if found:
                faces = await asyncio.to_thread(for_bundle, installed, list(found.values()))
                await asyncio.to_thread(self._save_faces, dict(zip(found, faces, strict=True)))
                return True
        return False

    def saved_roster(self) -> dict[str, Any]:
        """The index as the office signed it, and the body of each shard."""
        with self._lock:
            shards = self._index.shards if self._index else {}
            bodies = {shard: self._records.get(f"piece/{shard}") for shard in shards}
            return {"index": self._records.get("index"), "shards": bodies}

    def saved_face(self, uid: str) -> str | None:
        face = Face.stored(self._store, uid)
        return face.to_text() if face else None

    def _open(self, sealed_index: bytes) -> Index:
        values = self._channel.open("index", sealed_index)
        if values["format"] != FORMAT:
            raise FacelatchError("The office runs another version of facelatch; upgrade this door")
        return Index.from_json(values)

    @staticmethod
    def _keys_of(index: Index) -> dict[str, str]:
        return {**index.shards, _FACE_LIST: index.face_list}

    def _apply(self, sealed_index: bytes, index: Index, pieces: Mapping[str, Piece]) -> None:
        with self._lock:
            if not self._newest.is_in(index.history):
                return
            had_failed, self._newest = self._newest != self.version, index.version
            values = self._changes(pieces)
            new_list = pieces.get(_FACE_LIST)
            face_list = json.loads(new_list.content) if new_list else None
            try:
                with self._store.transaction():
                    revoked = [] if self._index else self._revoked_here(values)
                    put_values(self._store, values)
                    for uid in revoked:
                        self._bar(uid)
                    if face_list is not None:
                        self._keep_only_listed_faces(face_list)
                    for part, piece in pieces.items():
                        self._records.set(f"piece/{part}", to_text(piece.body))
                    self._records.set("index", to_text(sealed_index))
            except (FacelatchError, OSError):
                self._apply_revocations(values, face_list)
                raise
            self._index = index
            if face_list is not None or had_failed:
                self._wanted_faces = self._missing_faces()

    def _changes(self, pieces: Mapping[str, Piece]) -> dict[str, Value]:
        values: dict[str, Value] = {}
        if not self._index:  # Whatever the door had before it joined gives way to the roster.
            own = self._store.roster.export()
            values |= dict.fromkeys(entry_key("person", uid) for uid in own["people"])
            values |= dict.fromkeys(entry_key("group", uid) for uid in own["groups"])
            values |= dict.fromkeys(entry_key("schedule", uid) for uid in own["schedules"])
        for shard in pieces.keys() - {_FACE_LIST}:
            before = self._saved_shard(shard)
            entries = unpack_shard(pieces[shard].content).items()
            values |= {key: entry.value for key, entry in entries if entry != before.get(key)}
        return values

    def _revoked_here(self, values: Mapping[str, Value]) -> list[str]:
        """Those whom this door had erased before it joined, or who hold a card that it revoked."""
        revocations = self._store.revocations
        return [
            uid
            for uid, person in of_kind("person", values).items()
            if person
            and (
                revocations.erased(person["name"], person["member_id"])
                or any(map(revocations.card, person["cards"]))
            )
        ]

    def _bar(self, uid: str) -> None:
        person = self._store.people.identity(uid)
        self._store.people.set_barred(person, True)
        detail = "This door had erased them, or revoked their card, before it joined"
        self._store.log.record("barred_here", "facelatch", person, detail)

    def _keep_only_listed_faces(self, face_list: Mapping[str, Any]) -> None:
        for uid in self._unlisted_faces(face_list):
            self._erase_face(uid)
            self._held_faces.delete(uid)

    def _unlisted_faces(self, face_list: Mapping[str, Any]) -> list[str]:
        held = self._held_faces.all()
        if not self._index:
            held = {uid: "" for uid, p in self._store.roster.people().items() if p["consent"]}
        return [uid for uid, digest in held.items() if face_list.get(uid, [None])[0] != digest]

    def _erase_face(self, uid: str) -> None:
        if person := self._store.rows.present(uid):
            self._store.faces.erase(person, revoke=False)

    def _apply_revocations(
        self, values: Mapping[str, Value], face_list: Mapping[str, Any] | None
    ) -> None:
        """With no room for the whole index, save what the store's journal can: all that limits."""
        people = of_kind("person", values)
        limits = {key: value for key, value in values.items() if not key.startswith("person/")}
        for uid, old in self._store.roster.people(people).items():
            new = people[uid]
            limits[entry_key("person", uid)] = new and {
                **new,
                **{field: old[field] for field in (*DETAILS, "consent")},
                "cards": [card for card in old["cards"] if card in new["cards"]],
                "pin": old["pin"] if old["pin"] == new["pin"] else None,
            }
        with suppress(StoreError), self._store.transaction():
            put_values(self._store, limits)
            for uid in self._unlisted_faces(face_list) if face_list is not None else ():
                self._erase_face(uid)

    def _save_faces(self, faces: Mapping[str, Face]) -> None:
        with self._lock:
            wanted = self._wanted_faces
            # A newer index may have come while these were on their way.
            faces = {u: f for u, f in faces.items() if u in wanted and wanted[u][0] == f.digest}
            if self._newest != self.version:
                raise FacelatchError("Faces must wait until the newest roster can be saved")
            with self._store.transaction():
                for uid, face in faces.items():
                    key = entry_key("person", uid)
                    entry = self._saved_shard(shard_of(key))[key].value or {}
                    person, consent = self._store.people.identity(uid), Consent(*entry["consent"])
                    self._store.faces.drop(person)
                    self._store.faces.add(person, face.looks, face.bundle, consent)
                    self._held_faces.set(uid, face.digest)
            self._wanted_faces = {uid: face for uid, face in wanted.items() if uid not in faces}

    def _missing_faces(self) -> dict[str, tuple[str, str]]:
        held = SiteState(self._store).uids_with_faces()
        face_list = self._saved_face_list()
        return {
            uid: (digest, key)
            for uid, (digest, key) in face_list.items()
            if key and uid not in held
        }

    def _saved_face_list(self) -> dict[str, Any]:
        piece = self._saved_piece(_FACE_LIST)
        return json.loads(piece.content) if piece else {}

    def _saved_shard(self, shard: str) -> dict[str, RosterEntry]:
        piece = self._saved_piece(shard)
        return unpack_shard(piece.content) if piece else {}

    def _saved_piece(self, part: str) -> Piece | None:
        body = self._records.get(f"piece/{part}")
        return Piece.of(to_bytes(body)) if body else None


async def _fetch(get: Getter, key: str) -> Piece | None:
    sealed = await get(subjects.piece(piece_name(key)))
    return Piece.opened(key, sealed) if sealed else None
