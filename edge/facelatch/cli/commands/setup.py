"""`facelatch setup`."""

import click

from facelatch.home import Home


@click.command("setup")
@click.pass_obj
def command(home: Home) -> None:
    """Set up the lock, reader, pins and cameras, and test the relay.

    Run it again after any change of wiring: it offers your earlier answers.
    """
    from facelatch.doctor.setup import set_up

    set_up(home)
