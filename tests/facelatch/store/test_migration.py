"""Everyone in a database 1 keeps exactly the access that they had."""

import json
import sqlite3
from contextlib import closing
from itertools import product

import pytest

from facelatch.api import Facelatch
from facelatch.home import Home
from facelatch.store.schema import MIGRATIONS
from facelatch.store.versioning import migrate
from tests.facelatch.store import mishaps

WINDOWS = {1: (0, 480, 1080), 2: (1, 1320, 1800)}
#: Each group's schedule.
GROUPS = {1: 1, 2: 2, 3: None}
#: Each person's own schedule and groups.
PEOPLE = dict(enumerate(product((None, 1), ((), (3,), (2,), (2, 3), (1, 2))), 1))


@pytest.fixture
def migrated(tmp_path):
    home = Home(tmp_path)
    with closing(sqlite3.connect(home.database, isolation_level=None)) as old:
        migrate(old, MIGRATIONS[:1], home.database)
        for key, window in WINDOWS.items():
            old.execute(
                "INSERT INTO schedules VALUES (?1, ?1, ?1, ?2)", (key, json.dumps([window]))
            )
        old.executemany("INSERT INTO groups VALUES (?1, ?1, ?1, ?2)", GROUPS.items())
        for key, (schedule, groups) in PEOPLE.items():
            old.execute("INSERT INTO identities VALUES (?1, ?1)", (key,))
            row = "?1, ?1, ?1, '', 1, NULL, ?2, NULL, NULL, ?1 = 1"
            old.execute(f"INSERT INTO people VALUES ({row})", (key, schedule))
            old.executemany("INSERT INTO members VALUES (?, ?)", product([key], groups))
        old.execute("INSERT INTO records VALUES ('state', 'lockdown', 'true')")
    with Facelatch(home) as api:
        yield api


def test_everyone_keeps_their_hours(migrated):
    for key, (own, groups) in PEOPLE.items():
        schedules = [own] if own else [GROUPS[group] for group in groups if GROUPS[group]]
        person = migrated.person(key)
        assert person.hours == (tuple(WINDOWS[schedule] for schedule in schedules) or None)
        assert (person.any_time, person.doors) == (not schedules, None)
        assert person.groups == tuple(map(str, groups))
        assert not any((person.skip_challenge, person.pin_alone, person.guest))


def test_its_suspensions_and_lockdown_are_in_the_journal_from_then_on(migrated):
    with mishaps.move_aside(migrated) as api:
        assert api.store.lockdown.get()
        assert api.store.journal.value("1", "suspended")


def test_only_the_faces_are_still_counted_by_triggers(migrated):
    tables = migrated.store.database.rows(
        "SELECT tbl_name FROM sqlite_master WHERE type = 'trigger'"
    )
    assert tables == [("looks",)] * 3
