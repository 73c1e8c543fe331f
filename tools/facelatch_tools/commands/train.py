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
@click.option("--seed", default=0, type=click.IntRange(0), help="Decides each person's role.")
def command(folders: tuple[Path, ...], out: Path, seed: int) -> None:
    """Fit and calibrate on FOLDERS, each with one subfolder of photos per person."""
    from facelatch.system.files import check_folder_of
    from facelatch_tools.training.train import train

    check_folder_of(out)
    weights = train(folders, seed, lambda line: click.echo(line, err=True))
    weights.save(out)
    click.echo(f"Wrote {out}. Next: facelatch-tools export --weights {out} --out door.bundle")
    if door := weights.calibrations.get("door"):
        click.echo(
            f"A face alone will do for up to {door.supported_roster} people."
            if door.supported_roster
            else "These were too few people to vouch for a face alone: a card or PIN is needed too."
        )
