import click

from facelatch.api import Facelatch
from facelatch.cli.options import note_standing, pass_api
from facelatch.cli.output import json_line, json_option, say, table, warn
from facelatch.people.changes import KEEP
from facelatch.people.standing import group_grant_in_words
from facelatch.store.names import folded


@click.group("group")
def command() -> None:
    """Groups, which give their members doors and hours."""


@command.command("set")
@click.argument("name")
@click.option("--schedule", metavar="NAME", help="The members' hours.")
@click.option("--any-time", is_flag=True, help="Let the members in at any time.")
@click.option("--no-schedule", is_flag=True, help="Give no hours; the group is then only a label.")
@click.option("--door", "doors", multiple=True, help="Open only this door; may be repeated.")
@click.option("--every-door", is_flag=True, help="Open every door of the site.")
@pass_api
def set_(
    api: Facelatch,
    name: str,
    schedule: str | None,
    any_time: bool,
    no_schedule: bool,
    doors: tuple[str, ...],
    every_door: bool,
) -> None:
    """Make a group, or change its hours or doors. What is not named stays as it is."""
    hours_given = (schedule is not None) + any_time + no_schedule
    if hours_given > 1:
        raise click.UsageError("Choose one of --schedule, --any-time and --no-schedule")
    if doors and every_door:
        raise click.UsageError("Choose --door or --every-door, not both")
    if not (hours_given or doors or every_door) and api.find_group(name):
        raise click.UsageError(
            "That group exists; say what to change, such as --schedule or --door"
        )
    group = api.set_group(
        name,
        schedule if hours_given else KEEP,
        doors=None if every_door else doors or KEEP,
        any_time=any_time if hours_given else KEEP,
    )
    say(f"{group.name}: {group_grant_in_words(group)}")
    if doors:
        _warn_of_unknown(api, doors)


@command.command()
@click.argument("group")
@click.argument("names", nargs=-1, required=True)
@pass_api
def join(api: Facelatch, group: str, names: tuple[str, ...]) -> None:
    """Put people in GROUP."""
    people = api.join_group(group, names)
    say(f"Now in {group}: {', '.join(person.name for person in people)}")
    note_standing(api, *people)


@command.command()
@click.argument("group")
@click.argument("names", nargs=-1, required=True)
@pass_api
def leave(api: Facelatch, group: str, names: tuple[str, ...]) -> None:
    """Take people out of GROUP."""
    people = api.leave_group(group, names)
    say(f"No longer in {group}: {', '.join(person.name for person in people)}")
    note_standing(api, *people)


@command.command("list")
@json_option
@pass_api
def list_(api: Facelatch, as_json: bool) -> None:
    """List the groups. "people --group NAME" lists the members of one."""
    groups = api.groups()
    if not as_json:
        rows = [(group.name, str(group.members), group_grant_in_words(group)) for group in groups]
        table(("Name", "Members", "Gives"), rows, "There are no groups")
        return
    for group in groups:
        fields = ("name", "members", "schedule", "any_time", "doors")
        json_line(**{field: getattr(group, field) for field in fields})


@command.command()
@click.argument("name")
@pass_api
def remove(api: Facelatch, name: str) -> None:
    """Remove a group. Its members stay enrolled."""
    api.remove_group(name)
    say(f"Removed the group {name}")


def _warn_of_unknown(api: Facelatch, doors: tuple[str, ...]) -> None:
    from facelatch.site.office import Site

    known = set(map(folded, Site(api).door_names()))
    unknown = (door for door in doors if folded(door) not in known)
    warn(f'no door is named "{door}" yet; see "facelatch site doors"' for door in unknown)
