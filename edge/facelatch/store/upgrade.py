"""What the journal must know of a database 1, whose changes it never saw.

A backup of format 1 may be older than a revocation that was made before the upgrade. So the journal
takes a summary of everyone's access at the upgrade, and no such backup can give them more.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from facelatch.store.groups import Record
from facelatch.store.records import Records
from facelatch.store.revocations import digest_field

if TYPE_CHECKING:
    from facelatch.store import Store

AT_UPGRADE = "at_upgrade"

_ACCESS = ("entry", "granted", "schedule", "groups", "valid_from", "valid_until", "suspended")


def finish_upgrade(store: Store) -> None:
    """Does nothing unless the migration has asked for it."""
    own = Records(store.database, "store")
    if not own.get("upgraded"):
        return
    with store.transaction():
        if not own.delete("upgraded"):
            return
        for table in (store.schedules, store.groups):
            for uid, record in table.records().items():
                table.put(uid, record)
        for uid, record in store.roster.people().items():
            summary = {
                "access": {key: record[key] for key in _ACCESS},
                "held": _credential_digests(record),
                "face": record["consent"] is not None,
            }
            store.journal.write(uid, AT_UPGRADE, summary)


def as_at_upgrade(saved: Record, summary: Record) -> Record:
    """A record from a backup of format 1, with the changes made before the upgrade."""
    held = summary["held"]
    return {
        **saved,
        **summary["access"],
        "cards": [card for card in saved["cards"] if digest_field("card", card) in held],
        "pin": saved["pin"] if set(_credential_digests(saved | {"cards": []})) <= {*held} else None,
        "consent": saved["consent"] if summary["face"] else None,
    }


def _credential_digests(record: Record) -> list[str]:
    digests = [digest_field("card", card) for card in record["cards"]]
    return [*digests, digest_field("pin", record["pin"][2])] if record["pin"] else digests
