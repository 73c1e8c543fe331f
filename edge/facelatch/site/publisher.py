"""Turns the office's people into editions: the pieces and the indexes that its doors need."""

import logging
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from facelatch.site.crypto import Piece, to_json
from facelatch.site.faces import Face
from facelatch.site.ledger import Ledger
from facelatch.site.roster import NO_VERSION, Index, Value, Version, entry_key
from facelatch.site.state import SiteState
from facelatch.store import Store, StoreError
from facelatch.store.grants import Grant
from facelatch.store.keys import KeyLost
from facelatch.store.names import folded

logger = logging.getLogger(__name__)

#: By uid, a face's digest and the key of its piece.
FaceList = dict[str, tuple[str, str]]


class Edition(NamedTuple):
    """One version of the roster, for every door. It is never changed once made."""

    version: Version
    history: dict[str, int]
    #: By door id.
    indexes: dict[str, Index]
    #: By key: the shards and the face lists.
    pieces: dict[str, Piece]
    #: The uid of each face that some door may have, by key. Faces are too large to keep here.
    faces: dict[str, str]


class Publisher:
    """Its methods block, and may be called from any thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._state = SiteState(store)
        self._keys = self._state.keys()
        #: Held while the ledger is in use.
        self.lock = threading.RLock()
        self.ledger = Ledger(self._state.records, self._keys)
        self.edition = Edition(NO_VERSION, {}, {}, {}, {})
        #: The doors, and the server, that have an erasure to confirm.
        self.unconfirmed = self._awaited()
        self._read_at: object = None
        self._bundle: object = None
        #: Each person's version in the store, when they were last read.
        self._versions: dict[str, int] = {}
        self._faces: FaceList = {}
        self._erased: set[str] = set()
        #: By the doors that they are for (None is every door), and the pieces made from that.
        self._faces_by_doors: dict[frozenset[str] | None, FaceList] = {}
        self._face_lists: dict[str, Piece] = {}

    def may_have_changed(self) -> bool:
        """Cheap enough to poll."""
        return self._state.change_mark() != self._read_at

    def refresh(self, everyone: bool = False) -> None:
        """Make a new edition if anything has changed. With `everyone`, read all and make one."""
        with self.lock:
            if everyone:
                self._versions = {}
            with self._store.snapshot():
                mark, doors = self._state.change_mark(), self._state.joined()
                self.read_changes()
            face_lists = self._face_lists_for(doors)
            keys = {door_id: piece.key for door_id, piece in face_lists.items()}
            published = {door_id: i.face_list for door_id, i in self.edition.indexes.items()}
            if everyone or self.ledger.has_changes or keys != published:
                self.ledger.close_version()
                self._save()
                self.edition = self._edition(face_lists)
            self._read_at = mark

    def read_changes(self) -> None:
        """Bring the ledger up to date. Call it with `lock`, inside a snapshot."""
        store = self._store
        versions, bundle = store.people.versions(), store.faces.installed()
        known = self._versions if bundle == self._bundle else {}
        changed = [uid for uid, version in versions.items() if known.get(uid) != version]
        records = store.roster.export(changed)
        values: dict[str, Value] = {
            entry_key("door", door_id): {"name": door.name, "state": door.state}
            for door_id, door in self._state.doors().items()
            if door.state != "invited"
        }
        values |= {entry_key("group", uid): r for uid, r in records["groups"].items()}
        values |= {entry_key("schedule", uid): r for uid, r in records["schedules"].items()}
        for key in self.ledger.keys() - values.keys():
            kind, _, uid = key.partition("/")
            if kind != "person":
                values[key] = None
            elif uid not in versions:
                values[key] = None
                self._faces.pop(uid, None)
                self._erased.add(uid)
        awaited = self._state.awaited_faces()
        for uid, record in records["people"].items():
            if uid in awaited:  # With no key to fetch it by, but the doors keep their copies.
                face, record["consent"] = awaited[uid].digest, awaited[uid].consent
                self._faces[uid] = (face, "")
            else:
                face = self._read_face(uid, has_consent=bool(record["consent"]))
            values[entry_key("person", uid)] = {**record, "face": face}
        for key, value in values.items():
            self.ledger.update(key, value)
        self._versions, self._bundle = versions, bundle

    def face_pieces(self, uids: Mapping[str, str]) -> list[Piece]:
        """The pieces with these keys. One that has changed since is left to the next edition."""
        pieces = []
        for key, uid in uids.items():
            with suppress(KeyLost):
                face = Face.stored(self._store, uid)
                if face and (piece := self._keys.piece(face.pack())).key == key:
                    pieces.append(piece)
        return pieces

    def confirm_erasures(self, holders: set[str], edition: Edition) -> None:
        """These doors, or the server, hold `edition` and nothing older."""
        with self.lock, suppress(StoreError):  # On a full disk, it is tried again.
            if edition is self.edition:
                with self._store.transaction():
                    self._state.confirm_erasures(holders)
                self.unconfirmed = self._awaited()

    def _awaited(self) -> set[str]:
        return {holder for erasure in self._state.erasures() for holder in erasure.waiting}

    def _read_face(self, uid: str, has_consent: bool) -> str:
        """Note the key of someone's face, and return its digest; empty if they have none."""
        before = self.ledger.face_of(uid)
        try:
            face = Face.stored(self._store, uid) if has_consent else None
        except KeyLost:  # The doors keep their copies, which are the only good ones left.
            self._faces[uid] = (before, "")
            return before
        digest = face.digest if face else ""
        if face:
            self._faces[uid] = (digest, self._keys.piece(face.pack()).key)
        else:
            self._faces.pop(uid, None)
        # More looks also give a new digest, but leave the old ones as they were.
        if before and not (face and face.began_as(before)):
            self._erased.add(uid)
        return digest

    def _face_lists_for(self, doors: Mapping[str, str]) -> dict[str, Piece]:
        """By door id, a piece that lists the faces of those who may use that door."""
        by_doors = self._sort_faces_by_doors()
        if by_doors != self._faces_by_doors:
            self._faces_by_doors, self._face_lists = by_doors, {}
        made: dict[object, Piece] = {}
        for name in set(doors.values()) - self._face_lists.keys():
            parts = tuple(names for names in by_doors if names is None or folded(name) in names)
            if parts not in made:
                faces = {uid: face for part in parts for uid, face in by_doors[part].items()}
                made[parts] = self._keys.piece(to_json(faces))
            self._face_lists[name] = made[parts]
        return {door_id: self._face_lists[name] for door_id, name in doors.items()}

    def _sort_faces_by_doors(self) -> dict[frozenset[str] | None, FaceList]:
        by_grant: dict[Grant, FaceList] = defaultdict(dict)
        for uid, face in self._faces.items():
            person = self.ledger.values[entry_key("person", uid)]
            grant = Grant(person["granted"], person["schedule"], frozenset(person["groups"]))
            by_grant[grant][uid] = face
        grants = self._store.people.grants()
        by_doors: dict[frozenset[str] | None, FaceList] = defaultdict(dict)
        for grant, faces in by_grant.items():
            doors = grants.doors(grant)
            by_doors[None if doors is None else frozenset(map(folded, doors))].update(faces)
        return by_doors

    def _save(self) -> None:
        try:
            with self._store.transaction():
                self.ledger.save()
                if self._erased:
                    self._state.add_erasure(sorted(map(self._store.people.identity, self._erased)))
        except StoreError as error:  # A full disk must not hold back a revocation.
            logger.warning("%s", error)
            return
        self.ledger.mark_saved()
        self._erased.clear()
        self.unconfirmed = self._awaited()

    def _edition(self, face_lists: Mapping[str, Piece]) -> Edition:
        version, history = self.ledger.version, dict(self.ledger.history)
        shards = {shard: piece.key for shard, piece in self.ledger.pieces.items()}
        indexes = {
            door_id: Index(version, history, shards, piece.key)
            for door_id, piece in face_lists.items()
        }
        names = {folded(name) for name in self._state.joined().values()}
        faces = {
            key: uid
            for doors, listed in self._faces_by_doors.items()
            if names and (doors is None or doors & names)
            for uid, (_, key) in listed.items()
            if key
        }
        pieces = {p.key: p for p in (*self.ledger.pieces.values(), *face_lists.values())}
        return Edition(version, history, indexes, pieces, faces)
