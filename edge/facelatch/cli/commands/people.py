import sys
from datetime import tzinfo
from pathlib import Path

import click

from facelatch.api import Facelatch, Person
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, note, say, table
from facelatch.errors import FacelatchError
from facelatch.people.standing import STATES, Standing, State, allowances_in_words, granted_in_words
from facelatch.store.hours import format_hours
from facelatch.store.moments import format_moment, iso_moment
from facelatch.system.files import write_atomically

_COLUMNS = ("Name", "Member id", "Now", "Looks", "PIN", "Cards", "Groups", "Access", "Limits")
_SUSPENDERS = {"admin": "by an admin", "list": "by the membership list", "door": "at this door"}
#: The fields of a person that --json gives unchanged.
_JSON_FIELDS = (
    "name", "id", "member_id", "guest", "looks", "learnt_looks", "has_pin", "cards", "entry",
    "groups", "schedule", "any_time", "doors", "suspended", "suspended_by", "uses_left",
    "pin_alone", "skip_challenge", "keyholder", "unlock_seconds", "answer_seconds",
)  # fmt: skip


@click.command("people")
@click.argument("name", required=False)
@click.option("--search", default="", metavar="TEXT", help="Part of a name, or a card's number.")
@click.option("--group", metavar="NAME", help="Only its members.")
@click.option("--state", type=click.Choice(list(STATES)), help="Only those who are so now.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a list that can be imported again.")
@click.option(
    "--export",
    type=click.Path(path_type=Path),
    help="Save all that is held on NAME, with pictures and log, in this zip file.",
)
@json_option
@pass_api
def command(
    api: Facelatch,
    name: str | None,
    search: str,
    group: str | None,
    state: State | None,
    as_csv: bool,
    export: Path | None,
    as_json: bool,
) -> None:
    """List who is enrolled and whether they can get in now, or show all that is known of NAME."""
    if as_csv + as_json + (export is not None) > 1:
        raise click.UsageError("Choose one of --csv, --json and --export")
    if export is not None:
        _export(api, name, export)
        return
    people = api.people(search, group) if name is None else [api.person(name)]
    if state:
        people = api.people_in_state(state, people)
    if as_csv:
        sys.stdout.buffer.writelines(api.people_csv(people))
        sys.stdout.flush()
        return
    zone, standings = api.display_zone(), api.standings(people)
    shown = list(zip(people, standings, strict=True))
    if as_json:
        for person, standing in shown:
            _print_json(person, standing, zone)
    elif name is not None and shown:
        facts = _facts(*shown[0], zone) | {"Now": standings[0].words}
        for label in filter(facts.get, facts):
            say(f"{label:<11}{facts[label]}")
    else:
        everyone = (_facts(person, standing, zone) for person, standing in shown)
        rows = [[facts[column] for column in _COLUMNS] for facts in everyone]
        table(
            _COLUMNS, rows, "Nobody matches" if search or group or state else "Nobody is enrolled"
        )
        if any(standing.can_enter is None for standing in standings):
            note("No door program is running here, so those who are allowed cannot get in here yet")


def _export(api: Facelatch, name: str | None, file: Path) -> None:
    if name is None:
        raise click.UsageError("--export needs a NAME; for a list of everyone, use --csv")
    if file.exists():
        raise FacelatchError(f"{file} exists; name a new file, such as {file.stem or 'data'}-2.zip")
    person = api.person(name)
    write_atomically(file, api.export_person(person.id))
    say(f"Saved all that is held on {person.name} in {file}; it is not encrypted")


def _facts(person: Person, standing: Standing, zone: tzinfo | None) -> dict[str, str]:
    consent = person.consent
    return {
        "Name": person.name,
        "Now": standing.label,
        "Access": granted_in_words(person),
        "Limits": ", ".join(_limits(person, zone)),
        "Suspended": ", ".join(_SUSPENDERS[who] for who in person.suspended_by),
        "Groups": ", ".join(person.groups),
        "Schedule": person.schedule or "",
        "Looks": f"{person.looks} and {person.learnt_looks} learnt"
        if person.learnt_looks
        else str(person.looks),
        "Consent": f"{consent.note} ({consent.by}, {format_moment(consent.time, zone)})"
        if consent
        else "",
        "PIN": "yes" * person.has_pin,
        "Cards": ", ".join(person.cards),
        "Also": ", ".join(allowances_in_words(person)),
        "Member id": person.member_id or "",
        "Number": str(person.id),
        "Added": format_moment(person.created, zone),
    }


def _limits(person: Person, zone: tzinfo | None) -> list[str]:
    limits = ["guest"] * person.guest
    if person.entry:
        limits.append(f"only by {' or '.join(person.entry)}")
    if person.valid_from is not None:
        limits.append(f"from {format_moment(person.valid_from, zone)}")
    if person.valid_until is not None:
        limits.append(f"until {format_moment(person.valid_until, zone)}")
    if person.uses_left is not None:
        limits.append(f"uses left: {person.uses_left}")
    return limits


def _print_json(person: Person, standing: Standing, zone: tzinfo | None) -> None:
    def when(moment: float | None) -> str | None:
        return None if moment is None else iso_moment(moment, zone)

    consent = person.consent
    json_line(
        **{field: getattr(person, field) for field in _JSON_FIELDS},
        created=when(person.created),
        consent=consent and {**consent._asdict(), "time": when(consent.time)},
        hours=None if person.hours is None else format_hours(person.hours),
        valid_from=when(person.valid_from),
        valid_until=when(person.valid_until),
        standing={**standing._asdict(), "next_opening": when(standing.next_opening)},
    )
