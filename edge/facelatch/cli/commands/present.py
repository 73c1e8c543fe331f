from typing import get_args

import click

from facelatch.door.client import DoorClient
from facelatch.home import Home
from facelatch.ipc.control import Input


@click.command("present")
@click.argument("what", type=click.Choice(get_args(Input)))
@click.argument("number", default="")
@click.option("--json", "as_json", is_flag=True, help="Print the door's answer as a line of JSON.")
@click.pass_obj
def command(home: Home, what: Input, number: str, as_json: bool) -> None:
    """Play a card, a PIN, a button or the door sensor to a door with the simulated lock.

    \b
    facelatch present card 123:45678
    facelatch present pin 48291377
    """
    if bool(number) != (what in ("card", "pin")):
        raise click.UsageError("card and pin take a number, and the others take none")
    event = DoorClient(home).present(what, number)
    if as_json:
        click.echo(event.to_json() if event else "null")
    else:
        click.echo(event.describe() if event else "The door has nothing to say to that")
