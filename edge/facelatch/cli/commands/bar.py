import click

from facelatch.api import Facelatch
from facelatch.cli.options import note_standing, pass_api
from facelatch.cli.output import say


@click.command("bar")
@click.argument("name")
@click.option("--lift", is_flag=True, help="End the bar.")
@pass_api
def command(api: Facelatch, name: str, lift: bool) -> None:
    """Keep someone out of this door alone, whatever the site's office says."""
    person = api.bar(name, on=not lift)
    say(f"{person.name} is {'no longer ' * lift}barred at this door")
    note_standing(api, person)
