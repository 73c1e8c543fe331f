"""PINs and cards.

A PIN alone must name its holder, so PINs are unique, and a look-up costs one hash however many
people there are. Each PIN is stored under a secret salt; see `pin_hashes`.
"""

import re
import secrets
import unicodedata
from itertools import pairwise

from facelatch.errors import FacelatchError, Refusal
from facelatch.reasons import Reason
from facelatch.store.cards import parse_card
from facelatch.store.database import Database, NotFound
from facelatch.store.journal import HOME, Journal
from facelatch.store.keys import KeyLost, Keys
from facelatch.store.pin_hashes import COMPARABLE, PinHashes, hash_under
from facelatch.store.revocations import Revocations, digest_field
from facelatch.store.rows import PeopleRows

SHORTEST_PIN, LONGEST_PIN, GENERATED_PIN = 6, 12, 8
#: PINs grow with their number, so that one guess in this many hits anyone's.
GUESSES_PER_HIT = 10_000
PINS_LOST = "The salt of some PINs is missing or damaged; restore a backup, or set new PINs"

__all__ = ["Credentials", "PinHashes", "generate_pin", "parse_card", "parse_pin"]


def parse_pin(text: str) -> str:
    """The digits of a PIN that is fit to use. Raises `FacelatchError`, which never repeats it."""
    pin = unicodedata.normalize("NFKC", text).replace(" ", "").strip()
    if not re.fullmatch(f"[0-9]{{{SHORTEST_PIN},{LONGEST_PIN}}}", pin):
        raise FacelatchError(f"A PIN has {SHORTEST_PIN} to {LONGEST_PIN} digits and nothing else")
    if _is_obvious(pin):
        raise FacelatchError("That PIN is among the first that anyone would try; avoid patterns")
    return pin


def generate_pin() -> str:
    while True:
        # No leading zero, which spreadsheets drop.
        pin = str(10 ** (GENERATED_PIN - 1) + secrets.randbelow(9 * 10 ** (GENERATED_PIN - 1)))
        if not _is_obvious(pin):
            return pin


def _is_obvious(pin: str) -> bool:
    steps = {(int(after) - int(before)) % 10 for before, after in pairwise(pin)}
    return steps in ({1}, {9}) or bool(re.fullmatch(r"(.{1,3})\1+|(.)\2+(.)\3+|112233", pin))


class Credentials:
    """With `revoke` off, as for a membership list's changes, an import may undo a removal."""

    def __init__(
        self,
        database: Database,
        keys: Keys,
        journal: Journal,
        rows: PeopleRows,
        revocations: Revocations,
    ) -> None:
        self._database = database
        self._keys = keys
        self._journal = journal
        self._rows = rows
        self._revocations = revocations

    def card_holder(self, card: str) -> int | None:
        """The id of whoever has this card, given as `card_name` gives it."""
        query = "SELECT person FROM cards WHERE card = ?"
        holder: int | None = self._database.value(query, (card,))
        return holder

    def cards(self, person: int) -> list[str]:
        query = "SELECT card FROM cards WHERE person = ?"
        return [row[0] for row in self._database.rows(query, (person,))]

    def add_card(self, person: int, text: str) -> str:
        card = parse_card(text)
        with self._database.writing():
            query = "SELECT name FROM cards JOIN people ON id = person WHERE card = ? AND id != ?"
            if holder := self._database.value(query, (card, person)):
                raise Refusal(Reason.CARD_TAKEN, f"Card {card} belongs to {holder}")
            if self._database.change("INSERT OR IGNORE INTO cards VALUES (?, ?)", (card, person)):
                self._given(person, digest_field("card", card))
        return card

    def remove_card(self, person: int, text: str, revoke: bool = True) -> None:
        card = parse_card(text)
        statement = "DELETE FROM cards WHERE card = ? AND person = ?"
        with self._database.repeatable():
            if not self._database.change(statement, (card, person)):
                raise NotFound(f"That person does not have card {card}")
            self._taken(person, digest_field("card", card), {}, revoke)

    def pin_holder(self, pin: str) -> int | None:
        """The id of whoever has this PIN. Slow on purpose, but other threads run meanwhile."""
        hashes = hash_under(pin, self.salts())
        with self._database.reading():
            holders = self.holders(hashes)
            if not holders and self.lost_salts():
                raise KeyLost(PINS_LOST)
            # Two can share a PIN only if a restore could not compare theirs. It then names neither,
            # even after one of them has lost it.
            return holders[0] if len(holders) == 1 and not self._revocations.pin(hashes) else None

    def pin_count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM pins"))

    def check_length(self, pin: str, others: int = 0) -> None:
        """Raises `FacelatchError` if it is too short for those in use and `others` to come."""
        count = self.pin_count() + others
        if 10 ** len(pin) < (count + 1) * GUESSES_PER_HIT and len(pin) < GENERATED_PIN:
            raise FacelatchError(
                f"With {count} PINs in use, a new one needs over {len(pin)} digits"
            )

    def hash_pin(self, pin: str) -> PinHashes:
        """The slow half of `set_pin`, apart so that no transaction waits for it."""
        pin = parse_pin(pin)
        self.check_length(pin)
        if not (salts := self.salts()):
            with self._database.writing():
                if not self.salts():
                    self._journal.write(HOME, "pin_salt", self._keys.create(prefix=COMPARABLE))
                salts = self.salts()
        return hash_under(pin, salts)

    def set_pin(self, person: int, hashes: PinHashes, revoke: bool = True) -> None:
        with self._database.writing():
            holders = set(self.holders(hashes))
            if holders - {person}:
                raise Refusal(Reason.PIN_TAKEN)
            if not holders:
                self.clear_pin(person, revoke)
                row = (person, *next(iter(hashes.items())))
                self._database.change("INSERT INTO pins VALUES (?, ?, ?)", row)
            self._given(person, *(digest_field("pin", digest) for digest in hashes.values()))

    def clear_pin(self, person: int, revoke: bool = True) -> None:
        with self._database.repeatable():
            if pin := self.stored_pin(person):
                self._database.change("DELETE FROM pins WHERE person = ?", (person,))
                self._taken(person, digest_field("pin", pin[1]), {"salt": pin[0]}, revoke)

    def revoke_with_holder(self, person: int) -> None:
        """Keep an import from giving out the cards and PIN of someone who is being erased."""
        for card in self.cards(person):
            self._taken(person, digest_field("card", card), {"held": True}, True)
        if pin := self.stored_pin(person):
            self._taken(person, digest_field("pin", pin[1]), {"salt": pin[0], "held": True}, True)

    def stored_pin(self, person: int) -> tuple[str, bytes] | None:
        """The name of its salt, and its hash."""
        rows = self._database.rows("SELECT salt, hash FROM pins WHERE person = ?", (person,))
        return rows[0] if rows else None

    def holders(self, hashes: PinHashes) -> list[int]:
        query = "SELECT person FROM pins WHERE salt = ? AND hash = ?"
        return [row[0] for pair in hashes.items() for row in self._database.rows(query, pair)]

    def salt_names(self) -> list[str]:
        """Those of PINs in use, the commonest first; the home's own; and those of revoked PINs."""
        in_use = "SELECT salt FROM pins GROUP BY salt ORDER BY count(*) DESC"
        revoked = (
            "SELECT DISTINCT json_extract(value, '$.salt') FROM journal "
            "WHERE field GLOB 'pin:*' AND revoked"
        )
        with self._database.reading():
            names = [row[0] for row in self._database.rows(in_use)]
            names.append(self._journal.value(HOME, "pin_salt"))
            names += [row[0] for row in self._database.rows(revoked)]
        return [name for name in dict.fromkeys(names) if name]

    def salts(self) -> dict[str, bytes]:
        """Those of `salt_names` that can be read."""
        return {name: salt for name in self.salt_names() if (salt := self._keys.find(name))}

    def lost_salts(self) -> list[str]:
        """The names of those that PINs in use need, and that cannot be read."""
        rows = self._database.rows("SELECT DISTINCT salt FROM pins")
        return [name for (name,) in rows if not self._keys.find(name)]

    def _given(self, person: int, *fields: str) -> None:
        self._revocations.lift(fields)
        uid = self._rows.uid(person)
        for field in fields:
            if change := self._journal.find(uid, field):
                self._journal.write(uid, field, change.value | {"held": True})
        self._rows.touch(person)

    def _taken(self, person: int, field: str, value: dict[str, object], revoke: bool) -> None:
        self._journal.write(self._rows.uid(person), field, {"held": False} | value, revoke)
        self._rows.touch(person)
