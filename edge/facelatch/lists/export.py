"""Writes people as a list that imports again unchanged. PINs and faces cannot be read back."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo

from facelatch.lists.spreadsheet import as_text, csv_chunks
from facelatch.store.moments import format_limit, iso_moment, parse_cell
from facelatch.store.person import Person

PEOPLE_COLUMNS = (
    "member id", "name", "card", "groups", "schedule", "any time", "entry", "from", "until",
    "uses left", "suspended",
)  # fmt: skip


def people_csv(people: Iterable[Person], zone: tzinfo | None) -> Iterator[bytes]:
    def limit(moment: float | None, end: bool) -> str:
        if moment is None:
            return ""
        text = format_limit(moment, zone, end)
        is_day = datetime.fromtimestamp(moment, zone).time() == datetime.min.time()
        exact = is_day or parse_cell(text, zone, end, None) == moment
        return text if exact else iso_moment(moment, zone)

    def row(person: Person) -> Sequence[object]:
        return (
            as_text(person.member_id),
            as_text(person.name),
            "; ".join(person.cards),
            as_text("; ".join(person.groups)),
            as_text(person.schedule),
            "yes" if person.any_time else "no",
            "; ".join(person.entry or ()),
            limit(person.valid_from, end=False),
            limit(person.valid_until, end=True),
            person.uses_left,
            "yes" if person.suspended else "no",
        )

    return csv_chunks(PEOPLE_COLUMNS, map(row, people))
