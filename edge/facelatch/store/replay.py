"""Applies the changes that the journal's file has and the database lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from facelatch.reasons import Reason
from facelatch.store.journal import LOCKDOWN, UNSAVED_LOG
from facelatch.store.journal_file import Change
from facelatch.store.log import Entry
from facelatch.store.records import Records
from facelatch.store.revocations import digest_field
from facelatch.store.rows import JOURNALED

if TYPE_CHECKING:
    from facelatch.store import Store

#: The record that says what the database has lost, until an admin has seen to it.
LOSS = "loss"


def replay(store: Store, changes: Sequence[Change]) -> None:
    """Call it inside a transaction, before the journal's table has the changes."""
    is_blank = not store.database.value("SELECT count(*) FROM identities")
    # A lockdown is all that the file of a home without people may hold.
    if any(change.committed and change.key != LOCKDOWN for change in changes):
        _raise_alarm(store, is_blank)
    for change in changes:
        kind, _, uid = change.subject.partition(":")
        if kind in ("group", "schedule"):
            table = store.groups if kind == "group" else store.schedules
            if change.field == "record":
                table.apply(uid, change.value, change.stamp)
        elif kind == UNSAVED_LOG:
            _log(store, *change.value)
        elif person := store.rows.present(change.subject):
            _apply(store, person, change)


def _raise_alarm(store: Store, is_blank: bool) -> None:
    if is_blank:
        loss, event = "The database was lost or emptied", "database_lost"
    else:
        loss, event = "The database has lost its latest changes", "log_was_altered"
    Records(store.database, "store").set(LOSS, f"{loss}, though revocations still hold")
    store.log.record(event, "facelatch", detail=loss)


def _log(
    store: Store, time: float, event: str, actor: str, uid: str | None, detail: str | None
) -> None:
    person = store.database.value("SELECT id FROM identities WHERE uid = ?", (uid,))
    if person or not uid:
        store.log.append([Entry(0, time, event, Reason.ADMIN_ACTION, person, actor, detail)])


def _apply(store: Store, person: int, change: Change) -> None:
    kind, _, detail = change.field.partition(":")
    columns = {kind: change.value} if kind in JOURNALED else {}
    store.rows.apply(person, columns, change.stamp)
    match kind:
        case "removed" if change.value:
            store.people.drop(person)
        case "group":
            store.rows.apply_group(person, detail, change.value)
        case "face" if (store.faces.enrolled(person) or 0) < change.value:
            store.faces.drop(person)
        case "learnt":
            store.faces.drop_learnt(person)
        case "card" if not change.value["held"]:
            for card in store.credentials.cards(person):
                if digest_field("card", card) == change.field:
                    store.database.change("DELETE FROM cards WHERE card = ?", (card,))
        case "pin" if not change.value["held"]:
            pin = store.credentials.stored_pin(person)
            if pin and digest_field("pin", pin[1]) == change.field:
                store.database.change("DELETE FROM pins WHERE person = ?", (person,))
