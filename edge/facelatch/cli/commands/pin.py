import click

from facelatch.api import Facelatch
from facelatch.cli.options import ask_secret, note_standing, pass_api
from facelatch.cli.output import say


@click.group("pin")
def command() -> None:
    """Set or clear someone's PIN."""


@command.command("set")
@click.argument("name")
@click.option("--generate", is_flag=True, help="Choose a random PIN, and show it once.")
@pass_api
def set_(api: Facelatch, name: str, generate: bool) -> None:
    """Set a PIN of 6 to 12 digits, typed unseen or given on standard input."""
    person = api.person(name)
    pin = api.set_pin(person.id, None if generate else ask_secret("PIN", twice=True))
    shown = f" to {pin}; it is not shown again" if generate else ""
    say(f"Set the PIN of {person.name}{shown}")
    note_standing(api, person)


@command.command()
@click.argument("name")
@pass_api
def clear(api: Facelatch, name: str) -> None:
    """Take away someone's PIN."""
    person = api.person(name)
    api.clear_pin(person.id)
    say(f"{person.name} has no PIN now")
    note_standing(api, person)
