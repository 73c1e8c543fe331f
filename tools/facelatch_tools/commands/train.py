"""facelatch-tools train"""

from pathlib import Path

import click


@click.command("train")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The weights file to write.",
)
@click.option(
    "--door",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Faces from a camera like a door's. Half of the people join the cohort.",
)
@click.option("--seed", default=0, type=click.IntRange(0), help="Decides each person's role.")
def command(folders: tuple[Path, ...], out: Path, door: tuple[Path, ...], seed: int) -> None:
    """Fit and calibrate on FOLDERS, each with one subfolder of photos per person."""
    from facelatch.system.files import check_folder_of
    from facelatch_tools.training.train import train

    check_folder_of(out)
    weights = train(folders, door, seed, lambda line: click.echo(line, err=True))
    weights.save(out)
    click.echo(f"Wrote {out}. Next: facelatch-tools export --weights {out} --out door.bundle")
    click.echo(weights.roster_sentence())
