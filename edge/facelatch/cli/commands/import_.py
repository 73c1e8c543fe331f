import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from facelatch.api import Candidate, Facelatch, Outcome
from facelatch.cli.group import EXIT_REFUSED
from facelatch.cli.options import access_from, access_options, existing, pass_api
from facelatch.cli.output import (
    counted,
    json_line,
    json_option,
    note,
    note_refused,
    photos_json,
    say,
    warn,
)
from facelatch.store.moments import format_moment, iso_moment


@click.command("import")
@click.argument("source", metavar="FOLDER|CSV", type=Path)
@click.option("--preview", is_flag=True, help="Show what would happen, and save nothing.")
@click.option("--add", is_flag=True, help="Add to those who are enrolled already, too.")
@click.option("--consent", metavar="TEXT", help="How they all agreed to their faces being stored.")
@access_options
@json_option
@pass_api
def command(
    api: Facelatch,
    source: Path,
    preview: bool,
    add: bool,
    consent: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Enrol many people, from a subfolder of photos or a spreadsheet row each.

    Enrols those it can, and lists the rest with reasons. Options fill in what rows leave blank.
    """
    access = access_from(api, **options)
    candidates = [
        replace(candidate, access=access | candidate.access, consent=candidate.consent or consent)
        for candidate in _read(api, existing(source))
    ]
    # All before any is printed, since the progress bar takes over standard output.
    outcomes = list(api.import_people(candidates, preview=preview, add=add))
    zone = api.display_zone()
    for candidate, outcome in zip(candidates, outcomes, strict=True):
        details = _details(candidate)
        if as_json:
            json_line(
                name=outcome.name,
                row=outcome.row,
                reason=outcome.reason,
                message=outcome.message,
                photos=photos_json(outcome.photos),
                warnings=outcome.warnings,
                **{
                    k: iso_moment(v, zone) if isinstance(v, float) else v
                    for k, v in details.items()
                },
            )
        else:
            words = {
                k: format_moment(v, zone) if isinstance(v, float) else v for k, v in details.items()
            }
            _show(outcome, words if preview and outcome.enrolled else {})
    enrolled = sum(outcome.enrolled for outcome in outcomes)
    if faces := sum(any(photo.kept for photo in o.photos) for o in outcomes if o.enrolled):
        warn(api.roster_warnings(more=faces * preview))
    verb = "Nothing was saved. Would enrol" if preview else "Enrolled"
    (note if as_json else say)(
        f"{verb} {enrolled:,} of {counted(len(outcomes), 'person', 'people')}"
    )
    if enrolled < len(outcomes):
        sys.exit(EXIT_REFUSED)


def _read(api: Facelatch, source: Path) -> list[Candidate]:
    from facelatch.lists.spreadsheet import MAX_BYTES

    if source.is_dir():
        return api.read_folder(source)
    with source.open("rb") as file:
        sheet = api.read_sheet(file.read(MAX_BYTES + 1), photos=source.parent)
    warn(f'The column "{heading}" is not one that facelatch reads' for heading in sheet.ignored)
    return sheet.candidates


def _details(candidate: Candidate) -> dict[str, object]:
    details = {"has_pin": candidate.pin is not None, "cards": candidate.cards, **candidate.access}
    return {key: value for key, value in details.items() if value}


def _show(outcome: Outcome, details: dict[str, object]) -> None:
    def phrase(key: str, value: object) -> str:
        text = ", ".join(value) if isinstance(value, list | tuple) else value
        label = key.replace("_", " ").replace("pin", "PIN")
        return label if value is True else f"{label} {text}"

    if len(outcome.photos) > 1 or outcome.enrolled:
        note_refused(outcome.photos)
    row = f"Row {outcome.row}, " if outcome.row else ""
    extras = "".join(f"; {phrase(*detail)}" for detail in details.items())
    say(f"{row}{outcome.name or 'no name'}: {outcome.message}{extras}")
    warn(f"{outcome.name}: {warning}" for warning in outcome.warnings)
