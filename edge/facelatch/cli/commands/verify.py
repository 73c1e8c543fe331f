import sys
from pathlib import Path

import click

from facelatch.api import Facelatch, Verification
from facelatch.cli.group import EXIT_ERROR, EXIT_REFUSED
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, note, say
from facelatch.errors import PhotoError, Refusal
from facelatch.system.files import write_atomically


@click.command("verify")
@click.argument("photos", nargs=-1, required=True, metavar="PHOTO...")
@click.option(
    "--as", "claimed", metavar="NAME", help="Compare with this person only, as after a card or PIN."
)
@click.option("--explain", is_flag=True, help="Show the score, the threshold and each matcher.")
@click.option("--picture", metavar="PNG", type=Path, help="Draw the evidence, with both faces.")
@json_option
@pass_api
def command(
    api: Facelatch,
    photos: tuple[str, ...],
    claimed: str | None,
    explain: bool,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Say who is in each photo, by the door's thresholds. Never touches the lock."""
    if picture and len(photos) > 1:
        raise click.UsageError("--picture takes one photo")
    worst = 0
    for photo in photos:
        try:
            result = api.verify(photo, claimed)
        except PhotoError as error:
            note(f"Error: {error}")
            worst = EXIT_ERROR
            if as_json:
                _print_json(photo, Verification(None, error.reason, str(error)), {})
            continue
        worst = max(worst, 0 if result.person else EXIT_REFUSED)
        lines, fields = _evidence(api, photo, claimed, picture) if explain or picture else ([], {})
        if as_json:
            _print_json(photo, result, fields)
            continue
        say(f"{photo}: {result.person.name if result.person else f'refused. {result.message}'}")
        for line in lines:
            say(f"  {line}")
    sys.exit(worst)


def _print_json(photo: str, result: Verification, more: dict[str, object]) -> None:
    json_line(file=photo, person=result.person and result.person.name, reason=result.reason, **more)


def _evidence(
    api: Facelatch, photo: str, claimed: str | None, picture: Path | None
) -> tuple[list[str], dict[str, object]]:
    try:
        person, explanation = api.explain(Path(photo), claimed)
    except Refusal:  # The verdict says why there is nothing to compare.
        return [], {}
    if picture:
        write_atomically(picture, explanation.picture())
    verdict, *table = explanation.lines()
    lines = [f"{verdict}. Compared with {person.name}:", *table]
    return lines, {"compared_with": person.name, "explanation": explanation.as_json()}
