import click

from facelatch.door.client import DoorClient
from facelatch.home import Home, current_user


@click.command("end-pauses")
@click.pass_obj
def command(home: Home) -> None:
    """End the pauses that follow wrong PINs or failed visits. "status" lists them."""
    DoorClient(home).end_pauses(current_user())
    click.echo("Nothing is paused now")
