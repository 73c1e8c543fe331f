"""What a home remembers about its site. It is in the database, and so in an office's backup."""

import time
from typing import Any, Literal, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from facelatch.errors import FacelatchError
from facelatch.site.code import Servers
from facelatch.site.crypto import Channel, OfficeKeys, to_bytes, to_text
from facelatch.store import Store
from facelatch.store.records import Records

#: Stands for the office's own door wherever a door's id is expected.
OFFICE_ID = "office"
#: Stands for the server's store among those who must confirm an erasure.
SERVER_ID = "server"
_CONFIRMED_ERASURES_KEPT = 20

Role = Literal["office", "door"]


class DoorRecord(NamedTuple):
    name: str
    state: Literal["invited", "joined", "removed"]
    #: When an invitation ends.
    expires: float = 0.0

    @property
    def has_recent_code(self) -> bool:
        """Also once the code is used, so that the join's last answer still gets through."""
        return time.time() < self.expires

    @property
    def may_join(self) -> bool:
        return self.state == "invited" and self.has_recent_code


class ErasureRecord(NamedTuple):
    time: float
    #: The ids of those who were removed, or whose face was.
    people: list[int]
    #: The ids of the doors, and the server, that have and have not confirmed it.
    confirmed: list[str]
    waiting: list[str]


class AwaitedFace(NamedTuple):
    """A face that is newer than a restored office's backup, and so far held only by doors."""

    digest: str
    consent: list[Any]
    #: The journal's stamp for the erasure of the face before it.
    erased: int


class Membership(NamedTuple):
    """What a door is given when it joins. Keys and certificates are in base64."""

    door_id: str
    key: str
    #: For a restored office that does not know this door.
    returning_user: str
    returning_password: str
    office_public_key: str
    addresses: list[str]
    certificates: str
    run_by_office: bool

    @property
    def servers(self) -> Servers:
        return Servers(self.addresses, to_bytes(self.certificates), self.run_by_office)

    def channel(self) -> Channel:
        office = Ed25519PublicKey.from_public_bytes(to_bytes(self.office_public_key))
        return Channel(self.door_id, to_bytes(self.key), verifier=office)


class SiteState:
    """Change it inside a transaction of the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.records = Records(store.database, "site")
        self._era_file = store.home.site / "era"
        #: At a door that follows: the digest of each face that it holds, by uid.
        self.held_faces = Records(store.database, "site faces")

    def role(self) -> Role | None:
        if self.records.get("membership"):
            return "door"
        return "office" if self.records.get("secret") else None

    def keys(self) -> OfficeKeys:
        """Raises `FacelatchError` anywhere but at an office."""
        if (role := self.role()) == "office":
            return OfficeKeys(self._store.keys.read(self.records.get("secret")))
        if role:
            raise FacelatchError("This door follows an office; do that at the office")
        raise FacelatchError('This home is not an office; "facelatch site create" makes it one')

    def change_mark(self) -> object:
        """Differs after each change to people, groups, hours, doors or the bundle. It is cheap."""
        query = "SELECT (SELECT max(stamp) FROM journal), faces FROM revision"
        return self._store.database.rows(query)

    def uids_with_faces(self) -> set[str]:
        query = "SELECT uid FROM faces JOIN identities ON id = person"
        return {uid for (uid,) in self._store.database.rows(query)}

    def may_be_behind(self) -> bool:
        """Whether this office may lack changes that its doors have, as after a restore.

        The file is not in a backup, and names an era that an older database does not know. It
        names the log too, since a lost database may have been replaced from a backup of that era.
        """
        noted = self._era_file.read_text() if self._era_file.exists() else ""
        era, _, origin = noted.partition(" ")
        return origin != self._store.log.chain.origin() or era not in self.records.get(
            "history", {}
        )

    def note_caught_up(self, era: str) -> None:
        self._store.home.write(self._era_file, f"{era} {self._store.log.chain.origin()}".encode())

    def doors(self) -> dict[str, DoorRecord]:
        """By id. The office's own door is not among them."""
        return {key: DoorRecord(*door) for key, door in self.records.get("doors", {}).items()}

    def joined(self) -> dict[str, str]:
        """The name of each door that follows this office, by id."""
        return {key: door.name for key, door in self.doors().items() if door.state == "joined"}

    def set_door(self, door_id: str, door: DoorRecord | None) -> None:
        self._store.journal.stamp()  # The link notices changes by the journal's stamp.
        doors = {**self.doors(), door_id: door}
        self.records.set("doors", {key: door for key, door in doors.items() if door})

    def erasures(self) -> list[ErasureRecord]:
        """Oldest first."""
        return [ErasureRecord(*erasure) for erasure in self.records.get("erasures", [])]

    def add_erasure(self, people: list[int]) -> None:
        erasure = ErasureRecord(time.time(), people, [], [SERVER_ID, *self.joined()])
        self.records.set("erasures", [*self.erasures(), erasure])

    def confirm_erasures(self, holders: set[str]) -> None:
        """These doors, or the server, hold nothing of what has been erased so far."""
        erasures = self.erasures()
        for erasure in erasures:
            erasure.confirmed.extend(holder for holder in erasure.waiting if holder in holders)
            erasure.waiting[:] = [holder for holder in erasure.waiting if holder not in holders]
        recent = erasures[-_CONFIRMED_ERASURES_KEPT:]
        self.records.set("erasures", [e for e in erasures if e.waiting or e in recent])

    def awaited_faces(self) -> dict[str, AwaitedFace]:
        """By uid. Removing the person, or erasing or enrolling their face, ends the wait."""
        store, awaited = self._store, {}
        for uid, saved in self.records.get("awaited faces", {}).items():
            face, person = AwaitedFace(*saved), store.rows.present(uid)
            untouched = store.journal.value(uid, "face") == face.erased
            if person and untouched and store.faces.enrolled(person) is None:
                awaited[uid] = face
        return awaited

    def set_awaited_faces(self, faces: dict[str, AwaitedFace]) -> None:
        self.records.set("awaited faces", faces)

    def membership(self) -> Membership | None:
        """None unless this home follows an office."""
        if not (saved := self.records.get("membership")):
            return None
        key = self._store.keys.read(self.records.get("secret"))
        return Membership(**saved | {"key": to_text(key)})

    def set_membership(self, membership: Membership) -> None:
        """The door's key is kept apart from the database, as other secrets are."""
        self.records.set("secret", self._store.keys.create(to_bytes(membership.key)))
        self.records.set("membership", membership._replace(key="")._asdict())

    def forget_membership(self) -> None:
        self._store.keys.destroy(self.records.get("secret"))
        for records in (self.records, self.held_faces):
            for name in records.all():
                records.delete(name)
