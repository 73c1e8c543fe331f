import click

from facelatch.api import Facelatch
from facelatch.cli.options import note_standing, pass_api
from facelatch.cli.output import note, say
from facelatch.errors import FacelatchError
from facelatch.store.moments import format_moment


@click.group("card")
def command() -> None:
    """Give someone a card, or take one away."""


@command.command()
@click.argument("name")
@click.argument("number", required=False)
@click.option("--last", is_flag=True, help="The last unknown card that the running door saw.")
@pass_api
def add(api: Facelatch, name: str, number: str | None, last: bool) -> None:
    """Add a card by its NUMBER, or by presenting it at the running door's reader."""
    if last and number is not None:
        raise click.UsageError("Give a NUMBER or --last, not both")
    person = api.person(name)
    api.check_editable()
    if number is None:
        number = _last_unknown_card(api) if last else _presented_card(api)
    say(f"{person.name} now has card {api.add_card(person.id, number)}")
    note_standing(api, person)


@command.command()
@click.argument("name")
@click.argument("number", required=False)
@pass_api
def remove(api: Facelatch, name: str, number: str | None) -> None:
    """Take away one card, or with no NUMBER, all of theirs."""
    with api.transaction():
        person = api.person(name)
        for card in person.cards if number is None else [number]:
            api.remove_card(person.id, card)
    say(f"Cards of {person.name}: {', '.join(api.person(person.id).cards) or 'none'}")
    note_standing(api, person)


def _presented_card(api: Facelatch) -> str:
    from facelatch.door.client import DoorClient

    note("Present the card at the reader within 30 seconds")
    if (number := DoorClient(api.home).capture_card(30)) is None:
        raise FacelatchError("No card was presented; try again, or give its number")
    return number


def _last_unknown_card(api: Facelatch) -> str:
    from facelatch.door.client import DoorClient

    if not (seen := DoorClient(api.home).status().unknown_cards):
        raise FacelatchError("The door has seen no unknown card lately; present it at the reader")
    note(f"That card was seen at {format_moment(seen[0].time, api.display_zone(), seconds=True)}")
    return seen[0].card
