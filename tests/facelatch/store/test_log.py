import random
import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from facelatch.api import Entry, LogFilter
from facelatch.home import Home
from facelatch.reasons import Reason
from facelatch.store import Store, log
from facelatch.store.log import DoorEntry

DAY = 86_400
NOW = time.time()


@pytest.fixture
def filled(store):
    """Ten entries a day apart, the last a day ago; Émile is let in on every other."""
    person = store.people.add("Émile")
    store.log.append(
        Entry(0, NOW - days * DAY, "unlocked", Reason.MATCH, person)
        if days % 2
        else Entry(0, NOW - days * DAY, "denied", Reason.TOO_DARK, detail=f"{days}% light")
        for days in range(10, 0, -1)
    )
    return store


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE log SET event = 'denied' WHERE id = 4",
        "UPDATE log SET person = NULL WHERE id = 10",
        "UPDATE log SET time = time + 0.001 WHERE id = 1",
        "UPDATE log SET detail = x'00' WHERE id = 9",
        "DELETE FROM log WHERE id = 5",
        "DELETE FROM log WHERE id < 3",
        "DELETE FROM log WHERE id > 8",
        "DELETE FROM log",
        "INSERT INTO log (id, time, event, reason, digest) SELECT 11, time, event, reason, digest "
        "FROM log WHERE id = 10",
        "DELETE FROM log WHERE id > 8; DELETE FROM records WHERE key = 'log_end'",
        "DELETE FROM log; DELETE FROM records",
        "UPDATE people SET name = 'Someone else'",
    ],
)
def test_tampering_shows_and_later_entries_do_not_hide_it(filled, tampering):
    assert filled.log.verify()[:2] == (10, None)
    for statement in tampering.split(";"):
        filled.database.change(statement)
    assert filled.log.verify().fault
    filled.log.record("renamed", "tester")
    assert filled.log.verify().fault


def test_backdating_entries_to_have_them_expire_shows(filled):
    filled.database.change("UPDATE log SET time = 0")
    assert filled.log.prune(90) == 10
    assert "Entry 1 was altered" in filled.log.verify().fault


def test_a_mark_shows_a_rollback(filled):
    earlier = filled.log.verify().mark
    with filled.rehearsal():
        filled.log.record("removed", "tester")
        lost = filled.log.verify().mark
    filled.log.record("renamed", "tester")
    assert filled.log.verify(earlier).fault is None
    assert "gone" in filled.log.verify(lost).fault


def test_logging_goes_on_without_the_key_and_says_so(filled):
    for key in filled.home.keys.iterdir():
        key.unlink()
    filled.log.record("renamed", "tester")
    assert filled.log.verify().entries == 11
    assert filled.log.verify().fault


def test_retention_by_age_and_number_keeps_the_chain_whole(filled, monkeypatch):
    assert filled.log.prune(7, NOW + 1) == 4
    monkeypatch.setattr(log, "MOST_ENTRIES", 2)
    assert filled.log.prune(None) == 4
    assert filled.log.verify()[:2] == (2, None)
    assert filled.log.prune(1, NOW + DAY) == 2
    filled.log.record("renamed", "tester")
    assert filled.log.verify()[:2] == (1, None)


def test_one_entry_from_a_wrong_clock_does_not_take_recent_ones_with_it(filled):
    filled.log.append([Entry(0, 0.0, "started", Reason.STARTED)])
    assert filled.log.prune(90) == 0


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        (LogFilter(text="éMILE"), [10, 8, 6, 4, 2]),
        (LogFilter(text="add light"), [9, 7, 5, 3, 1]),
        (LogFilter(text="4%"), [7]),
        (LogFilter(text="%4"), []),
        (LogFilter(text="' OR 1 --\udcff"), []),
        (LogFilter(events=["denied"], since=NOW - 4 * DAY), [9, 7]),
        (LogFilter(person_id=1, until=NOW - 7 * DAY), [2]),
        (LogFilter(reasons=[Reason.MATCH], text="denied"), []),
    ],
)
def test_filters(filled, wanted, ids):
    assert [entry.id for entry in filled.log.search(wanted)] == ids
    assert [entry.id for entry in filled.log.entries(wanted)] == ids[::-1]


def test_pages_follow_on(filled):
    assert [entry.id for entry in filled.log.search(limit=3, before=8)] == [7, 6, 5]


def test_counts_follow_local_days_when_the_clocks_change(store):
    zone = ZoneInfo("Europe/Paris")
    events = [(27, 23, "denied"), (28, 0, "unlocked"), (28, 23, "would_unlock"), (29, 0, "denied")]
    entries = [
        Entry(0, datetime(2027, 3, day, hour, 30, tzinfo=zone).timestamp(), event, Reason.CARD)
        for day, hour, event in events
    ]
    store.log.append(entries)
    assert store.log.daily_counts(2, zone, now=entries[-1].time) == [
        (date(2027, 3, 28), 1, 0),
        (date(2027, 3, 29), 0, 1),
    ]


@pytest.mark.parametrize("ahead", [30, 150, 4000])
def test_a_spell_with_the_clock_ahead_does_not_stop_expiry(store, ahead):
    days_ago = [120, 119 - ahead, 118 - ahead, 117, 100, 89.5, 1]
    store.log.append(Entry(0, NOW - days * DAY, "unlocked", Reason.CARD) for days in days_ago)
    store.log.prune(90, NOW)
    misdated = [2, 3] if ahead == 30 else []
    assert [entry.id for entry in store.log.entries()] == [*misdated, 6, 7]
    assert store.log.verify().fault is None


@pytest.mark.parametrize(
    "flood",
    [("denied", Reason.BAD_READ), ("denied", Reason.SUSPENDED, 1), ("doorbell", "doorbell")],
)
def test_a_flood_pushes_out_only_itself(filled, monkeypatch, flood):
    monkeypatch.setattr(log, "MOST_ENTRIES", 50)
    real = list(filled.log.entries())
    for _ in range(3):
        filled.log.append([Entry(0, NOW, *flood)] * 200)
        filled.log.prune(90)
    assert list(filled.log.entries())[:10] == real
    assert filled.log.verify()[:2] == (50, None)


def test_whatever_expires_the_rest_is_whole_and_cannot_be_thinned_unseen(store):
    chance = random.Random(3)
    for _ in range(40):
        store.log.append([Entry(0, NOW, "denied", Reason.BAD_READ)] * chance.randrange(1, 12))
        ids = [entry.id for entry in store.log.entries()]
        unwanted = sorted(chance.sample(ids, chance.randint(1, len(ids))))
        kept = [n for n in ids if n not in unwanted or (n == ids[-1] and unwanted != ids)]
        assert store.log.chain.remove(unwanted) == (len(ids) - len(kept), None)
        assert [entry.id for entry in store.log.entries()] == kept
        assert store.log.verify().fault is None
        for number in kept:
            with store.rehearsal():
                store.database.change("DELETE FROM log WHERE id = ?", (number,))
                assert store.log.verify().fault


def test_passing_an_entry_off_as_part_of_a_flood_shows(filled, monkeypatch):
    monkeypatch.setattr(log, "MOST_ENTRIES", 20)
    filled.log.append([Entry(0, NOW, "denied", Reason.BAD_READ)] * 50)
    disguise = "UPDATE log SET event = 'denied', reason = 'bad_read', person = NULL WHERE id = 4"
    filled.database.change(disguise)
    filled.log.prune(90)
    assert "Entry 4 was altered" in filled.log.verify().fault


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("refused", [2, 3]),
        ("Bob unlocked", [1]),
        ("Unlocked for Bob", [1]),
        ("locked", [6]),
        ("Removed person", [3]),
        ("Removed person 3", [3]),
        ("zoe", [2]),
        ("SOREN", [7]),
        ("PIN set: Bob", [7]),
        ("Alarm over", [5]),
        ("too long", [4]),
        ("shut again", [5]),
        ("Entry 4", [4]),
        ("By Søren · Entry\xa07", [7]),
    ],
)
def test_a_search_finds_the_words_that_are_shown(store, text, ids):
    bob, zoe, gone = map(store.people.add, ["Bob", "Zoë", "Eve"])
    store.people.remove(gone)
    store.log.append(
        [
            Entry(0, NOW, "unlocked", Reason.CARD, bob),
            Entry(0, NOW, "denied", Reason.SUSPENDED, zoe),
            Entry(0, NOW, "denied", Reason.SUSPENDED, gone),
            Entry(0, NOW, "alarm", Reason.HELD_OPEN),
            Entry(0, NOW, "alarm_cleared", Reason.HELD_OPEN),
            Entry(0, NOW, "locked", Reason.DOOR_USED),
        ]
    )
    store.log.record("pin_set", "Søren", bob)
    assert [entry.id for entry in store.log.entries(LogFilter(text))] == ids


def test_lockdowns_are_among_admins_changes(filled):
    filled.log.append([Entry(0, NOW, "lockdown_started", Reason.REMOTE, actor="ann")])
    filled.log.record("renamed", "ann")
    assert [entry.id for entry in filled.log.entries(LogFilter(kind="changes"))] == [11, 12]


def test_a_doors_entries_arrive_exactly_once(filled, tmp_path):
    with Store(Home(tmp_path / "office"), create=True) as office:
        office.people.add("First")
        emile = office.people.identity(filled.people.get(1).uid)
        sent = filled.log.outgoing(0)
        assert office.log.append_from("Back", sent[4:] * 2) == 6
        assert office.log.append_from("Back", sent) == 4
        assert office.log.append_from("Side", filled.log.outgoing(9)) == 1
        after_a_new_database = sent[0]._replace(time=NOW)
        assert office.log.append_from("Back", [after_a_new_database]) == 1
        for fault in ({"time": float("nan")}, {"id": "1"}, {"actor": 5}, {"event": None}):
            with pytest.raises(ValueError, match="malformed"):
                office.log.append_from("Back", [sent[0]._replace(**fault)])
        assert [(e.door, e.person_id) for e in office.log.search(LogFilter(door="Side"))] == [
            ("Side", emile)
        ]
        assert (office.log.doors(), office.log.outgoing(0)) == (["Back", "Side"], [])
        with Store(Home(tmp_path / "restored"), create=True) as restored:
            restored.log.merge(office.log.rows(), None)
            assert restored.log.append_from("Back", sent) == 0
        assert office.log.verify()[:2] == (12, None)
        office.database.change("UPDATE log SET door = 'Front' WHERE id = 2")
        assert office.log.verify().fault


def test_late_entries_expire_by_their_own_time(filled):
    filled.log.append_from("Back", [DoorEntry(1, NOW - 99 * DAY, "locked", "x", None, None, None)])
    filled.log.record("renamed", "tester")
    assert filled.log.prune(90) == 1
