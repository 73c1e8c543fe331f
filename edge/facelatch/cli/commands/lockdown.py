import click

from facelatch.home import Home, current_user


@click.command("lockdown")
@click.argument("state", type=click.Choice(["on", "off"]))
@click.pass_obj
def command(home: Home, state: str) -> None:
    """Keep everyone out, or let them in again.

    A lockdown lasts across restarts. The exit button still works.
    """
    from facelatch.door.remote import set_lockdown

    if not set_lockdown(home, state == "on", current_user()):
        click.echo('The door is stopped and its lock may be open; run "facelatch lock"', err=True)
    click.echo("In lockdown: only the exit button unlocks" if state == "on" else "Not in lockdown")
