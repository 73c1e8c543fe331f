"""What the commands about people share: the open home, secrets, and options for access."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import click

from facelatch.api import Facelatch, Person
from facelatch.cli.output import note, warn
from facelatch.errors import FacelatchError
from facelatch.people.standing import granted_in_words
from facelatch.store.moments import parse_moment
from facelatch.store.person import WAYS, Access

Command = TypeVar("Command", bound=Callable[..., Any])

_LONGEST_SECRET = 4096
_ACCESS_OPTIONS = (
    click.option(
        "--entry",
        multiple=True,
        metavar="WAY",
        help=f"Allow only this way in; may be repeated: {', '.join(WAYS)}.",
    ),
    click.option("--group", "groups", multiple=True, metavar="NAME", help="May be repeated."),
    click.option("--schedule", metavar="NAME", help="Their own hours, in place of their groups'."),
    click.option("--any-time", is_flag=True, help="Grant every door, at any time."),
    click.option("--from", "start", metavar="WHEN", help="Not before, as in 2027-03-01."),
    click.option("--until", metavar="WHEN", help='Not after, as in "2027-03-31 18:00" or 3d.'),
)

passphrase_option = click.option(
    "--passphrase-file",
    type=click.Path(path_type=Path),
    help="Its first line is the passphrase. Else $FACELATCH_PASSPHRASE, else it is asked for.",
)


def pass_api(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the open home as its first argument."""

    @functools.wraps(function)
    def opened(*arguments: Any, **options: Any) -> None:
        with Facelatch(click.get_current_context().obj) as api, _warning_of_delay(api):
            function(api, *arguments, **options)

    return opened


def _warning_of_delay(api: Facelatch) -> AbstractContextManager[None]:
    """At an office, say when a change has not reached every door."""
    office = api.office()
    if office.follows or not office.door:
        return nullcontext()
    from facelatch.site.office import Site

    return Site(api).warning_of_delay(warn)


def access_options(function: Command) -> Command:
    """Options whose values go to `access_from`."""
    for option in reversed(_ACCESS_OPTIONS):
        function = option(function)
    return function


def access_from(
    api: Facelatch,
    entry: tuple[str, ...] = (),
    groups: tuple[str, ...] = (),
    schedule: str | None = None,
    start: str | None = None,
    until: str | None = None,
    any_time: bool = False,
) -> Access:
    access = Access()
    if any_time and schedule is not None:
        raise click.UsageError("Choose --any-time or --schedule, not both")
    if any_time:
        access["any_time"] = True
    if entry:
        access["entry"] = entry
    if groups:
        access["groups"] = groups
    if schedule is not None:
        access["schedule"] = schedule
    if start is not None:
        access["valid_from"] = parse_moment(start, api.zone())
    if until is not None:
        access["valid_until"] = parse_moment(until, api.zone(), end=True)
    return access


def note_standing(api: Facelatch, *people: Person) -> None:
    """After a change, say what each person has been granted and whether they can get in."""
    current = [api.person(person.id) for person in people]
    for person, standing in zip(current, api.standings(current), strict=True):
        note(f"{person.name}: {granted_in_words(person)}. {standing.words}")


def ask_secret(label: str, twice: bool = False) -> str:
    """Unseen at a terminal, else a line of standard input. Arguments would show in `ps`."""
    if sys.stdin.isatty():
        return str(click.prompt(label, hide_input=True, confirmation_prompt=twice, err=True))
    if line := sys.stdin.readline(_LONGEST_SECRET).strip("\ufeff\r\n"):
        return line
    raise FacelatchError(f"{label} is needed; give it on standard input, or use a terminal")


def passphrase_from(file: Path | None, twice: bool = False) -> str:
    if file is None:
        return os.environ.get("FACELATCH_PASSPHRASE") or ask_secret("Passphrase", twice)
    try:
        with file.open(encoding="utf-8-sig") as lines:
            return lines.read(_LONGEST_SECRET).strip().partition("\n")[0]
    except UnicodeDecodeError as error:
        raise FacelatchError(f"{file} is not UTF-8 text; save it as that") from error


def existing(path: Path) -> Path:
    if not path.exists():
        raise FacelatchError(f"There is no file or folder at {path}")
    return path
