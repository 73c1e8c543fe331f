"""What admins have taken away, as the journal remembers it, so that no import gives it back.

Names, member ids, cards and PINs are kept as short digests. Someone who guesses one can test the
guess, but none can be read back.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping
from typing import Any, cast

from facelatch.store.groups import Groups
from facelatch.store.journal import Journal
from facelatch.store.names import folded
from facelatch.store.person import Access, Person, parse_ways


def digest_field(kind: str, value: str | bytes) -> str:
    """The journal's field for a name, member id, card or PIN hash."""
    data = value.encode() if isinstance(value, str) else value
    return f"{kind}:{hashlib.blake2b(data, digest_size=8, person=kind.encode()).hexdigest()}"


def name_fields(name: str, member_id: str | None) -> list[str]:
    fields = [digest_field("name", folded(name))]
    return [*fields, digest_field("member", folded(member_id))] if member_id else fields


def is_narrower(field: str, old: Any, new: Any) -> bool:
    """Whether changing a field of someone's access from `old` to `new` can shut them out."""
    if old == new:
        return False
    match field:
        case "suspended" | "barred":
            return bool(new)
        case "pin_alone" | "skip_challenge" | "keyholder":
            return not new
        case "valid_from":
            return bool((new or 0) > (old or 0))
        case "valid_until" | "uses_left":
            return bool((math.inf if new is None else new) < (math.inf if old is None else old))
        case "entry":
            return new is not None and (old is None or not {*old.split(",")} <= {*new.split(",")})
        case "granted":
            return bool(new != "any_time")
    return field == "schedule"


class Revocations:
    def __init__(self, journal: Journal, groups: Groups) -> None:
        self._journal = journal
        self._groups = groups

    def erased(self, name: str, member_id: str | None = None, other_than: str = "") -> bool:
        """Whether this person was erased, and no admin has added them since.

        So too if they were lost with the database while a revocation stood against them. A member
        id tells them from a namesake, where the erased person had one too. `other_than` is a uid
        whose own revocations do not count.
        """
        absent = (
            "field = ? AND subject != ? AND revoked AND NOT EXISTS "
            "(SELECT 1 FROM identities JOIN people USING (id) WHERE uid = subject)"
        )
        name_field, *member_field = name_fields(name, member_id)
        if member_field and self._journal.select(absent, *member_field, other_than):
            return True
        # The value says whether that person had a member id.
        namesakes = self._journal.select(absent, name_field, other_than)
        return any(not (member_id and change.value) for change in namesakes)

    def link_name(self, uid: str, names: Iterable[str], member_id: str | None) -> None:
        """Keep digests of someone's names and member id for as long as a revocation stands."""
        changes = self._journal.about(uid)
        linked = {f for f, c in changes.items() if c.revoked and f.startswith(("name:", "member:"))}
        stands = any(change.revoked and field not in linked for field, change in changes.items())
        wanted = {field for name in names for field in name_fields(name, member_id)}
        for field in wanted - linked if stands else linked:
            self._journal.write(uid, field, member_id is not None, stands)

    def card(self, card: str) -> bool:
        """Whether an admin took it away, or erased its holder, and has not given it out since."""
        return self.stands(digest_field("card", card))

    def pin(self, hashes: Mapping[str, bytes]) -> bool:
        """The same for a PIN, given as `Credentials.hash_pin` gives it."""
        return any(self.stands(digest_field("pin", digest)) for digest in hashes.values())

    def face(self, person: Person) -> bool:
        """Whether their face was erased, and has not been enrolled since."""
        change = self._journal.find(person.uid, "face")
        return bool(change and change.revoked)

    def withhold(self, person: Person, access: Access) -> tuple[Access, list[str]]:
        """`access` without whatever would undo an admin's limit, and the names of those fields."""
        revoked = {f for f, change in self._journal.about(person.uid).items() if change.revoked}
        safe: dict[str, Any] = dict(access)
        held = [f for f, value in safe.items() if _undoes(person, revoked, f, value)]
        for field in held:
            del safe[field]
        wanted = safe.get("groups", ())
        groups = [name for name in wanted if f"group:{self._groups.find(name)}" not in revoked]
        if len(groups) < len(wanted):
            safe["groups"] = groups
            held.append("groups")
        return cast(Access, safe), held

    def stands(self, field: str) -> bool:
        return bool(self._journal.select("field = ? AND revoked", field))

    def lift(self, fields: Iterable[str]) -> None:
        """Record that an admin has knowingly given these out again."""
        for field in fields:
            for change in self._journal.select("field = ? AND revoked", field):
                self._journal.write(change.subject, field, change.value)


def _undoes(person: Person, revoked: set[str], field: str, value: Any) -> bool:
    if field in ("schedule", "any_time", "group_hours"):
        now = {"schedule": person.schedule, "any_time": person.any_time}.get(field)
        same = folded(value) == folded(str(now)) if value and field == "schedule" else value == now
        return bool(revoked & {"schedule", "granted"}) and not same
    if field not in revoked:
        return False
    if field == "entry":
        ways = person.entry and ",".join(person.entry)
        return is_narrower(field, value and ",".join(parse_ways(value)), ways)
    return is_narrower(field, value, getattr(person, field))
