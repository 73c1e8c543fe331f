"""`facelatch-tools bench`."""

import os
from pathlib import Path

import click

TITLES = {
    "door": "The door",
    "steps": "Each step",
    "jobs": "Long jobs",
    "pages": "The web pages",
    "site": "A site",
    "training": "Training",
}

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--bundle", type=_FILE, help="Time this door bundle instead of exporting one.")
@click.option(
    "--only", multiple=True, type=click.Choice(list(TITLES)), help="A section; may be repeated."
)
@click.option(
    "--visitors",
    multiple=True,
    type=_FOLDER,
    help="Who comes to the door: a subfolder of photos, a photo or a clip each; may be repeated.",
)
@click.option("--crowd", type=_FOLDER, help="People to import and evaluate, a subfolder each.")
@click.option("--train", multiple=True, type=_FOLDER, help="Time training too; may be repeated.")
@click.option("--update", type=_FILE, help="Also paste the tables into this Markdown page.")
def command(
    bundle: Path | None,
    only: tuple[str, ...],
    visitors: tuple[Path, ...],
    crowd: Path | None,
    train: tuple[Path, ...],
    update: Path | None,
) -> None:
    """Time facelatch beside its peers, and print Markdown.

    It works in a temporary home with a simulated lock, and takes a few minutes. Without folders
    of your own it uses 13 sample people. Stop other work first, a running door too. The site's
    section needs nats-server, and runs only when it is asked for.
    """
    sections = [name for name in TITLES if name in only or not (only or name == "site")]
    if not train:
        if "training" in only:
            raise click.UsageError("--only training needs --train FOLDER")
        sections = [name for name in sections if name != "training"]

    # OpenCV 5 warns about its own defaults each time that a stock model is loaded.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    from facelatch_tools.bench.run import run
    from facelatch_tools.evaluation.table import check_markers, paste

    if update:
        check_markers(update, sections)
    for section, markdown in run(sections, bundle, visitors, crowd, train):
        click.echo(f"## {TITLES[section]}\n\n{markdown}\n")
        if update:
            paste(update, section, markdown)
