"""Applies a backup's revocations to what an earlier backup of the same home gave to this one.

Whoever an admin has changed here since is left alone.
"""

from facelatch.store import Store
from facelatch.store.grants import Grant
from facelatch.store.groups import Record
from facelatch.store.journal_file import Change
from facelatch.store.manifest import Manifest
from facelatch.store.records import Records
from facelatch.store.revocations import is_narrower
from facelatch.store.rows import RIGHTS


def apply_later_backup(store: Store, manifest: Manifest) -> list[str]:
    """Call it inside the transaction of each restore. Returns a note on each person changed."""
    restores, origin = Records(store.database, "restores"), str(manifest["origin"])
    made, stamps = restores.get(origin, (0, []))
    restores.set(origin, (max(made, manifest["made"]), [*stamps, store.journal.stamp()]))
    if not stamps or manifest["made"] <= made:
        return []
    tables = ((store.schedules, manifest["schedules"]), (store.groups, manifest["groups"]))
    for table, records in tables:
        here = table.records()
        for uid, version in store.database.rows(f"SELECT uid, version FROM {table.kind}s"):
            if version in stamps and records.get(uid, {}).get("name") == here[uid]["name"]:
                table.put(uid, records[uid])
    untouched = {uid for uid, version in store.people.versions().items() if version in stamps}
    # After the loss of a database, the journal may know more of someone than any backup does.
    saved = {change.key: change.stamp for change in (Change(*row) for row in manifest["journal"])}
    for change in store.journal.select():
        if change.stamp not in stamps and change.stamp > saved.get(change.key, 0):
            untouched.discard(change.subject)
    notes = []
    for uid, record in store.roster.people(untouched & manifest["ids"].keys()).items():
        person = store.people.identity(uid)
        if uid not in manifest["people"]:
            store.people.remove(person)
            notes.append(f"{record['name']} is removed, as in this later backup")
        elif _take_away(store, person, record, manifest["people"][uid]):
            store.people.link_name(person)
            notes.append(f"{record['name']} has lost what was revoked before this later backup")
    return notes


def _take_away(store: Store, person: int, here: Record, later: Record) -> bool:
    """Returns whether there was anything to take."""
    cards = {*here["cards"]} - {*later["cards"]}
    for card in cards:
        store.credentials.remove_card(person, card)
    if lost_pin := here["pin"] and here["pin"][2] != (later["pin"] or [None] * 3)[2]:
        store.credentials.clear_pin(person)
    if lost_face := here["consent"] and not later["consent"]:
        store.faces.erase(person)
    fields = set(RIGHTS) - {"granted", "schedule"}
    limits = {key: later[key] for key in fields if is_narrower(key, here[key], later[key])}
    if later["lapsed"] and not here["lapsed"]:
        limits["lapsed"] = True
    grants, groups = store.people.grants(), frozenset(here["groups"])
    now = Grant(here["granted"], here["schedule"], groups)
    wanted = Grant(later["granted"], later["schedule"], frozenset(later["groups"]))
    if not grants.is_within(now, wanted):
        limits |= {"granted": wanted.granted, "schedule": wanted.schedule}
        store.rows.change_groups(person, wanted.groups, revoke=True)
    store.rows.change(person, limits, revoke=True)
    return bool(cards or lost_pin or lost_face or limits)
