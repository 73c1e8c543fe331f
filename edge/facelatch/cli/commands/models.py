from pathlib import Path

import click

from facelatch.api import Facelatch
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, say, warn
from facelatch.home import Home
from facelatch.system.plurals import counted


@click.group("models")
def command() -> None:
    """Install the model bundle, or show which is installed."""


@command.command()
@click.argument("bundle", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Even if it does poorly on the stored people.")
@json_option
@click.pass_obj
def install(home: Home, bundle: Path, force: bool, as_json: bool) -> None:
    """Check BUNDLE and rebuild every template for it, or change nothing."""
    from facelatch.bundle import Bundle

    Bundle(bundle).check()  # Before a home is made for it.
    with Facelatch(home, create=True) as api:
        done = api.install_bundle(bundle, force)
    warn(done.warnings)
    if as_json:
        json_line(**done._asdict())
        return
    say(f"Installed the {done.profile} bundle {done.id} in {home.path}")
    if done.variant:
        say(f"The {done.variant} embedding is the fastest here")
    if done.rebuilt:
        say(f"Rebuilt the templates of {counted(done.rebuilt, 'person', 'people')}")


@command.command()
@json_option
@pass_api
def show(api: Facelatch, as_json: bool) -> None:
    """Show the installed bundle."""
    from facelatch.bundle import Bundle
    from facelatch.matching.calibration import Calibration

    installed = api.installed_bundle()
    bundle = Bundle(installed.path)
    facts = {
        "id": bundle.id,
        "profile": bundle.profile,
        "variant": installed.variant,
        "faces": api.face_count(),
        "supported_roster": Calibration.of(bundle).supported_roster,
    }
    if as_json:
        json_line(**facts)
        return
    for label, fact in facts.items():
        if fact is not None:
            say(f"{label.replace('_', ' ').capitalize():<18}{fact}")
