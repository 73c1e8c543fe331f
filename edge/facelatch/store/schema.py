"""The tables. A database's version is the number of migrations that it has had.

A released migration is never edited: a change is a new one at the end.
"""

#: Marks the file as ours: "FLCH".
APPLICATION_ID = 0x464C4348

_TABLES = """
CREATE TABLE revision (people INTEGER NOT NULL, faces INTEGER NOT NULL);
INSERT INTO revision VALUES (0, 0);
CREATE TABLE records (
    kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)
) WITHOUT ROWID;
CREATE TABLE doomed_keys (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
    windows TEXT NOT NULL
);
CREATE TABLE groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
    schedule INTEGER REFERENCES schedules
);

-- One row for everyone ever enrolled. It outlives them, so a restore can tell who was removed.
CREATE TABLE identities (id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE);
CREATE TABLE people (
    id INTEGER PRIMARY KEY REFERENCES identities, name TEXT NOT NULL, folded TEXT NOT NULL UNIQUE,
    name_seal BLOB NOT NULL, created REAL NOT NULL, entry TEXT,
    schedule INTEGER REFERENCES schedules, valid_from REAL, valid_until REAL,
    suspended INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE members (
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    "group" INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE, PRIMARY KEY (person, "group")
) WITHOUT ROWID;
CREATE TABLE pins (
    person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE, salt TEXT NOT NULL,
    hash BLOB NOT NULL UNIQUE
);
CREATE TABLE cards (
    card TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX cards_by_person ON cards (person);

CREATE TABLE faces (
    person INTEGER PRIMARY KEY REFERENCES people, key TEXT NOT NULL,
    consent_time REAL NOT NULL, consent_by TEXT NOT NULL, consent_note TEXT NOT NULL
);
CREATE TABLE looks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE, crop BLOB NOT NULL
);
CREATE INDEX looks_by_person ON looks (person);
CREATE TABLE templates (
    look INTEGER NOT NULL REFERENCES looks ON DELETE CASCADE, bundle TEXT NOT NULL,
    template BLOB NOT NULL, PRIMARY KEY (look, bundle)
);

CREATE TABLE log (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, event TEXT NOT NULL, reason TEXT NOT NULL,
    person INTEGER, actor TEXT, detail TEXT, digest BLOB NOT NULL
);
CREATE INDEX log_by_event ON log (event, time);
CREATE INDEX log_by_person ON log (person);
"""

_CHANGES = ("insert", "update", "delete")


def _counting(counter: str, *tables: str) -> list[str]:
    return [
        f"CREATE TRIGGER count_{table}_{change} AFTER {change} ON {table} "
        f"BEGIN UPDATE revision SET {counter} = {counter} + 1; END"
        for table in tables
        for change in _CHANGES
    ]


_PEOPLE_TABLES = ("schedules", "groups", "people", "members", "pins", "cards", "faces")

# Groups and schedules are referred to by uid, with no foreign key: one that is missing, as after
# the loss of the database, gives no hours. Those of version 1 take their folded name as their uid.
_VERSION_2 = """
ALTER TABLE revision DROP COLUMN people;
INSERT INTO records VALUES ('store', 'id', json_quote(hex(randomblob(12))));

CREATE TABLE new_people (
    id INTEGER PRIMARY KEY REFERENCES identities, name TEXT NOT NULL, folded TEXT NOT NULL,
    name_seal BLOB NOT NULL, created REAL NOT NULL, version INTEGER NOT NULL DEFAULT 0,
    member_id TEXT UNIQUE, guest INTEGER NOT NULL DEFAULT 0, listed TEXT,
    entry TEXT, granted TEXT NOT NULL DEFAULT 'any_time', schedule TEXT,
    valid_from REAL, valid_until REAL, uses_left INTEGER, uses_set INTEGER NOT NULL DEFAULT 0,
    suspended INTEGER NOT NULL DEFAULT 0, lapsed INTEGER NOT NULL DEFAULT 0,
    pin_alone INTEGER NOT NULL DEFAULT 0, skip_challenge INTEGER NOT NULL DEFAULT 0,
    keyholder INTEGER NOT NULL DEFAULT 0, unlock_seconds REAL, answer_seconds REAL,
    barred INTEGER NOT NULL DEFAULT 0
);
INSERT INTO new_people (
    id, name, folded, name_seal, created, entry, valid_from, valid_until, suspended,
    schedule, granted, guest
)
SELECT id, name, folded, name_seal, created, entry, valid_from, valid_until, suspended,
    (SELECT folded FROM schedules WHERE id = p.schedule),
    CASE
        WHEN schedule IS NOT NULL THEN 'schedule'
        WHEN EXISTS (
            SELECT 1 FROM members JOIN groups g ON g.id = "group"
            WHERE person = p.id AND g.schedule IS NOT NULL
        ) THEN 'groups'
        ELSE 'any_time'
    END,
    -- Version 1 did not mark guests. This is what "facelatch pass" left: an end and a PIN only.
    valid_until IS NOT NULL AND id IN (SELECT person FROM pins) AND id NOT IN (
        SELECT person FROM faces UNION SELECT person FROM cards UNION SELECT person FROM members
    )
FROM people p;

CREATE TABLE new_members (
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, "group" TEXT NOT NULL,
    PRIMARY KEY (person, "group")
) WITHOUT ROWID;
INSERT INTO new_members SELECT person, folded FROM members JOIN groups ON id = "group";

CREATE TABLE new_groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, definition TEXT NOT NULL
);
INSERT INTO new_groups
SELECT id, folded, name, folded, 0, json_object(
    'schedule', (SELECT folded FROM schedules WHERE id = groups.schedule),
    'any_time', json('false'), 'doors', NULL
) FROM groups;

CREATE TABLE new_schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, definition TEXT NOT NULL
);
INSERT INTO new_schedules
SELECT id, folded, name, folded, 0,
    json_object('windows', json(windows), 'exceptions', json('{}'), 'holidays', NULL)
FROM schedules;

DROP TABLE members;
DROP TABLE people;
DROP TABLE groups;
DROP TABLE schedules;
ALTER TABLE new_members RENAME TO members;
ALTER TABLE new_people RENAME TO people;
ALTER TABLE new_groups RENAME TO groups;
ALTER TABLE new_schedules RENAME TO schedules;
CREATE INDEX people_by_name ON people (folded);
CREATE INDEX members_by_group ON members ("group");
CREATE INDEX pins_by_salt ON pins (salt);

ALTER TABLE faces ADD COLUMN enrolled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE looks ADD COLUMN learnt REAL;

ALTER TABLE log ADD COLUMN door TEXT;
ALTER TABLE log ADD COLUMN door_entry INTEGER;
ALTER TABLE log ADD COLUMN gap_seal BLOB;
CREATE UNIQUE INDEX log_by_door ON log (door, door_entry, time) WHERE door IS NOT NULL;

CREATE TABLE journal (
    subject TEXT NOT NULL, field TEXT NOT NULL, value TEXT NOT NULL, revoked INTEGER NOT NULL,
    stamp INTEGER NOT NULL, PRIMARY KEY (subject, field)
) WITHOUT ROWID;
CREATE INDEX journal_by_field ON journal (field);
CREATE INDEX journal_by_stamp ON journal (stamp);
INSERT INTO records SELECT 'store', 'upgraded', 'true' FROM identities LIMIT 1;
INSERT INTO journal SELECT 'home', 'changed', 'true', 0, 1 FROM identities LIMIT 1;
INSERT INTO journal SELECT 'home', key, value, 0, 1 FROM records
WHERE (kind, key) IN (VALUES ('state', 'lockdown'), ('store', 'pin_salt'));
DELETE FROM records WHERE (kind, key) IN (VALUES ('state', 'lockdown'), ('store', 'pin_salt'));
INSERT INTO journal SELECT uid, 'removed', 'true', 1, 1 FROM identities
WHERE id NOT IN (SELECT id FROM people);
INSERT INTO journal SELECT uid, 'suspended', '1', 1, 1 FROM people JOIN identities USING (id)
WHERE suspended
"""

#: Each migration's statements.
MIGRATIONS: list[list[str]] = [
    [
        *_TABLES.split(";"),
        *_counting("people", *_PEOPLE_TABLES),
        *_counting("faces", "looks"),
        f"PRAGMA application_id = {APPLICATION_ID}",
    ],
    [
        *(
            f"DROP TRIGGER count_{table}_{change}"
            for table in _PEOPLE_TABLES
            for change in _CHANGES
        ),
        *_VERSION_2.split(";"),
    ],
]
