"""Setup's last steps for two cameras: learning how they are mounted, and the on-site test."""

from collections.abc import Callable

import click

from facelatch.api import Crop, Facelatch, Person
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.ipc.messages import Verdict
from facelatch.reasons import Reason
from facelatch.vision.client import Progress

_VISIT_SECONDS = 20.0


def learn_mounting(home: Home) -> bool:
    """False if the owner gave up."""
    from facelatch.vision.setup import learn_geometry

    click.echo("The door learns how its cameras are mounted from your face, and keeps no picture.")
    return _until_it_works("stand before them", lambda: learn_geometry(home, _progress_printer()))


def passes_on_site_test(home: Home) -> bool:
    """Whether the cameras admit the owner and refuse a video of them. The lock is not touched."""
    with Facelatch(home) as api:
        owner = _enrolled_owner(api)
    if owner is None or not _until_it_works("walk up to the door", lambda: _admit(home, owner)):
        return False
    try:
        return _until_it_works(
            "stay out of view, and show both cameras a phone that plays a video of your face",
            lambda: _refuse_video(home),
        )
    except _VideoAdmitted:  # No second try: one that happened to go well would hide this one.
        click.echo("  The video was taken for you. Check the cameras' spacing in docs/install.md.")
        return False


class _VideoAdmitted(Exception):
    pass


def _enrolled_owner(api: Facelatch) -> Person | None:
    from facelatch.vision.enrolment import views_from_camera

    name: str = click.prompt("Your name").strip()
    person = api.find_person(name)
    if person and person.looks:
        return person
    if not click.confirm(f"Store the face of {name}, as one who may open this door?", default=None):
        return None

    def enrol() -> None:
        views = views_from_camera(api.home, api.verifier.models().recogniser, _progress_printer())
        crops = [Crop(view.to_bytes()) for view in views]
        api.enrol(name, crops, mode="add" if person else "new")

    return api.person(name) if _until_it_works("stand before the cameras", enrol) else None


def _admit(home: Home, owner: Person) -> None:
    verdict = _watch(home)
    if verdict.person is None:
        raise FacelatchError(f"You were refused: {verdict.reason.text}")
    if verdict.person != owner.id:
        raise FacelatchError(f"The face was taken for someone other than {owner.name}")
    if verdict.needs_second_factor or not verdict.challenge_passed:
        raise FacelatchError("The two cameras could not show that your face is solid")
    click.echo("  You were admitted.")


def _refuse_video(home: Home) -> None:
    verdict = _watch(home)
    if verdict.person is not None:
        raise _VideoAdmitted
    if verdict.reason not in (Reason.NOT_LIVE, Reason.VIEWS_DISAGREE):
        raise FacelatchError(f"That shows nothing about videos: {verdict.reason.text}")
    click.echo("  The video was refused.")


def _watch(home: Home) -> Verdict:
    from facelatch.vision.setup import watch_visit

    def show(prompt: Reason) -> None:
        if prompt is not Reason.PROMPT_ENDED:
            click.echo(f"  {prompt.text}")

    if verdict := watch_visit(home, _VISIT_SECONDS, show):
        return verdict
    raise FacelatchError("No face was seen; come closer")


def _until_it_works(request: str, step: Callable[[], None]) -> bool:
    while True:
        click.prompt(f"Press Enter, then {request}", default="", show_default=False)
        try:
            step()
        except FacelatchError as error:
            click.echo(f"  {error}.")
            if not click.confirm("Try again?", default=None):
                return False
        else:
            return True


def _progress_printer() -> Callable[[Progress], None]:
    """Prints each request once."""
    shown = ""

    def show(progress: Progress) -> None:
        nonlocal shown
        if progress.prompt != shown:
            shown = progress.prompt
            click.echo(f"  [{progress.have}/{progress.need}] {shown}")

    return show
