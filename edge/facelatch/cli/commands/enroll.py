import os
from pathlib import Path
from typing import Any

import click

from facelatch.api import Crop, EnrolmentRefusal, Facelatch
from facelatch.cli.options import access_from, access_options, existing, pass_api
from facelatch.cli.output import (
    json_line,
    json_option,
    note,
    note_refused,
    photos_json,
    say,
    warn,
)
from facelatch.enrolment.results import Mode
from facelatch.errors import PhotoError, Refusal
from facelatch.reasons import Reason
from facelatch.system.plurals import counted


@click.command("enroll")
@click.argument("name")
@click.argument("files", nargs=-1, metavar="[PHOTO|FOLDER|CLIP]...", type=Path)
@click.option("--add", is_flag=True, help="Give someone more looks, such as with glasses.")
@click.option("--replace", is_flag=True, help="Store a new face, and destroy the old one.")
@click.option("--consent", metavar="TEXT", help='How they agreed, as in "form signed 3 May".')
@click.option("--twin", is_flag=True, help="Go on though the face seems to be someone else's.")
@access_options
@json_option
@pass_api
def command(
    api: Facelatch,
    name: str,
    files: tuple[Path, ...],
    add: bool,
    replace: bool,
    consent: str | None,
    twin: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Enrol a face from photos or a clip, or with no file, at the camera.

    The log records you as vouching that NAME has agreed to it.
    """
    if add and replace:
        raise click.UsageError("Choose --add or --replace, not both")
    if not files and Path(name).suffix and os.path.isfile(name):  # noqa: PTH113 (never raises)
        raise click.UsageError("That is a file; give the person's name first")
    mode: Mode = "add" if add else "replace" if replace else "new"
    access = access_from(api, **options)
    try:
        api.enrolling(name, mode, **access)
        photos = [existing(file) for file in files] or _from_camera(api)
        done = api.enrol(name, photos, mode=mode, consent=consent, twin=twin, **access)
    except Refusal as refusal:
        reports = refusal.photos if isinstance(refusal, EnrolmentRefusal) else []
        if len(reports) > 1:
            note_refused(reports)
        if as_json:
            json_line(name=name, reason=refusal.reason, photos=photos_json(reports), warnings=[])
        if reports and {r.reason for r in reports} <= {Reason.UNREADABLE, Reason.TOO_LARGE}:
            where = f"{reports[0].name}: " * (len(reports) == 1)
            raise PhotoError(refusal.reason, f"{where}{refusal}") from refusal
        raise
    note_refused(done.photos)
    warn(done.warnings)
    if as_json:
        photos_used = photos_json(done.photos)
        json_line(
            name=done.person.name,
            reason=Reason.ENROLLED,
            photos=photos_used,
            warnings=done.warnings,
        )
    elif add:
        kept = counted(sum(photo.kept for photo in done.photos), "look")
        say(f"Added {kept}; {done.person.name} now has {done.person.looks}")
    else:
        say(f"Enrolled {done.person.name} with {counted(done.person.looks, 'look')}")


def _from_camera(api: Facelatch) -> list[Crop]:
    from facelatch.vision.client import Progress
    from facelatch.vision.enrolment import views_from_camera

    shown = ""

    def show(progress: Progress) -> None:
        nonlocal shown
        if (line := f"[{progress.have}/{progress.need}] {progress.prompt}") != shown:
            note(shown := line)

    views = views_from_camera(api.home, api.verifier.models().recogniser, show)
    return [Crop(view.to_bytes()) for view in views]
