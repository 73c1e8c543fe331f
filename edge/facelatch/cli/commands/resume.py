import click

from facelatch.api import Facelatch
from facelatch.cli.options import note_standing, pass_api
from facelatch.cli.output import say


@click.command("resume")
@click.argument("name")
@pass_api
def command(api: Facelatch, name: str) -> None:
    """End someone's suspension."""
    person = api.set_access(name, suspended=False)
    if "list" in person.suspended_by:
        say(f"{person.name} stays suspended until the membership list has them as a member")
    elif "door" in person.suspended_by:
        say(f'{person.name} is still barred at this door; "bar --lift" ends that')
    else:
        say(f"{person.name} is no longer suspended")
    note_standing(api, person)
