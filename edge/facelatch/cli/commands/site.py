import logging
import sys
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from facelatch.api import Facelatch
from facelatch.cli.options import access_from, access_options, pass_api
from facelatch.cli.output import json_line, json_option, note, say, table, warn
from facelatch.enrolment.results import Mode
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.site import DEFAULT_LISTEN, INVITATION_MINUTES
from facelatch.system.plurals import counted

if TYPE_CHECKING:
    from facelatch.site.office import Site


@click.group("site")
def command() -> None:
    """Run many doors from one office."""


@command.command()
@click.option("--listen", metavar="HOST:PORT", help=f"The server's address; {DEFAULT_LISTEN}.")
@click.option("--name", default="office", show_default=True, help="This home's name as a door.")
@click.pass_obj
def create(home: Home, listen: str | None, name: str) -> None:
    """Make this home the office of a new site."""
    with Facelatch(home, create=True) as api:
        _site(api).create(listen, name)
    say('This home is now an office. Keep "facelatch site run" running, and invite each door')
    _remind_of_accounts(home)


@command.command()
@click.argument("door")
@json_option
@pass_api
def invite(api: Facelatch, door: str, as_json: bool) -> None:
    """Print a code with which DOOR can join, once."""
    invitation = _site(api).invite(door)
    _remind_of_accounts(api.home)
    if as_json:
        json_line(**invitation._asdict())
    else:
        say(f"Within {INVITATION_MINUTES} minutes, run this at {invitation.door}:")
        say(f"facelatch site join {invitation.code}")


@command.command()
@click.argument("code")
@click.option("--preview", is_flag=True, help="Only show what would become of the people here.")
@click.option("--discard", is_flag=True, help="Erase whoever the office does not know.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
@click.pass_obj
def join(home: Home, code: str, preview: bool, discard: bool, yes: bool, as_json: bool) -> None:
    """Join this home to a site, as the door that CODE was made for.

    The people who are enrolled here are merged into the office's, after a preview.
    """
    from facelatch.site.joining import join_site, preview_join

    with Facelatch(home, create=True) as api:
        plan = preview_join(api, code, merge=not discard)
        if as_json:
            for person in plan.people:
                json_line(**person._asdict())
        elif plan.people or preview:
            rows = [(person.name, person.message) for person in plan.people]
            table(("Name", f"On joining as {plan.door}"), rows, "Nobody is enrolled here")
        if preview:
            return
        if plan.people and not yes:
            if not sys.stdin.isatty():
                raise FacelatchError("Nothing was changed; add --yes to join as shown")
            click.confirm("Join as shown?", abort=True, err=True)
        door = join_site(api, code, merge=not discard)
    (note if as_json else say)(f'Joined as {door}. Keep "facelatch site run" running here')


@command.command()
@pass_api
def leave(api: Facelatch) -> None:
    """Stop following the office. This door keeps its people, and they can be edited here."""
    from facelatch.site.joining import leave_site

    name = leave_site(api)
    say(f'This door has left the site. At the office, run: facelatch site remove "{name}"')


@command.command()
@json_option
@pass_api
def doors(api: Facelatch, as_json: bool) -> None:
    """List the doors, and how fresh each one's roster is."""
    listed = _site(api).doors()
    if as_json:
        for door in listed:
            json_line(**asdict(door))
    else:
        rows = [
            (d.name, d.link, d.lock_words, d.roster_words, "; ".join(d.warnings)) for d in listed
        ]
        empty = 'There are no doors yet; "facelatch site invite DOOR" adds one'
        table(("Door", "Link", "Lock", "Roster", "Warnings"), rows, empty)
    if any(door.link == "unknown" for door in listed):
        warn(['The link is not running here; start "facelatch site run"'])


@command.command()
@click.argument("door")
@pass_api
def remove(api: Facelatch, door: str) -> None:
    """Shut DOOR out of all that follows."""
    say(f"Removed {_site(api).remove(door)}. It still holds the roster that it had")
    _remind_of_accounts(api.home)


@command.command()
@click.argument("door")
@pass_api
def unlock(api: Facelatch, door: str) -> None:
    """Unlock DOOR for its usual few seconds."""
    moved = _site(api).unlock(door)
    say("Unlocked" if moved else "Logged, but a dry run or a test is holding the lock shut")


@command.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@click.option("--door", help="Only this door, in place of all.")
@pass_api
def lockdown(api: Facelatch, state: str, door: str | None) -> None:
    """Start or end a lockdown at every door."""
    faults = _site(api).lockdown(state == "on", door)
    done = "In lockdown" if state == "on" else "Lockdown ended"
    rows = [(name, fault or done) for name, fault in faults.items()]
    table(("Door", "Result"), rows, "There are no doors yet")
    if failed := sum(map(bool, faults.values())):
        raise FacelatchError(f"It failed at {counted(failed, 'door')}; try again, or go there")


@command.command()
@click.argument("door")
@click.argument("name")
@click.option("--add", "mode", flag_value="add", help="Give someone who is listed more looks.")
@click.option("--replace", "mode", flag_value="replace", help="Destroy their old face.")
@click.option("--consent", metavar="TEXT", help='How they agreed, as in "form signed 3 May".')
@click.option("--twin", is_flag=True, help="Go on though the face seems to be someone else's.")
@access_options
@pass_api
def enroll(
    api: Facelatch,
    door: str,
    name: str,
    mode: Mode | None,
    consent: str | None,
    twin: bool,
    **options: Any,
) -> None:
    """Enrol NAME's face at the camera of DOOR."""
    access = access_from(api, **options)
    api.enrolling(name, mode or "new", **access)
    views = _site(api).capture_face(door, note)
    done = api.enrol(name, views, mode=mode or "new", consent=consent, twin=twin, **access)
    warn(done.warnings)
    say(f"{done.person.name} now has {counted(done.person.looks, 'look')}")


@command.command()
@json_option
@pass_api
def erasures(api: Facelatch, as_json: bool) -> None:
    """Show which doors have confirmed each erasure."""
    listed = _site(api).erasures()
    if as_json:
        for erasure in listed:
            json_line(**erasure._asdict())
        return
    rows = [
        (
            f"{datetime.fromtimestamp(erasure.time, api.display_zone()):%Y-%m-%d %H:%M}",
            erasure.summary,
            ", ".join(erasure.confirmed),
            ", ".join(erasure.waiting),
        )
        for erasure in listed
    ]
    table(("Time", "Erased", "Confirmed by", "Waiting for"), rows, "Nobody has been erased")


@command.command()
@click.pass_obj
def run(home: Home) -> None:
    """Run the link to the site, and at the office its server too, until stopped."""
    from facelatch.site.link import run_link

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    run_link(home)


def _remind_of_accounts(home: Home) -> None:
    from facelatch.site.server import accounts_file, has_own_servers

    if has_own_servers(home):
        note(f"Now copy {accounts_file(home)} to your NATS servers, and reload them")


def _site(api: Facelatch) -> "Site":
    from facelatch.site.office import Site

    return Site(api)
