"""Which of a backup's cards and PINs can be restored: none that is revoked, or someone else's."""

from facelatch.store import Store
from facelatch.store.groups import Record
from facelatch.store.manifest import Manifest
from facelatch.store.pin_hashes import is_comparable, translate
from facelatch.store.revocations import digest_field

_MOST_NAMED = 20


class CredentialMerge:
    """Use it inside a transaction. It first saves the backup's salts, mending any damaged here."""

    def __init__(self, store: Store, manifest: Manifest, notes: list[str]) -> None:
        self._store = store
        self._notes = notes
        query = "SELECT name, salt FROM pins JOIN people ON id = person ORDER BY folded"
        self._pins_before: list[tuple[str, str]] = store.database.rows(query)
        self._pins_added: list[tuple[str, str]] = []
        for name, salt in manifest["salts"].items():
            store.keys.adopt(name, bytes.fromhex(salt))
        #: Names for the salts of format 1, which has none, by their hexadecimal.
        self._salt_names = {salt.hex(): name for name, salt in store.credentials.salts().items()}
        self._name_salts([record["pin"] for record in manifest["people"].values() if record["pin"]])
        names = (*store.credentials.salt_names(), *manifest["salts"], *self._salt_names.values())
        self._salts = {name: key for name in names if (key := store.keys.find(name))}

    def usable(self, uid: str, record: Record) -> Record:
        """The record with only those of its cards and PIN that its owner may have back."""
        cards = [card for card in record["cards"] if self._is_usable(uid, record["name"], card)]
        pin = record["pin"] and self._usable_pin(uid, record["name"], record["pin"])
        return record | {"cards": cards, "pin": pin}

    def note_unchecked_pins(self) -> None:
        """Name the fewer people whose new PINs would rule out that two share one."""
        sides = (self._pins_before, self._pins_added)
        fewer, more = sorted(sides, key=len)
        salts = {salt for _, salt in more}
        names = [
            name
            for name, salt in fewer
            if any(other != salt and not all(map(is_comparable, (salt, other))) for other in salts)
        ]
        if names:
            listed = ", ".join(names[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)
            self._notes.append(
                "PINs from an earlier release cannot be compared with another home's, and one that "
                f"two people share opens for neither; to be sure, set a new PIN for {listed}"
            )

    def _name_salts(self, pins: list[list[str]]) -> None:
        store, unnamed = self._store, [pin for pin in pins if pin[0] is None]
        if store.credentials.lost_salts():
            for _, salt, digest in unnamed:
                query = "SELECT salt FROM pins WHERE hash = ?"
                if name := store.database.value(query, (bytes.fromhex(digest),)):
                    store.keys.adopt(name, bytes.fromhex(salt))
                    self._salt_names[salt] = name
        for salt in {salt for _, salt, _ in unnamed} - self._salt_names.keys():
            self._salt_names[salt] = store.keys.create(bytes.fromhex(salt))

    def _is_usable(self, uid: str, name: str, card: str) -> bool:
        if holder := self._store.credentials.card_holder(card):
            other = self._store.rows.read(holder)["name"]
            self._notes.append(f"Card {card} belongs to {other} now, so {name} did not get it back")
            return False
        if self._is_revoked(uid, digest_field("card", card)):
            self._notes.append(f"Card {card} was taken away, so {name} did not get it back")
            return False
        return True

    def _usable_pin(self, uid: str, name: str, pin: list[str]) -> list[str] | None:
        salt_name = pin[0] or self._salt_names[pin[1]]
        if salt_name not in self._salts:
            self._notes.append(f"{name} needs a new PIN, since the backup lacks its salt")
            return None
        hashes = translate(salt_name, bytes.fromhex(pin[2]), self._salts)
        if holders := self._store.credentials.holders(hashes):
            other = self._store.rows.read(holders[0])["name"]
            self._notes.append(f"{name} needs a new PIN, since {other} has the same one here")
            return None
        if any(self._is_revoked(uid, digest_field("pin", digest)) for digest in hashes.values()):
            self._notes.append(f"{name} needs a new PIN, since the old one was taken away")
            return None
        self._pins_added.append((name, salt_name))
        return [salt_name, *pin[1:]]

    def _is_revoked(self, uid: str, field: str) -> bool:
        """What was erased with its holder comes back if they do."""
        return any(
            not change.value["held"] if change.subject == uid else change.revoked
            for change in self._store.journal.select("field = ?", field)
        )
