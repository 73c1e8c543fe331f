from typing import Any

import click

from facelatch.api import Facelatch
from facelatch.cli.options import access_from, access_options, note_standing, pass_api
from facelatch.cli.output import json_line, json_option, say
from facelatch.store.moments import format_moment, iso_moment
from facelatch.system.plurals import counted


@click.command("pass")
@click.argument("name")
@click.option("--card", "cards", multiple=True, metavar="NUMBER", help="A card to lend them.")
@click.option("--uses", type=click.IntRange(1), metavar="N", help="It opens only N times.")
@click.option("--alone", is_flag=True, help="The PIN alone opens even a two-factor door.")
@access_options
@json_option
@pass_api
def command(
    api: Facelatch,
    name: str,
    cards: tuple[str, ...],
    uses: int | None,
    alone: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Give a guest a PIN that works --until some time. It replaces any pass that they have.

    To limit someone who is enrolled, use "access".
    """
    access = access_from(api, **options)
    if (until := access.get("valid_until")) is None:
        raise click.UsageError("A pass needs --until, as in --until 2027-03-31 or --until 3d")
    if uses is not None:
        access["uses_left"] = uses
    if alone:
        access["pin_alone"] = True
    guest, pin = api.issue_pass(name, cards=cards, **access)
    zone = api.zone()
    if as_json:
        json_line(name=guest.name, pin=pin, valid_until=iso_moment(until, zone), uses_left=uses)
        return
    limit = f", for {counted(uses, 'use')}" if uses else ""
    end = format_moment(until, zone)
    say(f"{guest.name} has PIN {pin} until {end}{limit}; it is not shown again")
    note_standing(api, guest)
