"""Which log entries are wanted, and that as SQL. A search finds the words that people are shown."""

import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from facelatch.errors import FacelatchError
from facelatch.store import log_wording
from facelatch.store.names import printable
from facelatch.store.search_text import searchable

MOST_WORDS = 40
REMOVED_PERSON = "Removed person "
LARGEST_ID = 2**62

Kind = Literal["entries", "refusals", "alarms", "changes"]

#: The events of each kind. "changes" also has whatever else an admin did.
KINDS: dict[Kind, tuple[str, ...]] = {
    "entries": ("unlocked", "would_unlock"),
    "refusals": ("denied",),
    "alarms": (
        "alarm", "alarm_cleared", "lockdown_started", "lockdown_ended", "log_gap",
        "log_was_altered", "database_lost",
    ),
    "changes": (
        "lockdown_started", "lockdown_ended", "held_shut", "held_unlocked", "pauses_ended",
        "reloaded",
    ),
}  # fmt: skip

# The pages put these between an entry's parts: "Unlocked for Bob", "By ann".
_JOINING_WORDS = {"for", "by", "at", "", "·"}
_PUNCTUATION = ':;,.()"“”'
_ENTRY_NUMBER = re.compile(r"(?:^#|\bentry #?)([0-9]{1,18})$")
# The distinct events. It hops through the index, where DISTINCT would read all of it.
_EVENTS = """
WITH RECURSIVE events(name) AS (
    SELECT min(event) FROM log UNION ALL
    SELECT (SELECT min(event) FROM log WHERE event > name) FROM events WHERE name IS NOT NULL
) SELECT name FROM events WHERE name IS NOT NULL
"""
_AMONG = "IN (SELECT value FROM json_each(?))"

#: A condition on the table `log`, and the values of its placeholders.
Condition = tuple[str, list[object]]


@dataclass(frozen=True)
class LogFilter:
    """Entries must pass every part that is given."""

    #: Each word must be somewhere in the entry as it is shown. "entry 37" finds that one.
    text: str = ""
    person_id: int | None = None
    events: Sequence[str] = ()
    reasons: Sequence[str] = ()
    since: float | None = None
    until: float | None = None
    kind: Kind | None = None
    #: The name of a site's door.
    door: str | None = None


EVERYTHING = LogFilter()


def condition_of(wanted: LogFilter, connection: sqlite3.Connection) -> Condition:
    # A plus before a column keeps SQLite reading in order of id, so it can stop at a page's end.
    comparisons = {
        "person = ?": wanted.person_id and min(max(wanted.person_id, 0), LARGEST_ID),
        "time >= ?": wanted.since,
        "time < ?": wanted.until,
        "door = ? COLLATE NOCASE": wanted.door and printable(wanted.door),
        f"+event {_AMONG}": json.dumps(list(wanted.events)) if wanted.events else None,
        f"reason {_AMONG}": json.dumps(list(wanted.reasons)) if wanted.reasons else None,
    }
    parts: list[Condition] = [(sql, [v]) for sql, v in comparisons.items() if v is not None]
    if wanted.kind:
        by_admins = " OR reason = 'admin_action'" if wanted.kind == "changes" else ""
        parts.append((f"+event {_AMONG}{by_admins}", [json.dumps(KINDS[wanted.kind])]))
    if text := searchable(wanted.text):
        parts += _search(text, connection)
    return _joined("AND", parts or [("1", [])])


def _search(text: str, connection: sqlite3.Connection) -> list[Condition]:
    if number := _ENTRY_NUMBER.search(text):
        return [("id = ?", [int(number[1])])]
    words = {word.strip(_PUNCTUATION) for word in text.split()} - _JOINING_WORDS or {text}
    if len(words) > MOST_WORDS or len(text) > 1000:
        raise FacelatchError(f"The search is too long; use at most {MOST_WORDS} words")
    connection.create_function("searchable", 1, lambda value: searchable(str(value)))
    people = connection.execute("SELECT id, name FROM identities LEFT JOIN people USING (id)")
    names = {key: searchable(name or f"{REMOVED_PERSON}{key}") for key, name in people}
    titles = {event: log_wording.title(event) for (event,) in connection.execute(_EVENTS)}
    return [_has_word(word, names, titles) for word in words]


def _has_word(word: str, names: Mapping[int, str], titles: Mapping[str, str]) -> Condition:
    # In the fixed wording only a word's start counts, or "locked" would find "Unlocked".
    start = re.compile(rf"(?<![a-z]){re.escape(word)}")

    def codes(wording: Mapping[str, str]) -> list[str]:
        return [code for code, text in wording.items() if start.search(f"{code} {text}".lower())]

    choices = {
        f"+person {_AMONG}": [key for key, name in names.items() if word in name],
        f"+event {_AMONG}": codes(titles),
        f"+event != 'alarm_cleared' AND reason {_AMONG}": codes(log_wording.REASON_TEXTS),
        f"+event = 'alarm_cleared' AND reason {_AMONG}": codes(log_wording.ALARM_ENDS),
    }
    parts: list[Condition] = [(sql, [json.dumps(found)]) for sql, found in choices.items() if found]
    for column in ("actor", "detail", "door"):
        # Calling Python for each row is slow, and SQLite can lower ASCII by itself.
        is_ascii = f"length({column}) = length(CAST({column} AS BLOB))"
        plain = f"iif({is_ascii}, lower({column}), searchable({column}))"
        parts.append((f"{column} IS NOT NULL AND instr({plain}, ?)", [word]))
    return _joined("OR", parts)


def _joined(operator: str, parts: Sequence[Condition]) -> Condition:
    sql = f" {operator} ".join(f"({sql})" for sql, _ in parts)
    return sql, [value for _, values in parts for value in values]
