from typing import Any

import click

from facelatch.api import Access, Facelatch
from facelatch.cli.options import access_from, access_options, note_standing, pass_api
from facelatch.cli.output import say

_CLEARED: dict[str, Access] = {
    "entry": {"entry": None},
    "groups": {"groups": []},
    "schedule": {"schedule": None},
    "any-time": {"any_time": False},
    "from": {"valid_from": None},
    "until": {"valid_until": None},
    "uses": {"uses_left": None},
    "unlock-seconds": {"unlock_seconds": None},
    "answer-seconds": {"answer_seconds": None},
    "member-id": {"member_id": None},
}


# Each option below `access_options` but --clear is named as its key in `Access`.
@click.command("access")
@click.argument("name")
@access_options
@click.option("--group-hours", is_flag=True, default=None, help="Grant whatever their groups give.")
@click.option("--uses", "uses_left", type=int, metavar="N", help="They may enter N more times.")
@click.option("--unlock-seconds", type=float, help="A longer unlock time than the door's.")
@click.option("--answer-seconds", type=float, help="A longer time to follow each prompt.")
@click.option(
    "--skip-challenge/--no-skip-challenge",
    default=None,
    help="With their card or PIN, their face need not turn. A photo of them then passes too.",
)
@click.option(
    "--keyholder/--no-keyholder",
    default=None,
    help="Their entry starts the hours in which the door is held unlocked.",
)
@click.option(
    "--alone/--no-alone",
    "pin_alone",
    default=None,
    help="Their PIN alone opens any door of theirs.",
)
@click.option("--member-id", metavar="ID", help="Their number in the membership list.")
@click.option(
    "--clear",
    multiple=True,
    type=click.Choice(list(_CLEARED)),
    help="Take this away. Clearing groups or a schedule never gives more hours.",
)
@pass_api
def command(
    api: Facelatch,
    name: str,
    clear: tuple[str, ...],
    entry: tuple[str, ...],
    groups: tuple[str, ...],
    schedule: str | None,
    start: str | None,
    until: str | None,
    any_time: bool,
    **others: Any,
) -> None:
    """Change how and when someone may enter. What is not named stays as it is."""
    access: dict[str, Any] = {}
    for limit in clear:
        access |= _CLEARED[limit]
    access |= access_from(api, entry, groups, schedule, start, until, any_time)
    access |= {key: value for key, value in others.items() if value is not None}
    if not access:
        raise click.UsageError('Say what to change; "facelatch people NAME" shows what is set')
    person = api.set_access(name, **access)
    say(f"Changed the access of {person.name}")
    note_standing(api, person)
