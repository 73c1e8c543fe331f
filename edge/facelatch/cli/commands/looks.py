import click

from facelatch.api import Facelatch
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, say, table
from facelatch.store.moments import format_moment, iso_moment
from facelatch.system.plurals import counted


@click.command("looks")
@click.argument("name")
@click.option("--delete", type=click.IntRange(1), metavar="NUMBER", help="Delete this one.")
@click.option("--delete-all", is_flag=True, help="Delete them all. Enrolled looks stay.")
@json_option
@pass_api
def command(api: Facelatch, name: str, delete: int | None, delete_all: bool, as_json: bool) -> None:
    """List or delete the looks that this door has learnt from someone's visits.

    To see the pictures, use "people NAME --export FILE".
    """
    if delete or delete_all:
        count = api.forget_looks(name, None if delete_all else delete)
        if as_json:
            json_line(deleted=count)
        else:
            say(f"Deleted {counted(count, 'learnt look')}")
        return
    looks, zone = api.learnt_looks(name), api.display_zone()
    if as_json:
        for look in looks:
            json_line(id=look.id, time=iso_moment(look.time, zone))
    else:
        rows = [(str(look.id), format_moment(look.time, zone)) for look in looks]
        table(("Number", "Learnt"), rows, "The door has learnt no looks of theirs")
