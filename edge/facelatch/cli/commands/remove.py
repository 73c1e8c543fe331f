import click

from facelatch.api import Facelatch
from facelatch.cli.options import note_standing, pass_api
from facelatch.cli.output import say


@click.command("remove")
@click.argument("name")
@click.option("--face-only", is_flag=True, help="Withdraw consent: keep their PIN and cards.")
@pass_api
def command(api: Facelatch, name: str, face_only: bool) -> None:
    """Erase someone, and destroy the key to their face."""
    person = api.person(name)
    if face_only:
        api.erase_face(person.id)
        say(f"Erased the face of {person.name}")
        note_standing(api, person)
    else:
        api.remove(person.id)
        say(f'Removed {person.name}; the log now says "Removed person {person.id}"')
