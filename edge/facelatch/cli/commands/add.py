from typing import Any

import click

from facelatch.api import Facelatch
from facelatch.cli.options import access_from, access_options, note_standing, pass_api
from facelatch.cli.output import say


@click.command("add")
@click.argument("name")
@click.option("--card", "cards", multiple=True, metavar="NUMBER", help="May be repeated.")
@click.option("--member-id", metavar="ID", help="Their number in the membership list.")
@access_options
@pass_api
def command(
    api: Facelatch, name: str, cards: tuple[str, ...], member_id: str | None, **options: Any
) -> None:
    """Add someone without a face, to enter by card or PIN."""
    access = access_from(api, **options)
    if member_id is not None:
        access["member_id"] = member_id
    person = api.add_person(name, cards=cards, **access)
    hint = "" if cards else '; give them a way in with "pin set", "card add" or "enroll --add"'
    say(f"Added {person.name}{hint}")
    note_standing(api, person)
