import click

from facelatch.api import Facelatch
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, say, table
from facelatch.people.changes import KEEP
from facelatch.store.dated_hours import format_exceptions
from facelatch.store.groups import Schedule


@click.group("schedule")
def command() -> None:
    """Weekly hours, with holidays and dated exceptions, for people and groups."""


@command.command("set")
@click.argument("name")
@click.argument("hours", nargs=-1)
@click.option(
    "--except",
    "exceptions",
    multiple=True,
    metavar="TEXT",
    help='As in "2027-12-24 09:00-12:00" or "2027-12-25 closed". They replace the earlier ones.',
)
@click.option("--holidays", metavar="COUNTRY", help="Closed on its public holidays, as in DE-BY.")
@click.option(
    "--clear", multiple=True, type=click.Choice(["except", "holidays"]), help="Take this away."
)
@pass_api
def set_(
    api: Facelatch,
    name: str,
    hours: tuple[str, ...],
    exceptions: tuple[str, ...],
    holidays: str | None,
    clear: tuple[str, ...],
) -> None:
    """Make or change a schedule, as in "Mon-Fri 08:00-18:00; Sat 22:00-02:00".

    What is not named stays as it is.
    """
    if not (hours or exceptions or holidays or clear):
        raise click.UsageError('Give the hours, as in "Mon-Fri 08:00-18:00"')
    schedule = api.set_schedule(
        name,
        " ".join(hours) if hours else KEEP,
        exceptions="; ".join(exceptions) or (None if "except" in clear else KEEP),
        holidays=holidays or (None if "holidays" in clear else KEEP),
    )
    name, weekly, dated, country = _cells(schedule)
    say(f"{name}: {weekly}")
    if dated:
        say(f"Except: {dated}")
    if country:
        say(f"Closed on the public holidays of {country}")


@command.command("list")
@json_option
@pass_api
def list_(api: Facelatch, as_json: bool) -> None:
    """List the schedules."""
    rows = list(map(_cells, api.schedules()))
    if not as_json:
        table(("Name", "Hours", "Except", "Holidays"), rows, "There are no schedules")
        return
    for name, hours, exceptions, holidays in rows:
        json_line(name=name, hours=hours, exceptions=exceptions or None, holidays=holidays or None)


@command.command()
@click.argument("name")
@pass_api
def remove(api: Facelatch, name: str) -> None:
    """Remove a schedule that nobody uses."""
    api.remove_schedule(name)
    say(f"Removed the schedule {name}")


def _cells(schedule: Schedule) -> tuple[str, str, str, str]:
    exceptions = format_exceptions(schedule.exceptions)
    return schedule.name, schedule.text, exceptions, schedule.holidays or ""
